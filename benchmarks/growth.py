"""Every other command, and the library's entry points, at the usual size and at ten times it."""

import json
import shlex
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from benchmarks.inputs import CANONICAL, CLAUDE, CODEX, CURSOR, README, claude_file, listings, names, servers, tools
from benchmarks.lab import Lab
from benchmarks.timing import Home, Trial

GOOSE = ".config/goose/config.yaml"
SECRETS = ".local/share/mcplumb/secrets/index.json"
NEW = "add new --no-verify --client {} -- node s.js"
QUIETLY = "--yes --no-verify"
PASTE = f"cat {README} | mcp install - --client cursor {QUIETLY}"


class Setting(NamedTuple):
    """A home with so many of something in it."""

    fill: Callable[[Lab, Home, int], object]
    size: int
    unit: str

    def home(self, lab: Lab, size: int) -> Home:
        self.fill(lab, home := lab.home(), size)
        return home


class Job(NamedTuple):
    title: str
    setting: Setting
    prepare: Callable[[Lab, int], Trial]


def _in_cursor(lab: Lab, home: Home, count: int) -> None:
    home.write(CURSOR, {"mcpServers": servers(count)})


def _synced(lab: Lab, home: Home, count: int) -> None:
    home.write(CANONICAL, {"mcpServers": servers(count)})
    home.run("mcp", "sync", "--to", "cursor,codex", *QUIETLY.split())


def _in_two_clients(lab: Lab, home: Home, count: int) -> None:
    _in_cursor(lab, home, count)
    home.write(CLAUDE, {"mcpServers": servers(count)})


def _edited_in(file: str, lab: Lab, home: Home, count: int) -> None:
    """Every local server has been given a new version in this file."""
    _synced(lab, home, count)
    home.write(file, (home.path / file).read_text().replace("@1.2.3", "@1.2.4"))


def _pasted(lab: Lab, home: Home, count: int) -> None:
    snippet = json.dumps({"mcpServers": servers(count)}, indent=2)
    home.write(README, f"# Setup\n\nAdd this to your config:\n\n```json\n{snippet}\n```\n")


def remember_projects(home: Home, count: int) -> None:
    """Projects with a server each, which Claude Code has on record."""
    projects = {}
    for number, entry in enumerate(servers(count).values()):
        file = home.write(f"projects/{number}/.mcp.json", {"mcpServers": {f"local-{number:04}": entry}})
        projects[str(file.parent)] = {}
    state = home.path / CLAUDE
    home.write(CLAUDE, (json.loads(state.read_text()) if state.exists() else {}) | {"projects": projects})


def _cloned(lab: Lab, home: Home, count: int) -> None:
    home.enter_project()
    home.write("project/.mcp.json", {"mcpServers": servers(count)})


def _with_secrets(lab: Lab, home: Home, count: int) -> None:
    entries = {name: {"command": "node", "env": {"API_KEY": f"sk-1a2b3c4d-{name}"}} for name in names(count)}
    home.write(CURSOR, {"mcpServers": entries})
    home.enter_project()
    home.run("mcp", "import", "--from", "cursor", "--scope", "project", *QUIETLY.split())


def _outdated(lab: Lab, home: Home, count: int) -> None:
    home.run("mcp", "install", "memory", *QUIETLY.split())
    one = json.loads((home.path / CANONICAL).read_text().replace("2026.", "2025."))
    entries, details = (
        dict.fromkeys(names(count), part["memory"]) for part in (one["mcpServers"], one["mcplumb"]["servers"])
    )
    home.write(CANONICAL, {"mcpServers": entries, "mcplumb": {"servers": details}})


def _answering(lab: Lab, home: Home, count: int) -> None:
    home.write(CANONICAL, {"mcpServers": dict.fromkeys(names(count), lab.server())})


def _many_tools(lab: Lab, home: Home, count: int) -> None:
    home.write(CANONICAL, {"mcpServers": {"big": lab.server("--tools", home.write("tools.json", tools(count)))}})


def _big_file(lab: Lab, home: Home, megabytes: int) -> None:
    home.write(CLAUDE, claude_file(megabytes))


