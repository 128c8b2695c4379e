"""Whole commands in a company: behind a proxy, under its CA, with its own registry."""

import subprocess
import time
from urllib.parse import urlsplit

import pytest

from fixtures.servers.http_server import Request, serve
from fixtures.servers.proxies import http_proxy, socks_proxy
from tests.registry.fixtures import official_row
from tests.user import BIN

ROUTE = "/v0.1/servers"


def as_registries(site, url, token=None):
    """Makes a server both registries, each with one listing for the server at `url`."""
    row = official_row("test.corp/wiki", remotes=[{"type": "streamable-http", "url": url}])
    detail = {"qualifiedName": "corp/wiki", "remote": True, "connections": [{"type": "http", "deploymentUrl": url}]}

    def guarded(body):
        return lambda request: (200, body) if request.headers.get("authorization") == token else (401, {})

    site.routes |= {
        ROUTE: guarded({"servers": [row]}),
        f"{ROUTE}/test.corp%2Fwiki/versions/latest": guarded(row),
        "/servers": (200, {"servers": [detail], "pagination": {"totalPages": 1}}),
        "/servers/corp%2Fwiki": (200, detail),
    }
    return {"MCP_REGISTRY_URL": site.origin, "SMITHERY_BASE_URL": site.origin}


def found(run):
    return {hit["id"] for hit in run.json["results"] if not hit["id"].startswith("builtin:")}


def sign_in_by_pipe(user, issuer, name):
    """As a script does that has a browser elsewhere."""
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [BIN / "mcp", "login", name, "--no-browser", "--timeout", "60"]
    with subprocess.Popen(command, cwd=user.project, env=user.env, text=True, **streams) as login:
        page = urlsplit(next(line for line in login.stderr if line.startswith("http")).strip())
        _, _, headers = issuer.handle(Request("GET", f"{page.path}?{page.query}", {}, b""))
        output, errors = login.communicate(f"something else\r\n{headers['Location']}")
    assert login.returncode == 0, errors
    return output


@pytest.mark.parametrize(("variable", "kind"), [("HTTPS_PROXY", http_proxy), ("ALL_PROXY", socks_proxy)])
def test_search_install_sign_in_and_renew(user, start, intranet, company, variable, kind):
    proxy, wiki = start(kind()), intranet("wiki", oauth=True)
    user.env |= as_registries(intranet("registry"), wiki.url)
    user.env |= {variable: proxy.url, "NO_PROXY": "localhost,[::1]"}
    assert "NODE_EXTRA_CA_CERTS" in user.run("search", "wiki", "--registry", "official", status=1).stderr

    user.env["NODE_EXTRA_CA_CERTS"] = company.file
    for registry, id in [("official", "official:test.corp/wiki"), ("smithery", "smithery:corp/wiki")]:
        assert found(user.run("search", "wiki", "--registry", registry, "--json")) == {id}
        assert "needs-login" in user.run("install", id, "--name", registry, "--yes").stderr
    assert "official: ok" in sign_in_by_pipe(user, wiki.issuer, "official")
    wiki.issuer.access_tokens.clear()
    user.run("call", "official", "echo")
    assert wiki.issuer.refreshes == 1
    assert {place.partition(":")[0] for place in proxy.visited} == {"registry.corp.test", "wiki.corp.test"}


def test_a_private_registrys_token_is_checked_stored_and_sent_to_it_alone(user, start):
    private, other = start(serve()), start(serve())
    user.env |= as_registries(private, private.url, token="Bearer t-good")
    search = ("search", "wiki", "--registry", "official", "--json")
    assert "mcp registry-login" in user.run(*search, status=1).output
    assert "t-bad" not in user.run("registry-login", stdin="t-bad\n", status=1).output
    user.run("registry-login", stdin="\ufefft-good\r\n")
    assert found(user.run(*search)) == {"official:test.corp/wiki"}
    user.run("install", "official:test.corp/wiki", "--yes")
    assert not any("authorization" in r.headers for r in private.requests if not r.path.startswith(ROUTE))

    user.run(*search, env=as_registries(other, other.url))  # It answers only a request without a token.
    assert "unset MCP_REGISTRY_TOKEN" in user.run(*search, env={"MCP_REGISTRY_TOKEN": "t-old"}, status=1).output
    assert user.run("registry-logout").stdout.startswith("Signed out")
    user.run(*search, status=1)
    user.run(*search, env={"MCP_REGISTRY_TOKEN": "t-good"})


def test_the_public_registry_takes_no_token(user):
    assert "MCP_REGISTRY_URL" in user.run("registry-logout", env={"MCP_REGISTRY_URL": ""}, status=2).stderr


@pytest.mark.parametrize("seconds", [3.5, pytest.param(20, marks=pytest.mark.real)])
def test_a_slow_registry_is_waited_for_visibly_and_asked_once(user, start, seconds):
    site = start(serve())
    user.env |= as_registries(site, site.url)
    answer = site.routes[ROUTE]
    site.routes[ROUTE] = lambda request: time.sleep(seconds) or answer(request)
    del site.routes["/servers"]
    run = user.run("search", "wiki", "--json")
    assert found(run) == {"official:test.corp/wiki"}
    assert run.stderr.count("is slow to answer") == 1
    paths = [request.path for request in site.requests]
    assert len(paths) == len(set(paths))
