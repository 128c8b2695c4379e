"""Read the command line of a runner: a program such as `npx`, `uvx` or `docker` that fetches a server and starts it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from mcplumb_installer.errors import Error
from mcplumb_installer.server import Server
from mcplumb_installer.values import Value, value

Ecosystem = Literal["npm", "pypi", "oci", "nuget"]
Option = tuple[str, str]  # A flag and its value, which is empty for a switch.

_REFERENCE = "\0"  # Stands for a reference in a word. No package's name or version can hold it.


class Package(NamedTuple):
    """A package as a command line asks for it."""

    ecosystem: Ecosystem
    name: str
    version: str = ""  # As written: a version, a range, a tag or an image's digest.
    extras: str = ""  # Those of a Python package, with their brackets.

    @property
    def is_exact(self) -> bool:
        """Whether it names one release, as opposed to whichever is newest."""
        if self.ecosystem == "oci":
            return self.version not in ("", "latest")
        if self.ecosystem == "pypi":
            return bool(re.fullmatch(r"\d[\w.!+-]*", self.version))
        return bool(re.fullmatch(r"v?\d+\.\d+\.\d+([.+-][\w.+-]+)?", self.version))

    def __str__(self) -> str:
        """As its own package manager spells it."""
        if not self.version:
            return self.name + self.extras
        if self.ecosystem == "oci" and not self.version.startswith("sha256:"):
            return f"{self.name}:{self.version}"
        if self.ecosystem == "pypi" and self.is_exact:
            return f"{self.name}{self.extras}=={self.version}"
        if self.ecosystem == "pypi" and self.version != "latest":
            return f"{self.name}{self.extras}{self.version}"
        return f"{self.name}{self.extras}@{self.version}"


class Run(NamedTuple):
    """A runner's command line, taken apart. Positions count the command as word 0."""

    runner: str  # The program's plain name, such as "npx".
    runner_at: int
    package: Package
    package_at: int
    program: str  # Which of the package's programs to run, if the command line says.
    options: tuple[Option, ...]  # The runner's own, without the one that names the package.
    arguments_at: int  # Where the server's own arguments begin.


class _Grammar(NamedTuple):
    """How one family of runners reads its options. Each string is a list of flags."""

    ecosystem: Ecosystem
    naming: str  # These name the package, and the first plain word is then the program.
    valued: str  # These take the next word as their value. Any other is a switch.


_NPX = _Grammar(
    "npm",
    naming="-p --package",
    valued="""-c --call --registry --cache --userconfig --loglevel --node-options --prefix --before -w --workspace
        --fetch-retries --fetch-retry-mintimeout""",
)
_UVX = _Grammar(
    "pypi",
    naming="--from",
    valued="""-w --with --with-editable --with-requirements -c --constraints -b --build-constraints --overrides
        --env-file --python-platform --torch-backend --index --default-index -i --index-url --extra-index-url -f
        --find-links --index-strategy --keyring-provider -P --upgrade-package --resolution --prerelease --fork-strategy
        --exclude-newer --exclude-newer-package --reinstall-package --link-mode -C --config-setting --no-build-package
        --no-binary-package --cache-dir --refresh-package -p --python --color --allow-insecure-host --directory
        --project --config-file --tls-ca-store""",
)
_PIPX = _Grammar("pypi", naming="--spec", valued="--python -i --index-url --pip-args --with")
_DNX = _Grammar("nuget", naming="", valued="--source --add-source --configfile -v --verbosity")
_DOCKER = _Grammar("oci", naming="", valued="")  # Nearly all of its options take a value, so its switches are listed.
_DOCKER_SWITCHES = r"-[ditPq]+|--(rm|interactive|tty|detach|init|privileged|read-only|publish-all|quiet|no-healthcheck)"

# By the words that start it.
_RUNNERS = {
    ("npx",): _NPX,
    ("npm", "exec"): _NPX,
    ("npm", "x"): _NPX,
    ("bunx",): _NPX,
    ("bun", "x"): _NPX,
    ("pnpx",): _NPX,
    ("pnpm", "dlx"): _NPX,
    ("yarn", "dlx"): _NPX,
    ("uvx",): _UVX,
    ("uv", "tool", "run"): _UVX,
    ("pipx", "run"): _PIPX,
    ("dnx",): _DNX,
    ("docker", "run"): _DOCKER,
    ("docker", "container", "run"): _DOCKER,
    ("podman", "run"): _DOCKER,
}

# What these leave out is a path, an address, an archive or an alias.
_PACKAGES = {
    "npm": r"(?P<name>(@[\w-][\w.-]*/)?\w[\w.-]*)(@(?P<version>[\w.^~<>=*|+ -]+))?",
    "pypi": (
        r"(?P<name>\w[\w.-]*)(?P<extras>\[[\w, .-]+\])?"
        r"((@|==(?=\d[\w.!+-]*$)|(?=[<>=!~]))(?P<version>[\w.!+*<>=~, -]+))?"
    ),
    "nuget": r"(?P<name>\w[\w.-]*)(@(?P<version>[\w.*+-]+))?",
    "oci": r"(?P<name>([\w.-]+:\d+/)?\w[\w./-]*)((:[\w.-]+)?@(?P<digest>sha256:[0-9a-f]{64})|:(?P<version>[\w.-]+))?",
}
_FILES = (".tgz", ".tar", ".tar.gz", ".whl", ".zip")


