import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from fixtures.real_clients import RealClients, loopback_only
from tests.user import User, windows_profile
from tests.windows import selection

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=100)
# Under Wine, the speed of making examples says nothing about a test.
settings.register_profile(
    "wine", settings.get_profile("quick"), max_examples=20, suppress_health_check=list(HealthCheck)
)
settings.load_profile("wine" if sys.platform == "win32" else "quick")

# No test may read what an administrator has set for the tester's own clients.
os.environ["MCPLUMB_SYSTEM_ROOT"] = str(Path(__file__).parent / "no-system")


def pytest_ignore_collect(collection_path):
    return None if selection.has_tests_for(sys.platform, collection_path) else True


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if selection.runs_on(sys.platform, item.nodeid)]


@pytest.fixture(autouse=sys.platform == "win32")
def scratch_profile(tmp_path_factory, monkeypatch):
    """On Windows, a test that sets only HOME or the XDG variables would still reach the tester's own folders."""
    for name, folder in windows_profile(tmp_path_factory.mktemp("profile")).items():
        monkeypatch.setenv(name, folder)


@pytest.fixture
def user(tmp_path):
    return User(tmp_path.resolve())


@pytest.fixture
def real_clients(user, tools):
    """The user's real clients, which trust the project. For the whole test, the only network is loopback."""
    with loopback_only():
        clients = RealClients(tools, user.home, user.project, user.env)
        clients.trust_project()
        yield clients


@pytest.fixture(scope="session")
def tools():
    """Where `scripts/install-tools` put the real clients and servers."""
    return Path(os.environ["MCPLUMB_TEST_TOOLS"])


@pytest.fixture(scope="session")
def shared():
    """The folder with the recorded configs and listings, and the mock registry."""
    return Path(os.environ["MCPLUMB_TEST_SHARED"])
