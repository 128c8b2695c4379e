"""Resolving and installing with the real npm and uv, against a registry on loopback."""

import json
import shlex

import pytest

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.locking import trees
from mcplumb_installer.locking.lockfile import member_of
from mcplumb_installer.locking.resolving import resolve
from mcplumb_installer.locking.starting import locked_start
from mcplumb_verifier.check import check
from mcplumb_verifier.launch import Stdio

pytestmark = pytest.mark.real

RUNNERS = {"npm": "npx -y", "pypi": "uvx"}


class Bench:
    """One command line, on one user's machine."""

    def __init__(self, user, line):
        command, *args = shlex.split(line)
        self.host = Host(user.project, env=user.env)
        self.owner = self.host.owner("project", "notes")
        self.launch = Stdio(command, tuple(args), user.env, str(user.project))

    def resolve(self):
        return resolve(self.launch)

    def start(self, lock):
        return locked_start(self.host, self.owner, lock, self.launch).launch


@pytest.fixture
def bench(user, equip):
    return lambda line: Bench(equip(user), line)


def test_a_tree_starts_and_names_no_address(bench, ecosystem, registry):
    here = bench(f"{RUNNERS[ecosystem]} notes --verbose")
    lock = here.resolve()
    assert (lock.request, lock.version, lock.program) == (f"{ecosystem}:notes", "1.0.0", "notes")
    assert "127.0.0.1" not in json.dumps(member_of(lock))
    launch = here.start(lock)
    assert launch.args[-1] == "--verbose"
    assert check(launch).tools == ("facts",)


def test_npm_locks_every_platforms_packages_and_installs_this_ones(bench, registry):
    for system in ("linux", "win32", "darwin"):
        registry.publish("npm", f"native-{system}", "1.0.0", os=[system], cpu=["x64", "arm64"])
    optional = {f"native-{system}": "1.0.0" for system in ("linux", "win32", "darwin")}
    registry.publish("npm", "notes", "2.0.0", optionalDependencies=optional)
    here = bench("npx notes")
    lock = here.resolve()
    assert lock.tree.recipe["packages"]["node_modules/native-win32"]["integrity"]

    # npm itself would go on without it, and leave a tree that could never work.
    archive = registry.archives.pop("native-linux-1.0.0.tgz")
    with pytest.raises(Error, match="could not fetch native-linux"):
        here.start(lock)
    registry.archives["native-linux-1.0.0.tgz"] = registry.archives["native-win32-1.0.0.tgz"]
    with pytest.raises(Error, match="archive of native-linux is not the one that was locked"):
        here.start(lock)
    registry.archives["native-linux-1.0.0.tgz"] = archive
    here.start(lock)
    assert [path.name for path in trees.folder(here.host).glob("*/*/node_modules/native-*")] == ["native-linux"]


def test_uv_locks_every_platforms_packages_for_the_oldest_python_that_they_allow(bench, registry):
    registry.publish("pypi", "for-windows", "1.0.0")
    registry.publish("pypi", "notes", "2.0.0", needs=["for-windows; sys_platform == 'win32'"], python=">=3.11")
    here = bench("uvx --with helper notes@latest")
    lock = here.resolve()
    assert lock.request == "pypi:notes@latest --with=helper"
    assert lock.tree.recipe["python"] == ">=3.11"
    pins = ["for-windows==1.0.0 ; sys_platform == 'win32'", "helper==1.0.0", "notes==2.0.0"]
    assert list(lock.tree.recipe["packages"]) == pins
    assert check(here.start(lock)).server_version == "2.0.0"


def test_the_entry_and_the_project_may_say_where_packages_come_from(bench, user, registry):
    registry.publish("npm", "@acme/notes", "3.0.0")
    lines = [f"npx --registry {registry.origin}/npm/ notes", f"uvx --default-index={registry.origin}/pypi notes"]
    for line in (*lines, "npx @acme/notes"):
        here = bench(line)
        user.env |= dict.fromkeys(["npm_config_registry", "UV_DEFAULT_INDEX"], f"{registry.origin}/nothing/")
        user.write(".npmrc", f"\ufeff@acme:registry={registry.origin}/npm/\r\nignore-scripts=false\r\n")
        lock = here.resolve()
        assert "127.0.0.1" not in json.dumps(member_of(lock))
        assert check(here.start(lock)).status == "ok"
    assert not list(trees.folder(here.host).glob("*/*/.npmrc"))


def test_a_dependency_from_outside_the_registry_is_not_locked(bench, registry):
    registry.publish("npm", "notes", "2.0.0", dependencies={"helper": f"{registry.origin}/files/helper-1.0.0.tgz"})
    with pytest.raises(Error, match="notes takes helper from outside the registry"):
        bench("npx notes").resolve()


def test_an_address_in_an_edited_lock_is_not_followed(bench, ecosystem, registry):
    here = bench(f"{RUNNERS[ecosystem]} notes")
    lock = here.resolve()
    packages, elsewhere = lock.tree.recipe["packages"], f"{registry.origin}/elsewhere"
    if ecosystem == "npm":
        packages["node_modules/helper"]["resolved"] = elsewhere
    else:
        packages[f"--index-url {elsewhere}"] = []
    registry.requests.clear()
    with pytest.raises(Error, match="damaged"):
        here.start(lock)
    assert registry.requests == []


def test_an_addon_is_built_again_for_another_node(bench, registry, tmp_path):
    registry.publish("npm", "notes", "2.0.0", scripts={"install": "echo > addon.node"}, hasInstallScript=True)
    here = bench("npx notes")
    lock = here.resolve()
    first = here.start(lock)
    assert here.start(lock) == first
    (tmp_path / "programs/node").unlink()  # The system's own is of another major version.
    second = here.start(lock)
    assert second.args != first.args
    assert check(second).status == "ok"


def test_an_environment_is_made_again_when_its_python_goes(bench, user, tools, tmp_path):
    here = bench("uvx notes")
    lock = here.resolve()
    link = tmp_path / "programs/python3"
    link.symlink_to(tools / "python-3.11/bin/python3.11")
    first = here.start(lock)
    assert here.start(lock) == first
    link.unlink()
    link.symlink_to(tools / "python-3.13/bin/python3.13")
    assert check(here.start(lock)).status == "ok"


def test_a_package_that_is_not_there_is_named(bench, ecosystem):
    with pytest.raises(Error, match=r"(npm|uv) failed: .*nothing-here"):
        bench(f"{RUNNERS[ecosystem]} nothing-here").resolve()
