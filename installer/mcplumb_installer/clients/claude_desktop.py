"""Claude Desktop."""

from pathlib import Path

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.dialect import STDIO, Dialect
from mcplumb_installer.clients.environment import SDK_VARIABLES, SDK_VARIABLES_ON_WINDOWS
from mcplumb_installer.clients.loader import Loader
from mcplumb_installer.clients.rule_syntax import RuleSyntax
from mcplumb_installer.clients.rulebook import Rulebook, RuleList, always, rules_in_list
from mcplumb_installer.clients.rules import Rule, unreadable
from mcplumb_installer.clients.settings import Subject
from mcplumb_installer.host import Host


def _folder(host: Host) -> Path:
    usual = host.app_config / "Claude"
    if host.platform != "win32":
        return usual
    # The packaged Windows build reads a private copy of the usual folder.
    packages = host.folder("LOCALAPPDATA", "AppData/Local") / "Packages"
    return min(packages.glob("Claude_*/LocalCache/Roaming/Claude"), default=usual)


class Toggles(Rulebook):
    """The tools that any account has turned off. The file is a mirror that the app rewrites, so we only read it."""

    def rules(self, host: Host, subject: Subject) -> list[Rule]:
        document = host.read(_folder(host) / "mcp-user-tool-toggles.json")
        accounts = document.get(("owners",))
        if not isinstance(accounts, dict):
            return [unreadable(host.show(document.path))] if document.data.keys() - {"v"} else []
        lists = [RuleList("deny", ("owners", account), RuleSyntax("local:", ":")) for account in accounts]
        return [rule for each in lists for rule in rules_in_list(host, document, each, subject.name)]


CLAUDE_DESKTOP = Client(
    "claude-desktop",
    "Claude Desktop",
    Dialect("claude-desktop", STDIO, {"stdio": ""}),
    user=lambda host: [_folder(host) / "claude_desktop_config.json"],
    names=r"[\w. -]+",
    refuses=("comment", "trailing comma", "byte-order mark"),
    loader=Loader(),
    passes=SDK_VARIABLES,
    passes_on_windows=SDK_VARIABLES_ON_WINDOWS,
    has_shell_variables=False,
    rulebook=Toggles(asks=always),
)
