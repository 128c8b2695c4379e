"""The rules that a canonical server has from the client whose own file the project's canonical one is.

That client keeps its rules on a server in its settings and not in the entry, so a copy of the entry alone would let
the server do more than it can there.
"""

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.restrictions import Restrictions
from mcplumb_installer.clients.rules import Ruling, ruling_of
from mcplumb_installer.clients.table import PROJECT_FILE_OWNER as OWNER
from mcplumb_installer.host import Host, per_host
from mcplumb_installer.parts import ASK_RULES, TOOL_FILTER
from mcplumb_installer.state import written
from mcplumb_installer.state.desired import ServerId

_TEAMS_RULEBOOK = OWNER.rulebook._replace(files=OWNER.rulebook.tracked, imposed=lambda host: ())
_USERS_RULEBOOK = OWNER.rulebook._replace(files=lambda host: OWNER.rulebook.files(host)[:1])


def inherited_by(host: Host, id: ServerId, client: Client, *, tracked: bool) -> Restrictions:
    """The rules for a copy in this client. With `tracked`, only the ones that follow from the commit."""
    if client is OWNER:
        return Restrictions()
    ruling = _on_the_users(host, id) if id.scope == "user" else _on_the_projects(host, id, tracked)
    return Restrictions(policy=ruling.policy, provisos=ruling.provisos)


@per_host
def _on_the_projects(host: Host, id: ServerId, tracked: bool) -> Ruling:
    place = OWNER.place(host, "project")
    if not tracked:
        return OWNER.ruling(host, place, id.name)
    return ruling_of(_TEAMS_RULEBOOK.rules(host, OWNER.subject(host, place, id.name)))


@per_host
def _on_the_users(host: Host, id: ServerId) -> Ruling:
    """A user's server is the same in every project, so no project's rules count."""
    record = written.record_of(host, id, OWNER)
    if record and {TOOL_FILTER, ASK_RULES} & record.digests.keys():
        return Ruling()  # We wrote rules there. What differs from them is an edit, which `sync --pull` takes in.
    return ruling_of(_USERS_RULEBOOK.rules(host, OWNER.subject(host, OWNER.place(host, "user"), id.name)))
