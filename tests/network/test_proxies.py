"""Requests through HTTP and SOCKS proxies, and around them."""

import socket
import subprocess
import sys

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixtures.servers.http_server import serve
from fixtures.servers.proxies import http_proxy, socks_proxy
from mcplumb_verifier.check import check
from mcplumb_verifier.errors import Failure
from mcplumb_verifier.launch import Remote
from mcplumb_verifier.oauth.fetch import fetch
from mcplumb_verifier.web.no_proxy import is_exempt
from mcplumb_verifier.web.proxies import proxy_for
from tests.user import NOWHERE


@pytest.fixture(autouse=True)
def trusted(company, monkeypatch):
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", company.file)


def complaints(url):
    """What a handshake, and a blocking request, say of a URL that cannot be reached."""
    report = check(Remote(url))
    with pytest.raises(Failure) as raised:
        fetch("GET", url)
    assert report.cause == raised.value.cause == "proxy"
    return [report.detail, raised.value.message]


@pytest.mark.parametrize("kind", [http_proxy, socks_proxy])
@pytest.mark.parametrize("secure", [True, False])
def test_both_transports_go_through_a_proxy_with_a_login(start, intranet, monkeypatch, kind, secure):
    server = intranet() if secure else intranet(tls=None)
    assert check(Remote(server.url)).cause == "dns"
    proxy = start(kind(login="me:p@ss"))
    monkeypatch.setenv("ALL_PROXY", proxy.url.replace("//", "//me:p%40ss@"))
    assert [check(Remote(url)).transport for url in (server.url, server.sse_url)] == ["http", "sse"]


def test_a_proxy_that_itself_has_the_companys_certificate(start, intranet, company, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", start(http_proxy(tls=company.tls)).url)
    server = intranet()
    assert check(Remote(server.url)).status == "ok"
    assert fetch("GET", f"{server.origin}/nothing")[0] == 404


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("proxy.corp.test:3128", "http://proxy.corp.test:3128"),
        (' "http://proxy.corp.test:3128" ', "http://proxy.corp.test:3128"),
        ("socks://proxy.corp.test:1080/", "socks5://proxy.corp.test:1080/"),
        ("socks5h://proxy.corp.test:1080", "socks5h://proxy.corp.test:1080"),
    ],
)
def test_a_proxys_address_as_people_write_it(monkeypatch, written, meant):
    monkeypatch.setenv("https_proxy", written)
    monkeypatch.setenv("ALL_PROXY", NOWHERE)
    assert proxy_for(httpx.URL("https://mcp.corp.test")).url == meant


def test_a_reference_that_a_client_left_unexpanded_is_no_proxy(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "${HTTPS_PROXY}")
    monkeypatch.setenv("ALL_PROXY", NOWHERE)
    assert proxy_for(httpx.URL("https://mcp.corp.test")).url == NOWHERE


@pytest.mark.parametrize("host", ["localhost", "app.localhost.", "127.8.0.1", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0"])
def test_loopback_is_never_proxied(monkeypatch, host):
    monkeypatch.setenv("ALL_PROXY", NOWHERE)
    assert proxy_for(httpx.URL(f"http://{host}:3000")) is None


@pytest.mark.parametrize("bad", ["socks4://proxy.corp.test", "http://me:hunter#2@proxy.corp.test", "http://a..b", ":"])
def test_a_bad_variable_fails_only_the_requests_that_need_it(start, monkeypatch, bad):
    monkeypatch.setenv("ALL_PROXY", bad)
    monkeypatch.setenv("NO_PROXY", "localhost,[::1],fe80::/10,elsewhere.test")
    url = start(serve()).url
    assert check(Remote(url)).status == check(Remote(url.replace("127.0.0.1", "elsewhere.test"))).status == "ok"
    for complaint in complaints("https://mcp.corp.test"):
        assert "ALL_PROXY" in complaint and "hunter" not in complaint


@pytest.mark.parametrize(("kind", "reason"), [(http_proxy, "407"), (socks_proxy, "password")])
def test_a_wrong_login_names_the_proxy_and_not_the_password(start, monkeypatch, kind, reason):
    monkeypatch.setenv("HTTPS_PROXY", start(kind(login="me:right")).url.replace("//", "//me:hunter2@"))
    for complaint in complaints("https://mcp.corp.test"):
        assert "(HTTPS_PROXY)" in complaint and reason in complaint and "hunter2" not in complaint


@pytest.mark.parametrize("address", [NOWHERE, "http://unknown.test:3128", NOWHERE.replace("http", "socks5")])
def test_a_proxy_that_is_down_is_blamed_and_not_the_server(monkeypatch, address):
    monkeypatch.setenv("HTTPS_PROXY", address)
    for complaint in complaints("https://mcp.corp.test"):
        assert "cannot connect through the proxy" in complaint and "mcp.corp.test" not in complaint


def test_a_silent_port_that_was_taken_for_a_socks_proxy(monkeypatch, lower):
    lower(CONNECT_SECONDS=0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(Failure, match="does not answer as a SOCKS5 proxy"):
            fetch("GET", "https://mcp.corp.test")


@pytest.mark.parametrize(
    ("no_proxy", "exempt", "proxied"),
    [
        ("corp.test", "corp.test a.b.corp.test corp.test.", "notcorp.test corp.test.example"),
        (".corp.test", "corp.test a.corp.test", "notcorp.test"),
        ("*.CORP.test", "a.corp.test", "notcorp.test"),
        ('"a.test, b.test;c.test d.test|e.test"', "a.test b.test c.test d.test e.test", "f.test"),
        ("a.test:8443,b.test:443", "a.test:8443 b.test", "a.test b.test:8443"),
        ("https://a.test/", "a.test", "b.test"),
        ("192.0.2.7,198.51.100.9/24", "192.0.2.7 198.51.100.200", "192.0.2.70 203.0.113.1"),
        ("192.0.2.*,198.*", "192.0.2.7 198.51.100.1", "203.0.113.198 198.corp.test"),
        ("[2001:db8::1],2001:db8::2", "[2001:db8::1] [2001:db8:0::2]", "[2001:db8::3]"),
        ("[2001:db8::1]:8443", "[2001:db8::1]:8443", "[2001:db8::1]"),
        ("2001:db8:1::/48,[2001:db8:2::]/48", "[2001:db8:1::9] [2001:db8:2::9]", "[2001:db8:3::9] 192.0.2.7"),
        ("<local>", "wiki", "wiki.corp.test [2001:db8::1]"),
        ("a.test,*", "b.test 192.0.2.7 [2001:db8::1]", ""),
        (",,.,:,/,[,999.1.1.1/99", "", "a.test 192.0.2.7"),
    ],
)
def test_no_proxy_as_people_write_it(no_proxy, exempt, proxied):
    hosts = [*exempt.split(), *proxied.split()]
    assert [host for host in hosts if is_exempt(httpx.URL(f"https://{host}"), no_proxy)] == exempt.split()


@given(st.text("ab.:/[]*?<>%-019 \\é"), st.sampled_from(["a.test", "192.0.2.7", "[2001:db8::1]"]))
def test_nonsense_in_no_proxy_does_not_spoil_the_other_items(nonsense, host):
    assert is_exempt(httpx.URL(f"https://{host}"), f"{nonsense},{host}")


def test_a_library_user_keeps_the_whole_of_httpx():
    program = "import sys, mcplumb_verifier.oauth.login; print(sys.modules.get('httpx._main', 'absent'))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() != "None"
