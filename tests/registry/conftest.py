import time

import pytest
import respx

from tests.registry.fixtures import API, OFFICIAL, SITE


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    for kind in ("CACHE", "CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    for name in ("SMITHERY_API_KEY", "SMITHERY_CONFIG_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SMITHERY_BASE_URL", API)
    monkeypatch.setenv("SMITHERY_URL", SITE)
    monkeypatch.setenv("MCP_REGISTRY_URL", OFFICIAL)
    monkeypatch.chdir(home)
    return home


@pytest.fixture(autouse=True)
def web():
    """Answers every HTTP request of the test; one that has no route fails it."""
    with respx.mock(assert_all_called=False) as router:
        yield router


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the code asked to sleep, which pass at once."""
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    return waits
