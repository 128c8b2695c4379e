"""Mend JSON as READMEs print it. What comes out goes to the strict parser, with every line where it was.

Only slips that have one reading are mended. A text that ends early is not: what is missing could be a restriction.
"""

import json
import re

from mcplumb_installer.sources.placeholders import ANGLED

MAX_LENGTH = 256 * 2**10

_TOKEN = re.compile(
    r"(?P<comment>(?://|#)[^\n]*+|/\*(?:[^*]|\*(?!/))*+(?:\*/)?)"
    r"|(?P<space>[\s\u200b]++)"
    # An editor that curls quotes may curl only one of a pair.
    r"""|(?P<string>["“”„](?:[^"“”\\\n]|\\.|[“”](?![ \t]*+[:,\]}\r\n]))*+["“”])"""
    r"|(?P<single>'(?:[^'\\\n]|\\.)*+')"
    r"|(?P<ellipsis>\.{3,}+|…)"
    rf"|(?P<placeholder>{ANGLED})"
    r"|(?P<word>[\w$.+-]++)"
    r"|(?P<open>[\[{])|(?P<close>[\]}])|(?P<comma>,)|(?P<colon>:)"
    r"""|(?P<unknown>["'“”„][^\n]*+|.)"""
)
_MEMBER = r"""["”'] ?: ?[\[{"“'tf\d]"""
_COLON = re.compile(r"[ \t]*+:")


def mended(text: str) -> str:
    """Strict JSON for text that begins with a brace, or with a member of an object whose braces were left out."""
    if len(text) > MAX_LENGTH:
        return text
    return _Mender(text).mend()


class _Mender:
    """One pass over one text, token by token."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.written: list[str] = []
        self.depth = 0
        self.is_fragment = False
        self.last_member = max((member.start() for member in re.finditer(_MEMBER, text)), default=0)
        self.last = ""  # "open", "comma", "colon" or "value": what was written last, layout aside.

    def mend(self) -> str:
        for token in _TOKEN.finditer(self.text):
            if token.lastgroup in ("space", "comment"):
                self.written.append(" " + "\n" * token[0].count("\n"))
            elif self._is_after_the_end(token):
                break
            else:
                self._take(token)
        if self.is_fragment and self.depth == 1:
            self.written.append("}")  # For the brace that we supplied.
        return "".join(self.written)

    def _is_after_the_end(self, token: re.Match[str]) -> bool:
        """Prose may follow the JSON, and a fragment may have been cut out along with its parent's closing braces."""
        if not self.last:
            return False
        if self.is_fragment and self.depth == 1:
            is_prose = token.lastgroup == "word" and self.last == "value" and self.written[-1].endswith("\n")
        else:
            is_prose = self.depth == 0
        if not is_prose:
            return False
        # A brace too many also ends the JSON, and then the members after it must not be lost unseen.
        return token.start() > self.last_member

    def _take(self, token: re.Match[str]) -> None:
        kind, text = token.lastgroup, token[0]
        if not self.last and text != "{":
            self.is_fragment = True
            self._open("{")
        match kind:
            case "open":
                self._separate()
                self._open(text)
            case "close":
                self.depth -= 1
                self._write(text, "value")
            case "comma":
                if self.last not in ("open", "comma"):  # It would be the comma after an ellipsis.
                    self._write(text, "comma")
            case "colon":
                self._write(text, "colon")
            case "ellipsis":
                if self.last == "colon":
                    self._write('"..."', "value")
            case "unknown":
                self._write(text, "value")
            case _:
                self._separate()
                self._write(self._scalar(token), "value")

    def _scalar(self, token: re.Match[str]) -> str:
        text = token[0]
        if token.lastgroup == "string":
            return f'"{_with_backslashes_doubled(text[1:-1])}"'
        if token.lastgroup == "single":
            return json.dumps(re.sub(r"\\([\\'])", r"\1", text[1:-1]))
        is_key = _COLON.match(self.text, token.end())
        is_placeholder = token.lastgroup == "placeholder" or text.upper().startswith("YOUR")
        return json.dumps(text) if is_key or is_placeholder else text

    def _separate(self) -> None:
        """Supply the comma that a line lacks."""
        if self.depth and self.last == "value" and self.written[-1].endswith("\n"):
            self.written.append(",")

    def _open(self, bracket: str) -> None:
        self.depth += 1
        self._write(bracket, "open")

    def _write(self, text: str, kind: str) -> None:
        self.written.append(text)
        self.last = kind


def _with_backslashes_doubled(string: str) -> str:
    is_windows_path = re.search(r"\b[A-Za-z]:\\(?!\\)", string)
    return re.sub(r"\\\\?", r"\\\\", string) if is_windows_path else string
