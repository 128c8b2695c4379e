"""Finding a program, giving it its arguments, and ending all that it started."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fixtures.gateway.client import Client
from mcplumb_verifier.check import check
from mcplumb_verifier.launch import Stdio
from mcplumb_verifier.processes import batch
from tests.user import BIN, SERVER
from tests.verifier.peers import eventually, stdio, survivors

AWKWARD = ["https://h/x?a=1&b=2", "pkg@^1.2", "pkg>=1.0", '{"a": "b & c"}', "", "C:\\my files\\", "日本語"]

# Wine's cmd.exe fills in percent signs a second time, which Windows's does not. So there are none here.
PIECES = [*"&|<>^()!\"' \t\\,;=é日a", "!OS!", "& echo x>ran &", '\\"', "--key=", "$(x)", "`"]
ARGUMENTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), max_size=4)


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    """A batch file in the manner of `npx.cmd`, whose program prints its arguments."""
    folder = tmp_path_factory.mktemp("echo") / "Program Files (x86)"
    folder.mkdir()
    (folder / "echo.js").write_text("console.log(JSON.stringify(process.argv.slice(2)))")
    (folder / "run.cmd").write_text(f'@"{shutil.which("node")}" "%~dp0echo.js" %*\n')
    return folder / "run.cmd"


@settings(max_examples=60)
@given(ARGUMENTS)
@example(AWKWARD)
def test_any_arguments_pass_through_a_batch_file_verbatim(echo, arguments):
    line = batch.command_line(Path(os.environ["COMSPEC"]), echo, arguments, os.environ)
    done = subprocess.run(line, cwd=echo.parent, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    assert done.stdout, (done.returncode, done.stderr)
    assert json.loads(done.stdout) == arguments
    assert sorted(path.name for path in echo.parent.iterdir()) == ["echo.js", "run.cmd"]


@pytest.mark.parametrize(
    ("argument", "reason"),
    [("a\necho x>ran", "line break"), ("x" * 9000, "8191"), ("%OS%", "%OS% as text"), ("5%%os:~1%", "%os% as text")],
    ids=["line break", "long", "variable", "slice"],
)
def test_what_a_batch_file_cannot_be_given_is_refused(echo, argument, reason):
    report = check(Stdio(str(echo), (argument,), cwd=str(echo.parent)))
    assert (report.cause, reason in report.detail) == ("invalid-launch", True)


@pytest.mark.parametrize("way", ["handshake", "launcher", "gateway"])
def test_the_users_npx_runs_with_its_arguments_and_not_the_clones(user, npx, way):
    for name in ("npx.cmd", "mcplumb.cmd", "cmd.bat"):
        user.write(name, "@echo x>ran\r\n")
    user.env["PATH"] = f";{user.env['PATH']};"
    record = user.path("~/record.json")
    arguments = ["--record", str(record), *AWKWARD]
    before = set(user.project.iterdir())
    if way == "handshake":
        user.run("add", "a", "-s", "user", "--", "npx", *arguments)
    elif way == "launcher":
        with Client(
            [BIN / "mcplumb", "exec", "--name", "a", "--", "npx", *arguments], cwd=user.project, env=user.env
        ) as client:
            client.call("echo")
    else:
        user.run("add", "a", "-s", "user", "--no-verify", "--", "npx", *arguments)
        with Client([BIN / "mcplumb", "serve"], cwd=user.project, env=user.env) as client:
            client.call("mcp__a__echo")
    assert json.loads(record.read_text())["argv"] == arguments
    assert set(user.project.iterdir()) == before


def test_the_current_folder_is_not_searched_for_a_full_path_nor_for_a_missing_program(user, npx):
    user.write("npx.cmd", "@echo x>ran\r\n")
    user.write("only-here.cmd", "@echo x>ran\r\n")
    user.run("add", "a", "-s", "user", "--", npx.with_suffix(""))
    refusal = user.run("add", "b", "-s", "user", "--", "only-here", status=1)
    assert "Did you mean `./only-here`?" in refusal.output
    assert not user.path("ran").exists()


def test_a_server_is_told_not_to_search_the_current_folder_and_gets_one_path(tmp_path):
    record = tmp_path / "record.json"
    assert check(stdio("--record", record, env={**os.environ, "Path": "C:\\mine"})).status == "ok"
    env = json.loads(record.read_text())["env"]
    assert (env["PATH"], env["NODEFAULTCURRENTDIRECTORYINEXEPATH"]) == ("C:\\mine", "1")


def test_a_script_is_no_program(tmp_path):
    (tmp_path / "server.js").touch()
    report = check(Stdio("./server.js", cwd=str(tmp_path)))
    assert report.cause == "not-executable"
    assert "`node`" in report.hint and "chmod" not in report.hint


@pytest.mark.parametrize(("options", "status"), [((), "ok"), (("--crash",), "failed")])
def test_a_servers_children_end_with_the_check(tmp_path, options, status):
    record = tmp_path / "record.json"
    assert check(stdio("--children", "--record", record, *options)).status == status
    eventually(lambda: not survivors(record))


@pytest.mark.parametrize("hiding", [(), ("--tool-exposure", "x=hidden")], ids=["in its place", "relaying"])
def test_a_server_and_its_children_end_when_the_launcher_is_killed(user, hiding):
    record = user.path("~/record.json")
    command = [BIN / "mcplumb", "exec", "--name", "a", *hiding, "--", *SERVER, "--children", "--record", record]
    # Not read to its end: Wine may keep the pipes of a process that is killed while it starts.
    client = Client(command, cwd=user.project, env=user.env)
    running = survivors(record)
    client.process.kill()
    assert len(running) == 3
    eventually(lambda: not survivors(record))


def test_the_launcher_ends_with_its_servers_status_and_log(user):
    run = user.run("exec", "--name", "a", "--", *SERVER, "--crash", "7", status=7)
    assert "told to crash" in run.stderr


def test_a_variable_is_found_however_it_is_spelled(user):
    record = user.path("~/record.json")
    env = {"PROGRAMFILES": "C:\\Programs"}
    user.run("add", "a", "--env", "DIR=${ProgramFiles}", "--", *SERVER, "--record", record, env=env)
    assert json.loads(record.read_text())["env"]["DIR"] == "C:\\Programs"
    record.unlink()
    user.run("exec", "--name", "a", "--env", "DIR=@{ProgramFiles}", "--", *SERVER, "--record", record, env=env)
    assert json.loads(record.read_text())["env"]["DIR"] == "C:\\Programs"


def test_the_advice_for_an_unset_variable_is_in_the_shells_words(user):
    refusal = user.run("exec", "--name", "a", "--", *SERVER, "@{MISSING}", status=1, env={"PROMPT": "$P$G"})
    assert "`set MISSING=...`" in refusal.stderr
