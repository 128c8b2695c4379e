"""What users stored with the first release still works, before this version has written anything."""

import re
import shutil
import subprocess
import sys

from tests.release.site import FROZEN
from tests.user import SERVER

ENABLED = {"clock", "mail", "docs", "packed", "files", "tracker", "notes", "My Wiki", "solo", "team"}
DISABLED = {"spare", "chat", "old"}


def statuses(site, *options):
    return {server["name"]: server["status"] for server in site.run("list", "--json", *options).json["servers"]}


def test_every_server_is_still_approved_signed_in_and_supplied_with_its_secrets(site):
    assert statuses(site) == dict.fromkeys(ENABLED, "ok") | dict.fromkeys(DISABLED, "disabled")
    assert site.remote.issuer.refreshes == 1


def test_the_approvals_cover_the_copies_too(site):
    for client in ("codex", "pi", "vscode"):
        found = statuses(site, "--client", client)
        assert found["tracker"] == "ok"
        assert "untrusted" not in found.values(), client


def test_an_old_approval_covers_no_more_than_it_did(site):
    site.write(".mcp.json", site.read(".mcp.json").replace('"MODE": "ro"', '"MODE": "rw"'))
    servers = site.run("list", "--json", "--no-connect", status=None).json["servers"]
    assert [server["name"] for server in servers if server["status"] == "untrusted"] == ["files"]


def test_old_launcher_entries_start_their_servers_with_their_secrets(site):
    for client in ("claude-code", "cursor"):
        started = site.launches(client)["tracker"].ask()
        assert started["env"]["TRACKER_TOKEN"] == "frozen-tracker-secret", client
        assert (started["cwd"], started["tools"]) == (str(site.path("data")), ["launch"]), client
    codex = site.launches("codex")
    assert codex["mail"].ask()["env"]["MAIL_TOKEN"] == "frozen-mail-secret"
    assert codex["My-Wiki"].ask()["env"]["KEY"] == "frozen-wiki-secret"


def test_a_client_with_only_a_user_scope_gets_its_saved_variable_and_its_sign_in(site):
    desktop = site.launches("claude-desktop")
    started = desktop["team"].ask()
    assert (started["env"]["GROUP"], started["cwd"]) == ("blue", str(site.project))
    with desktop["docs"].connect() as bridge:
        assert list(bridge.tools()) == ["echo"]


def test_old_gateway_entries_serve_each_project_its_own_servers(site):
    def tracker_behind(gateway):
        with gateway.connect() as client:
            return client.value("tool_call", name="mcp__tracker__launch", arguments={})

    first = tracker_behind(site.launches("opencode")["mcplumb"])
    assert first["env"]["TRACKER_TOKEN"] == "frozen-tracker-secret"
    in_other = site.launches("claude-code", site.path("~/other"))
    assert list(in_other) == ["mcplumb"]
    assert tracker_behind(in_other["mcplumb"])["env"]["TRACKER_TOKEN"] == "frozen-other-secret"


def test_servers_set_aside_for_the_gateway_come_back_without_it(site):
    other = site.path("~/other")
    site.run("sync", "--no-gateway", "--to", "claude-code", "--scope", "project", "--yes", cwd=other)
    launches = site.launches("claude-code", other)
    assert set(launches) == {"cloned", "tracker"}
    assert launches["tracker"].ask()["env"]["TRACKER_TOKEN"] == "frozen-other-secret"


def test_the_secrets_are_listed_and_can_be_erased(site):
    listed = site.run("secret", "list").stdout
    assert all(variable in listed for variable in ("MAIL_TOKEN", "TRACKER_TOKEN", "NOTES_KEY", "WIKI_KEY"))
    site.run("secret", "remove", "mail", "MAIL_TOKEN", "--yes")
    assert not any(b"frozen-mail-secret" in content for content in site.files().values())


def test_the_smithery_key_is_still_sent(site):
    site.run("smithery-search", "notes", "--json", status=None)
    assert site.registry.requests[-1].headers["authorization"] == "Bearer frozen-smithery-key"


def test_signing_out_finds_the_old_sign_in(site):
    site.run("logout", "docs")
    assert not site.remote.issuer.refresh_tokens


def test_tools_are_held_against_those_that_were_approved(site):
    def changes(env):
        return site.run("test", "files", "--json", env=env, status=None).json["servers"][0]["toolChanges"]

    assert changes({"WITNESS_TOOL": "send_mail"})["added"] == ["send_mail"]
    assert changes({}) is None


def test_a_receipt_still_carries_the_settings_to_the_next_version(site):
    site.publish("1.1.0")
    site.run("update", "notes", "--yes")
    for client in ("claude-code", "codex", "pi"):
        started = site.launches(client)["notes"].ask()
        assert started["argv"] == ["-y", "notes@1.1.0"], client
        assert (started["env"]["NOTES_KEY"], started["env"]["REGION"]) == ("frozen-notes-secret", "eu"), client
    assert "notes" not in site.launches("cursor")


def test_undo_takes_back_an_old_change_with_its_secret(site):
    site.run("undo", "--yes")
    before = FROZEN / "before-last-change"
    kept = {site.home / path.relative_to(before): path.read_bytes() for path in before.rglob("*") if path.is_file()}
    assert len(kept) == 3
    assert kept.items() <= site.files().items()
    assert site.launches("codex")["gone"].ask()["env"]["GONE_TOKEN"] == "frozen-gone-secret"
    assert statuses(site)["gone"] == "ok"


def test_the_whole_old_history_can_be_taken_back(site):
    numbers = [change["number"] for change in site.run("history", "--json").json["changes"]]
    assert len(numbers) > 20
    for number in numbers:
        site.run("undo", number, "--yes")
    assert site.json("~/.claude.json") == {"numStartups": 3}
    assert site.read("~/.codex/config.toml") == '# My settings.\nmodel = "any"\n'
    assert not site.path(".mcp.json").exists()
    assert not site.path("~/.config/mcplumb/mcp.json").exists()


def test_commands_that_only_read_migrate_nothing(site):
    before = site.configs()
    for command in (["list"], ["get", "files"], ["doctor"], ["history"], ["sync", "--check"], ["sync", "--dry-run"]):
        site.run(*command, status=None)
    assert site.configs() == before


def test_the_examples_of_the_released_python_api_run(user):
    examples = re.findall(r"```python\n(.*?)```", (FROZEN / "python-api.md").read_text(), re.DOTALL)
    assert len(examples) == 6
    shutil.copy(SERVER[1], user.path("server.py"))
    subprocess.run([sys.executable, "-c", "\n".join(examples)], cwd=user.project, env=user.env, check=True)


def test_the_names_that_the_released_page_gives_in_prose_can_be_imported():
    from mcplumb_registry.lookup import fetch
    from mcplumb_verifier.errors import Error
    from mcplumb_verifier.launch import Remote

    assert Remote("https://example.com/mcp", {"X-Team": "blue"}).headers == {"X-Team": "blue"}
    error = Error("It failed.", "Try again.")
    assert (error.message, error.hint) == ("It failed.", "Try again.")
    assert callable(fetch)
