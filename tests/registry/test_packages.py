"""`npm:`, `pypi:` and `oci:` ids, with stand-ins for the user's tools. test_real.py has the real ones."""

import json
import sys

import pytest

from mcplumb_installer.commit import commit
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.values import value
from mcplumb_registry import updating
from mcplumb_registry.installing import plan_install
from mcplumb_registry.lookup import claims, find
from mcplumb_registry.receipt import Receipt
from tests.registry.fixtures import argv, environment, given

DIGEST = "sha256:" + "ab" * 32
NOTES = {"name": "@acme/notes-mcp", "version": "1.4.2", "bin": {"notes": "main.js"}}


@pytest.fixture
def tool(tmp_path, monkeypatch):
    """Puts a program on an otherwise empty PATH. Returns a function that gives its last call."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def tool(name, stdout="", stderr="", status=0):
        log = folder / f"{name}.json"
        (folder / name).write_text(
            f"#!{sys.executable} -S\nimport json, os, sys\n"
            "call = dict(args=sys.argv[1:], stdin=sys.stdin.read(), cwd=os.getcwd(), home=os.environ['HOME'])\n"
            f"json.dump(call, open({str(log)!r}, 'w'))\n"
            f"print({stdout!r}); print({stderr!r}, file=sys.stderr); sys.exit({status})\n"
        )
        (folder / name).chmod(0o755)
        return lambda: json.loads(log.read_text())

    return tool


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("npm:@acme/notes-mcp", "@acme/notes-mcp@latest"),
        ("npm:@acme/notes-mcp@next", "@acme/notes-mcp@next"),
    ],
)
def test_npm_says_which_version_is_meant(tool, text, asked):
    call = tool("npm", json.dumps(NOTES))
    listing = find(text)
    assert claims(text)
    assert call()["args"][:2] == ["view", asked]
    assert (listing.id, listing.name) == ("npm:@acme/notes-mcp", "notes")
    assert listing.source == "npm package @acme/notes-mcp 1.4.2"
    assert argv(listing.configure({}).server) == ["npx", "-y", "@acme/notes-mcp@1.4.2"]


def test_a_partial_version_is_the_newest_that_it_covers(tool):
    tool("npm", json.dumps([NOTES | {"version": version} for version in ("1.9.0", "1.10.0", "1.2.0")]))
    assert find("npm:notes@1").version == "1.10.0"


def test_the_user_gives_a_packages_arguments_and_variables(tool):
    tool("npm", json.dumps(NOTES))
    listing = find("npm:notes")
    named = [("NOTES_TOKEN", value("hunter2")), ("REGION", value("eu"))]
    configured = listing.configure(listing.assign([value("--port"), value("80")], named))
    assert argv(configured.server)[3:] == ["--port", "80"]
    assert environment(configured.server) == {"NOTES_TOKEN": "<NOTES_TOKEN>", "REGION": "eu"}
    assert configured.secrets == {"NOTES_TOKEN": "hunter2"}
    assert "hunter2" not in repr(configured.server)
    assert listing.configure({}, kept=Receipt.of(configured.server).answers).server == configured.server
    with pytest.raises(UsageError, match="no setting called"):
        listing.configure(given(**{"db.host": "x"}))


def test_a_library_is_refused_and_a_deprecated_package_warns(tool):
    tool("npm", json.dumps({"version": "1.0.0", "deprecated": "Use notes2."}))
    listing = find("npm:notes")
    assert "no program to run" in listing.problem
    assert "Use notes2." in listing.warnings[0]


@pytest.mark.parametrize(
    ("stdout", "stderr", "status", "message"),
    [
        ('{"error": {"code": "E404"}}', "", 1, "npm has no package notes"),
        ("", "", 0, "npm has no package notes"),
        ('{"version": "--call=x"}', "", 0, "npm has no package notes"),
        ('{"error": {"code": "E401", "summary": "Unable to authenticate"}}', "", 1, "Unable to authenticate"),
        ("<html>", "no route to https://me:hunter2secret@mirror.example/", 1, "no route to"),
    ],
)
def test_npms_failure_is_passed_on(tool, stdout, stderr, status, message):
    tool("npm", stdout, stderr, status)
    with pytest.raises(Error, match=message) as raised:
        find("npm:notes")
    assert "hunter2secret" not in raised.value.message


@pytest.mark.parametrize("id", ["npm:notes", "pypi:notes", "oci:acme/notes"])
def test_a_missing_tool_is_named(tool, id):
    with pytest.raises(Error, match="is not on PATH"):
        find(id)


@pytest.mark.parametrize(
    "id",
    [
        *("npm:", "npm:--help", "npm:../notes", "npm:acme/notes", "npm:notes@github:a/b", "npm:a b"),
        *("pypi:", "pypi:-e .", "pypi:notes @ https://example.com/n.whl", "pypi:notes; os_name=='nt'", "pypi:a\nb"),
        *("oci:", "oci:--privileged", "oci:notes@sha256:ab", "oci:a b"),
    ],
)
def test_only_a_name_reaches_a_tool(tool, id):
    with pytest.raises(UsageError):
        find(id)


def test_uv_says_which_version_is_newest_without_building_or_reading_the_project(tool, tmp_path):
    call = tool("uv", "notes-mcp==2.0.1")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    listing = find("pypi:notes-mcp[cli]", host=Host(tmp_path, home=elsewhere))
    assert argv(listing.configure({}).server) == ["uvx", "notes-mcp[cli]==2.0.1"]
    assert "--no-build" in call()["args"]
    assert [call()[part] for part in ("stdin", "cwd", "home")] == ["notes-mcp[cli]", str(elsewhere), str(elsewhere)]


@pytest.mark.parametrize("text", ["pypi:notes==1.2", "pypi:notes@1.2"])
def test_an_exact_pypi_version_needs_no_look_up(tool, text):
    assert argv(find(text).configure({}).server) == ["uvx", "notes==1.2"]


def test_a_moving_tag_is_pinned_to_its_digest(tool):
    tool("docker", f"Name:      ghcr.io/acme/notes:latest\nDigest:    {DIGEST}\n\nManifests:")
    server = find("oci:ghcr.io/acme/notes").configure(given(NOTES_TOKEN="hunter2")).server
    assert argv(server) == ["docker", "run", "-i", "--rm", "-e", "NOTES_TOKEN", f"ghcr.io/acme/notes@{DIGEST}"]


@pytest.mark.parametrize("image", ["localhost:5000/acme/notes:v1.2.3", f"acme/notes:main@{DIGEST}"])
def test_an_exact_image_needs_no_look_up(tool, image):
    listing = find(f"oci:{image}")
    assert (listing.name, argv(listing.configure({}).server)[-1], listing.warnings) == ("notes", image, ())


def test_without_buildx_an_image_is_not_pinned_and_says_so(tool):
    tool("docker", stderr="docker: unknown command: docker buildx", status=1)
    assert "cannot be pinned" in find("oci:acme/notes").warnings[0]


@pytest.mark.parametrize(
    ("installed", "latest", "status"),
    [
        ("1.9.0", "1.10.0", "outdated"),
        ("2.0.0-canary.7", "2.0.0", "outdated"),
        ("2.0.0-next.1", "1.10.0", "current"),
        ("2.0.0", "2.0.0-rc.1", "current"),
        ("2.0.0", "2.0.0-1", "current"),
        ("2.0.0", "2.0.0rc1", "current"),
    ],
)
def test_an_update_never_goes_back(tool, installed, latest, status):
    tool("npm", json.dumps(NOTES | {"version": installed}))
    commit(Host(), plan_install(Planner(Host()), find("npm:notes"), {}, scope="user"))
    tool("npm", json.dumps(NOTES | {"version": latest}))
    (standing,) = updating.survey(Host(), updating.installed(Host(), [], None), key=None)
    assert standing.status == status
