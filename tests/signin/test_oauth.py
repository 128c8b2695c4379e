"""Signing in, staying signed in and signing out, against an issuer that checks every parameter."""

from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.parse import parse_qsl, urlsplit
from urllib.request import urlopen

import pytest

from mcplumb_verifier import browser, protocol
from mcplumb_verifier.check import check
from mcplumb_verifier.errors import Failure, NeedsLogin
from mcplumb_verifier.launch import OAuthClient, Remote
from mcplumb_verifier.oauth import authorization_code
from mcplumb_verifier.oauth import login as flow
from mcplumb_verifier.oauth.store import url_slot
from tests.verifier.peers import call, in_session


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
def test_sign_in_and_out(server, tokens, login, status, opened, path):
    url = server.origin + path
    report = login(url)
    assert (report.status, report.signed_in, status(url)) == ("ok", True, "ok")
    assert [(query["resource"], query["scope"]) for query in opened] == [(server.origin, "read")]
    assert flow.logout(Remote(url), tokens)
    assert (status(url), server.issuer.access_tokens, server.issuer.refresh_tokens) == ("needs-login", {}, {})
    assert not flow.logout(Remote(url), tokens)


def test_signing_out_works_when_the_issuer_does_not(server, tokens, login, status):
    login()
    server.routes["/revoke"] = (500,)
    assert flow.logout(Remote(server.url), tokens)
    assert status() == "needs-login"


def test_a_token_is_for_one_url(server, login, status):
    login()
    assert status(f"{server.url}?tenant=other") == status(server.sse_url) == "needs-login"


def test_a_registered_client_needs_no_registration(server, login):
    del server.issuer.metadata["registration_endpoint"]
    with pytest.raises(Failure) as raised:
        login()
    assert "--client-id" in raised.value.hint
    server.issuer.clients["app"] = "s3cret"
    with pytest.raises(Failure, match="invalid_client"):
        login(client_id="app", client_secret="wrong")
    assert login(client_id="app", client_secret="s3cret").status == "ok"


def test_a_metadata_document_is_the_client_id_where_the_issuer_takes_one(server, login, opened):
    document = "https://unknown.test/client.json"
    server.issuer.clients[document] = None
    login(client_metadata_url=document)
    server.issuer.metadata["client_id_metadata_document_supported"] = True
    login(client_metadata_url=document)
    assert [query["client_id"] == document for query in opened] == [False, True]


def test_a_server_of_2025_03_26_publishes_nothing(server, login):
    server.routes = {f"/.well-known/oauth-{name}": (404,) for name in ("protected-resource", "authorization-server")}
    assert login().status == "ok"


def test_an_open_server_has_nothing_to_sign_in_to(serve, login):
    with pytest.raises(Failure, match="offers none"):
        login(serve().url)


@pytest.mark.parametrize("by_our_clock", [True, False])
def test_many_users_of_an_expired_token_refresh_it_once(server, login, status, expire, by_our_clock):
    login()
    server.issuer.access_tokens.clear()
    if by_our_clock:
        expire()
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(status, [server.url] * 6)) == {"ok"}
    assert server.issuer.refreshes == 1


def test_a_revoked_grant_asks_for_a_login_and_is_tried_only_once(server, login, status):
    login()
    server.issuer.access_tokens.clear()
    server.issuer.refresh_tokens.clear()
    assert (status(), status(), server.issuer.refreshes) == ("needs-login", "needs-login", 1)
    assert login().status == "ok"


@pytest.mark.parametrize(
    "outage", [(503,), (429, {"error": "slow_down"}), (403, b"<html>"), (200, b"<html>"), (404, {"error": "Not Found"})]
)
def test_an_issuers_outage_does_not_sign_anyone_out(server, login, status, expire, outage):
    login()
    expire()
    server.routes["/token"] = outage
    assert status() == "ok"  # Renewal starts early, and the old token is still good.
    server.issuer.access_tokens.clear()
    assert status() == "failed"
    del server.routes["/token"]
    assert status() == "ok"


def test_a_call_that_needs_more_scope_works_after_the_next_login(server, tokens, login, opened):
    login()
    server.scopes["tools/call"] = "write"

    async def work(session):
        with pytest.raises(NeedsLogin, match="more access: write"):
            await call(session, "echo")
        with ThreadPoolExecutor() as other_process:
            other_process.submit(login).result()
        return await call(session, "echo", n=1)

    assert in_session(Remote(server.url), work, tokens=tokens) == {"n": 1}
    assert [query["scope"] for query in opened] == ["read", "read write"]


def test_a_login_steps_up_by_itself(server, login, opened):
    server.scopes["tools/list"] = "list"
    assert login().status == "ok"
    assert [query["scope"] for query in opened] == ["read", "read list"]


def test_a_refused_token_is_not_kept_and_the_earlier_one_is(server, tokens, login, opened):
    login()
    earlier = url_slot(server.url, tokens).load()
    server.issuer.token_life = -1
    with pytest.raises(Failure, match="did not accept"):
        login()
    assert (url_slot(server.url, tokens).load(), len(opened)) == (earlier, 2)


def test_a_new_issuer_learns_nothing_of_the_old_one(serve, server, login):
    server.issuer.clients["app"] = "s3cret"
    login(client_id="app", client_secret="s3cret")
    other = serve(oauth=True)
    server.issuer.resource_metadata["authorization_servers"] = [other.origin]
    with pytest.raises(Failure, match="another issuer"):
        login(client_id="app", client_secret="s3cret")
    assert {request.method for request in other.requests} == {"GET"}


