import json

import pytest

from mcplumb_cli.views import output
from mcplumb_installer.errors import Error
from mcplumb_installer.secrets.masks import Verbatim, mask
from tests.user import SERVER

TOKEN = "ghp_" + "a1B2" * 9


@pytest.mark.parametrize(
    "spelling", ["é 'a\"12", "\\u00e9 'a\\\"12", "é 'a\\\"12", "é ''a\"12", "%C3%A9%20%27a%2212", "%C3%A9+%27a%2212"]
)
def test_a_known_secret_is_masked_however_it_is_quoted(spelling):
    assert mask(f"got {spelling}!", ["é 'a\"12"]) == "got ***!"


@pytest.mark.parametrize("secret", ["PROJ", "4000", "data", "postgres", "production", "true", "a", "", "hunter2"])
def test_a_short_or_common_secret_alters_no_text(secret):
    text = "PROJ-12: metadata in postgres costs 14000 in production, a true hunter2000"
    assert mask(text, [secret]) == text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("cannot reach postgres://me:postgres@db/x", "cannot reach postgres://me:***@db/x"),
        ("rejected Bearer a1b2c3d4", "rejected Bearer ***"),
        (f"tried {TOKEN}.", "tried ***."),
        ("ran `env API_KEY=abc notes`", "ran `env API_KEY=*** notes`"),
    ],
)
def test_a_secret_is_masked_where_the_text_shows_what_it_is(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Give it with `--client-secret SECRET`.",
        "Pass --set apiKey=VALUE, or export GITHUB_TOKEN=<your token>.",
        "Invalid token: expired.",
        "request q7Zx2LmP9aKd4Rt8VbN3cYw6 failed at 0f3a9c41d27be6580c1a4f7d92e3b8a6",
        "npx -y --no-auth notes --sort-key name",
    ],
)
def test_messages_that_only_speak_of_secrets_are_left_alone(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "show",
    [
        output.say,
        output.result,
        output.paragraph,
        output.warn,
        lambda text: output.table([[text, text]]),
        lambda text: output.diff([text]),
        lambda text: output.print_json({"notes": [{"text": text}]}),
        lambda text: output.show_error(Error(text, text), "notes"),
    ],
)
def test_all_output_passes_the_masking_point(show, capsys):
    show(f"env GITHUB_TOKEN={TOKEN} npx")
    shown = "".join(capsys.readouterr())
    assert "GITHUB_TOKEN=*** npx" in shown and TOKEN not in shown


def test_verbatim_text_is_not_guessed_at(capsys):
    output.paragraph(Verbatim("sh -c token=x1;run"), is_result=True)
    assert capsys.readouterr().out == "sh -c token=x1;run\n"


@pytest.mark.parametrize(
    "words",
    [
        ["install", f"env GITHUB_TOKEN={TOKEN} npx -y notes"],
        ["get", TOKEN],
        ["get", "a", TOKEN],
        ["get", TOKEN, "--json"],
    ],
)
def test_a_secret_that_was_typed_in_the_wrong_place_is_not_repeated(user, words):
    assert TOKEN not in user.run(*words, status=None).output


@pytest.mark.parametrize(
    "setting",
    [
        "API_KEY: >-\n        planted first\n        planted second\n        planted third\n        planted fourth",
        "API_KEY: |\n        planted-first\n        planted-second",
        'API_KEY: "planted\\\n        planted"',
        "PASSWORD:\n        planted",
    ],
)
def test_a_diff_masks_a_secret_that_is_folded(user, setting):
    text = f"extensions:\n  old:\n    type: stdio\n    cmd: planted\n    envs:\n      {setting}\n"
    user.write("~/.config/goose/config.yaml", text.replace("cmd: planted", "cmd: run"))
    run = user.run("add", "new", "-s", "user", "--client", "goose", "--dry-run", "--no-verify", "--", *SERVER)
    assert "        ***" in run.stdout and "planted" not in run.output


def test_a_diff_masks_a_common_word_only_where_it_is_the_secret(user):
    entry = {"command": "postgres", "args": ["--password", "postgres"]}
    user.write(".mcp.json", json.dumps({"mcpServers": {"db": entry}}, indent=2))
    diff = user.run("remove", "db", "--dry-run").stdout
    assert '"command": "postgres"' in diff and diff.count("postgres") == 1


def test_a_diff_leaves_our_own_checksums_alone(user):
    assert "***" not in user.run("install", "memory", "--dry-run").stdout
