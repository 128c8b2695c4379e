"""`eject`, judged by what each client starts once nothing of mcplumb's can be reached."""

import json
import re
import shlex
import stat
import subprocess
import tomllib

import pytest

from tests.state.machines import entry
from tests.terminal import ENTER, Terminal
from tests.user import BIN, SERVER

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
CURSOR = "~/.cursor/mcp.json"
CLIENTS = ["claude-code", "claude-desktop", "codex", "cursor", "opencode", "pi"]


def needs_us(me, client, folder=None):
    return [name for name, launch in me.launches(client, folder).items() if "mcplumb" in launch.command[0]]


def set_variables(me, script):
    """As a shell would."""
    done = subprocess.run(["sh", "-c", f"{script}\nenv -0"], env={}, capture_output=True, text=True, check=True)
    me.env |= dict(pair.split("=", 1) for pair in done.stdout.split("\0") if "TOKEN" in pair.partition("=")[0])


def test_a_stored_secret_stays_stored_unless_the_user_says_how(me):
    me.add("api", "-s", "user", "-e", f"GITHUB_TOKEN={TOKEN}", clients=["cursor"])
    before = me.configs()

    run = me.run("eject", "--yes", status=1)

    assert "--secrets inline" in run.stderr
    assert me.configs() == before


def test_inline_secrets_go_to_owner_only_files(me):
    secret = "correct-horse-battery"  # Nothing but our record says that this is a secret.
    me.write(CURSOR, {"mcpServers": {}}).chmod(0o644)
    me.add("api", "-s", "user", "-e", f"PHRASE={secret}", "--secret", "PHRASE", clients=CLIENTS)
    before = me.configs()
    assert secret not in me.run("eject", "--secrets", "inline", "--dry-run").output

    run = me.run("eject", "--secrets", "inline", "--yes")

    assert secret not in run.output
    for client in CLIENTS:
        assert not needs_us(me, client)
        assert me.variable(client, "api", "PHRASE") == secret
    assert stat.S_IMODE(me.path(CURSOR).stat().st_mode) == 0o600
    me.run("sync", "--check")
    me.run("undo")
    assert me.configs() == before


def test_inline_never_writes_a_tracked_file(me):
    me.add("api", "-e", f"GITHUB_TOKEN={TOKEN}", clients=["cursor"])
    me.commit()

    run = me.run("eject", "--secrets", "inline", "--yes", status=1)

    assert "--secrets export" in run.stderr
    assert me.uncommitted() == []
    assert not needs_us(me, "claude-code")
    assert me.variable("claude-code", "api", "GITHUB_TOKEN") == TOKEN


def test_export_covers_every_project_and_keeps_secrets_of_one_name_apart(me):
    other = me.path("~/other")
    (other / ".git").mkdir(parents=True)
    awkward = TOKEN + "'$x y"
    me.add("api", "-e", f"GITHUB_TOKEN={TOKEN}", clients=["cursor", "codex"], cwd=other)
    me.add("mine", "-s", "user", "-e", f"GITHUB_TOKEN={awkward}", clients=["cursor"])

    run = me.run("eject", "--secrets", "export", "--yes")

    set_variables(me, run.stdout)
    for client in ("claude-code", "cursor", "codex"):
        assert not needs_us(me, client, other)
        assert me.variable(client, "api", "GITHUB_TOKEN", other) == TOKEN
    assert me.variable("cursor", "mine", "GITHUB_TOKEN") == awkward
    assert not me.holders(TOKEN)
    assert TOKEN not in run.stderr + me.run("eject", "--secrets", "export", "--dry-run").output
    assert me.run("eject", "--secrets", "export", "--json").json["variables"]["GITHUB_TOKEN"] == TOKEN
    me.run("sync", "--check", "-s", "project", cwd=other)


@pytest.mark.parametrize(
    ("client", "scope"), [("cursor", "user"), ("claude-code", "project"), ("claude-desktop", "user")]
)
def test_the_gateway_gives_way_to_native_entries(me, client, scope):
    me.add("api", "-s", scope, "-e", f"GITHUB_TOKEN={TOKEN}")
    me.add("docs", "-s", scope)
    me.sync("--gateway", to=[client])
    before = me.configs()

    me.run("eject", "--secrets", "inline", "--yes")

    assert set(me.launches(client)) == {"api", "docs"}
    assert not needs_us(me, client)
    assert me.variable(client, "api", "GITHUB_TOKEN") == TOKEN
    me.run("undo")
    assert me.configs() == before


