"""The real npm and uv, with a registry that only a variable names, under a client that withholds variables."""

import pytest

from tests.warm import WarmUser

pytestmark = pytest.mark.real

RUNNERS = {"npm": ["npx", "-y"], "pypi": ["uvx"]}


def version_in_codex(user):
    with user.launches("codex")["notes"].connect() as connection:
        return connection.value("facts")["versions"]["notes"]


@pytest.mark.parametrize("scope", ["user", "project"])
def test_codex_starts_the_package_before_and_after_it_is_locked(equip, ecosystem, scope, tmp_path):
    user = equip(WarmUser(tmp_path.resolve()))
    user.run("add", "notes", "--scope", scope, "--client", "codex", "--yes", "--", *RUNNERS[ecosystem], "notes")
    assert version_in_codex(user) == "1.0.0"

    user.run("lock", "--scope", scope, "--yes")
    assert version_in_codex(user) == "1.0.0"
