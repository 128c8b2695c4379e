"""What an entry asks for, in the terms of the lock. A lock holds for an entry only while this stays the same."""

import hashlib
import re
from pathlib import Path

from mcplumb_installer.locking.runners import Package, Run, read_package, run_of
from mcplumb_installer.notation import canonical_text
from mcplumb_installer.server import Server

# The runner's options that a locked start honours, by what they do. With any other, it would not run as it did.
_MORE_PACKAGES = {"npm": ("-p", "--package"), "pypi": ("-w", "--with")}
_SHAPING = {
    "npm": ("--ignore-scripts", "--before"),
    "pypi": ("-p", "--python", "--prerelease", "--exclude-newer", "--resolution"),
}
_LOCATING = {
    "npm": ("--registry",),
    "pypi": (
        *("-i", "--index-url", "--index", "--default-index", "--extra-index-url", "--index-strategy"),
        *("--keyring-provider", "--allow-insecure-host", "--native-tls", "--system-certs"),
    ),
}
_IDLE = (
    *("-y", "--yes", "-q", "--quiet", "--silent", "--loglevel", "--no-progress", "--isolated"),
    *("--prefer-offline", "--prefer-online", "--offline", "--refresh", "-n", "--no-cache", "-U", "--upgrade"),
    *("--fetch-retries", "--fetch-retry-mintimeout"),
)

_BUNDLE = r"[\\/]bundles[\\/]([0-9a-f]{32})\b"


def request_of(server: Server) -> str:
    """One line with no path, address or secret in it, such as `npm:@acme/notes@latest`."""
    if server.remote:
        address = canonical_text(server.url).partition("?")[0]
        return f"remote:{_digest(address)}"
    run = run_of(server)
    if run and not obstacle(run):
        return request_of_run(run)
    line = " ".join(canonical_text(text) for text in (server.command, *server.args, server.cwd))
    if bundle := re.search(_BUNDLE, line):
        return f"bundle:{bundle[1]}"  # Its folder is named after the hash of its archive.
    return f"command:{_digest(canonical_text(server.command))}"


def request_of_run(run: Run) -> str:
    """The packages, the options that shape their tree, and the program."""
    words = [f"{run.package.ecosystem}:{run.package}"]
    if run.package.ecosystem == "oci":
        return words[0]
    words += [f"--with={package}" for package in packages_of(run)[1:]]
    words += shaping_options(run)
    if run.program:
        words.append(run.program)
    return " ".join(words)


def only_names_version(server: Server, request: str, version: str) -> bool:
    """Whether an entry asks for just what `request` did, except that it names this version of the package."""
    run = run_of(server)
    if run is None or obstacle(run) or run.package.version != version:
        return False
    _, _, spelled = request.partition(" ")[0].partition(":")
    asked = read_package(run.package.ecosystem, spelled)
    if asked is None:
        return False
    return request_of_run(run._replace(package=run.package._replace(version=asked.version))) == request


def why_tools_alone(server: Server, root: Path) -> str:
    """Why the code of a server of the project at `root` cannot be locked, or nothing if it can."""
    if server.remote:
        return "it runs elsewhere"
    run = run_of(server)
    if run is None:
        return "its command does not name a registry's package"
    if is_installed_in(root, run.package):
        return f"{run.runner} runs the project's own copy of {run.package.name}"
    return obstacle(run)


def is_installed_in(root: Path, package: Package) -> bool:
    """Whether npx would run a project's own dependency for this name, which the project's own lock then holds."""
    own = f"node_modules/{package.name}/package.json", f"node_modules/.bin/{package.name}"
    return package.ecosystem == "npm" and not package.version and any((root / path).exists() for path in own)


def obstacle(run: Run) -> str:
    """Why this command line's code cannot be locked, or nothing if it can."""
    ecosystem = run.package.ecosystem
    if ecosystem == "oci":
        return ""
    if ecosystem == "nuget":
        return "packages from NuGet cannot be locked"
    if run.program and not re.fullmatch(r"\w[\w.-]*", run.program):
        return "its program is not one of the package's"
    for flag, text in run.options:
        if flag in _MORE_PACKAGES[ecosystem]:
            if not all(read_package(ecosystem, each) for each in _listed(text)):
                return f"its {flag} names something that is not a registry's package"
        elif flag in _SHAPING[ecosystem]:
            if not re.fullmatch(r"[\w.:+<>=~, -]*", text):
                return f"its {flag} depends on this machine"
        elif flag not in (*_LOCATING[ecosystem], *_IDLE):
            return f"a locked start cannot honour {run.runner}'s option {flag}"
    return ""


def packages_of(run: Run) -> list[Package]:
    """The server's package, then any that are installed along with it."""
    ecosystem = run.package.ecosystem
    named = [each for flag, text in run.options if flag in _MORE_PACKAGES[ecosystem] for each in _listed(text)]
    more = [read_package(ecosystem, text) for text in named]
    return [run.package, *filter(None, more)]


def shaping_options(run: Run) -> list[str]:
    """The runner's options that decide what the tree holds."""
    return _options(run, _SHAPING[run.package.ecosystem])


def locating_options(run: Run) -> list[str]:
    """The runner's options that say where packages come from. They stay in the entry, and never enter the lock."""
    return _options(run, _LOCATING[run.package.ecosystem])


def _options(run: Run, flags: tuple[str, ...]) -> list[str]:
    return [f"{flag}={text}" if text else flag for flag, text in run.options if flag in flags]


def _listed(text: str) -> list[str]:
    """`a,b>=1,<2` is two packages: a comma before a name parts them, unless it is between extras."""
    return re.split(r",\s*(?=\w)(?![^\[]*\])", text)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
