"""`info`: what a listing offers and asks for."""

from typing import Annotated, Any

from mcplumb_cli.account import smithery_key
from mcplumb_cli.declaring import Argument
from mcplumb_cli.options import Flags, takes_flags
from mcplumb_cli.views.output import Span, paragraph, print_json, result, unwrapped
from mcplumb_cli.views.reports import show_fact
from mcplumb_installer.host import Host
from mcplumb_installer.planning.describing import disclose
from mcplumb_registry import lookup
from mcplumb_registry.listing.listing import Listing
from mcplumb_registry.listing.setting import Setting
from mcplumb_verifier.urls import shown


@takes_flags("json")
def info(flags: Flags, id: Annotated[str, Argument("ID", help="A listing, as `mcp search` shows it.")]) -> None:
    """Show what a listing runs, its settings and its tools.

    Downloads and starts nothing.

    \b
    Examples:
      mcp info github
      mcp info official:io.github.acme/notes#oci
    """
    listing = lookup.find(id, key=smithery_key)
    if flags.json:
        print_json(_json(listing))
        return

    result(Span(listing.title, "bold"), f" ({listing.id})")
    if listing.description:
        paragraph(_one_line(listing.description), "  ", is_result=True)
    result()
    facts = [("version", listing.version), ("homepage", listing.homepage), *_launch(listing)]
    if other_ways := [f"#{way}" for way in listing.ways if way != listing.way]:
        facts.append(("also as", f"{', '.join(other_ways)} (add one to the id)"))
    for label, text in facts:
        if text:
            show_fact(label, text, is_result=True)
    for note in listing.notes:
        paragraph(note, Span("  note: ", "dim"), is_result=True)
    for warning in listing.warnings:
        paragraph(warning, Span("  warning: ", "yellow"), is_result=True)
    _section("Settings", [(setting.key, _traits(setting), setting.description) for setting in listing.settings])
    _section("Tools", [(tool.name, "", _gist(tool.description)) for tool in listing.tools])
    result()
    if listing.problem:
        paragraph(f"It cannot be installed: {listing.problem}", style="red", is_result=True)
    else:
        flags_to_give = [setting.flag for setting in listing.missing({})]
        unwrapped("mcp install ", " ".join([Host().shell.quote(id), *flags_to_give]), is_result=True)


def _launch(listing: Listing) -> list[tuple[str, str]]:
    """What it runs, as labels and texts."""
    if listing.bundle:
        return [("bundle", shown(listing.bundle.url)), ("sha256", listing.bundle.sha256)]
    return [] if listing.problem else list(disclose(listing.outline()))


def _section(title: str, items: list[tuple[str, str, str]]) -> None:
    if items:
        result()
        result(Span(title, "bold"))
    for name, traits, description in items:
        result(f"  {name}", Span(f" ({traits})" if traits else "", "dim"))
        if description:
            paragraph(_one_line(description), "      ", is_result=True)


def _traits(setting: Setting) -> str:
    traits = []
    if setting.required and not setting.default:
        traits.append("required")
    if setting.secret:
        traits.append("secret")
    if setting.kind != "string":
        traits.append(setting.kind)
    if setting.multiple:
        traits.append("repeatable")
    if setting.choices:
        traits.append(f"one of {', '.join(setting.choices)}")
    if setting.default:
        traits.append(f"default {', '.join(setting.default)}")
    return "; ".join(traits)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _gist(description: str) -> str:
    return description.strip().partition("\n")[0]


def _json(listing: Listing) -> dict[str, Any]:
    fields = ("key", "description", "kind", "required", "secret", "multiple", "choices", "default")
    return {
        "id": listing.id,
        "name": listing.name,
        "title": listing.title,
        "description": listing.description,
        "version": listing.version,
        "homepage": listing.homepage,
        "kind": listing.kind,
        "way": listing.way,
        "ways": listing.ways,
        "launch": [{"label": label, "text": text} for label, text in _launch(listing) if text],
        "settings": [{field: getattr(setting, field) for field in fields} for setting in listing.settings],
        "tools": [{"name": tool.name, "description": tool.description} for tool in listing.tools],
        "notes": listing.notes,
        "warnings": listing.warnings,
        "problem": listing.problem,
    }
