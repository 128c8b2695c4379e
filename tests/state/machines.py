"""People with git, a few clients and a server called `witness`, alone or in a team."""

import sys

from fixtures.client_files import FILES
from tests.user import FIXTURES
from tests.warm import WarmUser

TITLES = {
    "claude-code": "Claude Code",
    "claude-desktop": "Claude Desktop",
    "codex": "Codex",
    "cursor": "Cursor",
    "opencode": "OpenCode",
    "pi": "Pi",
}
TRACKED = ("codex", "cursor", "opencode", "pi")  # Their project files are in the repository.
USER_FILE = "~/.config/mcplumb/mcp.json"


class Machine(WarmUser):
    """It has Claude Code. Its project is a new repository, or a clone of `origin`."""

    def __init__(self, folder, origin=None):
        super().__init__(folder)
        self.programs = folder / "bin"
        self.programs.mkdir()
        self.env["PATH"] = f"{self.programs}:{self.env['PATH']}"
        self.install("witness", f'exec "{sys.executable}" -S "{FIXTURES}/servers/witness.py" "$@"')
        self.write("~/.claude.json", {}).chmod(0o600)
        self.path(".git").rmdir()
        if origin:
            self.git("clone", origin, ".")
        else:
            self.git("init", "--initial-branch", "main")

    def install(self, name, script):
        (self.programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.programs / name).chmod(0o755)

    def add(self, name, *options, clients=(), **keywords):
        """Add the witness, with its name as its one argument."""
        chosen = [word for client in clients for word in ("--client", client)]
        return self.run("add", name, *options, *chosen, "--", "witness", name, **keywords)

    def sync(self, *options, to=(), **keywords):
        chosen = [word for client in to for word in ("--to", client)]
        return self.run("sync", *options, *chosen, "--yes", **keywords)

    def replace(self, name, old, new):
        """Edit a file by hand, and approve what it then says."""
        text = self.read(name)
        assert old in text, text
        self.write(name, text.replace(old, new))
        self.run("trust", "--yes")

    def started(self, client, name, folder=None):
        """How the client starts the witness of that name, or None if it does not."""
        launch = self.launches(client, folder).get(name)
        return launch and launch.ask()

    def variable(self, client, name, variable, folder=None):
        started = self.started(client, name, folder)
        assert started, f"{client} does not start {name}"
        return started["env"].get(variable)

    def holders(self, text):
        """The files that hold the text, apart from mcplumb's own records."""
        return {path for path, content in self.configs().items() if text.encode() in content}

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "Change the servers")

    def uncommitted(self):
        return self.git("status", "--porcelain", "--untracked-files=all").splitlines()


def entry(*args, **env):
    """The witness, as most clients' files spell it."""
    return {"command": "witness", "args": list(args)} | ({"env": env} if env else {})


def names(run, client):
    """Whether a command's output speaks of the client or of a file of its own."""
    user_file, project_file, _ = FILES[client]
    signs = {TITLES[client], f"--client {client}", user_file, project_file} - {None, ".mcp.json"}
    return any(sign in run.output for sign in signs)