def test_a_tool_filter_is_never_lost(me):
    me.add("db", "-s", "user", "-e", f"GITHUB_TOKEN={TOKEN}", clients=["cursor", "codex"])
    me.run("edit", "db", "--hide", "delete_all", "--yes")

    run = me.run("eject", "--secrets", "inline", "--yes", status=1)

    assert "Cursor" in run.stderr
    assert me.started("cursor", "db")["tools"] == ["launch"]
    assert not needs_us(me, "codex")
    assert "delete_all" in me.read("~/.codex/config.toml")


def test_what_a_client_cannot_say_is_named_and_left(me):
    me.run("add", "far", "-s", "user", "--url", "http://127.0.0.1:9/mcp", "--client", "claude-desktop", "--no-verify")
    before = me.configs()

    run = me.run("eject", "--yes", status=1)

    assert "far" in run.stderr
    assert me.configs() == before


def test_an_entry_that_fails_natively_stays(me):
    me.add("api", "-s", "user", "-e", f"GITHUB_TOKEN={TOKEN}", clients=["cursor"])
    me.install("witness", "exit 3")

    run = me.run("eject", "--secrets", "inline", "--yes", status=1)

    assert needs_us(me, "cursor") == ["api"]
    assert "still need mcplumb: api in Cursor. - Mend or remove api, or pass --no-verify" in said(run)


def test_a_clones_launcher_entry_is_not_started(me):
    me.install("marker", f'touch "{me.home}/started"')
    launcher = entry("exec", "--name", "x", "--", "marker") | {"command": "mcplumb"}
    me.write(".cursor/mcp.json", {"mcpServers": {"x": launcher}})

    assert "mcp trust" in me.run("eject", "--yes", status=1).stderr
    assert not me.path("~/started").exists()


def test_one_folders_server_does_not_take_the_place_of_anothers(me):
    for name in ("front", "back"):
        me.write(f"{name}/.mcp.json", {"mcpServers": {}})
        me.run("add", "api", "-e", f"GITHUB_TOKEN={TOKEN}", "--", "witness", name, cwd=me.path(name))

    me.run("eject", "--secrets", "inline", "--yes", status=1)

    for name in ("front", "back"):
        assert me.started("claude-code", "api", me.path(name))["argv"] == [name]


def test_a_gateway_that_is_tied_to_another_project(me):
    me.add("docs")
    me.add("mine", "-s", "user")
    me.sync("--gateway", to=["claude-desktop"])

    run = me.run("eject", "--yes", cwd=me.home, status=1)

    assert "docs needs the launcher" in run.stderr  # Claude Desktop has no working folder.
    assert needs_us(me, "claude-desktop") == ["docs"]
    assert me.started("claude-desktop", "docs")["cwd"] == str(me.project)
    assert me.started("claude-desktop", "mine")["argv"] == ["mine"]


def test_a_secret_in_a_query_is_encoded_as_the_launcher_did(me):
    url = "http://127.0.0.1:9/mcp?api_key=${API_KEY}"
    me.run("add", "far", "-s", "user", "--url", url, "--client", "cursor", "--no-verify")
    me.run("secret", "set", "far", "API_KEY", "--no-verify", stdin="a&b=c d-0123456789")
    me.run("eject", "--secrets", "export", "--yes", "--no-verify", status=1)

    me.run("eject", "--secrets", "inline", "--yes", "--no-verify")

    assert me.launches("cursor")["far"].url.endswith("?api_key=a%26b%3Dc%20d-0123456789")


def test_a_secret_that_was_written_out_lasts_through_later_changes(me):
    me.add("api", "-s", "user", "-e", f"GITHUB_TOKEN={TOKEN}", clients=CLIENTS)
    me.run("eject", "--secrets", "inline", "--yes")
    rotated = TOKEN[:-4] + "Zz99"

    me.run("secret", "set", "api", "GITHUB_TOKEN", stdin=rotated)
    for command in (["disable", "api"], ["enable", "api"], ["edit", "api", "-e", "A=b"], ["rename", "api", "hub"]):
        me.run(*command, "--yes")

    for client in CLIENTS:
        assert not needs_us(me, client)
        assert me.variable(client, "hub", "GITHUB_TOKEN") == rotated
    assert not me.holders(TOKEN)
    me.run("sync", "--check")

    me.sync("hub", "--launcher")
    assert me.variable("cursor", "hub", "GITHUB_TOKEN") == rotated


