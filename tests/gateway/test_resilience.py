"""Servers that fail, a config that changes, and the end of a run."""

import json
import os
import signal

import psutil
import pytest

from mcplumb_gateway import log
from tests.user import BIN, SERVER


def broken(*args, **fields):
    return {"command": SERVER[0], "args": [SERVER[1], *args]} | fields


def alive(pid):
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


def test_a_server_that_fails_or_hangs_loses_only_its_own_tools(site, user):
    leaky = {"command": "sh", "args": ["-c", 'echo "Error: bad $LOGIN" >&2; exit 3'], "env": {"LOGIN": "${MY_TOKEN}"}}
    servers = {"leaky": leaky, "hung": broken("--hang"), "typo": {"command": "no-such-program"}, "odd": {"args": 1}}
    servers = {name: entry | {"exposure": "direct"} for name, entry in servers.items()}
    site.configure(servers | {"a": site.entry("a", ["echo"])}, mcplumb={"servers": {"hung": {"startupTimeout": 200}}})
    gateway = site.serve(env={"MY_TOKEN": "hunter2hunter2"})
    assert not any(name.startswith("mcp__") for name in gateway.tools())
    result = gateway.value("tool_search", query="echo")
    assert [tool["name"] for tool in result["tools"]] == ["mcp__a__echo"]
    assert {problem.partition(":")[0] for problem in result["unavailable"]} == set(servers)
    assert "exited with code 3" in (text := gateway.text("mcp__leaky__echo", failed=True))
    assert "Error: bad ***" in text
    assert "hung: the server did not answer within 0.2 s" in site.log()
    assert "gateway.log" in user.run("doctor", status=None).output
    assert "hunter2" not in site.log() + json.dumps(result)
    assert user.path("~/.local/state/mcplumb/gateway.log").stat().st_mode & 0o777 == 0o600


def test_a_server_killed_in_mid_call_gives_an_error_and_is_started_again(site):
    site.configure({"a": site.entry("a"), "b": site.entry("b")})
    gateway = site.serve()
    gateway.call("mcp__b__echo")
    long = {"seconds": 60, "steps": 1}
    code = f"await tools.mcp__a__sleep({json.dumps(long)})"
    for name, arguments in (("mcp__a__sleep", long), ("codemode", {"code": code})):
        id = gateway.begin("tools/call", name=name, arguments=arguments, _meta={"progressToken": "t"})
        gateway.take("notifications/progress")
        os.kill(site.starts("a")[-1], signal.SIGKILL)
        result = gateway.take(id)["result"]
        assert result["isError"]
        assert "a: the server was ended by signal 9" in result["content"][0]["text"]
        assert gateway.value("mcp__a__echo")["server"] == "a"
    assert (len(site.starts("a")), len(site.starts("b"))) == (3, 1)


@pytest.mark.real
def test_progress_extends_the_timeout_and_only_a_frozen_server_is_replaced(site):
    site.configure({"a": site.entry("a", timeout=1000)})
    gateway = site.serve()
    assert gateway.value("mcp__a__sleep", seconds=1.3, steps=13) == "slept"
    assert "silent for 1 s" in gateway.text("mcp__a__sleep", seconds=60, failed=True)
    assert gateway.value("mcp__a__cancelled") == 1
    assert "silent" in gateway.text("mcp__a__freeze", failed=True)
    assert gateway.value("mcp__a__cancelled") == 0
    assert list(map(alive, site.starts("a"))) == [False, True]


def test_a_list_that_the_server_refuses_once_is_not_forgotten(site):
    site.configure({"a": site.entry("a", ["refuse"], exposure="direct")})
    gateway = site.serve()
    gateway.request("tools/call", name="mcp__a__refuse", arguments={"lists_too": True})
    assert "Did you mean mcp__a__refuse" in gateway.request("tools/call", name="mcp__a__refuze")["error"]["message"]
    assert set(gateway.tools()) == {"mcp__a__refuse"}


def test_config_edits_take_effect_without_a_restart(site, user):
    a, b = site.entry("a", ["echo"], exposure="direct"), site.entry("b", ["echo"], exposure="direct")
    path = site.configure({"a": a})
    gateway = site.serve()
    assert set(gateway.tools()) == {"mcp__a__echo"}

    site.configure({"a": a | {"description": "Only the words differ"}, "b": b})
    gateway.take("notifications/tools/list_changed")
    assert set(gateway.tools()) == {"mcp__a__echo", "mcp__b__echo"}
    path.write_text('{"mcpServers": {')
    assert gateway.value("mcp__b__echo")["server"] == "b"
    assert "mcp.json, line 1" in site.log()

    site.configure({"a": a, "b": b | {"enabled": False}})
    assert "error" in gateway.request("tools/call", name="mcp__b__echo")
    psutil.wait_procs([psutil.Process(pid) for pid in site.starts("b") if alive(pid)], 10)
    assert list(map(alive, site.starts("a") + site.starts("b"))) == [True, False]


def test_a_project_entry_waits_for_approval_and_again_after_a_change(site, user):
    user.write(".mcp.json", {"mcpServers": {"a": site.entry("a")}})
    gateway = site.serve()
    assert "error" in gateway.request("tools/call", name="mcp__a__echo")
    assert gateway.result("resources/list")["resources"] == []
    assert "mcp trust" in site.log()
    assert not site.starts("a")
    user.run("trust", "--yes")
    assert gateway.value("mcp__a__echo")["server"] == "a"
    user.write(".mcp.json", {"mcpServers": {"a": site.entry("swapped")}})
    assert "error" in gateway.request("tools/call", name="mcp__a__echo")
    assert not site.starts("swapped")


def test_it_never_fronts_itself(site):
    disguised = {"command": "sh", "args": ["-c", f"exec {BIN / 'mcp'} serve"]}
    site.configure({"me": {"command": "mcplumb", "args": ["serve"]}, "sh": disguised, "a": site.entry("a", ["echo"])})
    result = site.serve().value("tool_search", query="")
    assert [tool["name"] for tool in result["tools"]] == ["mcp__a__echo"]
    (problem,) = result["unavailable"]
    assert "does not run behind itself" in problem


@pytest.mark.parametrize("ending", ["stdin", pytest.param("signal", marks=pytest.mark.real)])
def test_no_process_is_left_behind(site, user, ending):
    record = user.path("~/record.json")
    site.configure({"family": broken("--children", "--stubborn", "--record", str(record)), "a": site.entry("a")})
    gateway = site.serve()
    gateway.call("mcp__family__echo")
    code = "await tools.mcp__a__sleep({seconds: 60, steps: 1})"
    gateway.begin("tools/call", name="codemode", arguments={"code": code}, _meta={"progressToken": 1})
    gateway.take("notifications/progress")
    family = [process.pid for process in psutil.Process(gateway.process.pid).children(recursive=True)]
    assert len(family) == 7  # Two servers with their guards, two children and the script.
    if ending == "signal":
        gateway.process.terminate()
    assert gateway.close() == (0 if ending == "stdin" else -signal.SIGTERM, "")
    assert not any(map(alive, family))


def test_the_log_is_bounded_and_each_error_is_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "log_path", lambda host: tmp_path / "gateway.log")
    monkeypatch.setattr(log, "MAX_BYTES", 64 * 1024)
    for number in range(60):
        log.log(f"{number}\n\x1b[2J api_key=abcd1234 {'. ' * 3000}")
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 2.2 * log.MAX_BYTES
    assert " 59  [2J api_key=*** ." in (tmp_path / "gateway.log").read_text().splitlines()[-1]
