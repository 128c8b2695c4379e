import pytest

from tests.state.machines import Machine


@pytest.fixture
def me(tmp_path):
    return Machine(tmp_path.resolve() / "me")
