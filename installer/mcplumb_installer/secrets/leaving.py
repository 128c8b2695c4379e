"""Take secrets out of the store, for a user who is going to do without mcplumb."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.secrets import store
from mcplumb_installer.server import Server
from mcplumb_installer.values import URL_ENCODED, Ref, Value, filled, variable_name


class Export(NamedTuple):
    """A stored secret as a variable for the user to set."""

    owner: Owner
    variable: str  # In the store.
    name: str  # In the environment. It is another only if two servers have different values for one variable.
    secret: str


def exports(host: Host) -> list[Export]:
    """Every stored secret. Projects' go first and so keep their names, which stand in shared files."""
    owners = {Owner(store.project_of(holder), holder.name) for holder, _, _ in store.listing(host)}
    taken: dict[str, str] = {}
    found = []
    for owner in sorted(owners, key=lambda owner: (owner.realm == "user", owner)):
        for variable, secret in _stored(host, owner).items():
            name = variable
            while taken.setdefault(name, secret) != secret:
                name = variable_name(f"{owner.name}_{name}")
            found.append(Export(owner, variable, name, secret))
    return found


def needed_by(host: Host, owner: Owner, server: Server) -> dict[str, str]:
    """The values that the launcher takes from the store for a server."""
    secrets = _stored(host, owner)
    needed = server.variables() & store.items_of(host, owner).keys()
    if unread := needed - secrets.keys():
        raise Error(f"its secret {', '.join(sorted(unread))} cannot be read", "Unlock the keyring and try again.")
    return {variable: secret for variable, secret in secrets.items() if variable in server.variables()}


def written_out(server: Server, secrets: Mapping[str, str]) -> Server:
    """The server with each of these secrets in place of the references to it."""
    encoded = {variable: quote(secrets[variable], safe="") for variable in needing_encoding(server, secrets)}
    url = filled(server.url, {**secrets, **encoded})
    return server.map_values(lambda text: filled(text, secrets))._replace(url=url)


def needing_encoding(server: Server, secrets: Mapping[str, str]) -> list[str]:
    """The variables whose secrets go into the query of its URL, and would be misread there as they stand."""
    in_query = [variable for variable in _in_query(server.url) if variable in secrets and URL_ENCODED not in variable]
    return [variable for variable in in_query if quote(secrets[variable], safe="") != secrets[variable]]


def with_names(server: Server, names: Mapping[str, str]) -> Server:
    """The server with its references to stored secrets turned into references to these variables."""

    def renamed(ref: Ref) -> Ref:
        name = names.get(ref.variable, ref.name)
        return ref if name == ref.name else Ref(name)

    return server.map_references(renamed)


def _stored(host: Host, owner: Owner) -> dict[str, str]:
    """A server's secrets, and the variables that were saved for a client that cannot pass them on."""
    saved = store.secrets_of(host, store.saved_environment(owner))
    return {name: host.env.get(name, text) for name, text in saved.items()} | store.secrets_of(host, owner)


def _in_query(url: Value) -> Iterator[str]:
    has_begun = False
    for part in url:
        if isinstance(part, str):
            has_begun = has_begun or "?" in part
        elif has_begun:
            yield part.variable
