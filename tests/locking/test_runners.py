"""Which package a command line runs, and giving it another version."""

import shlex

import pytest

from mcplumb_installer.errors import Error
from mcplumb_installer.locking.runners import package_of, quick_when_offline, run_of, with_version
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, literal, value

DIGEST = "sha256:" + "ab" * 32


def server_of(line):
    command, *args = map(value, shlex.split(line))
    return Server(command=command, args=tuple(args))


def line_of(server):
    return shlex.join(map(literal, (server.command, *server.args)))


@pytest.mark.parametrize(
    ("line", "ecosystem", "name", "version", "is_exact", "arguments"),
    [
        ("npx -y @acme/notes /srv", "npm", "@acme/notes", "", False, ["/srv"]),
        ("npx notes@latest -p 80", "npm", "notes", "latest", False, ["-p", "80"]),
        ("npx notes@1.2", "npm", "notes", "1.2", False, []),
        ("npx --registry http://127.0.0.1 notes@^1.2.0", "npm", "notes", "^1.2.0", False, []),
        ("npx -y --package=notes@1.2.3-rc.1 serve -v", "npm", "notes", "1.2.3-rc.1", True, ["-v"]),
        ("cmd /c npx -y notes@1.2.3 x", "npm", "notes", "1.2.3", True, ["x"]),
        (r"'C:\Program Files\nodejs\npx.CMD' notes", "npm", "notes", "", False, []),
        ("npm exec -y notes -- --stdio", "npm", "notes", "", False, ["--stdio"]),
        ("npm exec -- notes --stdio", "npm", "notes", "", False, ["--stdio"]),
        ("bun x notes@latest", "npm", "notes", "latest", False, []),
        ("pnpm dlx notes", "npm", "notes", "", False, []),
        ("uvx notes==2026.7.10 --zone UTC", "pypi", "notes", "2026.7.10", True, ["--zone", "UTC"]),
        ("/opt/bin/uvx notes@0.0.1a4", "pypi", "notes", "0.0.1a4", True, []),
        ("uvx aws.notes@latest", "pypi", "aws.notes", "latest", False, []),
        ("uvx -p 3.12 --with six --from 'notes[all]>=1,<2' serve x", "pypi", "notes", ">=1,<2", False, ["x"]),
        ("uv tool run 'notes==1.*'", "pypi", "notes", "==1.*", False, []),
        ("pipx run --spec notes==1.0 serve", "pypi", "notes", "1.0", True, []),
        ("dnx Acme.Notes@0.105.0 --yes", "nuget", "Acme.Notes", "0.105.0", True, ["--yes"]),
        ("docker run -i --rm -e KEY -v a:/b acme/notes stdio", "oci", "acme/notes", "", False, ["stdio"]),
        (
            "docker run -ie KEY -eA=b --network=host localhost:5000/notes:1",
            "oci",
            "localhost:5000/notes",
            "1",
            True,
            [],
        ),
        (f"podman run -it acme/notes:1@{DIGEST}", "oci", "acme/notes", DIGEST, True, []),
    ],
)
def test_a_runner_names_its_package(line, ecosystem, name, version, is_exact, arguments):
    run = run_of(server_of(line))
    assert (*run.package[:3], run.package.is_exact) == (ecosystem, name, version, is_exact)
    assert shlex.split(line)[run.arguments_at :] == arguments


@pytest.mark.parametrize(
    "line",
    [
        "node server.js",
        "npx",
        "npx -y",
        "npx --registry",
        "npx ./server",
        "npx acme/notes",
        "npx github:acme/notes",
        "npx notes-1.0.0.tgz",
        "npx notes@npm:other@1",
        "npm run serve",
        "uv run server.py",
        "uvx --from git+https://example.com/notes notes",
        "uvx --from . notes",
        "docker exec -i notes serve",
        "cmd /c",
    ],
)
def test_other_commands_have_no_package(line):
    assert package_of(server_of(line)) is None
    with pytest.raises(Error, match="does not run a package"):
        with_version(server_of(line), "1.0.0")


def test_references_may_stand_anywhere_but_in_the_package():
    secret = Ref("KEY")
    args = value("run"), value("-e"), value("KEY=", secret), value("acme/notes"), value(secret)
    assert package_of(Server(command=value("docker"), args=args)).name == "acme/notes"
    assert package_of(Server(command=value("npx"), args=(value("notes@", Ref("VERSION")),))) is None


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("npx -y @acme/notes notes", "npx -y @acme/notes@2.0.0 notes"),
        ("cmd /c npx --package=notes@^1 serve", "cmd /c npx --package=notes@2.0.0 serve"),
        ("uvx notes@latest", "uvx notes@2.0.0"),
        ("uvx --from 'notes[all]>=1' serve", "uvx --from 'notes[all]==2.0.0' serve"),
        ("uvx --from=notes==1.0 serve", "uvx --from=notes==2.0.0 serve"),
        (f"docker run -i localhost:5000/notes@{DIGEST} x", "docker run -i localhost:5000/notes:2.0.0 x"),
    ],
)
def test_only_the_version_changes(before, after):
    assert line_of(with_version(server_of(before), "2.0.0")) == after


def test_npx_is_told_not_to_wait_for_a_registry_that_is_down():
    quick = quick_when_offline(server_of("npx -y notes@1.0.0 -y"))
    assert line_of(quick) == "npx -y --fetch-retry-mintimeout=50 notes@1.0.0 -y"
    assert quick_when_offline(quick) == quick
    assert quick_when_offline(server_of("uvx notes")) == server_of("uvx notes")
