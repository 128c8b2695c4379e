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
    removed: bool = False
    kept_from: set[str] = field(default_factory=set)  # The clients that should not run it.
    edit: Edit | None = None
    unsynced: dict[str, str] = field(default_factory=dict)  # What each setting was, if it has changed since a sync.
    committed: tuple = ()  # What was `last_written` at the last commit in which every copy was in step.

    @property
    def scope(self):
        return "user" if self.owner else "project"

    @property
    def in_step(self):
        return not self.edit and not self.unsynced

    @property
    def last_written(self):
        return self.name, self.owner, self.on, set(self.kept_from), self.settings | self.unsynced

    def change(self, setting, word):
        """In the canonical file."""
        self.unsynced.setdefault(setting, self.settings[setting])
        self.settings[setting] = word
        if self.edit and (self.edit.deleted or setting in self.edit.settings):
            self.edit.disputed.add(setting)

    def change_copy(self, client, setting, word):
        self.edit = self.edit or Edit(client)
        self.edit.settings[setting] = word
        self.edit.disputed |= self.unsynced.keys() & {setting}

    def delete_copy(self, client):
        self.edit = Edit(client, deleted=True, disputed=set(self.unsynced))

    def take_edit(self, *, prefer_client):
        """What `sync --pull` does. A deletion that is taken removes the server everywhere."""
        edit, self.edit = self.edit, None
        self.removed = edit.deleted and prefer_client
        self.unsynced.clear()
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
