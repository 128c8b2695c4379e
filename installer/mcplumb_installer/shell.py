"""Cut a command line into words, as the shell that it was written for would. Nothing is ever run.

A README does not say which shell it means, so one reading serves for sh, PowerShell and cmd.exe. Where they disagree,
the likelier wins: a backslash before a letter is part of a Windows path, and `&` inside a word is part of a URL.
"""

import re
from collections.abc import Sequence

from mcplumb_installer.errors import BadSyntax
from mcplumb_installer.notation import NAME

MAX_LENGTH = 64 * 2**10

_ENVIRONMENT = r"\([\w.-]+\) "  # (venv)
_PROMPT_SIGN = r"[$%>\N{HEAVY RIGHT-POINTING ANGLE QUOTATION MARK ORNAMENT}➜]"
_POWERSHELL_PROMPT = r"PS(?: [^>\n]{1,200})?>"  # PS C:\work>
_PROMPT = rf"(?:{_ENVIRONMENT})?(?:{_PROMPT_SIGN}|{_POWERSHELL_PROMPT}) +"
_CMD_PROMPT = r"[A-Z]:\\[^>\n]{0,200}> *"  # C:\work>
_LINE_START = re.compile(rf"[^\S\n]*+(?:{_PROMPT}|{_CMD_PROMPT})?")

# sh ends a line that goes on with a backslash, PowerShell with a backtick and cmd.exe with a caret.
# The next line may start with the shell's second prompt, `> ` or `>> `.
_CONTINUATION = r"[\\`^][^\S\n]*+\n(?:>>? )?"
_VARIABLE = (
    rf"\$\{{?(?i:env):(?P<powershell>{NAME})\}}?"  # $env:NAME or ${env:NAME}
    rf"|\$(?P<sh>{NAME})"  # $NAME
    r"|(?P<braced>\$\{[^{}\n]*+\})"  # ${NAME} or ${NAME:-default}
    r"|(?<![\w%])%(?P<cmd>(?![0-9A-F]{2}%)[A-Z_][A-Z0-9_]{2,})%"  # %NAME%, but not a URL's %C3%A9
)
_SUBSTITUTION = r"(?P<substitution>\$\([^()\n]*+\))|`(?P<backticks>\w[^`\n]*+)`"  # $(pwd) or `pwd`
_SETTERS = ("env", "export", "set")
# `NAME=text`, or PowerShell's `$env:NAME=text`, which has been read as `${NAME}=text`.
_ASSIGNMENT = rf"(?s)(?:(?P<name>{NAME})|\$\{{(?P<powershell>{NAME})\}})=(?P<value>.*)"

# In order of precedence. Each group is named for what `_Reader` does with it.
_TOKEN = re.compile(
    # A continuation's sign stands alone where the lines were joined on their way here.
    rf"(?P<space>(?<!\S)(?:{_CONTINUATION}|[\\`^](?=\s|\Z))|[^\S\n]++)"
    rf"|(?P<joint>{_CONTINUATION})"  # Within a word, which goes on in the next line.
    r"|(?P<comment>(?<!\S)#[^\n]*+)"
    r"|(?P<end>\n|&&|;(?!\S))"
    # `<your key>` is a placeholder, which no author means as two redirections.
    r"|(?P<angled><<?(?![\d\s=/])[^<>\n]{1,120}(?<!\s)>>?)"
    r"|(?P<operator>(?<!\S)(?:\d?>|[<&])|\|)"  # >, 2>, <, & and |
    # Quotes may be straight, or curly as a web page has them.
    r"|(?P<single>'[^']*+'|\N{LEFT SINGLE QUOTATION MARK}[^\N{RIGHT SINGLE QUOTATION MARK}]*+"
    r"\N{RIGHT SINGLE QUOTATION MARK})"
    r'|(?P<double>"(?:[^"\\`]|[\\`]"|\\[\s\S]|`)*+"|“[^”"]*+[”"])'
    r"""|(?P<unclosed>['"“\N{LEFT SINGLE QUOTATION MARK}])"""
    r"""|(?P<escape>\\[ "'$&;|<>()*?!#=`{}\[\]])"""  # Before anything else, a backslash is part of a Windows path.
    rf"|(?P<expansion>{_VARIABLE}|{_SUBSTITUTION})"
    r"|(?P<plain>[\w./:=@,+-]++|[\s\S])"
)
# What is not literal there: sh's escapes, PowerShell's `", variables and substitutions.
_IN_DOUBLE_QUOTES = re.compile(rf'\\(?P<escaped>["\\$`\n])|`(?P<quote>")|{_VARIABLE}|{_SUBSTITUTION}')


