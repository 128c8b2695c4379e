"""`call`: using one tool from a terminal."""

import json
import re
import sys
from typing import Annotated, Any

from mcplumb_cli.declaring import Argument
from mcplumb_cli.options import CONNECTING, Flags, Name, takes_flags
from mcplumb_cli.views.output import escaped, print_json, print_json_error
from mcplumb_cli.views.reports import show_failure, watching
from mcplumb_installer.files.documents import read_stdin
from mcplumb_installer.host import Host
from mcplumb_installer.selection import select
from mcplumb_verifier.errors import Failure
from mcplumb_verifier.protocol import dig

# Control characters and those that change the direction of text, except for tabs and line ends.
_CONTROLS = r"(?![\t\n]|\r\n)[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


@takes_flags(*CONNECTING)
def call(
    flags: Flags,
    name: Name,
    tool: Annotated[str, Argument("TOOL", help="The tool's name.")],
    words: Annotated[
        list[str] | None, Argument("[KEY=VALUE... | JSON]", help="Its arguments. - reads JSON from stdin.")
    ] = None,
) -> None:
    """Call a tool and print its result.

    Values get the types that the tool's schema asks for; repeat a key to make a list. Exits with status 1 if the tool
    reports an error.

    \b
    Examples:
      mcp call filesystem read_text_file path=README.md head=5
      mcp call time get_current_time '{"timezone": "Asia/Tokyo"}'
    """
    from mcplumb_gateway import visit

    host = Host()
    (entry,) = select(host, [name], scope=flags.scope)
    if words == ["-"]:
        words = [read_stdin()]
    try:
        with watching(flags, f"Calling {tool}") as watcher:
            outcome = visit.call(host, entry, tool, words or [], flags.timeout, watcher)
    except Failure as failure:
        show_failure(failure)
        print_json_error(failure)
        raise SystemExit(1) from None
    failed = outcome.get("isError") is True
    if flags.json:
        print_json(outcome, verbatim=True)
    else:
        _show_outcome(outcome, failed=failed)
    raise SystemExit(failed)


def _show_outcome(outcome: dict[str, Any], *, failed: bool) -> None:
    blocks = outcome["content"] if isinstance(outcome.get("content"), list) else []
    texts = list(map(_text_of, blocks))
    if not texts and "structuredContent" in outcome:
        texts = [json.dumps(outcome["structuredContent"], indent=2, ensure_ascii=False)]
    for text in texts:
        # Lines and tabs stay, so that a file's text can be piped on.
        safe = re.sub(_CONTROLS, lambda control: escaped(control[0]), text)
        stream = sys.stderr if failed else sys.stdout
        stream.buffer.write(safe.removesuffix("\n").encode(stream.encoding, "backslashreplace") + b"\n")


def _text_of(block: object) -> str:
    """A block's text. One that has none, such as an image, is only described."""
    for text in (dig(block, "text"), dig(block, "resource", "text")):
        if isinstance(text, str):
            return text
    uri = dig(block, "uri") or dig(block, "resource", "uri")
    facts = [str(fact) for fact in (dig(block, "type"), dig(block, "mimeType"), uri) if fact]
    return f"[{' '.join(facts)}; --json has all of it]"
