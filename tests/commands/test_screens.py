"""What commands print on a machine with many servers in several clients."""

import json
import signal
import subprocess
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fixtures.servers.http_server import BROWSER, serve
from mcplumb_cli.views.wrapping import Span, wrap
from tests.terminal import ENTER, Terminal
from tests.user import BIN, SERVER
from tests.warm import WarmUser

TOKEN = "ghp_" + "a1B2" * 9
NAMES = [f"server{number:02}" for number in range(30)]
TO_FIVE = [f"--to={client}" for client in ("codex", "vscode", "gemini", "claude-code", "claude-desktop")]


@pytest.fixture
def me(tmp_path):
    """Has thirty servers in Cursor."""
    user = WarmUser(tmp_path)
    servers = {name: {"command": "npx", "args": ["-y", f"@acme/{name}-mcp"]} for name in NAMES}
    servers["server00"]["env"] = {"API_TOKEN": TOKEN}
    servers["server01"] = {"type": "http", "url": "http://127.0.0.1:9/mcp"}
    user.write("~/.cursor/mcp.json", {"mcpServers": servers})
    return user


def test_a_sync_of_thirty_servers_to_five_clients_fits_one_screen(me):
    me.run("adopt", "--yes", "--no-verify")
    with Terminal(me, "sync", *TO_FIVE, "--no-verify", rows=24) as terminal:
        terminal.wait_for("Go ahead?")
        plan = " ".join(terminal.text.split())
        terminal.process.send(ENTER)
        assert terminal.status() == 0
    assert plan.startswith("Add server00, server01,")
    assert "server29 to Codex, VS Code, Gemini CLI, Claude Code and Claude Desktop." in plan
    assert plan.count("until you trust this folder") == 1 and "Gemini CLI and Claude Code will not" in plan
    assert plan.count("stored secret") == 1
    assert "server01: Claude Desktop cannot reach this kind of server directly" in plan
    assert "Added 30 servers to Codex" in terminal.text


def test_no_new_server_leaves_the_screen_before_the_user_has_seen_it(me):
    screens = [""]
    with Terminal(me, "import", "--from", "cursor", "--no-verify", "--client", "codex", rows=24) as terminal:
        while True:
            # The echo of Enter scrolls the screen before the next part comes, so only a new question counts.
            terminal.wait_until(lambda: _waits(terminal) and _last_line(terminal.text) != _last_line(screens[-1]))
            screens.append(terminal.text)
            if "Go ahead?" in terminal.text:
                break
            terminal.process.send(ENTER)
    assert all(f"npx -y @acme/{name}-mcp" in "".join(screens) for name in NAMES[2:])


def _last_line(text):
    return text.rpartition("\n")[2]


def _waits(terminal):
    last = _last_line(terminal.text)
    return "more lines)." in last or "Go ahead?" in last


def test_a_server_that_goes_to_several_clients_is_shown_whole_once(me):
    shown = me.run("migrate", "server02", "--from", "cursor", *TO_FIVE, "--dry-run").stderr
    assert shown.count("npx -y @acme/server02-mcp") == 1
    assert "Add server02 to Codex, VS Code, Gemini CLI, Claude Code and Claude Desktop:" in shown


def test_an_edit_that_a_sync_takes_from_a_client_is_shown_whole(me):
    me.run("adopt", "server02", "--yes", "--no-verify")
    me.write("~/.cursor/mcp.json", me.read("~/.cursor/mcp.json").replace("@acme/server02-mcp", "other-code"))
    assert "runs      npx -y other-code" in me.run("sync", "server02", "--pull", "--dry-run").stderr


def test_a_note_is_not_repeated_by_each_later_change(me):
    me.run("adopt", "server00", "--yes", "--no-verify")
    me.run("sync", "--to", "gemini", "--yes", "--no-verify")
    assert "note:" not in me.run("edit", "server00", "--env", "MODE=ro", "--no-verify").stderr


def test_a_note_names_its_server_once(me):
    me.run("import", "--from", "cursor", "--only", "server02", "--only", "server03", "--yes", "--no-verify")
    assert "warning: server02 still runs in Cursor" in me.run("disable", "server02", "server03").stderr


def test_one_cause_that_stops_many_servers_is_said_once(me):
    me.write(".mcp.json", {"mcpServers": {name: {"command": name} for name in NAMES}})
    shown = me.run("sync", "--to", "codex", "--to", "gemini", "--yes", status=1).stderr
    assert shown.count("error:") == 1
    assert all(word in shown for word in (*NAMES, "are left out (Codex, Gemini CLI)", "mcp trust"))


