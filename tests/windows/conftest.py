import pytest

from tests.user import SERVER


@pytest.fixture
def npx(user):
    """An `npx.cmd` on the user's PATH, in a folder with a space in its name. It starts the fixture server."""
    script = user.write("~/Program Files/nodejs/npx.cmd", f'@"{SERVER[0]}" -S "{SERVER[1]}" %*\r\n')
    user.env["PATH"] += f";{script.parent}"
    return script
