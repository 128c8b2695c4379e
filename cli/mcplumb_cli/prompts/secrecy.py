"""Getting the user's word on what is a secret."""

from mcplumb_cli.options import Flags
from mcplumb_installer.secrets.choices import Doubt, SecrecyChoices


def choices_for(flags: Flags) -> SecrecyChoices:
    """What --secret and --plain say, with a way to ask about the rest if there is a user to ask."""
    return SecrecyChoices(flags.secret or (), flags.plain or (), _is_secret if flags.may_ask else None)


def _is_secret(name: str, doubt: Doubt) -> bool:
    from mcplumb_cli.prompts import ask

    glimpse = doubt.text[: min(4, len(doubt.text) // 4)]
    return ask.confirm(f"{name}: is {doubt.key} ({glimpse}..., {len(doubt.text)} characters) a secret?")
