import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_registry.lookup import fetch, find
from mcplumb_registry.net import transfer
from mcplumb_registry.providers.bundle import archive as limits
from mcplumb_registry.providers.smithery import detail
from tests.registry.fixtures import API, FILES, archive, argv, environment, given, link, schema


def manifest(command="node", user_config=None, type="node", **launch):
    return {"server": {"type": type, "mcp_config": {"command": command, **launch}}, "user_config": user_config or {}}


def listed(url, config=None):
    return detail.read(
        "acme/notes", {"connections": [{"type": "stdio", "bundleUrl": url, "configSchema": config}]}, Host()
    )


def quietly(done, total):
    pass


@pytest.fixture
def fetched(web):
    def fetched(content, config=None, on_progress=quietly):
        web.get(f"{FILES}/notes.mcpb").respond(content=content)
        return fetch(listed(f"{FILES}/notes.mcpb", config), key=pytest.fail, on_progress=on_progress)

    return fetched


def test_a_bundle_is_fetched_configured_unpacked_and_runs(fetched, home):
    content = archive(manifest(sys.executable, args=["src/main.py"]), {"src/": "", "src/main.py": "print('ready')"})
    progress = []
    listing = fetched(content, on_progress=lambda *step: progress.append(step))
    command = argv(listing.configure({}).server)
    assert progress[-1] == (len(content), len(content))
    assert not listing.bundle.folder.parent.exists()

    listing.prepare()
    assert listing.bundle.folder.is_relative_to(home)
    assert subprocess.check_output(command, text=True) == "ready\n"


def test_user_config_fills_the_launch(fetched, home):
    options = {
        "roots": {"type": "directory", "multiple": True, "default": ["${HOME}/notes"]},
        "auth.phrase": {"sensitive": True, "required": True},
        "size": {"type": "number", "min": 1, "max": 9},
        "debug": {"type": "boolean", "default": False},
    }
    args = ["${__dirname}${/}main.js", "--size", "${user_config.size}", "${user_config.roots}", "${SHELL}"]
    env = {"PHRASE": "${user_config.auth.phrase}", "DEBUG": "${user_config.debug}", "SIZE": "${user_config.size}"}
    listing = fetched(archive(manifest(user_config=options, args=args, env=env)), schema(["stale"], stale="string"))
    phrase = {"auth.phrase": "hunter2"}

    configured = listing.configure(given(**phrase))
    assert argv(configured.server) == ["node", f"{listing.bundle.folder}/main.js", f"{home}/notes", "${SHELL}"]
    assert environment(configured.server) == {"PHRASE": "<PHRASE>", "DEBUG": "false"}
    assert configured.secrets == {"PHRASE": "hunter2"}

    shared = argv(listing.configure(given(**phrase, size="3", roots=["a", "/b"]), project=home / "shop").server)
    assert shared[1].startswith("<HOME>/")
    assert shared[2:6] == ["--size", "3", "<HOME>/a", "/b"]
    with pytest.raises(UsageError, match="at most 9"):
        listing.configure(given(**phrase, size="10"))


def test_the_registrys_schema_supplies_what_the_manifest_does_not_declare(fetched):
    content = archive(manifest(args=["team=${user_config.team}", "x=${user_config.nowhere}"]))
    listing = fetched(content, schema(["team"], team="string"))
    assert argv(listing.configure(given(team="blue")).server) == ["node", "team=blue"]


def test_a_platform_override_replaces_a_field_whole(fetched):
    overrides = {sys.platform: {"env": {"B": "2"}}, "other": {"command": "other"}}
    listing = fetched(archive(manifest(args=["a"], env={"A": "1"}, platform_overrides=overrides)))
    server = listing.configure({}).server
    assert (argv(server), environment(server)) == (["node", "a"], {"B": "2"})


def test_a_bundle_for_another_platform_says_so(fetched):
    assert "runs on beos" in fetched(archive(manifest() | {"compatibility": {"platforms": ["beos"]}})).problem