def commands_in(text: str, *, expand: bool = True) -> list[list[str]]:
    """The words of each command. A variable, in any shell's spelling, comes back as `${NAME}` if `expand`."""
    if len(text) > MAX_LENGTH:
        raise BadSyntax(f"it is longer than {MAX_LENGTH // 2**10} KiB, the limit for a command", 1, "Paste only that.")
    return _Reader(text.replace("\r\n", "\n"), expand).read()


def take_variables(words: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The variables that a command sets before its program, and the rest of it."""
    if len(words) == 3 and words[1] == "=":  # PowerShell allows the spaces.
        words = ["".join(words)]
    variables = {}
    for position, word in enumerate(words):
        if assignment := re.fullmatch(_ASSIGNMENT, word):
            variables[assignment["name"] or assignment["powershell"]] = assignment["value"]
        elif position > 0 or word not in _SETTERS:
            return variables, list(words[position:])
    return variables, []


def program_name(word: str) -> str:
    """`npx`, whether it is written `/usr/bin/npx` or `C:\\node\\npx.cmd`."""
    return re.sub(r"\.(exe|cmd|bat)$", "", re.split(r"[/\\]", word)[-1])


def without_prompt(line: str) -> str:
    """A line without the shell's prompt that a README may have put before it."""
    start = _LINE_START.match(line)
    assert start
    return line[start.end() :]


class _Reader:
    def __init__(self, text: str, expand: bool) -> None:
        self.text = text
        self.expand = expand
        self.position = 0
        self.commands: list[list[str]] = []
        self.word: list[str] = []  # The pieces of the word that is being read.

    def read(self) -> list[list[str]]:
        self._begin_command()
        while token := _TOKEN.match(self.text, self.position):
            self.position = token.end()
            self._take(token)
        self._end_word()
        return [command for command in self.commands if command]

    def _take(self, token: re.Match[str]) -> None:
        match token.lastgroup:
            case "space":
                self._end_word()
            case "end":
                self._end_word()
                self._begin_command()
            case "operator":
                hint = "A server's command is not given to a shell. Paste the command alone."
                raise BadSyntax(f"it needs a shell for its {token[0]}", self._line(token), hint)
            case "unclosed":
                raise BadSyntax("a quote is never closed", self._line(token), "Paste the whole command.")
            case "single":
                self.word.append(token[0][1:-1])
            case "double":
                self.word.append(_IN_DOUBLE_QUOTES.sub(self._expanded, token[0][1:-1]))
            case "escape":
                self.word.append(token[0][1])
            case "expansion":
                self.word.append(self._expanded(token))
            case "plain" | "angled":
                is_home = token[0] == "~" and not self.word and self.text.startswith(("/", "\\"), self.position)
                self.word.append("${HOME}" if is_home and self.expand else token[0])

    def _expanded(self, match: re.Match[str]) -> str:
        found = match.groupdict()
        if character := found.get("escaped") or found.get("quote"):
            return character.strip("\n")
        if not self.expand:
            return match[0]
        name = found["powershell"] or found["sh"] or found["cmd"]
        # These mean the folder where the line is typed, and a client starts the server in another.
        if name in ("PWD", "pwd") or match[0] == "${PWD}":
            return "$(pwd)"
        if name:
            return f"${{{name}}}"
        return f"$({found['backticks']})" if found["backticks"] else match[0]

    def _end_word(self) -> None:
        if self.word:
            self.commands[-1].append("".join(self.word))
            self.word = []

    def _begin_command(self) -> None:
        if self.position == 0 or self.text[self.position - 1] == "\n":
            start = _LINE_START.match(self.text, self.position)
            assert start
            self.position = start.end()
        self.commands.append([])

    def _line(self, token: re.Match[str]) -> int:
        return self.text.count("\n", 0, token.start()) + 1
