import json

import pytest

from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.host import Host

URL = "http://127.0.0.1:9/mcp"
RUNS = {"command": "true"}
TOKEN = "ghp_" + "a1B2" * 9
FILES = {
    "amp": ("~/.config/amp/settings.json", "amp.mcpServers"),
    "canonical": ("~/.config/mcplumb/mcp.json", "mcpServers"),
    "claude": ("~/.claude.json", "mcpServers"),
    "cline": ("~/.cline/data/settings/cline_mcp_settings.json", "mcpServers"),
    "copilot": ("~/.copilot/mcp-config.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "desktop": ("~/.config/Claude/claude_desktop_config.json", "mcpServers"),
    "factory": (".factory/mcp.json", "mcpServers"),
    "gemini": (".gemini/settings.json", "mcpServers"),
    "kilo": ("kilo.json", "mcp"),
    "opencode": ("opencode.json", "mcp"),
    "pi": (".pi/mcp.json", "mcpServers"),
    "project": (".mcp.json", "mcpServers"),
    "qwen": (".qwen/settings.json", "mcpServers"),
    "vscode": (".vscode/mcp.json", "servers"),
    "zed": (".zed/settings.json", "context_servers"),
}
LOCAL = {"type": "local", "command": ["true"]}


def put(user, file, entry):
    if file == "codex":
        path = user.write("~/.codex/config.toml", f"[mcp_servers.s]\n{entry}\n")
    else:
        name, key = FILES[file]
        path = user.write(name, {key: {"s": entry}})
    path.chmod(0o600)
    return path


@pytest.mark.parametrize(
    ("file", "entry", "kind", "advice"),
    [
        ("project", {"url": URL}, "skipped", '"type": "http"'),
        ("project", RUNS | {"type": "local"}, "skipped", '"type": "stdio"'),
        ("project", RUNS | {"env": {"PORT": 80}}, "skipped", "quotes"),
        ("project", {"args": []}, "skipped", "neither a command nor a url"),
        ("project", "true", "skipped", "not an object"),
        ("cline", {"type": "http", "url": URL}, "skipped", '"type": "streamableHttp"'),
        ("desktop", {"url": URL}, "skipped", "no remote servers"),
        ("factory", {"url": URL}, "skipped", '"type": "http"'),
        ("pi", {"type": "sse", "url": URL}, "skipped", "does not speak SSE"),
        ("pi", {"httpUrl": URL}, "skipped", 'Rename it to "url"'),
        ("qwen", {"type": "http", "url": URL}, "skipped", "httpUrl"),
        ("codex", f'url = "{URL}"\nargs = []', "skipped", "whole file: it has args beside url"),
        ("opencode", {"command": ["true"]}, "skipped", "whole file: it has no type"),
        ("opencode", LOCAL | {"env": {"A": "b"}}, "ignored-key", 'Rename it to "environment"'),
        ("codex", f'url = "{URL}"\nheaders = {{A = "b"}}', "ignored-key", 'Rename it to "http_headers"'),
        ("claude", RUNS | {"cwd": "/"}, "ignored-key", "working directory"),
        ("claude", RUNS | {"disabledTools": ["rm"]}, "ignored-key", "tool filter"),
        ("gemini", RUNS | {"disabledTools": ["rm"]}, "ignored-key", 'Rename it to "excludeTools"'),
        ("project", RUNS | {"enabled": False}, "starts-anyway", "mcp disable s"),
        ("vscode", RUNS | {"disabled": True}, "starts-anyway", "Turn it off in VS Code"),
        ("pi", RUNS | {"disabled": True}, "starts-anyway", '"enabled": false'),
        ("cline", RUNS | {"enabled": False}, "starts-anyway", '"disabled": true'),
        ("project", RUNS | {"env": {"A": "${env:SET}"}}, "foreign-reference", "Write ${SET}"),
        ("project", RUNS | {"env": {"A": "$MY_VARIABLE"}}, "foreign-reference", "Write ${MY_VARIABLE}"),
        ("project", RUNS | {"args": ["${workspaceFolder}"]}, "foreign-reference", "Only an editor"),
        ("project", RUNS | {"args": ["${input:key}"]}, "foreign-reference", "Only an editor"),
        ("vscode", RUNS | {"args": ["${SET}"]}, "foreign-reference", "Write ${env:SET}"),
        ("opencode", LOCAL | {"environment": {"A": "${env:SET}"}}, "foreign-reference", "Write {env:SET}"),
        ("kilo", LOCAL | {"environment": {"A": "{env:SET}"}}, "foreign-reference", "refuses to fill in SET"),
        ("copilot", RUNS | {"env": {"A": "${GITHUB_TOKEN}"}}, "foreign-reference", "refuses to fill in GITHUB_TOKEN"),
        ("pi", RUNS | {"args": ["${SET}"]}, "foreign-reference", "no way to say that"),
        ("pi", RUNS | {"env": {"A": "${SET:-x}"}}, "foreign-reference", "no way to say that"),
        ("codex", 'command = "true"\nenv = {A = "${SET}"}', "foreign-reference", "no way to say that"),
        ("canonical", RUNS | {"args": ["${ONE}", "${TWO}"]}, "unset-variable", "ONE, TWO are not set"),
        ("codex", f'url = "{URL}"\nbearer_token_env_var = "MY_TOKEN"', "unset-variable", "MY_TOKEN is not set"),
        ("codex", f'url = "{URL}"\nenv_http_headers = {{Key = "MY_KEY"}}', "unset-variable", "MY_KEY is not set"),
        ("vscode", RUNS | {"args": ["${input:key}"]}, "undefined-input", "does not define key"),
        ("project", {"command": "uvx"}, "missing-program", "Install uv"),
        ("project", {"command": "true --flag"}, "missing-program", "program alone"),
        ("project", {"command": "cmd", "args": ["/c", "npx"]}, "missing-program", "written for Windows"),
        ("claude", {"command": "~/bin/server"}, "missing-program", "Only a shell expands"),
        ("project", {"command": "sh", "args": ["serve.sh"]}, "missing-file", "serve.sh does not exist"),
        ("claude", {"command": "/" + "x" * 5000}, "missing-file", "cannot be reached"),
        ("gemini", RUNS | {"cwd": "gone"}, "missing-file", "working directory"),
        ("vscode", RUNS | {"envFile": "${workspaceFolder}/.env"}, "missing-file", ".env"),
        ("opencode", LOCAL | {"environment": {"A": "{file:~/key}"}}, "missing-file", "~/key"),
        ("cursor", {"command": "/gone/mcplumb", "args": ["serve"]}, "stale-launcher", "--gateway --to cursor"),
        ("project", RUNS | {"env": {"GITHUB_TOKEN": TOKEN}}, "secret", "env.GITHUB_TOKEN"),
        ("cursor", {"url": f"{URL}?api_key={TOKEN}"}, "secret", "in url"),
        ("zed", RUNS | {"args": ["--token", TOKEN], "enabled": False}, "secret", "in args"),
    ],
)
def test_a_fault_is_found_with_its_fix(user, findings, file, entry, kind, advice):
    path = put(user, file, entry)
    user.path("bin").mkdir()
    for program in ("true", "sh"):
        user.path(f"bin/{program}").symlink_to(f"/bin/{program}")

    (finding,) = findings(SET="1", GITHUB_TOKEN="1", PATH=str(user.path("bin")))

    assert (finding.kind, finding.severity, finding.path, finding.server) == (kind, "fault", path, "s")
    assert advice in f"{finding.problem}. {finding.fix}"
    assert TOKEN not in repr(finding)


@pytest.mark.parametrize(
    ("file", "entry", "kind"),
    [
        ("cursor", RUNS | {"disabled": True}, "starts-anyway"),
        ("codex", 'command = "true"\nenv_vars = ["OPTIONAL"]', "unset-variable"),
        ("project", RUNS | {"env": {"API_KEY": "YOUR_API_KEY"}}, "placeholder"),
        ("desktop", {"command": "mcplumb"}, "missing-program"),
    ],
)
def test_what_is_doubtful_is_a_warning(user, findings, file, entry, kind):
    put(user, file, entry)
    assert [(finding.kind, finding.severity) for finding in findings()] == [(kind, "warning")]


@pytest.mark.parametrize(
    ("file", "entry"),
    [
        ("project", RUNS | {"args": ["${ABSENT:-x}", "${MCPLUMB_DOLLAR:-$}{SET}", "$5"], "cwd": "."}),
        ("project", {"type": "http", "url": URL, "headers": {"Authorization": "Bearer ${SET}"}}),
        ("canonical", {"url": URL, "enabled": False}),
        ("canonical", RUNS | {"env": {"GITHUB_TOKEN": TOKEN}}),
        ("pi", RUNS | {"env": {"A": "$${SET}"}}),
        ("pi", {"command": "absent", "env": {"A": "${ABSENT}"}, "enabled": False}),
        ("copilot", RUNS | {"type": "local", "tools": ["*"]}),
        ("gemini", {"httpUrl": URL}),
        ("opencode", {"enabled": False}),
        ("opencode", LOCAL | {"disabled": True}),
        ("zed", {"settings": {}}),
        ("amp", {"url": URL, "headers": {"A": "${SET}"}}),
        ("desktop", {"command": "sh", "args": ["-c", "exec server ${SET}"]}),
        ("desktop", RUNS | {"args": ["mcp-remote", URL, "--header", "A:${B}"], "env": {"B": "c"}}),
        ("codex", f'url = "{URL}"\nenv_http_headers = {{x-api-key = "SET"}}\ntools.rm.approval_mode = "prompt"'),
    ],
)
def test_a_sound_entry_raises_no_alarm(user, findings, file, entry):
    put(user, file, entry)
    assert findings(SET="1") == []


def test_nonsense_in_any_clients_file_is_reported(user, findings):
    host = Host(user.project, home=user.home, env=user.env)
    paths = {client.place(host, scope).path for client in CLIENTS.values() for scope in ("user", "project")}
    for path in paths:
        user.write(str(path), "\n\n{{{ = :")
    assert sorted((f.kind, f.path, f.line) for f in findings()) == sorted(("unreadable", path, 3) for path in paths)


@pytest.mark.parametrize(
    ("name", "text", "severities"),
    [
        (".mcp.json", '{\n// why\n"mcpServers": {}}', ["fault"]),
        (".gemini/settings.json", '{\n"mcpServers": {},}', ["fault"]),
        (".cursor/mcp.json", '{\n"mcpServers": {},}', ["warning"]),
        (".gemini/settings.json", '{\n// why\n"mcpServers": {}}', []),
        (".vscode/mcp.json", '{\n// why\n"servers": {},}', []),
        ("~/.config/mcplumb/mcp.json", '{\n// why\n"mcpServers": {},}', []),
    ],
)
def test_syntax_counts_only_where_the_client_refuses_it(user, findings, name, text, severities):
    user.write(name, text)
    assert [(f.kind, f.line, f.severity) for f in findings()] == [("syntax", 2, each) for each in severities]


def test_claude_desktop_refuses_a_byte_order_mark(user, findings):
    user.write(FILES["desktop"][0], "\ufeff{}")
    assert ["byte-order mark" in finding.problem for finding in findings()] == [True]


@pytest.mark.parametrize(
    ("name", "data", "wanted"),
    [
        (".vscode/mcp.json", {"mcpServers": {"s": RUNS}}, "servers"),
        (".mcp.json", {"servers": {"s": RUNS}}, "mcpServers"),
        ("opencode.json", {"mcpServers": {"s": RUNS}}, "mcp"),
    ],
)
def test_servers_under_the_wrong_key(user, findings, name, data, wanted):
    user.write(name, data)
    assert [(finding.kind, finding.fix) for finding in findings()] == [("container", f'Move them under "{wanted}".')]


def test_a_server_under_no_key(user, findings):
    user.write(".mcp.json", {"s": RUNS})
    assert [finding.fix for finding in findings()] == ['Move it under "mcpServers".']


def test_a_file_may_list_a_server_for_two_clients(user, findings):
    user.write(".vscode/mcp.json", {"servers": {"s": RUNS}, "mcpServers": {"s": RUNS}})
    assert findings() == []


def test_one_clients_broken_file_hides_no_other_fault(user, findings):
    user.write("~/.qwen/settings.json", {})
    user.write(".qwen/settings.json", "{")
    user.write(".mcp.json", {"mcpServers": {"a": RUNS | {"args": ["${SET}"]}, "b": {"url": URL}}})
    assert {finding.kind for finding in findings(SET="1")} == {"skipped", "unreadable"}


def test_a_broken_list_of_trusted_folders_is_named(user, findings):
    put(user, "gemini", RUNS)
    path = user.write("~/.gemini/trustedFolders.json", "{\n!")
    assert [(finding.path, finding.line) for finding in findings()] == [(path, 2)]


@pytest.mark.parametrize(
    ("file", "source", "text"),
    [("gemini", ".env", "OWN=1\n"), ("project", ".claude/settings.local.json", json.dumps({"env": {"OWN": "1"}}))],
)
def test_a_variable_that_the_client_defines_itself_is_set(user, findings, file, source, text):
    put(user, file, RUNS | {"args": ["${OWN}"]})
    assert [finding.kind for finding in findings()] == ["unset-variable"]
    user.write(source, text)
    assert findings() == []


def test_a_password_with_a_dollar_sign_is_not_spelled_out(user, findings):
    put(user, "gemini", RUNS | {"env": {"DB": "pa$sword1"}})
    (finding,) = findings()
    assert "`$`" in finding.problem
    assert "sword" not in finding.problem + finding.fix


def test_a_secret_in_a_user_file_that_others_can_read(user, findings):
    put(user, "claude", RUNS | {"env": {"GITHUB_TOKEN": TOKEN}}).chmod(0o644)
    assert [(finding.kind, finding.severity) for finding in findings()] == [("secret", "warning")]