def test_a_fresh_clone_is_told_once_how_to_approve_its_servers(me):
    me.write(".mcp.json", {"mcpServers": {name: {"command": name} for name in NAMES}})
    shown = me.run("list", status=1).stdout
    assert (shown.count("untrusted\n"), shown.count("mcp trust")) == (30, 1)


def test_setup_too_says_that_once(me):
    me.write(".mcp.json", {"mcpServers": {name: {"command": name} for name in NAMES}})
    shown = me.run("setup", status=1).stdout
    assert shown.count("mcp trust") == 1 and f"{', '.join(NAMES)}: untrusted" in shown


def test_eject_says_once_that_secrets_are_written_out(me):
    me.run("adopt", "server00", "--yes", "--no-verify")
    me.run("sync", *TO_FIVE, "--yes", "--no-verify")
    assert me.run("eject", "--secrets", "inline", "--yes", "--no-verify").stderr.count("written out") == 1
    assert me.run("history", "--json").json["changes"][0]["summary"] == "eject (inline)"


def test_of_many_handshakes_only_those_that_need_attention_are_listed(user):
    servers = {name: {"command": SERVER[0], "args": [*SERVER[1:], "--tools", name]} for name in NAMES[:6]}
    user.write("~/.cursor/mcp.json", {"mcpServers": servers | {"broken": {"command": "no-such-program"}}})
    shown = user.run("import", "--from", "cursor", "--yes", status=1).stderr
    assert "6 servers answered." in shown and "broken: failed" in shown and ": ok" not in shown


def test_doctor_says_once_what_holds_for_every_copy(me):
    me.run("adopt", "--yes", "--no-verify")
    me.run("sync", "--to", "codex", "--yes", "--no-verify")
    shown = me.run("doctor", status=None).stdout
    assert shown.count("whichever release") == 1
    assert all(word in shown for word in (*NAMES[2:], "~/.cursor/mcp.json", "~/.codex/config.toml"))


def test_no_reader_is_named_that_is_not_installed(user):
    assert user.run("add", "notes", "--no-verify", "--", "notes").stdout.endswith("Wrote .mcp.json\n")


def test_the_history_names_the_command_that_was_run(me):
    me.run("install", "claude mcp add notes -- notes", "--yes", "--no-verify")
    me.write("theirs.json", {"mcpServers": {"wiki": {"command": "wiki"}}})
    me.run("import", "theirs.json", "--yes", "--no-verify")
    summaries = [change["summary"] for change in me.run("history", "--json").json["changes"]]
    assert summaries == ["import wiki", "install notes"]


def test_a_listing_whose_address_is_unconfirmed_says_so(me):
    assert "unconfirmed" in me.run("info", "linear").stdout
    assert "unconfirmed" in me.run("install", "linear", "--dry-run").stderr
    assert "unconfirmed" not in me.run("info", "memory").stdout


@pytest.mark.parametrize(
    "words", [[TOKEN], ["secret", TOKEN], [f"--token={TOKEN}"], ["undo", TOKEN], ["clients", TOKEN]]
)
def test_a_secret_that_is_typed_in_the_wrong_place_is_not_echoed(me, words):
    assert TOKEN not in me.run(*words, status=2).output


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("", 2),
        ("nonsense", 2),
        ("secret nonsense", 2),
        ("remove", 2),
        ("convert x --to codex", 2),
        ("login nobody", 1),
        ("login down", 1),
        ("call down echo", 1),
        ("call nobody echo", 1),
        ("import --from cursor", 2),
    ],
)
def test_a_failure_is_one_json_document(me, line, status):
    me.run("add", "down", "--no-verify", "--url", "http://127.0.0.1:9/mcp")
    error = me.run(*line.split(), "--json", status=status).json["error"]
    assert error["message"] and "did not finish" not in error["message"]


def test_an_interrupted_command_still_prints_its_document(user):
    user.run("add", "slow", "--no-verify", "--", "sh", "-c", "touch started; exec sleep 60")
    command = [BIN / "mcp", "test", "--json"]
    with subprocess.Popen(command, cwd=user.project, env=user.env, stdout=subprocess.PIPE) as process:
        deadline = time.monotonic() + 60
        while not user.path("started").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        printed, _ = process.communicate(timeout=60)
    assert (process.returncode, json.loads(printed)["error"]["message"]) == (130, "The command was interrupted.")


def test_signing_in_and_out_print_json(user):
    with serve(oauth=True) as server:
        user.run("add", "docs", "--no-verify", "--url", server.url)
        assert user.run("login", "docs", "--json", env={"BROWSER": BROWSER}).json["check"]["status"] == "ok"
        assert user.run("logout", "docs", "--json").json == {"name": "docs", "signedOut": True}


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text("ab `", max_size=40), max_size=6), st.integers(0, 12))
def test_wrapping_loses_nothing_and_only_a_word_may_stick_out(texts, indent):
    spans = [Span(" " * indent), *(Span(text, "bold") for text in texts)]
    lines = ["".join(span.text for span in line) for line in wrap(spans, 40, indent)]
    assert " ".join(lines).split() == "".join(texts).split()
    assert all(len(line) <= 40 or len(line.split()) == 1 or "`" in line for line in lines)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 40), max_size=6), st.sampled_from(["", "error: ", " " * 7, " " * 30]), st.booleans())
