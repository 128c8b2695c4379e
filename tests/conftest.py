import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.user import User

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("quick")


@pytest.fixture
def user(tmp_path):
    return User(tmp_path.resolve())


@pytest.fixture(scope="session")
def tools():
    """Where `scripts/install-tools` put the real clients and servers."""
    return Path(os.environ["MCPLUMB_TEST_TOOLS"])


@pytest.fixture(scope="session")
def shared():
    """The folder with the recorded configs and listings, and the mock registry."""
    return Path(os.environ["MCPLUMB_TEST_SHARED"])
