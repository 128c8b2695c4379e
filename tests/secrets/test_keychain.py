"""The keyring as Windows and macOS have it, played by a backend with their limits."""

import json

import keyring
import pytest
from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.secrets import store


class Vault(KeyringBackend):
    """Like Credential Manager, it has one small slot for each service."""

    priority = -1

    def __init__(self):
        self.slots, self.locked = {}, False

    def get_password(self, service, username):
        self._open()
        user, password = self.slots.get(service, (None, None))
        return password if user == username else None

    def set_password(self, service, username, password):
        self._open()
        assert len(password.encode("utf-16-le")) <= 2560
        self.slots[service] = username, password

    def delete_password(self, service, username):
        self._open()
        del self.slots[service]

    def _open(self):
        if self.locked:
            raise KeyringLocked("User interaction is not allowed")


@pytest.fixture
def vault(monkeypatch):
    backend = Vault()
    monkeypatch.setattr(keyring.core, "_keyring_backend", backend)
    return backend


def host_on(user, platform, **env):
    return Host(user.project, home=user.home, env=user.env | env, platform=platform)


def test_on_windows_long_tokens_stay_in_the_keyring_and_share_no_slot(user, vault):
    tokens = store.Tokens(host_on(user, "win32"))
    tokens.save("a", "an-old-token" * 900)
    tokens.save("a", "a-new-token\N{KEY}" * 400)
    tokens.save("b", "another-token")
    assert (tokens.load("a"), tokens.load("b")) == ("a-new-token\N{KEY}" * 400, "another-token")
    assert not any(b"-token" in content for content in user.files().values())
    tokens.delete("a")
    assert [password for _, password in vault.slots.values()] == ["another-token"]


def test_on_windows_an_item_of_the_first_release_is_read_and_erased(user, vault):
    host = host_on(user, "win32")
    store.folder(host).mkdir(parents=True)
    (store.folder(host) / "secret-1").write_text(json.dumps({"keyring": "yes"}))
    vault.set_password("mcplumb", "secret-1", "kept")
    assert store.load(host, "secret-1") == "kept"
    store.erase(host, "secret-1")
    assert not vault.slots


def test_a_locked_keychain_is_an_error_that_names_both_ways_on(user, vault):
    host = host_on(user, "darwin")
    store.save(host, "secret-1", "from-the-desktop")
    vault.locked = True
    with pytest.raises(Error) as refusal:
        store.save(host, "secret-2", "over-ssh")
    assert "security unlock-keychain" in refusal.value.hint
    assert "MCPLUMB_SECRET_STORE" in refusal.value.hint
    assert not any(b"over-ssh" in content for content in user.files().values())

    without = host_on(user, "darwin", MCPLUMB_SECRET_STORE="file")
    assert not store.save(without, "secret-2", "over-ssh")
    assert (store.load(without, "secret-1"), store.load(host, "secret-2")) == (None, "over-ssh")
    store.erase(without, "secret-1")
    vault.locked = False
    store.erase(host, "secret-1")
    assert not vault.slots
