import pytest

from mcplumb_installer.host import Host


@pytest.fixture
def host(user):
    return Host(user.project, home=user.home, env={"PATH": "/usr/bin"}, platform="linux")
