"""Getting what the user named or pasted, and asking for its settings."""

from collections.abc import Iterable
from functools import partial

from mcplumb_cli.account import smithery_key
from mcplumb_cli.views.output import Span, paragraph
from mcplumb_cli.views.progress import measuring
from mcplumb_installer.errors import UsageError
from mcplumb_installer.host import Host
from mcplumb_installer.notation import CANONICAL_NOTATION, canonical_text
from mcplumb_installer.sources.reading import Reading
from mcplumb_installer.values import Value, value
from mcplumb_registry import lookup
from mcplumb_registry.listing.listing import Answers, Listing
from mcplumb_registry.listing.setting import Setting
from mcplumb_registry.offers import ListedOffer, Offer, offer_for


def offer_of(host: Host, reading: Reading) -> Offer:
    """The offer for what the user named or pasted. A bundle is downloaded for it."""
    if reading.listing:  # The notes on a pasted server come with its plan.
        for note in reading.notes:
            paragraph(note, Span("note: ", "dim"))
    return offer_for(host, reading, key=smithery_key, fetch=lambda listing: fetched(listing, host))


def fetched(listing: Listing, host: Host | None = None) -> Listing:
    """The listing with its bundle downloaded, if it has one."""
    if not listing.bundle or listing.problem:
        return listing
    with measuring(f"Downloading {listing.name}") as advance:
        return lookup.fetch(listing, key=smithery_key, on_progress=advance, host=host)


def show_recipients(offer: Offer) -> None:
    """Say who will receive the user's data, if the server is hosted."""
    if hosts := offer.recipients():
        paragraph(f"It is hosted: {' and '.join(hosts)} will receive whatever your agent sends to its tools.", "  ")
    if isinstance(offer, ListedOffer) and "connect" in offer.listing.ways:
        choice = f"With {offer.listing.id}#connect your Smithery key opens it, and Smithery holds your credentials."
        paragraph(choice, "  ", style="dim")


def ask_settings(settings: Iterable[Setting], answers: Answers) -> Answers:
    """The answers, with these settings asked afresh."""
    from mcplumb_cli.prompts import ask

    changed = dict(answers)

    def step(setting: Setting) -> bool:
        changed[setting.key] = _ask_all(setting, changed)
        return True

    steps = [partial(step, setting) for setting in settings]
    ask.in_turn(lambda: steps)
    return changed


def _ask_all(setting: Setting, answers: Answers) -> list[Value]:
    """A setting's values. Each question suggests the earlier answer, or else the listing's default."""
    if setting.description:
        paragraph(setting.description, Span("  "), style="dim")
    earlier = answers.get(setting.key, ())
    if earlier and setting.secret and not setting.multiple:
        # It cannot be shown for editing, and should not have to be typed again.
        typed = _ask(setting, f"{setting.key} (enter keeps it):", "", required=False)
        return [CANONICAL_NOTATION.parse(typed)] if typed else list(earlier)

    suggestions = map(canonical_text, earlier) if earlier else map(_inert, setting.default)
    given = [_ask(setting, f"{setting.key}:", next(suggestions, ""), required=setting.required)]
    while setting.multiple and given[-1]:
        given.append(_ask(setting, "Another? (enter for no more)", next(suggestions, ""), required=False))
    return [CANONICAL_NOTATION.parse(text) for text in given if text]


def _inert(text: str) -> str:
    """The registry's text, spelled so that no part of it is read as a reference."""
    return canonical_text(value(text))


def _ask(setting: Setting, question: str, default: str, *, required: bool) -> str:
    from mcplumb_cli.prompts import ask

    def check(text: str) -> bool | str:
        if not text:
            is_needed = required and not setting.default
            return "This one is needed." if is_needed else True
        try:
            setting.accept([CANONICAL_NOTATION.parse(text)], None)
        except UsageError as error:
            return error.message
        return True

    choices = setting.choices
    if not choices and setting.kind == "boolean":
        choices = ("true", "false")
    if choices:
        options = [(choice, _inert(choice)) for choice in choices]
        if not required:
            options.append(("(none)", ""))
        return ask.choose(question, options, default=default)
    if setting.secret:
        return ask.secret(question, check=check).strip()
    if setting.kind == "path":
        return ask.path(question, default=default, check=check)
    return ask.text(question, default=default, check=check)
