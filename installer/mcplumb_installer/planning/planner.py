"""What the steps of one plan share: the machine, the state that they start from, and what they have claimed so far."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.dialect import Raw
from mcplumb_installer.files.edits import Edit, foresee
from mcplumb_installer.host import Host, Owner, Scope
from mcplumb_installer.planning.gate import gated
from mcplumb_installer.planning.step import Effect, Plan, Secret, Step, Write, records
from mcplumb_installer.planning.upgrade import upgrade
from mcplumb_installer.secrets import projects, store
from mcplumb_installer.secrets.choices import SecrecyChoices
from mcplumb_installer.server import Server
from mcplumb_installer.state import commits
from mcplumb_installer.state.desired import Desired, ServerId

if TYPE_CHECKING:
    from mcplumb_installer.planning.twins import Twins


class Planner:
    """The state that the steps of one plan share, and the terms on which it is made. It is good for that plan alone.

    `force` overwrites what is in the way, `native_only` rules the launcher out for what is written, and `allow_wider`
    lets a server go where one of its restrictions cannot follow. `choices` say what in a new server is a secret, and
    `lock` whether it is locked, where otherwise it would be if its scope has a lock.
    """

    def __init__(
        self,
        host: Host,
        *,
        force: bool = False,
        native_only: bool = False,
        allow_wider: bool = False,
        choices: SecrecyChoices | None = None,
        lock: bool | None = None,
    ) -> None:
        self.force = force
        self.native_only = native_only
        self.allow_wider = allow_wider
        self.choices = choices or SecrecyChoices()
        self.lock = lock
        self._real_host = host
        self._upgrade = upgrade(host)
        self.host = after_edits(host, [write.edit for write in self._upgrade])
        # The entries that steps have written, or with None removed, by client id, scope and name.
        self.claims: dict[tuple[str, Scope, str], tuple[Owner | None, Raw | None]] = {}
        self.gateways: dict[tuple[Scope, str], Server | None] = {}  # What `routes` has found in clients' files.
        self.pasts: dict[tuple[Client, str], list[Planner]] = {}  # What `comparing` has found in git.
        self.unmanaged: dict[tuple[Client, ...], dict[ServerId, Twins]] = {}  # What `pulling` has found in clients.
        self.old_names: dict[ServerId, str] = {}  # Of renamed servers. Until the commit, rules go by those.
        self._items: dict[tuple[Owner, str, str], str] = {}
        self._stored: dict[Owner, dict[str, str]] = {}

    def at(self, host: Host) -> "Planner":
        """A planner on the same terms for another project, or for a later state of this one."""
        return Planner(host, force=self.force, native_only=self.native_only, allow_wider=self.allow_wider)

    @cached_property
    def before(self) -> Desired:
        """What is desired until this plan is carried out."""
        return Desired.read(self.host)

    @cached_property
    def head(self) -> str:
        """The commit that is checked out, if there is one."""
        return commits.head(self.host)

    def plan(self, summary: str, steps: Sequence[Step], *, needs_consent: bool = False) -> Plan:
        """The finished plan."""
        steps = [self.gated(step) for step in steps]
        self.choices.check()
        return Plan(self._real_host, summary, steps, self._upgrade, needs_consent)

    def gated(self, step: Step) -> Step:
        """A step, or why it is left out if it would widen access without leave."""
        return gated(step, allow_wider=self.allow_wider)

    def stored(self, owner: Owner) -> dict[str, str]:
        """The secrets that the store has for a server now. The keyring is asked once."""
        if owner not in self._stored:
            self._stored[owner] = store.secrets_of(self.host, owner)
        return self._stored[owner]

    def all_secrets(self, desired: Desired, id: ServerId) -> dict[str, str]:
        """The secrets that will be stored for a server once `desired` holds."""
        secrets = {**self.stored(self.host.owner(*id)), **desired.intents[id].secrets}
        return {variable: text for variable, text in secrets.items() if text is not None}

    def secrets(self, desired: Desired, id: ServerId) -> dict[str, str]:
        """Those of `all_secrets` that the server refers to, and so gets."""
        server = desired.server(id)
        referred = server.variables() if server else set()
        return {variable: text for variable, text in self.all_secrets(desired, id).items() if variable in referred}

    def storing(self, owner: Owner, secrets: Mapping[str, str]) -> list[Effect]:
        """The effects that store whichever of these secrets are new."""
        effects: list[Effect] = []
        for variable, secret in secrets.items():
            if self.stored(owner).get(variable) != secret:
                # Steps that store the same secret share an item, so that any of them can go through alone.
                item = self._items.setdefault((owner, variable, secret), store.new_item())
                effects += Secret(item, secret), *records(store.assign(self.host, owner, variable, item))
        if effects and store.project_of(owner) == str(self.host.root):
            effects += records(projects.claim_edits(self.host))
        return effects

    def own_writes(self, edits: Iterable[Edit]) -> list[Write]:
        """Edits to the canonical files or to our records, each marked as what it is."""
        writes = []
        for edit in edits:
            if edit.path.is_relative_to(self.host.state_folder) and edit.path.name != "mcp.json":
                writes.append(Write(edit))
            else:
                writes.append(Write(edit, "project" if edit.path.parent == self.host.root else "user"))
        return writes


def after_edits(host: Host, edits: Sequence[Edit]) -> Host:
    """The machine as it will be once these edits are made."""
    return host.with_documents(foresee(host.read, edits)) if edits else host
