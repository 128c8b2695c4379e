"""The programs that READMEs start servers with, and the name that a server gets from its command or address."""

import re
from collections.abc import Sequence

from mcplumb_installer.locking.runners import read_run
from mcplumb_installer.notation import canonical_text
from mcplumb_installer.server import Server
from mcplumb_installer.shell import program_name
from mcplumb_installer.sources.placeholders import has_placeholder

_RUNS = (
    r"(?:npx|bunx|pnpx|uvx|dnx|jbang|(?:pnpm|yarn) dlx|npm exec|bun x"
    r"|(?:pipx|uv|uv tool|docker|podman|deno|bun|go|dotnet) run) "
)
# These names are also what people search for, so they make a command only with an option or a file after them.
_INTERPRETERS = r"node|bun|deno|tsx|python[\d.]*|py|uv|java|ruby|php|dotnet|cmd|wsl|sh|bash"
_SCRIPT = r"\.(py|[cm]?[jt]s|jar|rb|php|sh|dll)$"
_SAYS_NOTHING = ("index", "main", "cli", "app", "dist", "build", "src", "bin", "api", "www", "run", "start", "")


def starts_a_server(words: Sequence[str]) -> bool:
    """Whether the words have the shape of a server's command, whatever else they might be."""
    if len(words) < 2:
        return False
    program = program_name(words[0])
    if re.match(_RUNS, " ".join([program, *words[1:4]])):
        return True
    return bool(re.fullmatch(_INTERPRETERS, program) and re.search(rf"^-|[/\\]|{_SCRIPT}", words[1]))


def runs_a_container(program: str) -> bool:
    """Whether a program is a container engine."""
    return program_name(program) in ("docker", "podman")


def name_of_server(server: Server) -> str:
    """A name for a server that came without one."""
    if server.remote:
        return name_of_address(canonical_text(server.url))
    return name_of_command([canonical_text(word) for word in (server.command, *server.args)])


def name_of_command(words: Sequence[str]) -> str:
    """`npx -y @acme/notes-mcp@2` gives notes, and `node /srv/notes/dist/index.js` does too."""
    run = read_run(words)
    if run and run.package.name == "mcp-remote":
        return name_of_address("".join(words[run.arguments_at : run.arguments_at + 1]))
    if run:
        return _first_telling(run.package.name.split("/")[::-1])

    if starts_a_server(words):
        operands = [word for word in words[1:] if not word.startswith("-")]
    else:
        operands = [words[0]]
    # A script's path says most, then that of the folder or repository that the program is taken from.
    scripts = [word for word in operands if re.search(_SCRIPT, word)]
    paths = [word for word in operands if re.search(r"\w[/\\]", word)]
    candidates = scripts[:1] + paths[:1] + operands[:2]
    return _first_telling([part for word in candidates for part in _parts_of(word)])


def _parts_of(path: str) -> list[str]:
    """Innermost first, without a suffix or a version."""
    parts = re.split(r"[/\\]", path)[::-1][:4]
    return [re.sub(rf"(?<=.)@.*|{_SCRIPT}|\.(exe|cmd|git)$", "", part) for part in parts]


def name_of_address(url: str) -> str:
    """`https://mcp.acme.com/mcp` gives acme."""
    authority = re.split(r"[/?#]", url.partition("://")[2])[0]
    host = authority.rpartition("@")[2].partition(":")[0]
    if re.fullmatch(r"localhost|127[\d.]+|\[", host):
        return "local"
    labels = host.split(".")
    if len(labels) > 1:
        labels.pop()  # The top-level domain.
    telling = [label for label in labels if label not in ("co", "com") and not label.isdecimal()]
    return _first_telling(telling[::-1])


def _first_telling(candidates: Sequence[str]) -> str:
    """A name from the first candidate that says anything about the server."""
    for candidate in candidates:
        words = [word for word in re.findall(r"[a-z0-9]+", candidate.lower()) if word not in ("mcp", "server")]
        if "-".join(words) not in _SAYS_NOTHING and not has_placeholder(candidate):
            return "-".join(words)[:64]
    return "server"
