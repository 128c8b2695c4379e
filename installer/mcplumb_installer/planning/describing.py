"""All that an entry will do, for the user who has to agree to it. Secrets are masked and nothing is cut short."""

import json
import re
from collections.abc import Iterator
from typing import Any

from mcplumb_installer.clients.canonical import DIALECT
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.notation import canonical_text
from mcplumb_installer.secrets.masks import mask, mask_data
from mcplumb_installer.server import Server
from mcplumb_installer.values import PROJECT, Value, value


def describe(server: Server) -> Iterator[tuple[str, str]]:
    """Labelled lines."""
    if server.remote:
        yield "contacts", mask(_text(server.url)) + (" (SSE)" if server.transport == "sse" else "")
    else:
        yield "runs", " ".join(map(_quoted, mask_data([_text(word) for word in (server.command, *server.args)])))
    yield from (("env", f"{key}={mask_data(_text(text), key)}") for key, text in server.env.items())
    yield from (("header", f"{key}: {mask_data(_text(text), key)}") for key, text in server.headers.items())
    for ref in server.references():
        if ref.kind in ("command", "file"):
            yield "runs" if ref.kind == "command" else "reads", f"{mask(ref.name)} (for ${{{ref.variable}}})"
    oauth = DIALECT.write(server).get("oauth")
    facts = {
        "runs": server.headers_helper and f"{server.headers_helper} (for headers)",
        "env file": _text(server.env_file),
        "starts in": _text(server.cwd),
        "oauth": oauth and json.dumps(mask_data(oauth)),
        "exposure": ", ".join(filter(None, [server.exposure, *map("=".join, server.tool_exposure.items())])),
        "about": server.description,
        "from": server.origin,
        "only for": ", ".join(server.only_clients),
    }
    yield from ((label, mask(text)) for label, text in facts.items() if text)
    for client, fields in server.extras.items():
        yield "extra", f"{json.dumps(mask_data(dict(fields)), default=str)} (for {client})"


def masked_entry(entry: Entry) -> Any:
    """In canonical form, if it is a server at all."""
    return mask_data(DIALECT.write(entry.server) if entry.server else entry.raw)


def _text(text: Value) -> str:
    return canonical_text(value(*("<project>" if part == PROJECT else part for part in text)))


def _quoted(word: str) -> str:
    """Only enough to show where each argument ends."""
    return json.dumps(word, ensure_ascii=False) if not word or re.search(r"""[\s"']""", word) else word