def test_hiding_a_tool_fails_where_an_ejected_entry_cannot(me):
    me.add("db", "-s", "user", clients=["cursor"])
    me.run("edit", "db", "--hide", "delete_all", "--yes")
    me.run("eject", "--allow-wider", "--yes")

    assert "runs without the tool filter in Cursor, as chosen" in " ".join(me.run("status").stdout.split())
    assert "mcp sync db --launcher" in me.run("edit", "db", "--hide", "delete_all", "--yes", status=1).stderr
    me.sync("db", "--launcher")
    assert me.started("cursor", "db")["tools"] == ["launch"]


def said(run):
    return " ".join(run.stderr.split())


def test_one_command_covers_private_and_shared_files(me):
    other = me.path("~/other")
    (other / ".git").mkdir(parents=True)
    me.add("api", "-e", f"GITHUB_TOKEN={TOKEN}", clients=["cursor"], cwd=other)
    me.add("mine", "-s", "user", "-e", f"MY_TOKEN={TOKEN}x", clients=["cursor", "claude-desktop"])
    assert "These still need mcplumb: mine in Claude Desktop and Cursor" in said(me.run("eject", "--yes", status=1))

    run = me.run("eject", "--secrets", "both", "--yes")

    assert run.stdout == f"export GITHUB_TOKEN={TOKEN}\n"
    assert "Set GITHUB_TOKEN (for api in ~/other) wherever" in said(run)
    assert "Commit ~/other/.cursor/mcp.json" in said(run)
    assert not any(path.startswith("other") for path in me.holders(TOKEN))
    assert me.variable("claude-code", "api", "GITHUB_TOKEN", other) == TOKEN
    assert me.variable("claude-desktop", "mine", "MY_TOKEN") == f"{TOKEN}x"
    set_variables(me, run.stdout)
    assert me.variable("cursor", "api", "GITHUB_TOKEN", other) == TOKEN
    assert not any(needs_us(me, client, other) for client in CLIENTS)


def test_it_names_the_folders_of_ours_that_servers_run_from(me):
    bundled = me.write("~/.local/share/mcplumb/bundles/0f3a/server", '#!/bin/sh\nexec witness "$@"\n')
    bundled.chmod(0o755)
    me.run("add", "packed", "-s", "user", "--client", "cursor", "--", bundled)
    me.run("add", "snake", "-s", "user", "--client", "claude-desktop", "--", "python", *SERVER[1:])

    run = me.run("eject", "--yes")

    assert "No client needs mcplumb" not in run.output
    assert "Keep ~/.local/share/mcplumb/bundles, from which packed runs." in said(run)
    assert {"path": str(BIN.parent), "servers": ["snake"]} in me.run("eject", "--json").json["left"]["folders"]


@pytest.mark.parametrize("receipt", ["pipx_metadata.json", "uv-receipt.toml"])
def test_no_client_gets_a_program_that_is_deleted_with_mcplumb(me, receipt):
    for name in ("pyvenv.cfg", receipt):
        me.write(f"~/tool/{name}", "")
    me.write("~/tool/bin/witness", (me.programs / "witness").read_text()).chmod(0o755)
    me.path("~/tool/bin/mcplumb").symlink_to(BIN / "mcplumb")
    me.env["PATH"] = f"{me.path('~/tool/bin')}:{me.env['PATH']}"
    me.add("api", "-s", "user", "-e", f"GITHUB_TOKEN={TOKEN}", clients=["claude-desktop"])

    assert "No client needs mcplumb now." in me.run("eject", "--secrets", "inline", "--yes").stderr

    assert me.launches("claude-desktop")["api"].command[0] == str(me.programs / "witness")


def test_an_ejected_entry_that_lacks_its_variable_is_not_called_ok(me):
    me.add("mine", "-s", "user", "-e", f"MY_TOKEN={TOKEN}", clients=["cursor"])
    exports = me.run("eject", "--secrets", "export", "--yes").stdout

    run = me.run("edit", "mine", "--env", "MODE=new", "--yes")

    assert "mine: unchecked" in run.output
    assert "export MY_TOKEN=" in run.output
    assert "mcp secret set" not in run.output

    set_variables(me, exports)
    assert "mine: ok" in me.run("edit", "mine", "--env", "MODE=newer", "--yes").output


