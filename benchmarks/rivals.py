"""The jobs that peers do too, and those that are best judged against something simpler."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from benchmarks.growth import remember_projects
from benchmarks.inputs import CANONICAL, CLAUDE, CODEX, CURSOR, claude_file, names, servers
from benchmarks.lab import Lab
from benchmarks.timing import Home, Trial

SECRET = "sk-1a2b3c4d5e6f"
PRINTS_ITS_SECRET = f"--env=API_KEY={SECRET}", "printenv", "API_KEY"


class Rival(NamedTuple):
    name: str
    trial: Trial
    is_peer: bool = True  # The memory of a floor, such as bare Python, says nothing.


class Race(NamedTuple):
    job: str
    ours: Trial
    rivals: Sequence[Rival]


def listing(lab: Lab) -> Race:
    home, every = lab.home(), names(20)
    home.write(CURSOR, {"mcpServers": servers(20)})
    return Race(
        "`list --no-connect`, 20 servers",
        home.reads("mcp", "list", "--no-connect", "--client", "cursor", prints=every),
        [
            Rival("Smithery", home.reads("smithery", "mcp", "list", "--client", "cursor", prints=every)),
            Rival("add-mcp", home.reads("add-mcp", "list", "-g", "-a", "cursor", prints=every)),
            Rival("bare Python", home.reads(lab.python, "-c", "print(42)", prints=["42"]), is_peer=False),
        ],
    )


def adding(lab: Lab) -> Race:
    home = lab.home()
    home.write(CURSOR, {"mcpServers": servers(20)})

    def adds(*command: str) -> Trial:
        return home.writes(*command, file=CURSOR, has=[*names(20), '"exa"'])

    return Race(
        "`add --no-verify` to a client, 20 servers",
        adds("mcp", "add", "exa", "--no-verify", "--client", "cursor", "--", "node", "s.js"),
        [
            Rival("Smithery", adds("smithery", "mcp", "add", "exa", "--client", "cursor")),
            Rival("add-mcp", adds("add-mcp", "node s.js", "-n", "exa", "-g", "-a", "cursor", "-y")),
        ],
    )


def adding_to_a_big_file(lab: Lab) -> Race:
    home = lab.home()
    home.write(CLAUDE, claude_file(5))

    def adds(*command: str) -> Trial:
        return home.writes(*command, file=CLAUDE, has=[*names(20), '"exa"', "project-400"])

    return Race(
        "Add to a 5 MB `~/.claude.json`",
        adds("mcp", "add", "exa", "--no-verify", "--client", "claude-code", "--", "node", "s.js"),
        [
            Rival("add-mcp", adds("add-mcp", "node s.js", "-n", "exa", "-g", "-a", "claude-code", "-y")),
            Rival("install-mcp", adds("install-mcp", "node s.js", "--name=exa", "--client=claude-code", "-y")),
        ],
    )


def converting(lab: Lab) -> Race:
    home, tables = lab.home(), [f"[mcp_servers.{name}]" for name in names(20)]
    home.enter_project()
    source = home.write("project/.vscode/mcp.json", {"servers": servers(20)})
    rulesync = "rulesync", "convert", "--from", "copilot", "--to", "codexcli", "-f", "mcp"
    return Race(
        "`convert` 20 servers, VS Code to Codex",
        home.reads("mcp", "convert", source, "--to", "codex", prints=tables),
        [Rival("rulesync", home.writes(*rulesync, file=f"project/{CODEX}", has=tables))],
    )


def checking(lab: Lab) -> Race:
    home, entry = lab.home(), lab.server("--delay", 0.3)
    config = {"imports": [], "mcpServers": dict.fromkeys(names(20), entry)}
    alone = "sh", "-c", 'seq 20 | xargs -P 20 -I {} "$@"', "sh", entry["command"], *entry["args"]
    mcporter = "mcporter", "--config", home.write(CANONICAL, config), "list", "--timeout", 30_000, "--exit-code"
    return Race(
        "Check 20 servers that take 300 ms to start",
        home.reads("mcp", "list", prints=names(20)),
        [
            Rival("mcporter", home.reads(*mcporter, prints=["20 healthy"])),
            Rival("the servers alone", home.reads(*alone), is_peer=False),
        ],
    )


def launching(lab: Lab) -> Race:
    """The entry is one that `add` wrote for a stored secret, and its server speaks as soon as it starts."""
    home = lab.home()
    home.run("mcp", "add", "s", "--no-verify", "--client=cursor", *PRINTS_ITS_SECRET)
    entry = json.loads((home.path / CURSOR).read_text())["mcpServers"]["s"]
    home.write(".config/mcpm/servers.json", {"s": {"name": "s", "command": "printenv", "args": ["API_KEY"]}})
    # mcpm starts the server only at a client's first request, so the line that it logs before that flatters it.
    mcpm = home.reads(lab.tools / "mcpm/bin/mcpm", "run", "s", until="Starting server 's'")
    return Race(
        "Launcher's delay, with a stored secret",
        home.reads(entry["command"], *entry["args"], until=SECRET),
        [
            Rival("`mcpm run`", mcpm),
            Rival("bare Python", home.reads(lab.python, "-c", "print(42)", until="42"), is_peer=False),
        ],
    )


def standing_in(lab: Lab) -> Race:
    """The same server in a project. Claude Code's entry then reads the project's file, and checks the user's trust."""
    home = lab.home()
    home.enter_project()
    home.run("mcp", "add", "s", "--no-verify", "--client=claude-code", *PRINTS_ITS_SECRET)
    (project,) = json.loads((home.path / CLAUDE).read_text())["projects"].values()
    entry = project["mcpServers"]["s"]
    return Race(
        "A stand-in's delay, with a stored secret",
        home.reads(entry["command"], *entry["args"], until=SECRET),
        [Rival("bare Python", home.reads(lab.python, "-c", "print(42)", until="42"), is_peer=False)],
    )


