import pytest

from mcplumb_installer.host import Host


@pytest.fixture
def host(user, monkeypatch):
    """The user's machine, for calls to the library."""
    for name, text in user.env.items():
        monkeypatch.setenv(name, text)
    return Host(user.project, home=user.home, env=user.env)