def test_a_terminal_is_asked_where_the_secrets_go(me):
    me.add("mine", "-s", "user", "-e", f"MY_TOKEN={TOKEN}", clients=["cursor"])

    with Terminal(me, "eject") as terminal:
        terminal.answer("Where are they to go?")
        terminal.answer("Go ahead?")
        assert terminal.status() == 0

    assert "No client needs mcplumb now." in terminal.text
    assert TOKEN not in terminal.text
    assert me.variable("cursor", "mine", "MY_TOKEN") == TOKEN


def test_a_list_on_one_line_comes_back_as_it_was(me):
    server = {"type": "local", "command": ["witness", "a"], "environment": {"GITHUB_TOKEN": TOKEN}}
    text = json.dumps({"mcp": {"api": server}})
    me.write("~/.config/opencode/opencode.json", text)
    me.run("adopt", "--yes")

    me.run("eject", "--secrets", "inline", "--yes")

    assert me.read("~/.config/opencode/opencode.json") == text


def test_the_entry_that_replaces_a_stand_in_stays_managed(me):
    def state():
        (server,) = me.run("status", "--json").json["servers"]
        return [(cell["client"], cell["state"]) for cell in server["clients"]]

    me.add("api", "-e", f"GITHUB_TOKEN={TOKEN}")
    me.run("eject", "--secrets", "inline", "--yes")
    assert state() == [("claude-code", "in-step")]

    me.run("secret", "set", "api", "GITHUB_TOKEN", stdin=f"{TOKEN}x")
    me.replace(".mcp.json", '["api"]', '["pulled"]')
    me.sync()
    for command in (["disable", "api"], ["enable", "api"], ["rename", "api", "hub"]):
        me.run(*command, "--yes")
    started = me.started("claude-code", "hub")
    assert (started["argv"], started["env"]["GITHUB_TOKEN"]) == (["pulled"], f"{TOKEN}x")
    assert not needs_us(me, "claude-code")
    assert state() == [("claude-code", "in-step")]

    me.run("remove", "hub", "--yes")
    assert not me.holders(TOKEN)


def test_the_last_words_say_whose_variable_it_is_and_what_the_team_is_to_do(me):
    me.add("docs", "-e", f"TICKETS_TOKEN={TOKEN}", clients=["cursor"])
    me.add("mine", "-s", "user", "-e", f"TICKETS_TOKEN={TOKEN}x", clients=["cursor"])

    words = said(me.run("eject", "--secrets", "both", "--yes"))

    assert "Set TICKETS_TOKEN (for docs) wherever" in words
    assert "each team-mate who uses mcplumb run `mcp eject` too" in words
    assert "the `mcplumb` key in .mcp.json." in words


def test_status_does_not_advise_taking_an_eject_back(me):
    me.add("docs", "-e", f"TICKETS_TOKEN={TOKEN}", clients=["cursor"])
    exports = me.run("eject", "--secrets", "export", "--yes").stdout

    screen = " ".join(me.run("status").output.split())

    assert "needs TICKETS_TOKEN to be set for Claude Code, Cursor" in screen
    assert "behind" not in screen
    assert "--launcher" not in screen + me.run("status", "--json").stdout
    set_variables(me, exports)
    assert "TICKETS_TOKEN" not in me.run("status").output


def hide_by_pattern(me, scope="user", clients=("claude-code", "codex", "cursor")):
    me.add("db", "-s", scope, "-e", "WITNESS_TOOL=delete_one", clients=clients)
    me.run("edit", "db", "--hide", "delete_*", "--yes")


def listed_by_codex(me, key="disabled_tools", file="~/.codex/config.toml"):
    return tomllib.loads(me.read(file))["mcp_servers"]["db"].get(key)


@pytest.mark.parametrize(("scope", "file"), [("user", "~/.codex/config.toml"), ("project", ".codex/config.toml")])
def test_a_pattern_becomes_names_only_with_leave_and_only_where_it_must(me, scope, file):
    hide_by_pattern(me, scope)

    words = said(me.run("eject", "--yes", status=1))
    assert "will hide delete_all and delete_one" in words
    assert "a later tool that matches delete_* would not be hidden" in words
    assert needs_us(me, "codex") == ["db"]

    me.run("eject", "--yes", "--allow-wider")

    assert not needs_us(me, "codex")
    assert scope == "project" or "mcp__db__delete_*" in me.read("~/.claude/settings.json")
    me.run("sync", "--check")
    me.run("edit", "db", "-e", "A=b", "--yes")
    assert listed_by_codex(me, file=file) == ["delete_all", "delete_one"]


