import json

import httpx
import pytest

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_registry.providers.smithery import account, keys
from mcplumb_registry.providers.smithery.account import Logout, Organization
from mcplumb_verifier import browser
from tests.registry.fixtures import API, SITE, save_cli_key

AUTH = f"{SITE}/api/auth/cli"
PAGE = f"{SITE}/approve"
SUCCESS = {"status": "success", "apiKey": "k-new"}


class Store(dict):
    load, save, delete = dict.get, dict.__setitem__, dict.pop


@pytest.fixture
def store():
    return Store()


@pytest.fixture
def opened(monkeypatch):
    opened = []
    monkeypatch.setattr(browser, "open_url", opened.append)
    return opened


@pytest.fixture
def login(web, store, opened, waits):
    def login(*polls, page=PAGE, **options):
        web.post(f"{AUTH}/session").respond(json={"sessionId": "s1", "authUrl": page})
        replies = [httpx.Response(poll) if isinstance(poll, int) else httpx.Response(200, json=poll) for poll in polls]
        web.get(f"{AUTH}/poll/s1").side_effect = replies
        shown = []
        account.browser_login(store, show=shown.append, **{"choose": None} | options)
        return shown

    return login


def test_keys_come_from_the_variable_then_our_store_then_smitherys_file(web, store, monkeypatch):
    web.get(f"{API}/servers").respond(json={"servers": []})
    assert account.api_key(store) is None
    save_cli_key("k-file")
    assert account.api_key(store) == "k-file"
    account.save_key(store, " k-ours\n")
    assert account.api_key(store) == "k-ours"
    monkeypatch.setenv("SMITHERY_API_KEY", "k-variable")
    assert account.api_key(store) == "k-variable"

    assert account.logout(store) == Logout(True, "SMITHERY_API_KEY", keys.cli_file(Host()))
    assert not store


def test_smitherys_file_may_be_elsewhere_or_broken(store, home, monkeypatch):
    monkeypatch.setenv("SMITHERY_CONFIG_PATH", str(home))
    (home / "settings.json").write_text('{"apiKey": "k-file"}')
    assert account.api_key(store) == "k-file"
    (home / "settings.json").write_text("{")
    assert account.logout(store) == Logout(False, None, None)


def test_a_rejected_key_is_not_saved_even_if_smitherys_cli_has_it(web, store):
    web.get(f"{API}/servers", headers={"Authorization": "Bearer k-old"}).respond(401)
    save_cli_key("k-old")
    with pytest.raises(Error, match="rejected the key"):
        account.save_key(store, "k-old")
    assert not store


def test_browser_login_outlasts_an_outage(login, store, opened):
    assert login({"status": "pending"}, 502, 502, 502, SUCCESS) == opened == [PAGE]
    assert account.api_key(store) == "k-new"


def test_the_user_chooses_among_organizations(web, login, store):
    route = web.post(f"{AUTH}/session/s1/organization").respond(json=SUCCESS)
    asked = {"status": "organization_selection_required", "organizations": [{"id": "1"}, {"id": "2", "slug": "b"}]}
    login(asked, choose=lambda offered: offered[offered.index(Organization("2", "b"))])
    assert json.loads(route.calls.last.request.content) == {"organizationId": "2"}
    assert account.api_key(store) == "k-new"


@pytest.mark.parametrize(
    ("poll", "message"),
    [(410, "expired"), ({"status": "error", "message": "denied"}, "denied"), ({"status": "pending"}, "in time")],
)
def test_a_failed_login_saves_nothing(login, store, poll, message):
    with pytest.raises(Error, match=message):
        login(poll, timeout=0)
    assert not store


def test_only_a_web_page_is_opened(login, opened):
    with pytest.raises(Error, match="neither https nor loopback"):
        login(page="file:///approve")
    assert not opened
