"""A client's config, or a piece of one, as a README prints it."""

import re
from contextlib import suppress
from pathlib import Path

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client
from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import Document, parse_document
from mcplumb_installer.host import Host
from mcplumb_installer.sources import commands
from mcplumb_installer.sources.documents import entries_in
from mcplumb_installer.sources.loose_json import mended
from mcplumb_installer.sources.reading import Reading

_SETS_LAUNCH = r"""\b(?:command|cmd|url|uri|serverUrl|httpUrl)["”']? *+[:=]"""
_FIRST_CODE = r"(?m)^[^\S\n]*+(?!//|#|\.\.\.|…)\S"
_JSON_START = r"""(?m)^[^\S\n]*+(?:\{|/\*|["“”][^"“”\n]*+["“”] *+:)"""
_TOML_START = r"""\s*+(?:\[\[?[\w."' @/-]++\]\]?[^\S\n]*+(?:#|\n|$)|[\w."-]++ +=|(?:[a-z_]++[\w."-]*+)=["'\[{])"""
_TOML_TABLE = r"(?m)^\[\w++\.[^\n\]]++\][^\S\n]*+$"
_YAML_START = r"\s*+(?:---|[\w.-]++:(?:\s|$))"


def holds_servers(text: str) -> bool:
    """Whether the text is a config that gives a command or an address."""
    return is_config(text) and bool(re.search(_SETS_LAUNCH, text))


def is_config(text: str) -> bool:
    """Whether the text is, or leads up to, JSON, TOML or YAML."""
    return bool(_suffix_for(text))


def read(host: Host, text: str, client: Client | None, source: str) -> Reading:
    """The entries in a snippet. An error names `source`, as the user knows the text."""
    suffix = _suffix_for(text)
    path = Path(source + suffix)
    try:
        document = _parse_json(path, text) if suffix == ".json" else _parse_lines(path, text)
        entries = entries_in(host, document, client)
    except Error as error:
        hint = error.hint.replace(" The file was not changed.", "")
        if re.match(rf"{re.escape(str(path))}, line", error.message):
            hint = f"It looks like a {suffix[1:].upper()} snippet. {hint}"
        raise Error(error.message.replace(str(path), source), hint) from None
    is_plain = not entries or entries[0].client is CANONICAL
    return Reading("a config snippet" if is_plain else f"a config snippet for {entries[0].client.title}", entries)


def _suffix_for(text: str) -> str:
    """That of a file in the text's syntax, or nothing if it has none."""
    first = re.search(_FIRST_CODE, text)
    if not first:
        return ""
    if re.compile(_JSON_START).match(text, first.start()):
        return ".json"
    if re.compile(_TOML_START).match(text, first.start()):
        return ".toml"
    # A page that was copied from a browser has no fences, and its heading may end in a colon as a YAML key does.
    is_yaml = re.compile(_YAML_START).match(text, first.start()) and not re.search(r'(?m)^[{"]', text)
    if is_yaml and re.search(r"(?m)^[ -]++[^\s:]++:|\{", text):
        return ".yaml"
    json_start = re.search(_JSON_START, text)
    if json_start and not commands.has_installing_line(text[: json_start.start()]):
        return ".json"
    return ".toml" if re.search(_TOML_TABLE, text) else ""


def _parse_json(path: Path, text: str) -> Document:
    with suppress(Error):
        return parse_document(path, text)
    return parse_document(path, mended(_from_first(_JSON_START, text)))


def _parse_lines(path: Path, text: str) -> Document:
    """TOML or YAML, where an ellipsis has a line of its own."""
    text = re.sub(r"(?m)^[ \t]*+(?:\.\.\.|…)[ \t]*+(?=\r?$)", "", text)
    first = re.search(_FIRST_CODE, text)
    if path.suffix == ".toml" and first and not re.compile(_TOML_START).match(text, first.start()):
        text = _from_first(_TOML_TABLE, text)
    return parse_document(path, text)


def _from_first(pattern: str, text: str) -> str:
    """With empty lines in place of the prose that leads up to it."""
    found = re.search(pattern, text)
    start = found.start() if found else 0
    return "\n" * text.count("\n", 0, start) + text[start:]
