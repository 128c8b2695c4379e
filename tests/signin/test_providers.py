"""Providers that do not do as the specification says."""

import pytest

from fixtures.servers.providers import Atlassian, BareRefresh, Cognito, Entra, RegisteredOnly, SecretBesideNone, Slack
from mcplumb_verifier.check import check
from mcplumb_verifier.errors import Failure
from mcplumb_verifier.launch import Remote
from mcplumb_verifier.oauth import login as flow
from mcplumb_verifier.oauth.store import SignIn, url_slot

APP = RegisteredOnly.CLIENT


def accept(departures):
    return True


def test_slack_gets_the_address_that_its_port_stands_for(server, login, free_port):
    server.issuer = Slack(server.origin, free_port)
    assert login(client_id=APP, callback_port=free_port).status == "ok"


@pytest.mark.parametrize("address", ["http://127.0.0.1:{}/mcp/oauth/callback", "http://localhost:{}"])
def test_a_whole_redirect_address_is_sent_as_it_was_registered(server, login, free_port, address):
    server.issuer = RegisteredOnly(server.origin, address.format(free_port))
    assert login(client_id=APP, redirect_uri=address.format(free_port)).status == "ok"


def test_an_address_without_a_port_gets_the_entrys(server, login, free_port):
    server.issuer = RegisteredOnly(server.origin, f"http://localhost:{free_port}/oauth/callback")
    assert login(client_id=APP, redirect_uri="http://localhost/oauth/callback", callback_port=free_port).status == "ok"


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("http://unknown.test/callback", "neither https nor loopback"),
        ("cursor://oauth/callback", "neither https nor loopback"),
        ("http://localhost:port/callback", "cannot listen"),
        ("https://unknown.test/callback", "has to be pasted"),
    ],
)
def test_an_address_that_cannot_be_served_opens_nothing(login, opened, address, message):
    with pytest.raises(Failure, match=message):
        login(redirect_uri=address)
    assert not opened


def test_an_app_that_signed_in_with_the_first_release_keeps_its_address(server, tokens, login, free_port):
    server.issuer = RegisteredOnly(server.origin, f"http://127.0.0.1:{free_port}/callback")
    url_slot(server.url, tokens).save(SignIn(issuer=server.origin, client_id=APP))
    for _ in range(2):
        assert login(account="work", client_id=APP, callback_port=free_port).status == "ok"


@pytest.mark.parametrize(
    ("provider", "faults"),
    [
        (Cognito, ["code_challenge_methods_supported"]),
        (Entra, ["{tenantid}/v2.0", "code_challenge_methods_supported"]),
        (Atlassian, ["/tenant claims to be"]),
    ],
)
def test_a_departure_is_named_and_refused_until_it_is_accepted_once(server, tokens, login, opened, provider, faults):
    server.issuer = provider(server.origin)
    client = {"client_id": APP} if APP in server.issuer.clients else {}
    with pytest.raises(Failure) as raised:
        login(account="work", **client)
    assert all(fault in raised.value.message for fault in faults)
    assert "--trust-issuer" in raised.value.hint
    assert not opened

    assert login(account="work", trust=accept, **client).status == "ok"
    flow.logout(Remote(server.url, account="work"), tokens)
    assert login(account="work", **client).status == "ok"
    assert {query["code_challenge_method"] for query in opened} == {"S256"}

    with pytest.raises(Failure, match="departs"):
        login(account="hobby", **client)
    flow.forget(server.url, tokens)
    with pytest.raises(Failure, match="departs"):
        login(account="work", **client)


@pytest.mark.parametrize("change", [{"issuer": "https://unknown.test"}, {"code_challenge_methods_supported": []}])
def test_an_acceptance_covers_no_later_departure(server, login, change):
    server.issuer = Atlassian(server.origin)
    login(trust=accept)
    server.issuer.metadata |= change
    with pytest.raises(Failure, match="departs"):
        login()


@pytest.mark.parametrize(
    ("document", "change"),
    [
        ("resource_metadata", {"resource": "https://unknown.test/mcp"}),
        ("metadata", {"token_endpoint": "http://unknown.test/token"}),
    ],
)
def test_what_would_give_a_token_away_cannot_be_accepted(server, login, opened, document, change):
    getattr(server.issuer, document).update(change)
    with pytest.raises(Failure):
        login(trust=accept)
    assert not opened


def test_entras_redirect_may_name_a_tenant_but_not_another_issuer(server, login):
    server.issuer = Entra(server.origin)
    server.issuer.redirect_extras = {"iss": f"{server.origin}/9188040d-6c67/v2.0"}
    assert login(client_id=APP, trust=accept).status == "ok"
    server.issuer.redirect_extras = {"iss": "https://unknown.test/9188040d-6c67/v2.0"}
    with pytest.raises(Failure, match="does not name the issuer"):
        login(client_id=APP)


@pytest.mark.parametrize("provider", [Entra, BareRefresh])
def test_a_refresh_carries_what_the_provider_takes(server, login, status, provider):
    server.issuer = provider(server.origin)
    server.issuer.clients[APP] = None
    login(client_id=APP, trust=accept)
    for _ in range(2):
        server.issuer.access_tokens.clear()
        assert status() == "ok"
    assert server.issuer.refreshes == 2


def test_a_refresh_that_fails_in_every_form_gives_the_issuers_reason(server, tokens, login):
    login()
    server.issuer.access_tokens.clear()
    server.routes["/token"] = 400, {"error": "unauthorized_client"}
    report = check(Remote(server.url), tokens=tokens)
    assert report.status == "needs-login"
    assert "unauthorized_client" in report.detail and "revoked" not in report.detail


@pytest.mark.parametrize("method", ["client_secret_post", "client_secret_basic", "none"])
def test_a_secret_that_is_issued_beside_the_method_none(server, login, status, method):
    server.issuer = SecretBesideNone(server.origin, method)
    assert login().status == "ok"
    server.issuer.access_tokens.clear()
    assert (status(), server.issuer.refreshes) == ("ok", 1)
