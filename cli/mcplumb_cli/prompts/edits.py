"""Asking what is to become of an edit that was made in a client."""

from mcplumb_cli.prompts import ask
from mcplumb_cli.views.edits import show_edit
from mcplumb_installer.planning.copies import Edited
from mcplumb_installer.planning.pulling import Answer, client_of, edited_server


def what_to_do(edit: Edited) -> Answer:
    """Show the edit, and ask."""
    show_edit(edit)
    comparison, title = edit.comparison, client_of(edit).title
    options: list[tuple[str, Answer]]
    if comparison.current.found is None:
        options = [(f"Keep it out of {title}", "keep"), ("Remove it everywhere", "take"), ("Put it back", "overwrite")]
    elif comparison.copy.route != "entry":
        options = [(f"Remove it from {title}", "overwrite")]
    elif edited_server(edit) is None:
        options = [("Overwrite it", "overwrite")]
    else:
        options = [
            ("Take it everywhere", "take"),
            (f"Keep it for {title} alone", "keep"),
            ("Overwrite it", "overwrite"),
        ]
    return ask.choose("What should become of that?", [("Leave it for now", "leave"), *options])
