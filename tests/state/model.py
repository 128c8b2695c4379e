"""What the clients of two team-mates should run. It is the oracle of `test_sequences`, and shares no code with mcplumb.

A server is three settings, each a word that is never used twice. So a hand edit is a replacement of text in any file's
format, and a word that turns up in the wrong place says where it came from.
"""

from dataclasses import dataclass, field

SETTINGS = ("argument", "MODE", "LEVEL")
TRACKED = ("codex", "cursor", "opencode")  # The clients whose project files are in the repository.


@dataclass
class Edit:
    """What somebody did by hand to one client's copy, and no command has settled yet."""

    client: str
    settings: dict[str, str] = field(default_factory=dict)
    deleted: bool = False
    disputed: set[str] = field(default_factory=set)  # The settings that have changed on the other side too.


@dataclass
class Server:
    name: str
    owner: str | None  # The person whose user scope has it, or None for the project's.
    settings: dict[str, str]
    token: str | None = None  # How API_TOKEN was given to `add`: "stored", "reference", or not at all.
    stored: dict[str, str] = field(default_factory=dict)  # The token in each person's store.
    on: bool = True
    kept_from: set[str] = field(default_factory=set)  # The clients that should not run it.
    edit: Edit | None = None
    unsynced: set[str] = field(default_factory=set)  # The settings changed in the canonical file since the last sync.

    @property
    def scope(self):
        return "user" if self.owner else "project"

    def change(self, setting, word):
        """In the canonical file."""
        self.settings[setting] = word
        self.unsynced.add(setting)
        if self.edit and (self.edit.deleted or setting in self.edit.settings):
            self.edit.disputed.add(setting)

    def change_copy(self, client, setting, word):
        self.edit = self.edit or Edit(client)
        self.edit.settings[setting] = word
        self.edit.disputed |= self.unsynced & {setting}

    def delete_copy(self, client):
        self.edit = Edit(client, deleted=True, disputed=set(self.unsynced))

    def take_edit(self, *, prefer_client):
        """What `sync --pull` does."""
        edit, self.edit = self.edit, None
        if edit.deleted:
            if prefer_client or not edit.disputed:
                self.kept_from.add(edit.client)
            return
        for setting, word in edit.settings.items():
            if prefer_client or setting not in edit.disputed:
                self.settings[setting] = word

    def expected_in(self, client):
        """The settings that the client must run it with after a sync, or None if it must not run it."""
        if not self.on or client in self.kept_from:
            return None
        if not self.edit or self.edit.client != client:
            return self.settings
        if self.edit.deleted:
            return None
        if self.edit.disputed:  # A conflict may hold up the whole copy, so only the edit is certain.
            return self.edit.settings
        return self.settings | self.edit.settings

    def tokens_in(self, client, person, from_the_shell):
        """The tokens that the server may get. A stored one must reach it wherever no tracked file has to change."""
        stored = self.stored.get(person, from_the_shell)
        if self.token == "reference" and self.scope == "project" and client in TRACKED:
            return {stored, from_the_shell}
        return {stored}
