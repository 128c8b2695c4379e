import os
import socket
import ssl
from contextlib import ExitStack

import pytest
import trustme

from fixtures.servers import http_server
from mcplumb_verifier import limits
from tests.verifier.peers import FileTokens


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """No name reaches a real resolver: `elsewhere.test` is this machine too, and every other name is unknown."""
    resolve = socket.getaddrinfo

    def resolve_here(host, *args, **options):
        if (host.decode() if isinstance(host, bytes) else host) not in ("127.0.0.1", "localhost", "elsewhere.test"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve("127.0.0.1", *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_here)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("BROWSER", http_server.BROWSER)


@pytest.fixture
def serve():
    """Starts HTTP servers, which end with the test."""
    with ExitStack() as servers:
        yield lambda **options: servers.enter_context(http_server.serve(**options))


@pytest.fixture
def tokens(tmp_path):
    return FileTokens(tmp_path)


@pytest.fixture
def lower(monkeypatch):
    """Brings limits within a test's reach."""
    return lambda **values: [monkeypatch.setattr(limits, name, value) for name, value in values.items()]


@pytest.fixture
def private_ca(tmp_path):
    """A server's TLS context, and the file of the authority that signed it."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return context, str(tmp_path / "ca.pem")
