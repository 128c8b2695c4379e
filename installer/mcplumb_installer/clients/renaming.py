"""The edits that make what a client's settings say of a server follow it to a new name."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from mcplumb_installer.clients.rule_syntax import RuleSyntax
from mcplumb_installer.clients.settings import Subject, reordered, texts_at
from mcplumb_installer.files.documents import Document, Item, Keys, syntax_name
from mcplumb_installer.files.edits import Edit, edit


class Renaming(NamedTuple):
    """A server's change of name."""

    subject: Subject
    new: str
    project: Path | None  # None for a server of the user's.
    has_namesake: bool  # Some other server goes on being called by the old name, or may be.

    def keeps_old(self, document: Document, keys: Keys) -> bool:
        """Whether a rule there may also be meant for another server of the old name."""
        if self.has_namesake:
            return True
        if self.project is None:
            return False
        is_the_projects_own = document.path.is_relative_to(self.project) or self.project.as_posix() in keys
        return not is_the_projects_own

    def in_list(self, document: Document, keys: Keys, rename: Callable[[str], str]) -> list[Edit]:
        """The edits for a list of texts."""
        changes = {old: rename(old) for old in texts_at(document, keys) if rename(old) != old}
        keeps_old = self.keeps_old(document, keys)
        if changes and syntax_name(document.path) == "toml":  # There a list is edited as a whole.
            kept = [item for item in document.get(keys) if keeps_old or str(item) not in changes]
            return edit(document, keys, [*kept, *changes.values()])
        edits = []
        for old, new in changes.items():
            edits += edit(document, (*keys, Item("", new)), new)
            if not keeps_old:
                edits += edit(document, (*keys, Item("", old)), None)
        return edits

    def of_name(self, name: str) -> str:
        """The new name in place of the old one, and any other as it is."""
        return self.new if name == self.subject.name else name

    def in_table(self, document: Document, keys: Keys, rename: Callable[[str], str]) -> list[Edit]:
        """The edits for the keys of a table. Their order may decide between them, so it stays."""
        table = document.get(keys)
        if not isinstance(table, dict) or all(rename(key) == key for key in table):
            return []
        renamed = {}
        for key, content in table.items():
            if self.keeps_old(document, keys):
                renamed[key] = content
            renamed[rename(key)] = content
        return reordered(document, keys, renamed)

    def of_rule(self, syntax: RuleSyntax, rule: Any) -> Any:
        """A rule under the new name. One that is about something else comes back as it is."""
        if isinstance(rule, str) and self.subject.is_named_by(syntax, rule):
            return syntax.renamed(rule, self.subject.name, self.new)
        return rule

    def in_records(self, document: Document, keys: Keys, rename: Callable[[dict[str, Any]], Any]) -> list[Edit]:
        """The edit for a list of rules that are objects."""
        records = document.get(keys)
        if not isinstance(records, list):
            return []
        renamed = []
        for record in records:
            changed = rename(record) if isinstance(record, dict) else record
            if changed != record and self.keeps_old(document, keys):
                renamed.append(record)
            renamed.append(changed)
        return edit(document, keys, renamed)