def _in_three_clients(lab: Lab, count: int) -> Home:
    home = lab.home()
    home.write(CANONICAL, {"mcpServers": servers(count)})
    home.run("mcp", "sync", "--to", "claude-code,codex,cursor", "--yes", "--no-verify")
    return home


def comparing(words: str, shows: str, lab: Lab) -> Race:
    """A command that compares each copy with its entry, beside one that only reads the entries."""
    home = _in_three_clients(lab, 100)
    listed = home.reads("mcp", "list", "--no-connect", prints=names(100))
    return Race(
        f"`{words}`, 100 servers in three clients",
        home.reads("mcp", *words.split(), prints=[shows]),
        [Rival("our `list --no-connect`", listed, is_peer=False)],
    )


def surveying(lab: Lab) -> Race:
    home = _in_three_clients(lab, 20)
    remember_projects(home, 10)
    return Race(
        "`status --all-projects`, 20 servers in three clients and ten projects",
        home.reads("mcp", "status", "--all-projects", prints=[*names(20), "local-0009"]),
        [Rival("add-mcp", home.reads("add-mcp", "list", "-g", prints=names(20)))],
    )


def _search(lab: Lab, job: str, words: Sequence[str], *, listings: int = 0) -> Race:
    home, best = lab.home(), ["smithery-ai/github"]
    if listings:
        home.env["XDG_CACHE_HOME"] = str(lab.index(listings))
    return Race(
        job,
        home.reads("mcp", *words, prints=["GitHub", "smithery:"]),
        [Rival("Smithery", home.reads("smithery", "mcp", "search", "github", prints=best))],
    )


def searching_smithery(lab: Lab) -> Race:
    return _search(lab, "`smithery-search` on a loopback mock", ["smithery-search", "github"])


def searching_by_keyword(lab: Lab) -> Race:
    words = ["search", "--offline", "github"]
    return _search(lab, "`search`, 30,000 indexed listings", words, listings=30_000)


def searching_by_meaning(lab: Lab) -> Race:
    words = ["search", "--offline", "--semantic", "review pull requests on github"]
    return _search(lab, "`search --semantic`, 30,000 indexed listings", words, listings=30_000)


RACES: dict[str, Callable[[Lab], Race]] = {
    "list": listing,
    "add": adding,
    "add-big": adding_to_a_big_file,
    "convert": converting,
    "check": checking,
    "status": partial(comparing, "status", "server-0099"),
    "sync-check": partial(comparing, "sync --check", "in step"),
    "doctor": partial(comparing, "doctor", "No faults"),
    "all-projects": surveying,
    "launcher": launching,
    "stand-in": standing_in,
    "smithery-search": searching_smithery,
    "search": searching_by_keyword,
    "search-semantic": searching_by_meaning,
}

# The rows that the README repeats: each race, and the rival to show.
HEADLINES = {
    "list": "add-mcp",
    "add": "add-mcp",
    "check": "mcporter",
    "convert": "rulesync",
    "search": "Smithery",
}