def test_no_word_sticks_out_that_fits_a_line_of_its_own(lengths, label, is_command):
    text = " ".join("w" * length for length in lengths)
    if is_command:
        text = f"`a {text} b`"
    for line in wrap([Span(label), Span(text)], 40, len(label)):
        assert sum(len(span.text) for span in line) <= 40


def test_remarks_go_beneath_a_row_where_a_command_would_not_fit_beside_it(tmp_path):
    me = WarmUser(tmp_path)
    clients = [f"--client={client}" for client in ("claude-code", "codex", "opencode", "cursor")]
    me.run("add", "docs", *clients, "-e", "API_TOKEN=${API_TOKEN}", "--no-verify", "--yes", "--", "run")
    me.run("secret", "set", "docs", "--no-verify", stdin=TOKEN)
    with Terminal(me, "status") as terminal:
        terminal.status()
    assert "\n    Run `mcp sync docs --launcher --to cursor`" in terminal.text


def test_a_command_in_backticks_stays_on_one_line():
    text = "A sentence that nearly fills the line. `mcp sync --to codex` mends it."
    assert [line[-1].text for line in wrap([Span(text)], 50, 0)][1] == "`mcp sync --to codex` mends it."


@pytest.mark.parametrize("command", [(), ("list",), ("list", "--json"), ("add", "db")])
def test_a_token_typed_as_an_option_is_not_echoed(me, command):
    run = me.run(*command, f"--{TOKEN}", status=2)
    assert "No such option: --***" in run.output and TOKEN not in run.output


@pytest.fixture
def patient(tmp_path):
    """Has a server with timeouts in the user's config."""
    user = WarmUser(tmp_path)
    servers = {"db": {"command": "witness", "timeout": 1500}}
    user.write(
        "~/.config/mcplumb/mcp.json", {"mcpServers": servers, "mcplumb": {"servers": {"db": {"startupTimeout": 30000}}}}
    )
    return user


def test_timeouts_are_shown_with_their_unit(patient):
    shown = patient.run("get", "db").output
    assert "  waits     30 s for it to start\n" in shown and "  waits     1.5 s for each answer\n" in shown


def test_an_update_names_no_loss_in_a_part_that_it_leaves_alone(patient):
    arrival = patient.run("sync", "--scope", "user", "--to", "vscode", "--to", "opencode", "--yes", "--no-verify")
    assert "the startup timeout" in arrival.output
    update = patient.run("edit", "db", "--hide", "drop", "--yes", "--no-verify")
    assert "drop" in patient.read("~/.config/Code/User/mcp.json")
    assert "timeout" not in update.output


def test_a_server_is_described_in_words_and_not_in_the_keys_of_its_file(tmp_path):
    user = WarmUser(tmp_path)
    oauth = {
        "clientId": "app",
        "clientSecret": TOKEN,
        "clientMetadataUrl": "https://wiki.test/app.json",
        "scopes": "read write",
        "callbackPort": 3118,
        "redirectUri": "http://localhost:3118/back",
        "grantType": "client_credentials",
        "unheardOf": "kept",
    }
    wiki = {"type": "http", "url": "http://127.0.0.1:9/mcp", "oauth": oauth, "toolExposure": {"drop": "hidden"}}
    details = {"standIn": False, "clients": ["cursor", "vscode"], "askFirst": ["edit_*", "!edit_draft"]}
    user.write(".mcp.json", {"mcpServers": {}, "mcplumb": {"unshared": {"wiki": wiki}, "servers": {"wiki": details}}})

    for command in (["get", "wiki"], ["trust", "wiki", "--yes"]):
        shown = user.run(*command, status=None).output

        assert "  not for   Claude Code\n" in shown
        assert "  only for  Cursor and VS Code\n" in shown
        assert "  asks      before edit_*, but not before edit_draft\n" in shown
        assert "  exposure  hidden for drop\n" in shown
        assert "  signs in  as the client app\n" in shown
        assert "  signs in  with the scopes read write\n" in shown
        assert '  oauth     {"unheardOf": "kept"}\n' in shown  # What we have no words for is still shown.
        assert TOKEN not in shown
        assert [key for key in (*oauth, "standIn", "askFirst") if key in shown] == ["scopes", "unheardOf"]
