import os
import shutil

import pytest

from fixtures.packages.registry import serve_packages


@pytest.fixture
def registry():
    """`notes` needs `helper`, in both ecosystems."""
    with serve_packages() as registry:
        for ecosystem in ("npm", "pypi"):
            registry.publish(ecosystem, "helper", "1.0.0")
            registry.publish(ecosystem, "notes", "1.0.0", needs=["helper"])
        yield registry


@pytest.fixture
def equip(tools, registry, tmp_path):
    """Gives a user the real Node, npm and uv, with `registry` as their only source of packages."""
    programs = tmp_path / "programs"
    programs.mkdir()
    (programs / "node").symlink_to(tools / "node/node_modules/.bin/node")
    for name in ("npm", "npx"):
        (programs / name).symlink_to(shutil.which(name))
    for name in ("uv", "uvx"):
        (programs / name).symlink_to(tools / "servers/bin" / name)

    def equip(user):
        user.env["npm_config_cache"] = str(user.home / ".cache/npm")
        user.env |= registry.env | {"PATH": f"{programs}{os.pathsep}{user.env['PATH']}"}
        return user

    return equip


@pytest.fixture(params=["npm", "pypi"])
def ecosystem(request):
    return request.param
