"""Each way in which a README gives a server, read into the same entry."""

import base64
import json
import time
from contextlib import suppress
from urllib.parse import quote

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mcplumb_installer.clients.canonical import DIALECT
from mcplumb_installer.errors import Error
from mcplumb_installer.sources import NoKnownForm, read_pasted

LOCAL = {"command": "npx", "args": ["-y", "@acme/notes-mcp"], "env": {"MODE": "a b"}}
REMOTE = {"url": "https://mcp.notes.dev/mcp", "headers": {"Authorization": "Bearer ${KEY}"}}
JSON = json.dumps(LOCAL)
NAMED = json.dumps({"name": "notes"} | LOCAL)
SNIPPET = json.dumps({"mcpServers": {"notes": LOCAL}}, indent=2)
BASE64 = base64.b64encode(JSON.encode()).decode()
RUN = "npx -y @acme/notes-mcp"


def entries(host, text):
    written = {entry.name: DIALECT.write(entry.server) for entry in read_pasted(host, text).entries}
    return {name: {key: field for key, field in raw.items() if key != "type"} for name, raw in written.items()}


@pytest.mark.parametrize(
    "text",
    [
        JSON,
        NAMED,
        f'{{\n  ...\n  "notes": {JSON},\n  ...\n}}',
        f'{{"mcpServers": {{\n  // ...\n  "notes": {JSON}, …\n}}, "theme": {{ ... }}, "font": ...}}',
        f'  "notes": {JSON}\n  }}\n}}',
        f'# In settings.json\n"notes": {JSON}, # This one.',
        f"Add this to your config:\n\n{SNIPPET}\n\nThen restart it, and it's done.",
        f"Config:\n{SNIPPET}",
        f"{SNIPPET}\n```",
        "1. Add:\n\n   ~~~json title='a'\n" + SNIPPET + "\n   ~~~",
        "".join(f"> {line}\n" for line in f"```json\n{SNIPPET}\n```".splitlines()),
        SNIPPET.replace('"npx",', "“npx”").replace('"MODE"', '“MODE"').replace("  ", "\N{NO-BREAK SPACE}"),
        "{mcpServers: {notes: {command: 'npx', args: ['-y', '@acme/notes-mcp'], env: {MODE: 'a b'}}}}",
        json.dumps({"notes": {"command": f"env MODE='a b' {RUN}"}}),
        '[mcp_servers.notes]\n...\ncommand = "npx"\nargs = ["-y", "@acme/notes-mcp"]\nenv = {MODE = "a b"}',
        "mcpServers:\n  notes:\n    command: npx\n    args: [-y, '@acme/notes-mcp']\n    env:\n      MODE: a b",
        'In your config:\n[mcp_servers.notes]\ncommand = "npx"\nargs = ["-y", "@acme/notes-mcp"]\nenv.MODE = "a b"',
        f"MODE='a b' {RUN} [--port 80] [options]",
        f"$ MODE='a b' {RUN}",
        f'export MODE="a b"\n{RUN}\n{RUN} --port 80',
        f'$env:MODE = "a b"; {RUN}',
        f'set "MODE=a b" && {RUN}',
        f"cmd /c \"set 'MODE=a b' && {RUN}\"",
        f"Here's how:\nnpm install -g notes\nenv MODE='a b' \\\n  {RUN}",
        f"Run `MODE='a b' {RUN}` to start it.",
        f"claude mcp add --scope user -e 'MODE=a b' notes -- {RUN}",
        f"claude mcp add notes {RUN} --env='MODE=a b' -s project",
        "claude mcp add notes -e 'MODE=a b' npx -- -y @acme/notes-mcp",
        f"claude mcp add -e 'MODE=a b' -- {RUN}",
        f"export M='a b'\nclaude mcp add notes -e MODE=$M -- {RUN}\nclaude mcp list",
        f"claude mcp add-json notes '\n{json.dumps(LOCAL, indent=2)}' --scope user",
        f"codex mcp add notes `\n  --env 'MODE=a b' `\n  -- {RUN}\n\ngemini mcp add notes {RUN}",
        f"droid mcp add notes '{RUN}' --env 'MODE=a b'",
        f"/mcp add notes -e 'MODE=a b' -- {RUN}",
        f"some-agent mcp add notes -e 'MODE=a b' -- {RUN}",
        f"code --add-mcp '{NAMED}'",
        f"code-insiders --add-mcp {json.dumps(NAMED)}",
        f"code --add-mcp '{json.dumps(NAMED)[1:-1]}'",
        "npx add-mcp @acme/notes-mcp --env 'MODE=a b' -a cursor -y",
        f"cursor://anysphere.cursor-deeplink/mcp/install?name=notes&config={BASE64.rstrip('=')}",
        f"[![Add](https://cursor.com/a.svg)](https://cursor.com/install-mcp?name=notes&config={quote(BASE64)})",
        f'<a href="https://vscode.dev/redirect/mcp/install?name=notes&amp;config={quote(JSON)}">Add</a>',
        f"vscode-insiders:mcp/install?{quote(NAMED)}",
        f"https://insiders.vscode.dev/redirect?url={quote('vscode:mcp/install?' + quote(NAMED), safe='')}",
        f"lmstudio://add_mcp?name=notes&config={BASE64}",
    ],
)
def test_a_local_server(host, text):
    assert entries(host, text) == {"notes": LOCAL}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(REMOTE),
        "claude mcp add -t http notes https://mcp.notes.dev/mcp -H 'Authorization: Bearer ${KEY}'",
        'claude mcp add --header "Authorization: Bearer $KEY" --transport http https://mcp.notes.dev/mcp',
        "codex mcp add notes --url https://mcp.notes.dev/mcp --bearer-token-env-var KEY",
        "gemini mcp add --transport http notes https://mcp.notes.dev/mcp --header 'Authorization: Bearer $KEY'",
        'npx install-mcp https://mcp.notes.dev/mcp --client claude --header "Authorization: Bearer %KEY%"',
    ],
)
def test_a_remote_server(host, text):
    assert entries(host, text) == {"notes": REMOTE}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("https://mcp.acme.co.uk/sse", "acme"),
        ("<http://127.0.0.1:8000/mcp>", "local"),
        ("**Endpoint:** [here](https://mcp.acme.com/mcp)", "acme"),
        ("uvx --with x mcp-server-notes==1.0 --root /srv", "notes"),
        ("docker run -i -e A -v /a:/b ghcr.io/acme/notes-mcp-server:2", "notes"),
        ("node /srv/notes/dist/index.js", "notes"),
        ("uvx --from git+https://git.acme.dev/a/notes.git serve", "notes"),
        ("python -m notes_mcp", "notes"),
        ("npx mcp-remote https://mcp.notes.dev/sse", "notes"),
        ("notes-mcp serve", "notes"),
    ],
)
def test_a_server_without_a_name_gets_one(host, text, name):
    assert list(entries(host, text)) == [name]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("/opt/My Notes/bin/serve", ["/opt/My Notes/bin/serve"]),
        (r"C:\Program Files\notes.exe", [r"C:\Program Files\notes.exe"]),
        (r'"C:\Program Files\notes.exe" serve', [r"C:\Program Files\notes.exe", "serve"]),
        ("/opt/bin/python /srv/notes.py", ["/opt/bin/python", "/srv/notes.py"]),
        ("notes --key ${KEY} $5", ["notes", "--key", "${KEY}", "$5"]),
        ("my notes", ["my notes"]),
        ("cd x && notes", ["cd x && notes"]),
    ],
)
def test_a_command_in_one_string_is_split_unless_it_is_a_file(user, host, command, words):
    user.write("my notes", "")
    entry = entries(host, json.dumps({"a": {"command": command}}))["a"]
    assert [entry["command"], *entry.get("args", [])] == words