@pytest.mark.parametrize(
    ("document", "change", "message"),
    [
        ("resource_metadata", {"resource": "https://unknown.test/mcp"}, "for another address"),
        ("resource_metadata", {"authorization_servers": 7}, "names no issuer"),
        ("resource_metadata", {"authorization_servers": ["http://unknown.test"]}, "neither https nor loopback"),
        ("metadata", {"issuer": "https://unknown.test"}, "claims to be"),
        ("metadata", {"code_challenge_methods_supported": ["plain"]}, "PKCE"),
        ("metadata", {"token_endpoint": None}, "no token endpoint"),
        ("metadata", {"token_endpoint": "http://unknown.test/token"}, "neither https nor loopback"),
        ("metadata", {"registration_endpoint": "http://unknown.test/register"}, "neither https nor loopback"),
        ("metadata", {"authorization_endpoint": "file:///authorize"}, "neither https nor loopback"),
    ],
)
def test_bad_metadata_opens_nothing(server, login, opened, document, change, message):
    getattr(server.issuer, document).update(change)
    with pytest.raises(Failure, match=message):
        login()
    assert not opened


@pytest.mark.parametrize(
    "url",
    [
        "javascript:void(0)",
        "vscode://open",
        "--new-window",
        "https:///path",
        "http://unknown.test",
        "http://localhost.unknown.test",
        "http://localhost@unknown.test",
        "http://unknown.test\\@localhost",
        "https://unknown.test/\n",
    ],
)
def test_only_https_and_loopback_pages_are_opened(monkeypatch, url):
    monkeypatch.setattr(browser, "Popen", None)
    with pytest.raises(Failure, match="refused to open"):
        browser.open_url(url)


def test_no_sign_in_over_plain_http(server, login):
    with pytest.raises(Failure, match="neither https nor loopback"):
        login(server.url.replace("127.0.0.1", "elsewhere.test"))
    assert not server.requests


def test_metadata_is_not_followed_to_plain_http(serve, server, login):
    other = serve(oauth=True)
    elsewhere = other.origin.replace("127.0.0.1", "elsewhere.test")
    server.routes["/.well-known/oauth-authorization-server"] = 302, b"", {"Location": elsewhere}
    with pytest.raises(Failure, match="neither https nor loopback"):
        login()
    assert not other.requests


@pytest.mark.parametrize(
    ("promised", "extras", "message"),
    [
        (True, {}, "does not name the issuer"),
        (False, {"iss": "https://unknown.test", "error": "call this number"}, "issuer that we asked$"),
        (False, {"error": "access_denied"}, "refused: access_denied"),
    ],
)
def test_a_bad_redirect_redeems_nothing(server, login, promised, extras, message):
    server.issuer.metadata["authorization_response_iss_parameter_supported"] = promised
    server.issuer.redirect_extras = extras
    with pytest.raises(Failure, match=message):
        login()
    assert "/token" not in [request.path for request in server.requests]


@pytest.mark.parametrize("path", ["/mcp", "/token"])
def test_no_token_follows_a_redirect_to_another_origin(serve, server, login, status, path):
    login()
    server.issuer.access_tokens.clear()
    other = serve()
    server.routes[path] = 307, b"", {"Location": other.origin + path}
    assert status() == "failed"
    assert not other.requests


def test_a_token_that_a_server_or_issuer_quotes_is_not_shown(server, tokens, login):
    login()
    sign_in, trace = url_slot(server.url, tokens).load(), []
    server.routes["/mcp"] = 200, protocol.error(1, -1, f"bad {sign_in.access_token}")
    first = check(Remote(server.url), tokens=tokens, trace=trace.append)
    server.routes = {"/mcp": (401,), "/token": (500, {"error": f"bad {sign_in.refresh_token}"})}
    second = check(Remote(server.url), tokens=tokens)
    assert "bad ***" in first.detail and "bad ***" in second.detail
    assert sign_in.access_token not in "".join(trace)


def test_an_abandoned_login_ends_and_its_tab_does_not_spoil_the_next(server, tokens, monkeypatch):
    tabs = []
    monkeypatch.setattr(authorization_code, "open_url", tabs.append)
    with pytest.raises(Failure, match="nobody signed in"):
        flow.login(Remote(server.url), tokens, show=len, timeout=0.01)
    port = urlsplit(dict(parse_qsl(tabs[0]))["redirect_uri"]).port

    def old_tab_then_new(url):
        with pytest.raises(HTTPError, match="400"):
            urlopen(tabs[0], timeout=10)
        urlopen(url, timeout=10).close()

    with ThreadPoolExecutor() as user:
        monkeypatch.setattr(authorization_code, "open_url", lambda url: user.submit(old_tab_then_new, url))
        remote = Remote(server.url, oauth=OAuthClient(callback_port=port))
        assert flow.login(remote, tokens, show=len, timeout=10).status == "ok"


def test_a_callback_port_in_use(server, login):
    with pytest.raises(Failure, match="cannot listen"):
        login(callback_port=server.server_address[1])


@pytest.mark.parametrize("stored", ["{", "[]", '{"unknown": 1}'])
def test_a_damaged_sign_in_is_replaced_by_the_next(tokens, login, status, stored):
    login()
    for path in tokens.folder.iterdir():
        path.write_text(stored)
    assert status() == "needs-login"
    assert login().status == "ok"