def test_a_uv_bundle_needs_no_command(fetched):
    listing = fetched(archive({"server": {"type": "uv", "entry_point": "main.py"}}, {"main.py": ""}))
    folder = listing.bundle.folder
    assert argv(listing.configure({}).server) == ["uv", "run", "--directory", str(folder), f"{folder}/main.py"]


def test_a_module_name_is_not_taken_for_a_path(fetched):
    content = archive(manifest("python", args=["-m", "app"], env={"PYTHONPATH": "app/lib"}), {"app/lib/a.py": ""})
    listing = fetched(content)
    server = listing.configure({}).server
    assert argv(server)[1:] == ["-m", "app"]
    assert environment(server) == {"PYTHONPATH": f"{listing.bundle.folder}/app/lib"}


def test_modes_and_inner_links_survive_a_signed_bundle(fetched):
    members = {"bin/notes": ("", 0), "bin/tool": ("tool", 0o4777), "data": ("", 0o666), "a/tool": link("../bin/tool")}
    signature = b"MCPB_SIG_V1" + (900).to_bytes(4, "little") + bytes(900) + b"MCPB_SIG_END"
    listing = fetched(archive(manifest("bin/notes", type="binary"), members) + signature)
    listing.prepare()
    folder = listing.bundle.folder
    modes = [stat.S_IMODE((folder / name).stat().st_mode) for name in ("bin/notes", "bin/tool", "data")]
    assert modes == [0o755, 0o755, 0o644]
    assert (folder / "a/tool").read_text() == "tool"


def test_reinstalling_leaves_working_entries_alone(fetched):
    old, new = (fetched(archive(manifest(), {"main.js": version})) for version in ("old", "new"))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda listing: listing.prepare(), [old] * 6))
    (old.bundle.folder / "state").touch()
    old.prepare()
    new.prepare()
    assert set(old.bundle.folder.parent.iterdir()) == {old.bundle.folder, new.bundle.folder}
    assert (old.bundle.folder / "main.js").read_text() == "old"
    assert (old.bundle.folder / "state").exists()


@pytest.mark.parametrize(
    "members",
    [
        {"../out": ""},
        {"a\\..\\..\\out": ""},
        {"C:out": ""},
        {"up": link("..")},
        {"here": link("."), "up": link("here/..")},
        {"up": link("../.."), "up/out": ""},
        {"a": "", "a/b": ""},
    ],
)
def test_nothing_is_left_of_a_bundle_that_leads_out_of_its_folder(fetched, home, members):
    with pytest.raises(Error, match=r"leads out of its folder|Could not write"):
        fetched(archive(manifest(), members)).prepare()
    assert [path for path in home.rglob("*") if not path.is_dir() and path.suffix != ".mcpb"] == []


def test_an_absolute_member_is_refused(fetched, home):
    with pytest.raises(Error, match="leads out of its folder"):
        fetched(archive(manifest(), {str(home / "out"): ""}))


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (limits, "MAX_MEMBERS", "2 files"),
        (limits, "MAX_UNPACKED", "unpacks to more"),
        (transfer, "MAX_BUNDLE", "sends more"),
    ],
)
def test_limits(fetched, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(Error, match=message):
        fetched(archive(manifest(), {"a": "", "b": ""}))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<html>", "not a sound ZIP"),
        (archive({}).replace(b"manifest.json", b"MANIFEST.JSON"), "no manifest.json"),
        (archive({}, {"manifest.json": "{"}), "bad manifest: Invalid JSON"),
        (archive(manifest(args="main.js")), "bad server.mcp_config.args"),
    ],
    ids=["html", "none", "syntax", "shape"],
)
def test_a_broken_bundle_says_what_is_wrong(fetched, content, message):
    with pytest.raises(Error, match=message):
        fetched(content)