def test_a_containers_options_stay_its_own(host):
    assert entries(host, "claude mcp add a docker run -e A=1 -t notes")["a"]["args"] == [
        "run",
        "-e",
        "A=1",
        "-t",
        "notes",
    ]


def test_an_add_line_keeps_its_restrictions_and_not_its_waiver(host):
    reading = read_pasted(host, f"gemini mcp add --trust --exclude-tools wipe,drop notes {RUN}")
    (entry,) = reading.entries
    assert [entry.server.hides(tool) for tool in ("wipe", "drop", "read")] == [True, True, False]
    assert not entry.server.extras
    assert "--trust is left out" in reading.notes[0]


def test_a_link_keeps_its_inputs(host):
    config = quote(json.dumps({"command": "notes", "env": {"KEY": "${input:key}"}}))
    inputs = quote(json.dumps([{"id": "key", "description": "Your key (secret)"}]), safe="()")
    (entry,) = read_pasted(
        host, f"[a](https://vscode.dev/redirect/mcp/install?inputs={inputs}&config={config})"
    ).entries
    assert entry.server.references()[0].question["description"] == "Your key (secret)"


def test_smitherys_line_names_a_listing(host):
    reading = read_pasted(host, """npx -y @smithery/cli@latest install @acme/notes -c claude --config '{"n": 1}'""")
    assert (reading.listing, reading.settings, reading.entries) == ("smithery:acme/notes", {"n": "1"}, ())
    assert "notes" not in read_pasted(host, "npx -y @smithery/cli run acme/notes").listing


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SNIPPET[:-8], "ends before its brackets.*looks like a JSON snippet"),
        (f'{{"mcpServers": {{"a": {JSON}}}}}, "b": {JSON}}}', "line 1"),
        ('[mcp_servers.a]\ncommand = "npx\n', "line 2.*looks like a TOML snippet"),
        ("claude mcp add notes", "Claude Code's add line, but it gives neither a command nor a URL"),
        ("codex mcp add notes --sandbox strict -- notes", "Codex's add line.*option --sandbox"),
        ("code --add-mcp '{\"name\": '", "VS Code's add line, but its JSON"),
        (f"\n{RUN} | tee log", r"looks like a command, but it needs a shell.*line 2"),
        (f"cursor://anysphere.cursor-deeplink/mcp/install?name=a&config={BASE64[:40]}", "Cursor's install link, but"),
        ("pip install notes-mcp", "fetches or builds a program.*pypi:NAME"),
        ("npx notes-mcp install --client claude", "sets a server up"),
        ("npx @modelcontextprotocol/inspector node a.js", "Inspector"),
        ("npx -y", "nothing to run"),
        (f"{SNIPPET}\n{SNIPPET}", "after the end"),
        (" \n", "is empty"),
        (f"{RUN} {'a' * 70_000}", "64 KiB"),
    ],
)
def test_text_that_cannot_be_used_says_what_it_resembles(host, text, message):
    with pytest.raises(Error) as caught:
        read_pasted(host, text)
    caught.value.args = (f"{caught.value.message} {caught.value.hint}",)
    caught.match(message)


@pytest.mark.parametrize(
    "text", ["read and write my files", "docker containers", "python debugging", "what's new: node.js", "a mcp add b c"]
)
def test_a_need_in_words_is_no_form(host, text):
    with pytest.raises(NoKnownForm):
        read_pasted(host, text)


PIECES = [
    *("claude mcp add ", "code --add-mcp ", "npx ", "smithery install ", "env ", "-e ", "-H ", "-- ", "--url ", "A="),
    *('"command"', '"url"', '"args"', '"mcpServers"', '"name"', "https://a/", "vscode:mcp/install?", "config=", "```"),
    *"{}[]:,'\"“”\\`$<>&;#\n a",
    "...",
]


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_is_read_or_refused(host, text):
    with suppress(Error):
        reading = read_pasted(host, text)
        assert reading.listing or all(entry.server or entry.problem for entry in reading.entries)


@pytest.mark.parametrize("start", ["", "npx a ", '{"command": ', "https://a/", "vscode:mcp/install?"])
def test_repetition_takes_no_long_time(host, start):
    for piece in PIECES:
        began = time.process_time()
        with suppress(Error):
            read_pasted(host, start + piece * (30_000 // len(piece)))
        assert time.process_time() - began < 1, piece
