"""Files and snippets whose client we were not told, and entries that other installers wrote."""

import json

import pytest

from mcplumb_installer.clients.canonical import DIALECT
from mcplumb_installer.errors import Error
from mcplumb_installer.secrets.extraction import extract_secrets
from mcplumb_installer.sources import read_snippet
from mcplumb_installer.sources.wrappers import unwrapped

URL = "https://server.smithery.ai/acme/notes/mcp"
NOTES = DIALECT.read({"command": "run", "env": {"KEY": "${KEY}"}})
PLAIN = '{"mcpServers": {"notes": {"command": "run", "env": {"KEY": "${KEY}"}}}}'


@pytest.mark.parametrize(
    "snippet",
    [
        PLAIN,
        PLAIN[1:-1],
        '"notes": {"command": "run", "env": {"KEY": "${KEY}"}}, // Add this.',
        f"\ufeffInstall it:\r\n```sh\r\nnpm i notes\r\n```\r\nThen:\r\n```json\r\n{PLAIN}\r\n```\r\n",
        PLAIN.replace("${KEY}", "$KEY"),
        PLAIN.replace("${KEY}", "${env:KEY}"),
        '{"servers": {"notes": {"command": "run", "env": {"KEY": "${env:KEY}"}}}}',
        '{"mcp": {"servers": {"notes": {"command": "run", "env": {"KEY": "${env:KEY}"}}}}}',
        '{"mcp": {"notes": {"type": "local", "command": ["run"], "environment": {"KEY": "{env:KEY}"}}}}',
        '{"mcp": {"servers": {"notes": {"type": "local", "command": ["run"], "environment": {"KEY": "{env:KEY}"}}}}}',
        '# Notes\n[mcp_servers.notes]\ncommand = "run"\nenv_vars = ["KEY"]\n',
        "extensions:\n  notes: {type: stdio, cmd: run, env_keys: [KEY]}\n",
        "mcp:\n  servers:\n    notes:\n      command: run\n      env:\n        KEY: ${KEY}\n",
        "mcpServers:\n  - name: notes\n    command: run\n    env:\n      KEY: ${{ secrets.KEY }}\n",
    ],
)
def test_the_format_is_recognised(host, snippet):
    assert [(entry.name, entry.server) for entry in read_snippet(host, snippet)] == [("notes", NOTES)]


@pytest.mark.parametrize(
    ("snippet", "message"),
    [
        ('{"editor.fontSize": 12}', "stdin has no MCP servers"),
        ('Like so:\n\n```json\n{"a": {\n"command": run}}\n```', "stdin, line 5"),
    ],
)
def test_a_snippet_that_cannot_be_used_says_why(host, snippet, message):
    with pytest.raises(Error, match=message):
        read_snippet(host, snippet)


def test_both_of_opencodes_shapes_in_one_file(host):
    entry = {"type": "local", "command": ["run"]}
    entries = read_snippet(host, json.dumps({"mcp": {"first": entry, "servers": {"second": entry}}}))
    assert {entry.name for entry in entries if entry.server} == {"first", "second"}


def program(line, **fields):
    command, *args = line.split(" ") if isinstance(line, str) else line
    return DIALECT.read({"command": command, "args": args, **fields})


@pytest.mark.parametrize(
    ("wrapper", "inside"),
    [
        (program(f"npx -y mcp-remote {URL}"), {}),
        (program(f"cmd /c npx -y mcp-remote@latest {URL}"), {}),
        (program(f"/usr/local/bin/npx mcp-remote@0.1.29 {URL} --allow-http"), {}),
        (program(f"mcp-remote {URL} --transport sse-only"), {"type": "sse"}),
        (program(f"npx mcp-remote {URL} 9696"), {"oauth": {"callbackPort": 9696}}),
        (program(["npx", "mcp-remote", URL, "--header", "X-Key: ${KEY}"]), {"headers": {"X-Key": "${KEY}"}}),
        (
            program(f"npx mcp-remote {URL} --header Authorization:${{AUTH}}", env={"AUTH": "Bearer ${KEY}"}),
            {"headers": {"Authorization": "Bearer ${KEY}"}},
        ),
        (
            program(f'npx mcp-remote {URL} --static-oauth-client-info {{"client_id":"id"}}', enabled=False),
            {"oauth": {"clientId": "id"}, "enabled": False},
        ),
    ],
)
def test_mcp_remote_gives_way_to_the_server_behind_it(wrapper, inside):
    assert unwrapped(wrapper, "linux") == DIALECT.read({"url": URL} | inside)


@pytest.mark.parametrize(
    "wrapper",
    [
        program(f"npx mcp-remote {URL} --ignore-tool delete*"),
        program(f"npx mcp-remote {URL}", env={"NODE_EXTRA_CA_CERTS": "/etc/ca.pem"}),
        program("npx mcp-remote --debug"),
    ],
)
def test_mcp_remote_stays_where_it_does_something_that_we_would_lose(wrapper):
    assert unwrapped(wrapper, "linux") == wrapper


def test_cmd_is_needed_only_on_windows():
    line = "npx -y @smithery/cli@latest run acme/notes"
    assert unwrapped(program(f"cmd /c {line}"), "darwin") == program(line)
    assert unwrapped(program(f"cmd /c {line}"), "win32") == program(f"cmd /c {line}")


def test_the_secrets_in_a_smithery_entry_are_lifted():
    line = 'npx -y @smithery/cli@latest run acme/notes --key %s --config {"apiToken":"%s","team":"a"}'
    bare, secrets = extract_secrets("notes", program(line % ("0f3a-77c1", "tok-4242")))
    assert bare == program(line % ("${NOTES_KEY}", "${NOTES_API_TOKEN}"))
    assert secrets == {"NOTES_KEY": "0f3a-77c1", "NOTES_API_TOKEN": "tok-4242"}


def test_importing_what_smitherys_cli_wrote(user):
    servers = {
        "native": {"type": "http", "url": URL, "headers": {}},
        "bridged": {"command": "npx", "args": ["-y", "mcp-remote", f"{URL}?api_key=0f3a-77c1"]},
    }
    user.write("~/.cursor/mcp.json", {"mcpServers": servers})

    run = user.run("import", "--from", "cursor", "--scope", "project", "--yes", "--no-verify")

    assert user.json(".mcp.json")["mcpServers"] == {
        "native": {"type": "http", "url": URL},
        "bridged": {"type": "http", "url": f"{URL}?api_key=${{BRIDGED_API_KEY}}"},
    }
    assert "0f3a-77c1" not in run.output
