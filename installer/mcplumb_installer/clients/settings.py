"""Look things up in a client's settings, apart from its entries, and change a table there."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from mcplumb_installer.clients.rule_syntax import RuleSyntax
from mcplumb_installer.files.documents import Document, Keys
from mcplumb_installer.files.edits import Edit
from mcplumb_installer.host import Host, Scope


class Subject(NamedTuple):
    """The server that rules are looked up for."""

    name: str
    scope: Scope
    file: Path  # Where its entry stands. A file from elsewhere brings its own rules.
    neighbours: Callable[[], Collection[str]]  # The names of all the client's servers.

    def is_named_by(self, syntax: RuleSyntax, rule: str) -> bool:
        """Whether a rule is about this server in particular."""
        # The first test spares listing the neighbours, for nearly every rule.
        return syntax.is_about(rule, self.name) and syntax.is_about(rule, self.name, self.neighbours())


def reordered(document: Document, keys: Keys, wanted: dict[str, Any]) -> list[Edit]:
    """The edits that give a table these members in this order. Those that stay in order keep their comments."""
    table = document.get(keys) or {}
    kept = []  # The first of the wanted members, as far as the table has them in that order.
    unseen = list(table.items())
    for key, content in wanted.items():
        if (key, content) not in unseen:
            break
        del unseen[: unseen.index((key, content)) + 1]
        kept.append(key)
    gone = [Edit(document.path, (*keys, key), table[key], None, tidy=not wanted) for key in table if key not in kept]
    added = [Edit(document.path, (*keys, key), None, wanted[key], tidy=True) for key in wanted if key not in kept]
    return gone + added


def items_at(document: Document, keys: Keys) -> list[Any]:
    """The items of a list, and none if there is no such list."""
    items = document.get(keys)
    return items if isinstance(items, list) else []


def texts_at(document: Document, keys: Keys) -> list[str]:
    """The texts in a list, and none if there is no such list."""
    return [item for item in items_at(document, keys) if isinstance(item, str)]


def records_at(document: Document, keys: Keys) -> list[Any]:
    """The items of a list of rules. Anything else in its place counts as one rule that cannot be read: None."""
    records = document.get(keys) or []
    return records if isinstance(records, list) else [None]


def last_setting(documents: Iterable[Document], keys: Keys) -> Any:
    """A setting that each of these files may override."""
    settings = [document.get(keys) for document in documents]
    return next((setting for setting in reversed(settings) if setting is not None), None)


def where(host: Host, document: Document, keys: Keys) -> str:
    """A setting's place, for a message."""
    return f"{'.'.join(map(str, keys))} in {host.show(document.path)}"
