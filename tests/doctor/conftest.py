import pytest

from mcplumb_installer.doctor.examination import examine
from mcplumb_installer.host import Host


@pytest.fixture
def findings(user, monkeypatch):
    """What `doctor` finds for the user, apart from folders that await trust."""
    for name, text in user.env.items():
        monkeypatch.setenv(name, text)

    def findings(**env):
        host = Host(user.project, home=user.home, env=user.env | env)
        return [finding for finding in examine(host).findings if finding.kind != "untrusted"]

    return findings
