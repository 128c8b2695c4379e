"""Characters in a tool's definition that a model reads and a person cannot see."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence

from mcplumb_installer.doctor.finding import Finding
from mcplumb_installer.doctor.loaded import LoadedEntry
from mcplumb_installer.locking.offers import Definition
from mcplumb_installer.state import pins

# Selectors and fillers, which draw nothing although Unicode files them under marks and letters.
_BLANK = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef\u034f\u115f\u1160\u3164\uffa0]")
# One joiner, selector or mark of direction is part of how an emoji or a word of Persian or Hindi is spelled.
_SPELLING = re.compile(
    "(?<=[^\x00-\x7f\ufe00-\ufe0f\u200b-\u200f])(\ufe0f\u200d|[\ufe0e\ufe0f\u200c-\u200f])"
    "|(?<=[#*0-9])\ufe0f(?=\u20e3)"  # A keycap.
    "|(?<=\U0001f3f4)\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f"  # A British flag.
)


def in_tools(loaded: LoadedEntry) -> Iterator[Finding]:
    """In the definitions that were approved on this machine. `doctor` starts no server to ask for them."""
    if not (loaded.is_canonical and loaded.entry.owner):
        return
    tools = pins.approved(loaded.host, loaded.entry.owner, loaded.server) or ()
    for name, characters in hidden_text(tools).items():
        codes = ", ".join(f"U+{ord(character):04X}" for character in sorted(set(characters))[:3])
        problem = f"its tool {name!a} has invisible characters ({codes}), which can hide instructions to a model"
        yield Finding("invisible-text", problem, f"Run `mcp disable {loaded.name}`, and tell the server's maker.")


def hidden_text(tools: Sequence[Definition]) -> dict[str, list[str]]:
    """The invisible characters of each tool that has any."""
    found = {tool["name"]: _invisible(json.dumps(tool, ensure_ascii=False)) for tool in tools}
    return {name: characters for name, characters in found.items() if characters}


def _invisible(encoded: str) -> list[str]:
    """In JSON text, where a control character other than white space is spelled as an escape."""
    controls = [chr(int(code, 16)) for code in re.findall(r"\\u(00[01][0-9a-f])", encoded.replace("\\\\", ""))]
    rest = re.findall(r"[^ -~]", _SPELLING.sub("", encoded))
    return controls + [each for each in rest if unicodedata.category(each) in ("Cc", "Cf") or _BLANK.match(each)]