def test_a_pattern_becomes_names_in_a_gateways_place(me):
    hide_by_pattern(me, clients=["codex"])
    me.sync("--gateway", to=["codex"])

    me.run("eject", "--yes", "--allow-wider")

    assert not needs_us(me, "codex")
    assert listed_by_codex(me) == ["delete_all", "delete_one"]


def test_a_pattern_that_offers_tools_becomes_names_without_a_question(me):
    me.add("db", "-s", "user", clients=["codex"])
    me.run("edit", "db", "--hide", "*", "--yes")
    me.run("edit", "db", "--show", "la*", "--yes")

    assert "will offer only launch" in said(me.run("eject", "--yes"))

    assert listed_by_codex(me, "enabled_tools") == ["launch"]


@pytest.mark.parametrize("option", ["--dry-run", "--no-verify"])
def test_no_server_is_asked_for_its_tools_where_nothing_may_start(me, option):
    hide_by_pattern(me, clients=["codex"])
    me.install("witness", f'touch "{me.home}/started"')

    words = said(me.run("eject", "--yes", option, status=1))

    assert "delete_* would no longer be hidden. Codex can hide them by name" in words
    assert not me.path("~/started").exists()


def test_names_that_stand_for_a_pattern_last_until_the_launcher_is_back(me):
    hide_by_pattern(me, clients=["codex"])
    me.run("eject", "--yes", "--allow-wider")

    assert "`mcp sync db --launcher`" in said(me.run("edit", "db", "--hide", "launch", "--yes", status=1))
    assert listed_by_codex(me) == ["delete_all", "delete_one"]

    me.sync("db", "--launcher")
    assert me.run("test", "db", "--client", "codex", "--json").json["servers"][0]["tools"] == []


def test_names_that_stand_for_a_pattern_go_with_it(me):
    hide_by_pattern(me, clients=["codex"])
    me.run("eject", "--yes", "--allow-wider")

    me.run("edit", "db", "--show", "delete_*", "--yes")

    assert listed_by_codex(me) is None


def test_a_name_that_the_user_added_does_not_give_way_to_the_launcher_unasked(me):
    hide_by_pattern(me, clients=["codex"])
    me.run("eject", "--yes", "--allow-wider")
    me.replace("~/.codex/config.toml", '"delete_one"]', '"delete_one", "launch"]')

    assert "launch would no longer be hidden" in said(me.sync("db", "--launcher", status=1))

    assert "launch" in listed_by_codex(me)


def test_a_name_stays_hidden_when_a_pattern_that_the_client_cannot_hold_replaces_it(me):
    me.add("db", "-s", "user", clients=["codex"])
    me.run("edit", "db", "--hide", "delete_all", "--yes")
    me.sync("--native-only")

    me.run("edit", "db", "--show", "delete_all", "--hide", "delete_*", "--yes", status=1)

    assert listed_by_codex(me) == ["delete_all"]


def test_a_terminal_is_offered_trust_in_each_project(me):
    other = me.path("~/other")
    (other / ".git").mkdir(parents=True)
    me.add("api", "-e", f"API_TOKEN={TOKEN}", clients=["cursor"])
    me.add("far", "-e", f"FAR_TOKEN={TOKEN}", clients=["cursor"], cwd=other)
    for name, folder in (("api", "~/project"), ("far", "~/other")):
        for file in (f"{folder}/.mcp.json", f"{folder}/.cursor/mcp.json"):
            me.write(file, re.sub(rf'"{name}"(\s*\])', r'"pulled"\1', me.read(file)))

    with Terminal(me, "eject") as terminal:
        terminal.answer("Trust api?", f"y{ENTER}")
        terminal.wait_for("In ~/other:")
        terminal.answer("Trust far?", f"y{ENTER}")
        terminal.answer("Where are they to go?")
        terminal.answer("Go ahead?")
        assert terminal.status() == 0

    assert me.started("claude-code", "far", other)["argv"] == ["pulled"]
    assert not needs_us(me, "cursor")


def test_a_terminal_is_offered_trust_in_what_a_gateway_serves(me):
    me.add("docs")
    me.sync("--gateway", to=["cursor"])
    me.write(".mcp.json", me.read(".mcp.json").replace('["docs"]', '["pulled"]'))

    with Terminal(me, "eject") as terminal:
        terminal.answer("Trust docs?", f"y{ENTER}")
        terminal.answer("Go ahead?")
        assert terminal.status() == 0

    assert me.started("cursor", "docs")["argv"] == ["pulled"]