def test_a_relative_address_is_fetched_from_smithery_with_the_key(web):
    api = web.get(url__startswith=API).respond(302, headers={"Location": f"{FILES}/notes.mcpb"})
    files = web.get(f"{FILES}/notes.mcpb").respond(404)
    with pytest.raises(Error, match="has no bundle"):
        fetch(listed("bundles/notes.mcpb"), key=lambda: "k-123", on_progress=pytest.fail)
    assert api.calls.last.request.url.raw_path == b"/servers/acme%2Fnotes/download"
    assert api.calls.last.request.headers["Authorization"] == "Bearer k-123"
    assert "Authorization" not in files.calls.last.request.headers


ABOUT = {"name": "acme-notes-mcp", "version": "1.2.0", "display_name": "Notes", "tools": [{"name": "find"}, 7]}


def test_a_local_bundle_describes_itself_and_stays_under_the_hosts_home(tmp_path):
    host = Host(tmp_path, home=tmp_path / "other")
    (host.home / "Downloads").mkdir(parents=True)
    (host.home / "Downloads/n 1.MCPB").write_bytes(archive(manifest(args=["${HOME}", "${DOCUMENTS}"]) | ABOUT))
    listing = fetch(find("~/Downloads/n 1.MCPB", host=host), on_progress=quietly, host=host)
    assert (listing.id, listing.name, listing.title) == ("mcpb:~/Downloads/n 1.MCPB", "acme-notes", "Notes")
    assert (listing.version, [tool.name for tool in listing.tools]) == ("1.2.0", ["find"])
    assert argv(listing.configure({}, host=host).server)[1:] == [str(host.home), str(host.home / "Documents")]
    listing.prepare()
    assert not any((tmp_path / "home").iterdir())
    assert find(listing.id, host=host).id == listing.id


def test_a_remote_bundles_signed_query_is_sent_and_not_recorded(web):
    web.get(f"{FILES}/notes.mcpb?signature=s3cret").respond(content=archive(manifest() | ABOUT))
    listing = fetch(find(f"{FILES}/notes.mcpb?signature=s3cret"), key=pytest.fail, on_progress=quietly)
    assert listing.configure({}).server.origin == f"mcpb:{FILES}/notes.mcpb"


@pytest.mark.parametrize(
    ("text", "message"), [("gone.mcpb", "no file"), ("http://example.com/a.mcpb", "neither https")]
)
def test_a_bundle_that_cannot_be_had_says_why(text, message):
    with pytest.raises(Error, match=message):
        find(text)


@pytest.mark.parametrize(("present", "chosen"), [(["python3"], "python3"), (["python", "python3"], "python")])
def test_a_python_bundle_runs_with_the_python_that_is_here(fetched, home, monkeypatch, present, chosen):
    for name in present:
        (home / name).symlink_to(sys.executable)
    monkeypatch.setenv("PATH", str(home))
    assert argv(fetched(archive(manifest("python"))).configure({}).server) == [chosen]


def test_folders_have_the_names_that_the_desktop_gave_them(fetched, home):
    (home / "config").mkdir()
    (home / "config/user-dirs.dirs").write_text('# Generated.\nXDG_DESKTOP_DIR="$HOME/Skrivebord"\n')
    listing = fetched(archive(manifest(args=["${DESKTOP}"])))
    assert argv(listing.configure({}).server)[1] == str(home / "Skrivebord")


@pytest.mark.parametrize("name", ["lib/aux.js", "ab:stream", "CON", "docs./a", "main.js "])
def test_a_name_that_windows_would_misread_is_refused_there_alone(home, name):
    (home / "n.mcpb").write_bytes(archive(manifest(), {f"app/{name}": "", "console.js": ""}))
    problems = [
        fetch(find("n.mcpb", host=host), on_progress=quietly, host=host).problem
        for host in (Host(platform="linux"), Host(platform="win32"))
    ]
    assert (problems[0], problems[1].endswith(name)) == ("", True)