def _indexed(lab: Lab, home: Home, count: int) -> None:
    home.env["XDG_CACHE_HOME"] = str(lab.index(count))


def _registered(lab: Lab, home: Home, count: int) -> None:
    extra = lab.home().write("extra.jsonl", "\n".join(map(json.dumps, listings(lab.shared, count))))
    home.env["SMITHERY_BASE_URL"] = lab.row.enter_context(lab.registry("--extra", extra))


IN_CURSOR, SYNCED, CLONED, WITH_SECRETS, OUTDATED, ANSWERING = (
    Setting(fill, 20, "servers") for fill in (_in_cursor, _synced, _cloned, _with_secrets, _outdated, _answering)
)
IN_TWO_CLIENTS, PASTED = (Setting(fill, 20, "servers") for fill in (_in_two_clients, _pasted))
EDITED, EDITED_IN_CURSOR = (Setting(partial(_edited_in, file), 20, "servers") for file in (CANONICAL, CURSOR))
PROJECTS = Setting(lambda lab, home, count: remember_projects(home, count), 20, "projects")
MANY_TOOLS = Setting(_many_tools, 500, "tools")
BIG_FILE = Setting(_big_file, 5, "MB")
INDEXED, REGISTERED = (Setting(fill, 7_500, "listings") for fill in (_indexed, _registered))


def command(setting: Setting, line: str, shows: str, *, file: str = "", after: str = "", title: str = "") -> Job:
    """`mcp LINE`, run `after` another. It must print `shows`, or else put it in `file`.

    There, LAST is the last server's name, SIZE is the size, and text after NOT must be gone from the file.
    """

    def prepare(lab: Lab, size: int) -> Trial:
        home, text = setting.home(lab, size), shows.replace("LAST", names(size)[-1]).replace("SIZE", f"{size:,}")
        if after:
            home.run("mcp", *shlex.split(after))
        words = ["sh", "-c", line] if "|" in line else ["mcp", *shlex.split(line)]
        if not file:
            return home.afresh(home.reads(*words, prints=[text]))
        return home.writes(*words, file=file, **{"lacks": [text[4:]]} if text.startswith("NOT ") else {"has": [text]})

    return Job(title or f"`{line.removesuffix(QUIETLY).strip()}`", setting, prepare)


def library(setting: Setting, name: str, title: str) -> Job:
    def prepare(lab: Lab, size: int) -> Trial:
        home = setting.home(lab, size)
        return lambda: home.run(*lab.module("library"), name, size)._replace(seconds=float(home.output))

    return Job(f"Library: {title}", setting, prepare)


