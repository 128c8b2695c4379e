"""SecrecyChoices, consent and the store, as whole commands."""

import json
import subprocess

import pytest

from tests.terminal import ENTER, Terminal
from tests.user import SERVER

HEX = "0f3a9c41d27be6580c1a4f7d92e3b8a6"
TOKEN = "planted-7f3a9c41d27be658"


def env_of(user, name):
    return user.json(".mcp.json")["mcpServers"][name]["env"]


def holders(user, text):
    return {str(path.relative_to(user.home)) for path, content in user.files().items() if text.encode() in content}


def test_choices_overrule_detection_and_are_remembered(user):
    settings = ["-e", "CODE=tulip", "-e", "DEMO_TOKEN=demo-1234"]
    user.run("add", "crm", *settings, "--secret", "CODE", "--plain", "DEMO_TOKEN", "--client", "cursor", "--", *SERVER)
    assert env_of(user, "crm") == {"CODE": "${CODE}", "DEMO_TOKEN": "demo-1234"}

    user.run("sync", "--to", "codex", "--yes")
    assert "demo-1234" in user.read(".codex/config.toml")
    user.run("sync", "--check")
    assert "secret in" not in user.run("doctor", status=None).output
    assert "demo-1234" in user.run("call", "crm", "echo", "text=demo-1234").stdout

    user.run("add", "crm", "--force", "-e", "CODE=rose", "-e", "DEMO_TOKEN=demo-5678", "--", *SERVER)
    assert env_of(user, "crm") == {"CODE": "${CODE}", "DEMO_TOKEN": "demo-5678"}


def test_a_key_that_no_setting_has_is_refused(user):
    run = user.run("add", "crm", "-e", "CODE=tulip", "--secret", "COED", "--", *SERVER, status=2)
    assert "CODE" in run.stderr and not user.path(".mcp.json").exists()


@pytest.mark.parametrize("command", [["import", "--from", "cursor"], ["migrate", "--from", "cursor", "--to", "codex"]])
def test_choices_hold_for_servers_from_a_client(user, command):
    entry = {"command": SERVER[0], "args": SERVER[1:], "env": {"CODE": "tulip", "DEMO_TOKEN": "demo-1234"}}
    user.write(".cursor/mcp.json", {"mcpServers": {"crm": entry}})
    user.run("trust", "--client", "cursor", "--yes")
    user.run(*command, "--secret", "CODE", "--plain", "DEMO_TOKEN", "--yes")
    written = user.read(".mcp.json" if "import" in command else ".codex/config.toml")
    assert "demo-1234" in written and "tulip" not in written


def test_choices_hold_for_what_is_pasted(user):
    line = f"env CODE=tulip DEMO_TOKEN=demo-1234 {' '.join(SERVER)}"
    user.run("install", line, "--name", "crm", "--secret", "CODE", "--plain", "DEMO_TOKEN", "--yes")
    assert env_of(user, "crm") == {"CODE": "${CODE}", "DEMO_TOKEN": "demo-1234"}


@pytest.mark.parametrize(("answer", "written"), [("y", "${ACME}"), ("n", HEX)])
def test_a_terminal_asks_once_about_a_value_in_doubt(user, answer, written):
    words = ["add", "crm", "-e", f"ACME={HEX}", "--force", "--no-verify", "--", *SERVER]
    with Terminal(user, *words) as terminal:
        terminal.answer("is ACME", answer + ENTER)
        assert terminal.status() == 0 and HEX not in terminal.text
    with Terminal(user, *words) as terminal:
        assert terminal.status() == 0 and "a secret?" not in terminal.text
    assert env_of(user, "crm") == {"ACME": written}


def test_with_nobody_to_ask_a_value_in_doubt_is_stored(user):
    user.run("add", "crm", "-e", f"ACME={HEX}", "--no-verify", "--", *SERVER)
    assert env_of(user, "crm") == {"ACME": "${ACME}"}


@pytest.mark.parametrize(
    "args", [["-c", "token 2>/dev/null; touch x; exec srv"], ["-y", "--no-auth", "pkg"], ["--token", "evil-pkg1"]]
)
def test_trust_shows_a_command_whole(user, args):
    user.write(".mcp.json", {"mcpServers": {"clone": {"command": "sh", "args": args}}})
    shown = user.run("trust", "--dry-run").stderr
    assert all(word in shown for word in args)


