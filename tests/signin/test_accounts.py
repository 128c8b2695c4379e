"""Whose sign-in is whose."""

import pytest

from mcplumb_verifier.launch import Remote
from mcplumb_verifier.oauth import login as flow
from mcplumb_verifier.oauth.store import accounts, move_account


@pytest.fixture
def token_of(server, status):
    """The token that the server gets from an account, or None if that account is asked to sign in."""

    def sent(account):
        if status(account=account) == "needs-login":
            return None
        return server.requests[-1].headers["authorization"]

    return sent


def test_two_accounts_at_one_url_each_keep_their_own(server, tokens, login, token_of):
    login(account="work")
    work = token_of("work")
    assert token_of("hobby") is None
    login(account="hobby")
    assert token_of("work") == work
    assert token_of("hobby") not in (work, None)
    assert flow.logout(Remote(server.url, account="hobby"), tokens)
    assert (token_of("work"), token_of("hobby"), accounts(tokens)) == (work, None, ["work"])


def test_an_accounts_token_goes_to_no_other_url(server, login, status):
    login(account="work")
    assert status(server.sse_url, "work") == "needs-login"


def test_a_urls_sign_in_serves_every_account_across_renewals(server, login, token_of):
    login()
    for account in ("work", "hobby", "work"):
        server.issuer.access_tokens.clear()
        assert token_of(account)
    assert server.issuer.refreshes == 3


def test_an_account_that_signs_out_does_not_fall_back_on_the_urls(server, tokens, login, token_of):
    login()
    shared = token_of("work")
    login(account="hobby")
    assert token_of("hobby") != shared
    flow.logout(Remote(server.url, account="hobby"), tokens)
    assert (token_of("work"), token_of("hobby")) == (shared, None)
    assert flow.logout(Remote(server.url, account="work"), tokens)
    assert not server.issuer.refresh_tokens


def test_an_account_moves_with_all_its_urls(server, tokens, login, status, token_of):
    login(account="old")
    login(server.sse_url, account="old")
    token = token_of("old")
    move_account(tokens, "old", "new")
    move_account(tokens, "new", "new")
    assert (token_of("old"), token_of("new"), status(server.sse_url, "new")) == (None, token, "ok")
    assert accounts(tokens) == ["new"]


def test_forgetting_a_url_leaves_nothing(server, tokens, login):
    for account in ("", "work", "hobby"):
        login(account=account)
    assert flow.forget(server.url, tokens)
    assert not server.issuer.refresh_tokens
    assert {path.suffix for path in tokens.folder.iterdir()} <= {".lock"}
