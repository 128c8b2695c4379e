"""Make `fixtures/release-1` by using the first release (commit c378ac0) as a person would.

    python -m tests.release.make FOLDER    # The folder with that release's `mcp` and `mcplumb`.

Run it again only to add something. The fixture stands for what users have on their disks, so never make it with a later
version, and never edit it by hand.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.registry.fixtures import archive
from tests.release.site import FROZEN, ROOT, empty_site, freeze

BEFORE_THE_LAST_CHANGE = FROZEN / "before-last-change"


def use(site):
    def mcp(*args, stdin=""):
        subprocess.run([ROOT / "bin/mcp", *args], cwd=site.project, env=site.env, input=stdin, text=True, check=True)

    site.write("~/.claude.json", {"numStartups": 3}).chmod(0o600)
    site.write("~/.codex/config.toml", '# My settings.\nmodel = "any"\n').chmod(0o600)
    site.write("data/README", "The folder in which `tracker` runs.\n")

    # The user's own servers. Codex and Cursor follow all of them.
    mcp("add", "clock", "-s", "user", "--", "witness", "clock")
    mcp("add", "mail", "-s", "user", "--env", "MAIL_TOKEN=frozen-mail-secret", "--", "witness", "mail")
    mcp("add", "docs", "-s", "user", "--url", site.remote.url, "--transport", "http")
    mcp("login", "docs")
    mcp("add", "spare", "-s", "user", "--", "witness", "spare")
    mcp("sync", "-s", "user", "--to", "codex", "--to", "cursor", "--yes")
    mcp("sync", "docs", "--to", "claude-desktop", "--yes")
    mcp("remove", "clock", "--client", "cursor", "--yes")
    mcp("disable", "spare", "--yes")
    mcp("add", "chat", "-s", "user", "--", "witness", "chat")
    mcp("disable", "chat", "--scope", "project", "--yes")

    # The project's servers: plain, with a secret, from a registry, from a bundle, and from a client.
    mcp("add", "files", "--env", "MODE=ro", "--", "witness", "files")
    tracker = ["--env", "TRACKER_TOKEN=frozen-tracker-secret", "--cwd", "data", "--tool-exposure", "delete_all=hidden"]
    mcp("add", "tracker", *tracker, "--", "witness", "tracker")
    site.publish("1.0.0")
    settings = ["--set", "NOTES_KEY=frozen-notes-secret", "--set", "REGION=eu"]
    mcp("install", "official:io.github.acme/notes-mcp", "--name", "notes", *settings, "--yes")
    launch = {"command": "witness", "args": ["${__dirname}/data.txt"]}
    manifest = {"name": "packed", "version": "1.0.0", "server": {"type": "binary", "mcp_config": launch}}
    connection = {"type": "stdio", "bundleUrl": f"{site.registry.origin}/packed.mcpb"}
    site.registry.routes["/servers/acme%2Fpacked"] = 200, {"connections": [connection]}, {}
    site.registry.routes["/packed.mcpb"] = 200, archive(manifest, {"data.txt": "From the bundle.\n"}), {}
    mcp("install", "smithery:acme/packed", "-s", "user", "--client", "cursor", "--yes")
    inputs = [{"id": "wiki-key", "type": "promptString", "description": "The wiki's key", "password": True}]
    wiki = {"command": "witness", "args": ["wiki"], "env": {"KEY": "${input:wiki-key}"}, "gallery": True}
    site.write(".vscode/mcp.json", {"servers": {"My Wiki": wiki}, "inputs": inputs})
    mcp("trust", "--yes")
    mcp("import", "--from", "vscode", "--set", "wiki-key=frozen-wiki-secret", "--yes")
    mcp("add", "old", "--", "witness", "old")

    # Codex, Cursor, Pi and VS Code follow all of those. Pi simplifies `My Wiki`, and VS Code reads `.mcp.json` itself.
    mcp("sync", "-s", "project", "--to", "codex", "--to", "cursor", "--to", "pi", "--to", "vscode", "--yes")
    mcp("disable", "old", "--yes")
    mcp("remove", "notes", "--client", "cursor", "--yes")
    mcp("add", "solo", "--client", "codex", "--", "witness", "solo")
    mcp("sync", "solo", "--to", "codex", "--only", "--yes")
    # Claude Desktop has only a user scope and passes on no variable, so today's value is saved.
    mcp("add", "team", "--env", "GROUP=${TEAM}", "--client", "claude-desktop", "--", "witness", "team")

    mcp("sync", "--yes")

    # OpenCode gets everything through the gateway.
    mcp("sync", "--gateway", "--to", "opencode", "--yes")

    # In a second project Claude Code does, so the servers of `.mcp.json` are set aside there.
    first, site.project = site.project, site.home / "other"
    site.write(".mcp.json", {"mcpServers": {"cloned": {"type": "stdio", "command": "witness", "args": ["cloned"]}}})
    mcp("trust", "--yes")
    mcp("add", "tracker", "--env", "TRACKER_TOKEN=frozen-other-secret", "--", "witness", "other-tracker")
    mcp("sync", "--gateway", "--to", "claude-code", "-s", "project", "--yes")
    site.project = first

    mcp("smithery-login", "--key-stdin", stdin="frozen-smithery-key\n")

    # The last change removes a server with a secret, which only the history can bring back.
    mcp("add", "gone", "--env", "GONE_TOKEN=frozen-gone-secret", "--client", "codex", "--", "witness", "gone")
    shutil.rmtree(BEFORE_THE_LAST_CHANGE, ignore_errors=True)
    before = site.files()
    mcp("remove", "gone", "--yes")
    for path, content in before.items():
        if ".local" not in path.parts and path.read_bytes() != content:
            kept = BEFORE_THE_LAST_CHANGE / path.relative_to(site.home)
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(content)

    mcp("sync", "--check")
    mcp("list")


if __name__ == "__main__":
    with empty_site(Path(sys.argv[1])) as made:
        use(made)
        freeze(made)