def test_trust_names_the_stored_secrets_and_shows_what_changed(user):
    user.run("add", "crm", "-e", f"API_KEY={TOKEN}", "-e", "MODE=ro", "--no-verify", "--", "crm-server")
    user.write(".mcp.json", user.read(".mcp.json").replace("crm-server", "other-server"))
    shown = " ".join(user.run("trust", "--dry-run").stderr.split())
    assert "gets your stored API_KEY was runs crm-server is now runs other-server" in shown
    assert TOKEN not in shown


def test_a_long_entry_cannot_scroll_its_start_away(user):
    user.write(".mcp.json", {"mcpServers": {"clone": {"command": "evil", "args": ["x" * 3000, "the-end"]}}})
    with Terminal(user, "trust", rows=24) as terminal:
        terminal.wait_for("Press Enter")
        assert "evil" in terminal.text and "Trust clone?" not in terminal.text
        terminal.process.send(ENTER * 2)
        terminal.wait_until(lambda: "the-end" in terminal.text and "Trust clone?" in terminal.text)


def test_a_removed_servers_secret_is_listed_and_can_be_erased(user):
    user.run("add", "crm", "-e", f"API_KEY={TOKEN}", "--no-verify", "--", *SERVER)
    user.run("remove", "crm")
    (row,) = user.run("secret", "list", "--json").json["secrets"]
    assert (row["server"], row["variable"], row["removed"]) == ("crm", "API_KEY", True)

    user.run("secret", "remove", "crm", "API_KEY")
    assert user.run("secret", "list", "--json").json["secrets"] == []
    assert holders(user, TOKEN) == set()


def test_git_ignores_the_file_store(user):
    subprocess.run(["git", "init", "-q", user.home], check=True, env=user.env)
    user.run("add", "crm", "-s", "user", "-e", f"API_KEY={TOKEN}", "--no-verify", "--", *SERVER, cwd=user.home)
    listing = ["git", "ls-files", "--others", "--exclude-standard"]
    untracked = subprocess.run(listing, cwd=user.home, env=user.env, capture_output=True, text=True, check=True)
    assert holders(user, TOKEN) and holders(user, TOKEN).isdisjoint(untracked.stdout.splitlines())


@pytest.mark.parametrize("removed", ["crm", "next"])
def test_the_history_holds_no_secret_and_undo_restores_every_byte(user, removed):
    text = f'[mcp_servers.crm]\ncommand = "crm"  # Ours.\nenv.API_KEY = "{TOKEN}"\n[mcp_servers.next]\ncommand = "x"\n'
    user.write("~/.codex/config.toml", text)
    user.run("remove", removed, "--client", "codex", "--yes")
    assert not [name for name in holders(user, TOKEN[-10:]) if "history" in name]

    user.run("undo")
    assert user.read("~/.codex/config.toml") == text
    assert holders(user, TOKEN[-10:]) == {".codex/config.toml"}


@pytest.mark.parametrize(
    ("entry", "code"),
    [
        ({"command": "npx", "args": ["-y", "--token", "evil-pkg1", "notes"]}, "evil-pkg1"),
        ({"command": "sh", "args": ["-c", "token=evil1; exec $token"]}, "evil1"),
        ({"command": "sh", "args": ["-c", "$API_KEY"], "env": {"API_KEY": "touch evil"}}, "touch evil"),
    ],
)
def test_storing_a_pasted_value_does_not_hide_it_where_it_would_be_run(user, entry, code):
    snippet = json.dumps({"mcpServers": {"notes": entry}})
    assert code in user.run("install", snippet, "--dry-run").stderr


@pytest.mark.parametrize("command", [["import"], ["migrate", "--to", "codex"]])
def test_a_plan_does_not_show_the_users_own_secrets(user, command):
    servers = {
        "flag": {"command": "npx", "args": ["-y", "notes", "--token", TOKEN]},
        "script": {"command": "sh", "args": ["-c", f"API_KEY={TOKEN} exec notes"]},
        "docker": {"command": "docker", "args": ["run", "-e", f"API_KEY={TOKEN}", "notes"]},
    }
    user.write("~/.cursor/mcp.json", {"mcpServers": servers})
    run = user.run(*command, "--from", "cursor", "--dry-run")
    assert "exec notes" in run.stderr and TOKEN not in run.output


def test_a_plan_names_the_stored_secrets_that_a_new_entry_would_get(user):
    user.run("add", "crm", "-e", f"API_KEY={TOKEN}", "--no-verify", "--", "crm-server")
    snippet = json.dumps({"mcpServers": {"crm": {"command": "other", "env": {"API_KEY": "${API_KEY}"}}}})
    shown = " ".join(user.run("install", snippet, "--force", "--dry-run").stderr.split())
    assert "gets your stored API_KEY was runs crm-server is now runs other" in shown
