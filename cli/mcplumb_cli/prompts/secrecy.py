"""Getting the user's word on what is a secret."""

from mcplumb_cli.options import Flags
from mcplumb_cli.views.output import interactive
from mcplumb_installer.secrets.choices import Choices, Doubt


def choices_for(flags: Flags) -> Choices:
    may_ask = interactive() and not (flags.yes or flags.dry_run)
    return Choices(flags.secret or (), flags.plain or (), _is_secret if may_ask else None)


def _is_secret(name: str, doubt: Doubt) -> bool:
    from mcplumb_cli.prompts import ask

    glimpse = doubt.text[: min(4, len(doubt.text) // 4)]
    return ask.confirm(f"{name}: is {doubt.key} ({glimpse}..., {len(doubt.text)} characters) a secret?")
