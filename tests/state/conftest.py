import pytest

from tests.state.machines import Machine


@pytest.fixture
def me(tmp_path):
    return Machine(tmp_path.resolve() / "me")


@pytest.fixture
def clone(me, tmp_path):
    """Commit my project, and give it to someone on another machine."""

    def clone(name="mate"):
        me.commit()
        return Machine(tmp_path.resolve() / name, origin=me.project)

    return clone
