"""Servers that work, over every transport and in both eras."""

import json
import shlex

import pytest

from mcplumb_verifier.check import check, check_all
from mcplumb_verifier.launch import Remote, Stdio
from tests.verifier.peers import methods, script, shell, stdio

HANDSHAKE, STATELESS = "2025-11-25", "2026-07-28"
ERAS = [("handshake", HANDSHAKE), ("both", HANDSHAKE), ("stateless", STATELESS)]


def facts(report):
    return report.status, report.detail, report.server_name, report.protocol, report.transport, report.tools


@pytest.mark.parametrize(("era", "version"), ERAS)
def test_stdio(era, version):
    report = check(stdio("--era", era, "--tools", "a,b,c", "--page-size", 2))
    assert facts(report) == ("ok", "", "fixture", version, "stdio", ("a", "b", "c"))


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("era", "version"), ERAS)
def test_streamable_http(serve, era, version, stream):
    server = serve(era=era, stream=stream, tools="abc", page_size=2)
    assert facts(check(Remote(server.url))) == ("ok", "", "fixture", version, "http", ("a", "b", "c"))


@pytest.mark.parametrize("transport", ["sse", "auto"])
def test_legacy_sse(serve, transport):
    report = check(Remote(serve(tools="abc", page_size=2).sse_url, transport=transport))
    assert facts(report) == ("ok", "", "fixture", HANDSHAKE, "sse", ("a", "b", "c"))


def test_https_with_a_private_authority(serve, private_ca, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", private_ca[1])
    assert check(Remote(serve(tls=private_ca[0]).url)).status == "ok"


def test_a_proxy_is_used_but_never_for_loopback(serve, monkeypatch):
    server, proxy = serve(), serve()
    monkeypatch.setenv("HTTP_PROXY", proxy.origin)
    assert check(Remote(server.url)).status == "ok"
    assert not proxy.requests
    check(Remote(server.url.replace("127.0.0.1", "elsewhere.test")))
    assert proxy.requests[0].path.startswith("http://elsewhere.test:")


def test_a_session_keeps_its_id_and_agreed_version_and_is_ended(serve):
    server = serve(version="2025-06-18")
    assert check(Remote(server.url, {"X-Team": "blue"})).protocol == "2025-06-18"
    assert methods(server) == ["initialize", "notifications/initialized", "tools/list", "DELETE"]
    assert {request.headers.get("mcp-protocol-version") for request in server.requests[1:]} == {"2025-06-18"}
    assert {request.headers["x-team"] for request in server.requests} == {"blue"}
    assert not server.sessions


def test_an_old_server_is_spared_the_delete_that_could_stop_it(serve):
    server = serve(version="2025-03-26")
    assert check(Remote(server.url)).status == "ok"
    assert "DELETE" not in methods(server)


def test_a_pinned_entry_skips_the_handshake(serve):
    server = serve(era="both")
    assert check(Remote(server.url, protocol=STATELESS)).protocol == STATELESS
    assert methods(server) == ["server/discover", "tools/list"]


def test_a_pin_that_the_server_does_not_know_is_not_fatal():
    assert check(stdio("--fragile", protocol=STATELESS)).protocol == HANDSHAKE


def test_a_stateless_server_that_exits_on_initialize_is_started_again():
    assert check(stdio("--era", "stateless", "--fragile")).protocol == STATELESS


def test_a_server_without_tools_is_healthy():
    assert facts(check(stdio("--tools", ""))) == ("ok", "", "fixture", HANDSHAKE, "stdio", ())


def test_a_repeated_cursor_ends_the_list_with_a_warning():
    report = check(stdio("--cursor", "repeated"))
    assert (report.status, report.tools) == ("ok", ("echo",))
    assert "repeats a page" in report.warnings[0]


def test_a_repeated_page_of_prompts_is_not_blamed_on_the_tools():
    code = """
import json, sys
results = {
    "initialize": {"protocolVersion": "2025-11-25", "capabilities": {"prompts": {}}},
    "tools/list": {"tools": []},
    "prompts/list": {"prompts": [], "nextCursor": "again"},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": results[request["method"]]}), flush=True)
"""
    (warning,) = check(script(code)).warnings
    assert "repeats a page of its prompt list" in warning


def test_noise_on_stdout_is_a_warning():
    report = check(stdio("--noise"))
    assert report.status == "ok"
    assert "Fixture server listening" in report.warnings[0]


@pytest.mark.parametrize(
    "spelling",
    ["line + b'\\r\\n'", "b'\\xef\\xbb\\xbf' + line + b'\\n'", "line.replace(b'cafe', b'caf\\xe9') + b'\\n'"],
)
def test_lines_as_windows_programs_write_them(spelling):
    result = {"protocolVersion": HANDSHAKE, "serverInfo": {"name": "cafe"}, "tools": []}
    report = check(
        script(f"""
import json, os, sys
for request in map(json.loads, sys.stdin):
    line = json.dumps({{"jsonrpc": "2.0", "id": request.get("id"), "result": {result}}}).encode()
    os.write(1, {spelling})
"""),
        timeout=10,
    )
    assert (report.status, report.server_name[:3], report.warnings) == ("ok", "caf", ())


def test_a_large_tool_list_and_a_full_stderr_pipe_hold_nothing_up():
    names = ",".join(f"t{number}" for number in range(5000))
    server = stdio("--tools", names)
    report = check(shell(f"head -c 1000000 /dev/zero >&2; exec {shlex.join([server.command, *server.args])}"))
    assert len(report.tools) == 5000


def test_the_server_gets_exactly_its_arguments_variables_and_directory(tmp_path):
    check(stdio("--record", "record", "a b", "$HOME", env={"ONLY": "this", "LC_ALL": "C.UTF-8"}, cwd=str(tmp_path)))
    record = json.loads((tmp_path / "record").read_text())
    assert record["argv"][2:] == ["a b", "$HOME"]
    assert record["env"]["ONLY"] == "this"
    assert "PATH" not in record["env"]


def test_servers_are_checked_at_once_and_reported_as_they_finish(tmp_path):
    server, gate, heard = stdio(), tmp_path / "gate", []
    slow = shell(f"until [ -e {gate} ]; do sleep 0.01; done; exec {shlex.join([server.command, *server.args])}")

    def on_report(name, report):
        heard.append(name)
        gate.touch()

    reports = check_all({"slow": slow, "broken": shell("exit 1")}, on_report=on_report)
    assert heard == ["broken", "slow"]
    assert [(name, report.status) for name, report in reports.items()] == [("slow", "ok"), ("broken", "failed")]


def test_a_downloader_shows_progress(tmp_path):
    server, lines = stdio(), []
    npx = tmp_path / "npx"
    npx.write_text(
        f"#!/bin/sh\nprintf '\\033[1mfetching\\033[0m\\n' >&2\nexec {shlex.join([server.command, *server.args])}"
    )
    npx.chmod(0o755)
    assert check(Stdio(str(npx)), on_progress=lines.append).status == "ok"
    assert lines == ["fetching"]


def test_the_trace_shows_both_directions():
    lines = []
    check(stdio(), trace=lines.append)
    assert [line[:2] for line in lines] == ["->", "<-", "->", "->", "<-"]
    assert json.loads(lines[3][3:])["method"] == "tools/list"
