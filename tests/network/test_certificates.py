"""A company's authority is trusted beside all the others."""

import ssl
import sys

import certifi
import pytest

from fixtures.servers.http_server import serve
from fixtures.servers.proxies import http_proxy
from mcplumb_verifier.check import check
from mcplumb_verifier.launch import Remote
from mcplumb_verifier.oauth.fetch import fetch


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
def test_each_usual_variable_names_an_authority(start, company, monkeypatch, variable):
    server = start(serve(tls=company.tls))
    refused = check(Remote(server.url))
    assert refused.cause == "tls" and "system's store" in refused.hint
    monkeypatch.setenv(variable, company.file)
    assert check(Remote(server.url)).status == "ok"
    assert fetch("GET", f"{server.origin}/nothing")[0] == 404


def test_a_variable_adds_to_the_systems_store_and_the_public_roots(start, new_authority, monkeypatch):
    system, public, first, second = authorities = list(map(new_authority, ["system", "public", "first", "second"]))
    paths = ssl.get_default_verify_paths()._replace(openssl_cafile=system.file)
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    monkeypatch.setattr(certifi, "where", lambda: public.file)
    monkeypatch.setenv("SSL_CERT_FILE", first.file)
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", second.file)
    servers = [start(serve(tls=authority.tls)) for authority in (*authorities, new_authority("stranger"))]
    assert [check(Remote(server.url)).cause for server in servers] == ["", "", "", "", "tls"]


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the store is not a file that a test could stand in for.")
def test_an_authority_in_the_systems_store_needs_no_variable(start, company, monkeypatch):
    no_defaults = ssl.get_default_verify_paths()._replace(cafile=None, capath=None)
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: no_defaults)
    monkeypatch.setattr("truststore._openssl._CA_FILE_CANDIDATES", [company.file])
    assert fetch("GET", f"{start(serve(tls=company.tls)).origin}/nothing")[0] == 404


@pytest.mark.parametrize("content", [None, b"", b"not a certificate"])
def test_a_stale_variable_matters_only_when_a_certificate_is_refused(start, company, tmp_path, monkeypatch, content):
    if content is not None:
        (tmp_path / "old.pem").write_bytes(content)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "old.pem"))
    remote = Remote(start(serve(tls=company.tls)).url)
    assert check(remote).hint.startswith("REQUESTS_CA_BUNDLE names")
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", company.file)
    assert check(remote).status == "ok"


def test_a_trusted_authority_does_not_excuse_the_wrong_name(start, intranet, company, monkeypatch):
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", company.file)
    monkeypatch.setenv("HTTPS_PROXY", start(http_proxy()).url)
    assert check(Remote(intranet("not.covered").url)).cause == "tls"