JOBS = {
    "list": command(SYNCED, "list --no-connect", "LAST"),
    "check": command(ANSWERING, "list", "LAST"),
    "get": command(SYNCED, "get server-0010", "@example/server-0010"),
    "clients": command(SYNCED, "clients", "LAST"),
    "status": command(SYNCED, "status", "LAST"),
    "all-projects": command(PROJECTS, "status --all-projects", "local-0019"),
    "doctor": command(SYNCED, "doctor", "No faults"),
    "history": command(SYNCED, "history", "sync"),
    "add": command(SYNCED, NEW.format("codex"), "[mcp_servers.new]", file=CODEX, title="`add --client codex`"),
    "install": command(SYNCED, f"install smithery:exa --client cursor {QUIETLY}", "/hosted/exa", file=CURSOR),
    "install-pasted": command(PASTED, PASTE, "LAST", file=CURSOR, title="`install` from a README"),
    "edit": command(SYNCED, f"edit server-0010 --env LOG_LEVEL=debug {QUIETLY}", "debug", file=CODEX),
    "rename": command(SYNCED, f"rename server-0010 renamed {QUIETLY}", "[mcp_servers.renamed]", file=CODEX),
    "remove": command(SYNCED, "remove server-0010", "NOT server-0010", file=CODEX),
    "disable": command(SYNCED, "disable server-0010", "enabled = false", file=CODEX),
    "enable": command(SYNCED, f"enable server-0010 {QUIETLY}", "server-0010", file=CURSOR, after="disable server-0010"),
    "trust": command(CLONED, "trust --yes", "LAST"),
    "adopt": command(IN_TWO_CLIENTS, f"adopt {QUIETLY}", "LAST", file=CANONICAL, title="`adopt` from two clients"),
    "import": command(IN_CURSOR, f"import --from cursor {QUIETLY}", "LAST", file=CANONICAL),
    "migrate": command(IN_CURSOR, f"migrate --from cursor --to codex,opencode {QUIETLY}", "LAST", file=CODEX),
    "sync": command(SYNCED, f"sync --to goose {QUIETLY}", "LAST", file=GOOSE),
    "sync-edits": command(EDITED, f"sync {QUIETLY}", "NOT @1.2.3", file=CODEX, title="`sync` of an edit to each entry"),
    "sync-pull": command(
        EDITED_IN_CURSOR,
        f"sync --pull {QUIETLY}",
        "NOT @1.2.3",
        file=CODEX,
        title="`sync --pull` of the same",
    ),
    "sync-check": command(SYNCED, "sync --check", "in step"),
    "sync-gateway": command(SYNCED, f"sync --gateway {QUIETLY}", '"serve"', file=CODEX),
    "undo": command(SYNCED, "undo", "NOT LAST", file=CODEX, title="`undo` of a `sync`"),
    "convert": command(IN_CURSOR, f"convert {CURSOR} --to codex", "[mcp_servers.LAST]", title="`convert --to codex`"),
    "outdated": command(OUTDATED, "outdated", "LAST"),
    "update": command(OUTDATED, f"update {QUIETLY}", "memory@2026", file=CANONICAL),
    "secret-list": command(WITH_SECRETS, "secret list", "LAST"),
    "secret-set": command(
        WITH_SECRETS,
        "echo new | mcp secret set server-0010 API_KEY --no-verify",
        "LAST",
        file=SECRETS,
        title="`secret set`",
    ),
    "big-list": command(BIG_FILE, "list --no-connect --client claude-code", "server-0019"),
    "big-add": command(BIG_FILE, NEW.format("claude-code"), '"new"', file=CLAUDE, title="`add --client claude-code`"),
    "big-remove": command(BIG_FILE, "remove server-0010 --client claude-code", "NOT server-0010", file=CLAUDE),
    "big-undo": command(BIG_FILE, "undo", 'NOT "new"', file=CLAUDE, after=NEW.format("claude-code")),
    "test": command(MANY_TOOLS, "test big", "SIZE tools"),
    "tools": command(MANY_TOOLS, "tools", "_0499"),
    "tools-search": command(MANY_TOOLS, "tools --search 'create issue'", "create_issue"),
    "call": command(MANY_TOOLS, "call big create_issue_0000 limit=3", '{"limit": 3}'),
    "search": command(INDEXED, "search --offline github", "smithery-ai/github"),
    "search-semantic": command(INDEXED, "search --offline --semantic 'review pull requests'", "GitHub"),
    "info": command(INDEXED, "info smithery:exa", "Exa"),
    "catalog": command(REGISTERED, "catalog update --registry smithery --no-semantic", "smithery: SIZE listings"),
    "library-check": library(MANY_TOOLS, "check_one", "`check`"),
    "library-select": library(SYNCED, "select_all", "`select`"),
    "library-add": library(SYNCED, "add_and_undo", "`plan_add`, `commit`, `undo`"),
    "library-migrate": library(IN_CURSOR, "migrate_and_undo", "`plan_migrate`, `commit`, `undo`"),
    "library-adopt": library(IN_TWO_CLIENTS, "adopt_and_undo", "`adopt`, `apply`, `undo`"),
    "library-pull": library(EDITED_IN_CURSOR, "pull_and_undo", "`pull`, `apply`, `undo`"),
    "library-edit": library(SYNCED, "edit_and_undo", "`edit`, `apply`, `undo`"),
    "library-rename": library(SYNCED, "rename_and_undo", "`rename`, `apply`, `undo`"),
    "library-install": library(PASTED, "install_and_undo", "`install` from a README, `apply`, `undo`"),
    "library-convert": library(IN_CURSOR, "convert_all", "`read_snippet`, `convert`"),
    "library-search": library(INDEXED, "search_index", "`search`"),
}
