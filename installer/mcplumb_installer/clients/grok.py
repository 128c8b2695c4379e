"""Grok Build. As in 1.0.41, which ignores `cwd` although its manual lists it.

It can also import `.mcp.json` and the files of Claude Code and Cursor. A setting turns that off and its own entry wins,
so it always gets an entry of its own.
"""

from collections.abc import Iterator
from pathlib import Path

from mcplumb_installer.clients.client import Client, FolderTrust
from mcplumb_installer.clients.dialect import BASIC, Dialect, Raw, with_bearer
from mcplumb_installer.clients.loader import Loader
from mcplumb_installer.clients.renaming import Renaming
from mcplumb_installer.clients.rule_syntax import UNDERSCORES, RuleSyntax
from mcplumb_installer.clients.rulebook import Rulebook, RuleList, spelled_rules
from mcplumb_installer.clients.rules import STRICTEST_FIRST, Rule, strictest_first, unreadable
from mcplumb_installer.clients.settings import Subject, records_at, texts_at, where
from mcplumb_installer.files.documents import Document
from mcplumb_installer.files.edits import Edit
from mcplumb_installer.host import Host
from mcplumb_installer.notation import SHELL
from mcplumb_installer.server import Server


class GrokDialect(Dialect):
    """It takes a bearer token from a variable, as Codex does."""

    def take(self, raw: Raw) -> Server:
        return with_bearer(super().take(raw), raw, "bearer_token_env_var")


def _file(host: Host, name: str = "config.toml") -> Path:
    return host.folder("GROK_HOME", ".grok") / name


_DISABLED = "disabled_mcp_tools"
_RECORDS = ("permission", "rules")
_BARE = RuleSyntax("", "__", names_servers=False)
_PERMISSIONS = [
    RuleList(verdict, ("permission", verdict), syntax)
    for verdict in STRICTEST_FIRST
    for syntax in (RuleSyntax("MCPTool(", "__", ")"), UNDERSCORES)
]


class GrokRules(Rulebook):
    """Lists of disabled tools, lists of permissions and a list of rules as objects. The strictest wins."""

    def rules(self, host: Host, subject: Subject) -> list[Rule]:
        document, keys = host.read(_file(host)), (_DISABLED, subject.name)
        disabled = [Rule("deny", tool) for tool in texts_at(document, keys)]
        if not isinstance(document.get(keys), list | None):
            disabled.append(unreadable(where(host, document, keys)))
        records = [rule for each in self.documents(host, subject) for rule in _records(host, each, subject.name)]
        return strictest_first([*disabled, *records, *super().rules(host, subject)])

    def follow(self, host: Host, renaming: Renaming) -> list[Edit]:
        def renamed(record: Raw) -> Raw:
            if record.get("tool") != "mcp" or "pattern" not in record:
                return record
            return record | {"pattern": renaming.of_rule(_BARE, record["pattern"])}

        edits = super().follow(host, renaming)
        edits += renaming.in_table(host.read(_file(host)), (_DISABLED,), renaming.of_name)
        for document in map(host.read, self.files(host)):
            edits += renaming.in_records(document, _RECORDS, renamed)
        return edits


def _records(host: Host, document: Document, server: str) -> Iterator[Rule]:
    for record in records_at(document, _RECORDS):
        if isinstance(record, dict) and record.get("tool", "any") not in ("mcp", "any"):
            continue
        if not isinstance(record, dict) or record.get("action") not in STRICTEST_FIRST:
            yield unreadable(where(host, document, _RECORDS))
        else:
            yield from spelled_rules(record["action"], str(record.get("pattern", "*")), _BARE, server)


def _trusts(host: Host) -> bool:
    decisions = host.read(_file(host, "trusted_folders.toml"))
    return any(decisions.get(("folders", str(folder), "trusted")) for folder in (host.root, *host.root.parents))


GROK = Client(
    "grok",
    "Grok Build",
    GrokDialect(
        "grok",
        BASIC | {"enabled": "enabled", "startup_timeout": "startup_timeout_sec", "timeout": "tool_timeout_sec"},
        {"stdio": "", "http": ""},  # It takes `type = "sse"`, but then speaks streamable HTTP all the same.
        bare_url="http",
        notation=SHELL,
        timeout_unit=1000,
    ),
    user=lambda host: [_file(host)],
    project=[".grok/config.toml"],
    container=("mcp_servers",),
    program="grok",
    checked="starts servers",
    names=r"(?!\d|.*__|.*_$)\w[\w-]*",  # It would connect to any other, and then drop all its tools.
    corrupts=r"\$",  # It expands the result a second time.
    off_lists=lambda host, place: [(_file(host), ("disabled_mcp_servers",))],
    folder_trust=FolderTrust(_trusts),
    loader=Loader(),
    rulebook=GrokRules(lambda host: [_file(host), host.root / ".grok/config.toml"], _PERMISSIONS),
)