def package_of(server: Server) -> Package | None:
    """The registry package that a server's command fetches and runs, if it does."""
    return None if server.remote else _package_in(tuple(_words_of(server)))


@lru_cache(maxsize=2**10)  # Each copy of a server has the same words.
def _package_in(words: tuple[str, ...]) -> Package | None:
    run = read_run(words)
    return run.package if run else None


def with_version(server: Server, version: str) -> Server:
    """The same server, asking for another version of its package. Every other word stays as it is."""
    run = run_of(server)
    if run is None:
        raise Error("its command does not run a package from a registry")
    package = run.package._replace(version=version)
    word = _words_of(server)[run.package_at]
    flag = word[: word.index("=") + 1] if word.startswith("-") else ""
    spelled = str(package)
    if package.ecosystem == "pypi" and "@" in word and package.is_exact:
        spelled = spelled.replace("==", "@")
    args = list(server.args)
    args[run.package_at - 1] = value(flag + spelled)
    return server._replace(args=tuple(args))


def quick_when_offline(server: Server) -> Server:
    """Spare an npx entry the 70 seconds for which npm retries a registry that is down, before it uses its cache.

    `--prefer-offline` would too, but under it a version that is newer than the cached list of versions cannot start.
    """
    run = run_of(server)
    if run is None or run.runner != "npx" or any(flag.startswith("--fetch-") for flag, _ in run.options):
        return server
    args = list(server.args)
    position = run.runner_at  # Among the arguments, which leave out the command, this is just after the runner.
    if args[position] == value("-y"):
        position += 1
    args.insert(position, value("--fetch-retry-mintimeout=50"))
    return server._replace(args=tuple(args))


def run_of(server: Server) -> Run | None:
    """A server's command line, if it is a runner's and names its package outright."""
    return None if server.remote else read_run(_words_of(server))


def read_run(words: Sequence[str]) -> Run | None:
    """A command line, if it is a runner's."""
    runner_at = 0
    if _plain_name(words[0]) == "cmd" and len(words) > 2 and words[1].lower() == "/c":
        runner_at = 2
    runner = _plain_name(words[runner_at])
    for start, grammar in _RUNNERS.items():
        options_at = runner_at + len(start)
        if (runner, *words[runner_at + 1 : options_at]) == start:
            return _read_options(words, grammar, runner_at, options_at)
    return None


def read_package(ecosystem: Ecosystem, text: str) -> Package | None:
    """A package as a command line names it, unless the text is something else, such as a path or an address."""
    match = re.fullmatch(_PACKAGES[ecosystem], text, re.ASCII)
    if match is None or text.endswith(_FILES):
        return None
    parts = match.groupdict("")
    return Package(ecosystem, parts["name"], parts.get("digest") or parts["version"], parts.get("extras", ""))


def _read_options(words: Sequence[str], grammar: _Grammar, runner_at: int, at: int) -> Run | None:
    options: list[Option] = []
    named: tuple[str, int] | None = None  # The package and its position, where an option gives it.
    while at < len(words) and words[at].startswith("-"):
        flag, equals, text = words[at].partition("=")
        if flag == "--":
            at += 1
            break
        if not equals and _takes_value(grammar, flag) and at + 1 < len(words):
            at += 1
            text = words[at]
        if flag in grammar.naming.split() and named is None:
            named = text, at
        else:
            options.append((flag, text))
        at += 1
    if at == len(words):
        return None

    text, package_at = named or (words[at], at)
    package = read_package(grammar.ecosystem, text)
    if package is None:
        return None
    runner = _plain_name(words[runner_at])
    arguments_at = at + 1
    if runner == "npm" and words[at - 1] != "--" and list(words[at + 1 : at + 2]) == ["--"]:
        arguments_at += 1  # Unlike npx, `npm exec` reads options after the package too, until this mark.
    program = words[at] if named else ""
    return Run(runner, runner_at, package, package_at, program, tuple(options), arguments_at)


def _takes_value(grammar: _Grammar, flag: str) -> bool:
    if grammar is _DOCKER:
        # `-p8080` has its value, whereas `-ite` is two switches and an option that awaits one.
        has_its_value = not flag.startswith("--") and len(flag) > 2 and not re.fullmatch(r"-[ditPq]+\w", flag)
        return not has_its_value and not re.fullmatch(_DOCKER_SWITCHES, flag)
    return flag in grammar.naming.split() or flag in grammar.valued.split()


def _plain_name(command: str) -> str:
    """A program's name without its folder or Windows' suffix, whichever system the entry was written on."""
    name = command.replace("\\", "/").rpartition("/")[2].lower()
    return name.removesuffix(".exe").removesuffix(".cmd")


def _words_of(server: Server) -> list[str]:
    return [_word(text) for text in (server.command, *server.args)]


def _word(text: Value) -> str:
    return "".join(part if isinstance(part, str) else _REFERENCE for part in text)
