import socket
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit
from urllib.request import urlopen

import pytest

from mcplumb_verifier.check import check
from mcplumb_verifier.launch import OAuthClient, Remote
from mcplumb_verifier.oauth import authorization_code
from mcplumb_verifier.oauth import login as flow
from mcplumb_verifier.oauth.departures import trust_nothing
from mcplumb_verifier.oauth.store import url_slot
from tests.verifier.conftest import only_loopback, serve, tokens  # noqa: F401


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def server(serve):  # noqa: F811
    return serve(oauth=True)


@pytest.fixture
def opened(monkeypatch):
    """The query of each page that the user was sent to. This user approves at once."""
    queries = []
    with ThreadPoolExecutor() as tabs:

        def open_url(url):
            queries.append(dict(parse_qsl(urlsplit(url).query)))
            tabs.submit(lambda: urlopen(url, timeout=10).close())

        monkeypatch.setattr(authorization_code, "open_url", open_url)
        yield queries


@pytest.fixture
def login(server, tokens, opened):  # noqa: F811
    def sign_in(url=server.url, account="", trust=trust_nothing, **client):
        remote = Remote(url, oauth=OAuthClient(**client), account=account)
        return flow.login(remote, tokens, show=len, trust=trust, timeout=10)

    return sign_in


@pytest.fixture
def status(server, tokens):  # noqa: F811
    return lambda url=server.url, account="": check(Remote(url, account=account), tokens=tokens).status


@pytest.fixture
def expire(server, tokens):  # noqa: F811
    """Makes the stored token old by our own clock."""
    slot = url_slot(server.url, tokens)
    return lambda: slot.save(replace(slot.load(), renew_at=time.time() - 1))
