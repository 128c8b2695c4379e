import pytest

from mcplumb_installer.host import Host


@pytest.fixture
def machine(user):
    """Gives the user's machine with its files read afresh."""
    return lambda: Host(user.project, home=user.home, env=user.env)
