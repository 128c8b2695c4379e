"""The variables that a server needs although its entry does not name them, and that some clients would withhold."""

import re
from collections.abc import Collection
from pathlib import Path, PureWindowsPath

from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, literal

# What clients built on the protocol's TypeScript SDK hand on.
SDK_VARIABLES = "HOME|LOGNAME|PATH|SHELL|TERM|USER"
# The SDK's list there, and those that Node adds to every process that it starts.
SDK_VARIABLES_ON_WINDOWS = (
    "APPDATA|HOMEDRIVE|HOMEPATH|LOCALAPPDATA|PATH|PROCESSOR_ARCHITECTURE|PROGRAMFILES|SYSTEMDRIVE|SYSTEMROOT|TEMP"
    "|USERNAME|USERPROFILE|LOGONSERVER|USERDOMAIN|WINDIR"
)

_FOR_A_WINDOW = ("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR")
_FOR_A_DOWNLOAD = (
    *("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "NO_PROXY", "no_proxy"),
    *("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"),
)
# Where a runner's packages are. Its credentials are not among these, since the server would get them too.
_NPM_SETTINGS = ("npm_config_registry", "npm_config_userconfig", "npm_config_globalconfig", "npm_config_cafile")
_FOR_NPM = (*_NPM_SETTINGS, *(name.upper() for name in _NPM_SETTINGS))
_FOR_UV = (
    *("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_INDEX_STRATEGY", "UV_FIND_LINKS"),
    *("UV_CONFIG_FILE", "UV_PYTHON_INSTALL_MIRROR", "UV_NATIVE_TLS", "UV_SYSTEM_CERTS"),
)
_FOR_PIP = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_NO_INDEX", "PIP_CONFIG_FILE", "PIP_CERT")
_FOR_A_CONTAINER = ("DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "CONTAINER_HOST", "XDG_RUNTIME_DIR")

_OPENS_A_WINDOW = r"(?i)playwright|puppeteer|selenium|chrome-devtools|browser-use"
_DOWNLOADERS = {
    **dict.fromkeys(("npx", "npm", "pnpx", "pnpm"), _FOR_NPM),
    "bunx": (*_FOR_NPM, "BUN_CONFIG_REGISTRY"),
    **dict.fromkeys(("uvx", "uv"), _FOR_UV),
    "pipx": _FOR_PIP,
    "dnx": (),
}
_CONTAINERS = ("docker", "podman")

# How shells, Python and JavaScript read a variable.
_READING = r"""(?:\$\{?|\$env:|%(?=\w+%)|environ(?:\[|\.get\()["']|getenv\(["']|\benv\.)([A-Z][A-Z0-9_]+)"""
_LONGEST_SCRIPT = 2**16


def needed_anywhere(server: Server) -> list[str]:
    """The variables that a local server needs on any machine that has them."""
    words = [literal(word) or "" for word in (server.command, *server.args)]
    opens_a_window = any(re.search(_OPENS_A_WINDOW, word) for word in words) and "--headless" not in words
    return list(_FOR_A_WINDOW) if opens_a_window and _program(server) not in _CONTAINERS else []


def needed_on_some_machines(server: Server) -> list[str]:
    """The variables that its runner needs on a machine that is set up with them, such as one behind a proxy."""
    program = _program(server)
    if program in _DOWNLOADERS:
        return [*_DOWNLOADERS[program], *_FOR_A_DOWNLOAD]
    return list(_FOR_A_CONTAINER) if program in _CONTAINERS else []


def read_by_commands(server: Server, root: Path, *, only_under_root: bool = False) -> list[str]:
    """The variables that an entry's commands read, such as a helper for headers, or the scripts that they name."""
    commands = [server.headers_helper, *(ref.name for ref in server.references() if ref.kind == "command")]
    texts = list(filter(None, commands))
    for word in re.findall(r"""[^\s"';|&]+""", " ".join(texts)):
        if not (only_under_root and Path(word).is_absolute()):
            texts.append(_script_at(root / word))
    return list(dict.fromkeys(name for text in texts for name in re.findall(_READING, text)))


def passed_through(server: Server) -> list[str]:
    """The needed variables that an entry hands on as they are. That is plumbing, and no part of the server."""
    handed_on = {name for name, text in server.env.items() if text == (Ref(name),)}
    if not handed_on:
        return []
    needs = dict.fromkeys((*needed_anywhere(server), *needed_on_some_machines(server)))
    return [name for name in needs if name in handed_on]


def without(server: Server, names: Collection[str]) -> Server:
    """A server whose entry does not set these variables."""
    return server._replace(env={name: text for name, text in server.env.items() if name not in names})


def _program(server: Server) -> str:
    return PureWindowsPath(literal(server.command) or "").stem.lower()


def _script_at(path: Path) -> str:
    try:
        is_script = path.is_file() and path.stat().st_size <= _LONGEST_SCRIPT
        return path.read_text(errors="replace") if is_script else ""
    except (OSError, ValueError):
        return ""
