"""Showing an edit that was made in a client, as a diff against the canonical entry."""

from mcplumb_cli.views.output import Span, paragraph, say
from mcplumb_installer.parts import parts_of
from mcplumb_installer.planning.copies import Edited
from mcplumb_installer.planning.describing import describe_part
from mcplumb_installer.planning.pulling import client_of, edited_parts, edited_server
from mcplumb_installer.secrets.masks import Verbatim
from mcplumb_installer.server import Server
from mcplumb_installer.wording import in_words


def show_edit(edit: Edited) -> None:
    """Which server was edited where, and how."""
    current = edit.comparison.current
    verb = "deleted" if current.found is None else "edited"
    where = current.host.show(current.place.path)
    say(Span(edit.id.name, "bold"), f" was {verb} in {client_of(edit).title} ({where})")
    show_parts(edit, "  ")


def show_parts(edit: Edited, indent: str) -> None:
    """Each part as the canonical entry has it, and as the client does."""
    ours, theirs = edit.comparison.copy.server, edited_server(edit)
    if ours is None or theirs is None:
        return
    for part in edited_parts(edit):
        paragraph(_line(ours, part), Span(f"{indent}- ", "red"), style="red")
        paragraph(_line(theirs, part), Span(f"{indent}+ ", "green"), style="green")


def _line(server: Server, part: str) -> Verbatim:
    """A variable or a header that is set is shown with its name, and needs no other."""
    text = describe_part(server, part)
    names_itself = part.startswith(("env.", "headers.")) and part in parts_of(server)
    return Verbatim(text if names_itself else f"{in_words(part).removeprefix('the ')}: {text}")
