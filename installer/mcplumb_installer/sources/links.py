"""A link that would open a client and have it add a server, and a server's own address."""

import base64
import re
from typing import Any
from urllib.parse import parse_qs, unquote

from mcplumb_installer.clients.add_lines import LINKS, Link
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import BadSyntax, Error
from mcplumb_installer.files.syntax import jsonc
from mcplumb_installer.host import Host
from mcplumb_installer.shell import MAX_LENGTH
from mcplumb_installer.sources.documents import lone_entry
from mcplumb_installer.sources.placeholders import ANGLED
from mcplumb_installer.sources.reading import Reading

# In Markdown a link ends at the first parenthesis that it did not open.
_QUERY = r"""/?\?((?:[^\s()<>"`]|\([^\s()<>"`]*+\))*+)"""
_ADDRESS = rf"(?i)https?://(?:{ANGLED}|\S)++"
_CUT_SHORT = "Copy the whole link again."


def has_link(text: str) -> bool:
    """Whether the text has a client's install link anywhere."""
    return _first_link(text) is not None


def is_address(text: str) -> bool:
    """Whether the text is one URL and nothing more."""
    return bool(address_in(text))


def address_in(text: str) -> str:
    """The URL that the text is, apart from a label, quotes or Markdown around it. Empty if it is anything else."""
    text = re.sub(r"^[\w *]{1,40}:\** +", "", text.strip())
    if linked := re.fullmatch(r"\[[^\]]*+\]\((\S+)\)", text):
        text = linked[1]
    elif text[:1] + text[-1:] in ("<>", '""', "''", "``"):
        text = text[1:-1]
    return text if re.fullmatch(_ADDRESS, text) else ""


def read_address(host: Host, text: str) -> Reading:
    """The remote server at the URL that the text is."""
    return Reading("a server's URL", lone_entry(host, "", {"url": address_in(text)}))


def read_link(host: Host, text: str) -> Reading:
    """The entry in the text's first install link."""
    found = _first_link(text)
    assert found
    link, query = found
    form = f"{link.title}'s install link"
    try:
        name, raw, inputs = _entry_in(query)
    except Error as error:
        raise Error(f"That looks like {form}, but {error.message}.", error.hint) from None
    return Reading(form, lone_entry(host, name, raw, CLIENTS.get(link.client), inputs))


def _first_link(text: str) -> tuple[Link, str] | None:
    """The earliest in the text, and its query."""
    matches = [(match, link) for link in LINKS if (match := re.search(f"(?:{link.pattern}){_QUERY}", text))]
    if not matches:
        return None
    match, link = min(matches, key=lambda found: found[0].start())
    query = match[1].replace("&amp;", "&")
    if query.startswith("url="):  # A web page that only leads on to the link itself.
        inner = re.match(r"[\w-]+:/*mcp/install\?(.*)", unquote(query.removeprefix("url=").partition("&")[0]))
        return link, inner[1] if inner else query
    return link, query


def _entry_in(query: str) -> tuple[str, dict[str, Any], Any]:
    """The name, the entry and the inputs that it refers to."""
    if len(query) > MAX_LENGTH:
        raise Error(f"it is longer than {MAX_LENGTH // 2**10} KiB, the limit for a link", _CUT_SHORT)
    if unquote(query).startswith("{"):
        return "", _object(unquote(query)), None

    parameters = parse_qs(query)
    first = {key: texts[0] for key, texts in parameters.items()}
    if "config" not in first:
        return first.get("id") or first.get("name", ""), _spelled_out(parameters), None
    raw = _object(_decoded(first["config"]))
    wrapped_inputs = '{"inputs": ' + first.get("inputs", "null") + "}"  # The parser takes only an object.
    return first.get("name", ""), _innermost(raw), _object(wrapped_inputs)["inputs"]


def _innermost(raw: dict[str, Any]) -> dict[str, Any]:
    """The entry itself, where its author put in a whole config, or the entry under its name."""
    while len(raw) == 1:
        (member,) = raw.values()
        if not isinstance(member, dict):
            break
        raw = member
    return raw


def _spelled_out(parameters: dict[str, list[str]]) -> dict[str, Any]:
    """An entry that has a parameter for each of its parts. A variable or a header comes with a description alone."""

    def asked_for(key: str) -> dict[str, str]:
        names = (text.partition("=")[0] for text in parameters.get(key, ()))
        return {name: f"<{name}>" for name in names}

    if "cmd" in parameters:
        return {"command": parameters["cmd"][0], "args": parameters.get("arg", []), "env": asked_for("env")}
    if "url" in parameters:
        return {"url": parameters["url"][0], "headers": asked_for("header")}
    raise Error("it holds no config", _CUT_SHORT)


def _decoded(config: str) -> str:
    """The JSON in a link's `config`, which may be percent-encoded once more, in base64, or both."""
    if config.lstrip().startswith("{"):
        return config
    config = unquote(config)
    if config.lstrip().startswith("{"):
        return config
    try:
        # A query's reader takes base64's plus for a space, and its padding is often lost.
        text = base64.urlsafe_b64decode(config.replace(" ", "+") + "==").decode()
    except ValueError:
        raise Error("its config is neither JSON nor base64", _CUT_SHORT) from None
    return unquote(text) if text.startswith("%7B") else text


def _object(text: str) -> dict[str, Any]:
    try:
        return jsonc.parse(text)
    except BadSyntax as fault:
        raise Error(f"its JSON has a fault: {fault.message}", _CUT_SHORT) from None
