"""The installer's workspace, with the verbs that need a registry."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Unpack

from mcplumb_installer import workspace
from mcplumb_installer.clients.table import clients_named
from mcplumb_installer.host import Scope
from mcplumb_installer.notation import CANONICAL_NOTATION
from mcplumb_installer.planning.step import Plan
from mcplumb_installer.workspace import Options

if TYPE_CHECKING:
    from mcplumb_registry.listing.hit import Hit


class Workspace(workspace.Workspace):
    """One folder of one user's machine. Each verb returns a plan and changes nothing, and `apply` carries that out."""

    def search(
        self, query: str, *, semantic: bool = False, limit: int = 10, registry: str | None = None
    ) -> "list[Hit]":
        """The listings that fit some words, best first."""
        from mcplumb_registry.search import search

        return search(query, semantic=semantic, limit=limit, registry=registry, key=self._key, host=self.host).hits

    def install(
        self,
        text: str,
        *values: str,
        settings: Mapping[str, str] = {},
        name: str | None = None,
        scope: Scope | None = None,
        clients: Sequence[str] = (),
        **options: Unpack[Options],
    ) -> Plan:
        """Add the server of a listing, or of a README's text. In values and settings, `${NAME}` is a reference."""
        from mcplumb_registry.offers import offer_for, read_text

        planner = self.planner(**options)
        host = planner.host
        offer = offer_for(host, read_text(host, text), key=self._key)
        named = [(key, CANONICAL_NOTATION.parse(setting)) for key, setting in settings.items()]
        answers = offer.assign([CANONICAL_NOTATION.parse(value) for value in values], named)
        return offer.plan(planner, answers, scope=host.scope(scope), name=name, clients=clients_named(clients))

    def update(self, *names: str, scope: Scope | None = None, **options: Unpack[Options]) -> Plan:
        """Move the named servers, or all, to their latest versions, and their locks with them."""
        from mcplumb_installer.locked import with_refreshed_locks
        from mcplumb_registry import updating

        planner = self.planner(**options)
        entries = updating.installed(self.host, names, scope)
        plan = updating.plan_update(planner, updating.survey(self.host, entries, key=self._key))
        return with_refreshed_locks(planner, plan, names, scope)

    def _key(self) -> str | None:
        from mcplumb_installer.secrets.store import Tokens
        from mcplumb_registry.providers.smithery.account import api_key

        return api_key(Tokens(self._host))
