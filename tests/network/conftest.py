import os
import ssl
from contextlib import ExitStack
from typing import NamedTuple

import pytest
import trustme

from fixtures.servers import http_server
from fixtures.servers.issuer import Issuer
from mcplumb_verifier.web import certificates
from tests.verifier.conftest import lower, only_loopback  # noqa: F401


class Authority(NamedTuple):
    tls: ssl.SSLContext  # For a server that it has signed.
    file: str


@pytest.fixture(autouse=True)
def no_added_authorities(monkeypatch):
    for name in certificates.VARIABLES:
        monkeypatch.delitem(os.environ, name, raising=False)


@pytest.fixture
def new_authority(tmp_path):
    def make(name):
        authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1", "*.corp.test").configure_cert(tls)
        authority.cert_pem.write_to_path(tmp_path / f"{name}.pem")
        return Authority(tls, str(tmp_path / f"{name}.pem"))

    return make


@pytest.fixture
def company(new_authority):
    return new_authority("company")


@pytest.fixture
def start():
    """Enters a server's or a proxy's block until the test ends."""
    with ExitStack() as running:
        yield running.enter_context


@pytest.fixture
def intranet(start, company):
    """Starts servers that have the company's certificate, under a name that only its proxies know."""

    def serve(name="mcp", tls=company.tls, **options):
        server = start(http_server.serve(tls=tls, **options))
        server.origin = server.origin.replace("127.0.0.1", f"{name}.corp.test")
        server.url, server.sse_url = f"{server.origin}/mcp", f"{server.origin}/sse"
        if server.issuer:
            server.issuer = Issuer(server.origin)
        return server

    return serve
