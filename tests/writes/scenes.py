"""Config files as people keep them, and commands that are disturbed at a chosen moment."""

import subprocess
import sys

CANONICAL, CLAUDE, CURSOR = "~/.config/mcplumb/mcp.json", "~/.claude.json", "~/.cursor/mcp.json"
CODEX, GOOSE = "~/.codex/config.toml", "~/.config/goose/config.yaml"

JSON = """// mine
{
\t"zoom": 1.50, "big": 1e3, "name": "caf\\u00e9 é",
\t"mcpServers": {
\t\t"old": {"command": "old", /* why */ "args": ["${A:-${B}/x}"]}, // beside
\t},
}
"""
TEXTS = {
    CANONICAL: JSON,
    CLAUDE: '{"cost":0.10,"mcpServers":{"old":{"command":"old"}}}',
    CURSOR: JSON,
    CODEX: "# mine\nzoom  = 1_000\n\n[mcp_servers.old] # beside\ncommand = 'old' # why\n\n# on tui\n[tui]\nx = 1.50\n",
    GOOSE: "# mine\nZOOM:   1.50\nextensions:\n    old: {type: stdio, cmd: 'old', enabled: True} # beside\nLAST: ~\n",
}
CLIENTS = [word for client in ("claude-code", "cursor", "codex", "goose") for word in ("--client", client)]


def adding(name, *options):
    return ["add", name, "--scope", "user", "--no-verify", *options, "--", "server"]


def furnish(user, saved_as=str):
    for name, text in TEXTS.items():
        user.write(name, saved_as(text))
    return texts(user)


def texts(user):
    return {name: user.read(name) for name in TEXTS}


def drafts(user):
    return [path for path in user.home.rglob(".*") if "draft" in path.name]


def summaries(user):
    return [change["summary"] for change in user.run("history", "--json").json["changes"]]


_DISTURBED = """
import os, signal, sys
from pathlib import Path
from mcplumb_cli.main import main

moments, sys.argv[:2] = eval(sys.argv[1]), ["mcp"]

def watch(event, details):
    for moment in list(moments):
        if event == moment[0] and moment[1] in str(details[0]):
            moments.remove(moment)
            # Compiled, since Python ends by SIGINT once a KeyboardInterrupt has left the exec of a string.
            exec(compile(moment[2], "moment", "exec"))

sys.addaudithook(watch)
main()
"""
KILL = "os.kill(os.getpid(), signal.SIGKILL)"


def on_draft(name, action):
    """The file has been read, and its new content is about to be written beside it."""
    return "open", _draft_of(name), action


def on_rename(name, action):
    return "os.rename", _draft_of(name), action


def _draft_of(name):
    folder, _, file = name.removeprefix("~").rpartition("/")
    return f"{folder}/.{file}."


def client_edits(user, name, old, new):
    path = str(user.path(name))
    return f"Path({path!r}).write_text(Path({path!r}).read_text().replace({old!r}, {new!r}))"


def disturbed(user, arguments, *moments):
    """Run the real command, with each moment's line of Python executed when that moment comes."""
    command = [sys.executable, "-c", _DISTURBED, repr(list(moments)), *arguments]
    run = subprocess.run(command, cwd=user.project, env=user.env, capture_output=True, text=True, timeout=60)
    assert "Traceback" not in run.stderr, run.stderr
    return run
