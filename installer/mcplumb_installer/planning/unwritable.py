"""The references that keep a copy from having a native entry, and the `mcp edit` that does away with them."""

from collections.abc import Collection, Iterator, Sequence

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.notation import canonical_text
from mcplumb_installer.parts import TOOL_FILTER
from mcplumb_installer.planning.routes import Copy, may_be_committed
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, Value, filled, references
from mcplumb_installer.wording import listed


def unwritable_references(copy: Copy) -> list[Ref]:
    """Each that the client cannot hold. There are none if the copy would need the launcher without them too."""
    assert copy.server
    if not _is_native_with(copy, kept=None):
        return []
    return [ref for ref in copy.server.references() if not _is_native_with(copy, kept=ref)]


def advice_on(copy: Copy, server: Server, unwritable: Sequence[Ref]) -> str:
    """What to do about these references of a server."""
    names = listed(canonical_text((ref,)) for ref in unwritable)
    reason = f"{copy.client.title} cannot fill in {names} there"
    if may_be_committed(copy.place):
        reason += ", and the file may be shared with other machines"
    words = list(_settings_with(server, unwritable))
    command = command_for(copy.host, "edit", copy.owner, words)
    if not words:  # No option has this setting, so it takes the editor.
        return f"{reason}. Take that out with `{command}`."
    return f"{reason}. Run `{command}` with a fixed value in place of {names}."


def command_for(host: Host, verb: str, owner: Owner, words: Sequence[str]) -> str:
    """A command on a server, to be run in its project if it has one."""
    scope = ["-s", "user"] if owner.realm == "user" else []
    return host.shell.join(["mcp", verb, owner.name, *scope, *words])


def command_words(server: Server) -> list[str]:
    """The words with which `mcp edit` takes a server's command line."""
    return ["--", *map(canonical_text, (server.command, *server.args))]


def _is_native_with(copy: Copy, kept: Ref | None) -> bool:
    """Whether the copy could do without the launcher, if all its references but one were plain text."""
    assert copy.server
    # A number, because other text would be taken for a secret under a name such as API_TOKEN.
    texts = {ref.variable: "1" for ref in copy.server.references() if ref != kept}
    plain = copy._replace(server=copy.server.map_values(lambda text: filled(text, texts)))
    try:
        return set(plain.translation.lost) <= {TOOL_FILTER}
    except Error:
        return False


def _settings_with(server: Server, wanted: Collection[Ref]) -> Iterator[str]:
    """The options of `mcp edit` that restate each setting in which one of these references stands."""

    def has_one(text: Value) -> bool:
        return any(ref in wanted for ref in references(text))

    for option, table in (("-e", server.env), ("-H", server.headers)):
        for key, text in table.items():
            if has_one(text):
                yield from (option, f"{key}={canonical_text(text)}")
    for option, text in (("--url", server.url), ("--cwd", server.cwd)):
        if has_one(text):
            yield from (option, canonical_text(text))
    if any(map(has_one, (server.command, *server.args))):
        yield from command_words(server)