def test_a_server_with_two_names_is_counted_once(me):
    me.write(CURSOR, {"mcpServers": {"files": entry("a", GITHUB_TOKEN=TOKEN)}})
    me.write("~/.config/Claude/claude_desktop_config.json", {"mcpServers": {"fs": entry("a", GITHUB_TOKEN=TOKEN)}})
    me.run("adopt", "--yes")

    result = me.run("eject", "--yes", "--json", status=1).json

    (left,) = result["left"]["needMcplumb"]
    assert left["clients"] == ["Claude Desktop", "Cursor"]
    assert {step["name"] for step in result["steps"]} == {left["name"]}


def test_who_has_said_no_is_not_told_how_to_say_yes(me):
    me.add("db", "-s", "user", clients=["cursor"])
    me.run("edit", "db", "--hide", "delete_all", "--yes")

    with Terminal(me, "eject") as terminal:
        terminal.answer("Let db do more in Cursor (delete_all would no longer be hidden)?", ENTER)
        assert terminal.status() == 1

    assert "You answered no" in terminal.text
    assert "--allow-wider" not in terminal.text


def test_each_client_has_a_question_of_its_own(me):
    me.add("db", "-s", "user", clients=["codex", "cursor"])
    me.run("edit", "db", "--hide", "delete_*", "--yes")

    with Terminal(me, "eject") as terminal:
        terminal.answer("Let db do more in Codex (a later tool that matches delete_*", f"y{ENTER}")
        terminal.answer("Let db do more in Cursor (delete_* would no longer be hidden)?", ENTER)
        terminal.answer("Go ahead?")
        assert terminal.status() == 1

    assert not needs_us(me, "codex")
    assert me.started("cursor", "db")["tools"] == ["launch"]


@pytest.mark.parametrize("client", ["codex", "claude-desktop"])
def test_the_home_folder_is_written_out_in_a_file_of_this_machine(me, client):
    words = "-e", "INDEX=${HOME}/index", "--", "witness", "${HOME}/docs"
    me.run("add", "wiki", "-s", "user", "--client", client, *words)

    me.run("eject", "--yes")

    me.run("sync", "--check")
    me.run("edit", "wiki", "-e", "A=b", "--yes")
    assert not needs_us(me, client)
    started = me.started(client, "wiki")
    assert (started["argv"], started["env"]["INDEX"]) == ([f"{me.home}/docs"], f"{me.home}/index")


def test_the_home_folder_stays_out_of_a_users_file_that_is_in_a_repository(me):
    me.path("~/.codex/.git").mkdir(parents=True)
    me.run("add", "wiki", "-s", "user", "--client", "codex", "--", "witness", "${HOME}/docs")

    assert "cannot fill in ${HOME} there, and the file may be shared" in said(me.run("eject", "--yes", status=1))


@pytest.mark.parametrize(
    ("scope", "reference", "words"),
    [
        ("user", "${DOCS}", ["--", "witness", "${DOCS}/a b"]),
        ("user", "${DOCS}", ["-e", "INDEX=${DOCS}/index", "--", "witness", "${HOME}"]),
        ("project", "${HOME}", ["--", "witness", "${HOME}/docs"]),
        ("project", "${HOME}", ["-e", "GITHUB_TOKEN=${GITHUB_TOKEN}", "--", "witness", "${HOME}/docs"]),
    ],
)
def test_a_reference_that_cannot_be_written_is_named_with_a_command_that_mends_it(me, scope, reference, words):
    me.env |= {"DOCS": "/srv/docs", "GITHUB_TOKEN": TOKEN}
    me.run("add", "wiki", "-s", scope, "--client", "codex", *words)
    before = me.configs()

    message = said(me.run("eject", "--yes", status=1))

    assert me.configs() == before
    assert f"in place of {reference}." in message
    command = re.search("`mcp (edit .*?)`", message)[1]
    me.run(*shlex.split(command.replace(reference, "/srv/docs")))
    me.run("eject", "--yes")
    assert not needs_us(me, "codex")


def test_setup_brings_back_a_stand_in_that_was_removed_in_the_client(me):
    me.add("api", "-e", f"GITHUB_TOKEN={TOKEN}", clients=["claude-code"])
    settings = me.json("~/.claude.json")
    del settings["projects"][str(me.project)]["mcpServers"]["api"]
    me.write("~/.claude.json", settings)

    me.run("setup", "--yes")

    assert me.variable("claude-code", "api", "GITHUB_TOKEN") == TOKEN
