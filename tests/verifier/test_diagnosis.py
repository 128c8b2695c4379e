"""Servers that do not work: each failure names its cause and a next step."""

import json
import socket

import pytest

from mcplumb_verifier import limits
from mcplumb_verifier.check import check
from mcplumb_verifier.diagnosis import commands, logs
from mcplumb_verifier.launch import Remote, Stdio
from tests.verifier.peers import EVENTS, script, shell, stdio


def failure(launch, **options):
    """The cause, and everything that the user would read."""
    report = check(launch, **options)
    assert report.status == "failed"
    assert report.detail and report.hint
    return report.cause, "\n".join([report.detail, *report.stderr, report.hint, *report.warnings])


@pytest.mark.parametrize(
    ("command", "cause", "advice"),
    [
        ("notes-sever", "command-not-found", "Did you mean `notes-server`?"),
        ("nxp", "command-not-found", "Did you mean `npx`?"),
        ("uvx", "command-not-found", "Install uv"),
        ("npx -y notes", "command-not-found", "the rest as its arguments"),
        ("local.sh", "command-not-found", "Did you mean `./local.sh`?"),
        ("bin/notes-sever", "command-not-found", "Did you mean `notes-server`?"),
        ("./local.sh", "not-executable", "chmod +x"),
        ("notes-server", "cannot-start", "`#!` line"),
        ("./" + "x" * 5000, "cannot-start", "too long"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_command_that_cannot_start(tmp_path, command, cause, advice):
    (tmp_path / "local.sh").touch()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/notes-server").write_text(f"#!{tmp_path}/no-interpreter\n")
    (tmp_path / "bin/notes-server").chmod(0o755)
    found, text = failure(Stdio(command, env={"PATH": str(tmp_path / "bin")}, cwd=str(tmp_path)))
    assert (found, advice in text) == (cause, True), text


def test_an_argument_that_no_process_can_take():
    assert failure(stdio("a\0b"))[0] == "invalid-launch"


def test_a_missing_directory(tmp_path):
    assert failure(stdio(cwd=str(tmp_path / "gone")))[0] == "missing-cwd"


@pytest.mark.parametrize(
    ("launch", "words"),
    [
        (stdio("--crash", 3), "exited with code 3\nError: the fixture was told to crash"),
        (stdio("--require", "NOTES_API_KEY", env={}), "Give the server the variable NOTES_API_KEY."),
        (script("import no_such_package"), "dependencies are installed"),
        (shell("kill -9 $$"), "ended by signal 9"),
        (shell("true"), "start an MCP server on stdio"),
        (shell("echo 'usage: notes FOLDER'; echo 'See the manual.'; exit 2"), "usage: notes FOLDER"),
        (shell("printf 'no folder given'; exit 2"), "no folder given"),
        (shell("sleep 60 & echo 'bad flag' >&2; exit 4"), "exited with code 4\nbad flag"),
    ],
)
def test_a_server_that_exits(launch, words):
    cause, text = failure(launch)
    assert (cause, words in text) == ("exited", True), text


def test_the_useful_lines_of_a_log_leave_out_frames_and_chatter():
    chatter = "".join(f"loading plugin {number}\n" for number in range(50))
    log = f"\x1b[31mError: no database\x1b[0m\n    at open (db.js:1:1)\n{chatter}\nNode.js v24.0.0\n"
    lines = logs.useful_lines(log.encode())
    assert (len(lines), lines[0], lines[-1]) == (8, "Error: no database", "loading plugin 49")


def test_a_long_line_is_not_cut_in_the_middle_of_a_secret():
    assert logs.useful_lines(b"Error: bad token " + b"eyJ." * 100) == ("Error: bad token ...",)


@pytest.mark.parametrize("stream", [1, 2])
def test_a_hang_quotes_what_the_server_was_waiting_for(stream):
    cause, text = failure(shell(f"printf 'Password: ' >&{stream}; while read line; do :; done"), timeout=1)
    assert cause == "timeout"
    assert "did not answer within 1 s\nPassword:" in text


def test_a_hang_of_a_server_that_was_started_for_http():
    assert "--url" in failure(shell("echo 'Listening on port 3001' >&2; while read line; do :; done"), timeout=1)[1]


def test_a_program_that_only_echoes_is_not_a_server():
    assert failure(Stdio("cat"))[0] == "rejected"


def test_an_unknown_protocol_version():
    cause, text = failure(stdio("--protocol-version", "1999-01-01"))
    assert (cause, "1999-01-01" in text) == ("unsupported-protocol", True)


@pytest.mark.parametrize(
    ("launch", "seconds"),
    [
        (Stdio("node", ("server.js",)), limits.START_SECONDS),
        (Stdio("/usr/bin/npx", ("-y", "notes")), limits.DOWNLOAD_SECONDS),
        (Stdio("cmd", ("/c", "npx.cmd", "notes")), limits.DOWNLOAD_SECONDS),
        (Stdio("mcplumb", ("exec", "--", "uvx", "notes")), limits.DOWNLOAD_SECONDS),
    ],
)
def test_a_first_download_gets_more_time(launch, seconds):
    assert commands.default_timeout(launch) == seconds


@pytest.mark.parametrize(
    "code", ["yes", *(pytest.param(code, marks=pytest.mark.real) for code in ("yes >&2", "cat /dev/zero"))]
)
def test_endless_output_is_cut_off(code):
    assert failure(shell(code))[0] == "too-much-output"


def test_endless_paging_is_cut_off():
    cause, text = failure(stdio("--cursor", "endless"))
    assert (cause, "1000 pages" in text) == ("too-many-pages", True)


@pytest.mark.parametrize("headers", [{}, EVENTS])
def test_an_overlong_response_is_cut_off(serve, lower, headers):
    lower(MESSAGE_BYTES=1000)
    server = serve()
    server.routes["/mcp"] = 200, b"data: " + b"x" * 2000, headers
    assert failure(Remote(server.url))[0] == "too-much-output"


def test_an_unknown_host():
    cause, text = failure(Remote("https://unknown.test/mcp"))
    assert (cause, "cannot resolve unknown.test" in text) == ("dns", True)


def test_a_closed_port_and_a_silent_one():
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        remote = Remote(f"http://127.0.0.1:{port.getsockname()[1]}/mcp")
        assert failure(remote)[0] == "refused"
        port.listen()
        assert failure(remote, timeout=0.1)[0] == "timeout"


def test_an_untrusted_certificate(serve, private_ca):
    cause, text = failure(Remote(serve(tls=private_ca[0]).url))
    assert (cause, "SSL_CERT_FILE" in text) == ("tls", True)


def test_a_certificate_file_that_is_missing(serve, private_ca, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", private_ca[1] + ".gone")
    assert "SSL_CERT_FILE" in failure(Remote(serve(tls=private_ca[0]).url))[1]


def test_https_to_a_plain_port(serve):
    cause, text = failure(Remote(serve().url.replace("http:", "https:")))
    assert (cause, "serves https, not http" in text) == ("tls", True)


@pytest.mark.parametrize("url", ["", "unknown.test/mcp", "ftp://unknown.test", "http://a..test", "http://"])
def test_an_invalid_url(url):
    assert failure(Remote(url))[0] == "invalid-url"


@pytest.mark.parametrize("headers", [{"X-Key": "hunter22\n"}, {"X-Key: hunter22": ""}, {"X-Key": "hunter22é"}])
def test_an_invalid_header_is_not_sent_or_quoted(serve, headers):
    server = serve()
    cause, text = failure(Remote(server.url, headers))
    assert (cause, "hunter22" in text, server.requests) == ("invalid-header", False, [])


def reply(result):
    return {"jsonrpc": "2.0", "id": 1, "result": result}


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        ((404,), "wrong-path"),
        ((405,), "not-mcp"),
        ((501,), "not-mcp"),
        ((200, b"<html>", {"Content-Type": "text/html"}), "not-mcp"),
        ((200, {"status": "fine"}), "not-mcp"),
        ((200, b"[" * 100_000), "not-mcp"),
        ((200, reply([])), "bad-reply"),
        ((200, reply({})), "bad-reply"),
        ((200, reply({"protocolVersion": "é\0"})), "unsupported-protocol"),
        ((200, b"data: tick\n\n", EVENTS), "disconnected"),
        ((200, b"not gzip", {"Content-Encoding": "gzip"}), "disconnected"),
        ((401,), "unauthorized"),
        ((403,), "forbidden"),
        ((429,), "rate-limited"),
        ((502,), "server-error"),
        ((307, b"", {"Location": "/mcp"}), "redirect"),
        ((302, b"", {"Location": "/login"}), "redirect"),
    ],
)
def test_a_response_that_is_no_greeting(serve, response, cause):
    server = serve()
    server.routes["/mcp"] = response
    found, text = failure(Remote(f"{server.url}?key=hunter22"))
    assert (found, "hunter22" in text) == (cause, False), text


def test_the_wrong_transport_names_the_right_one(serve):
    server = serve()
    assert "--transport sse" in failure(Remote(server.sse_url, transport="http"))[1]
    assert "--transport http" in failure(Remote(server.url, transport="sse"))[1]


@pytest.mark.parametrize("options", [{"token": "right"}, {"oauth": True}])
def test_a_rejected_token_is_a_failure_even_where_a_sign_in_is_offered(serve, options):
    assert failure(Remote(serve(**options).url, {"authorization": "Bearer wrong"}))[0] == "rejected-token"


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
def test_an_oauth_challenge_is_needs_login(serve, path):
    report = check(Remote(serve(oauth=True).origin + path))
    assert (report.status, report.hint) == ("needs-login", "Run `mcp login NAME`.")


def test_a_bare_challenge_is_needs_login_if_metadata_is_in_the_usual_place(serve):
    server = serve(oauth=True)
    server.routes["/mcp"] = (401,)
    assert check(Remote(server.url)).status == "needs-login"


def test_a_redirect_is_followed_on_the_same_origin_only(serve):
    server, other = serve(token="right"), serve()
    remote = Remote(f"{server.origin}/old", {"Authorization": "Bearer right"})
    server.routes["/old"] = 308, b"", {"Location": "/mcp"}
    assert check(remote).status == "ok"
    server.routes["/old"] = 308, b"", {"Location": other.url}
    assert failure(remote)[0] == "redirect"
    server.routes["/old"] = 200, f"event: endpoint\ndata: {other.url}\n\n".encode(), EVENTS
    assert failure(remote._replace(transport="sse"))[0] == "redirect"
    assert not other.requests


def test_a_deeply_nested_schema_is_no_crash(serve):
    schema = json.loads('{"items":' * 900 + "{}" + "}" * 900)
    server = serve(era="stateless", tools=[{"name": "deep", "inputSchema": schema}])
    assert check(Remote(server.url)).tools == ("deep",)
