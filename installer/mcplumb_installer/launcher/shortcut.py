"""Start a local server that needs only variables, secrets kept in files, and a directory.

`start` does that too, but loading the model and the store takes several times as long as Python itself does to start.
This works on plain strings instead, leaves every other entry and every error to `start`, and is tested against it.
"""

# pathlib is among the imports that this module is here to avoid.
# ruff: noqa: PTH109, PTH110, PTH111, PTH117, PTH118, PTH120, PTH123

import os
import re
import sys
from collections.abc import Sequence

from mcplumb_installer.launcher.process import CAN_EXEC, become, inherited

_OPTIONS = ("--name", "--scope", "--project", "--cwd", "--env")
_REFERENCE = re.compile(r"@\{(?:#(?P<code>\d{1,3})|\.|(?P<name>[A-Za-z_]\w*)(?:=(?P<default>[^{}%]*))?)\}", re.ASCII)


class NotSimple(Exception):
    pass


def attempt(arguments: Sequence[str]) -> None:
    """If this returns, nothing has happened."""
    if not CAN_EXEC:
        return
    here = None
    try:
        words, env, directory = prepare(arguments)
        here = os.getcwd()
        os.chdir(directory)
        become(words, env)
    except (NotSimple, OSError, ValueError, LookupError):
        if here:
            os.chdir(here)


def prepare(arguments: Sequence[str]) -> tuple[list[str], dict[str, str], str]:
    """The server's command line, environment and directory."""
    end = 2 * arguments[::2].index("--")
    pairs = list(zip(arguments[:end:2], arguments[1:end:2], strict=True))
    options = dict(pairs)
    name, project = options["--name"], options.get("--project", "")
    is_plain = all(flag in _OPTIONS for flag in options) and options.get("--scope", "user") == "user"
    if not name or not is_plain or "@{" in name + project or any("@{" in _REFERENCE.sub("", w) for w in arguments):
        raise NotSimple

    root = project or _project_root()
    referred = {match["name"] for word in arguments for match in _REFERENCE.finditer(word) if match["name"]}
    env = inherited(referred)
    realm = options.get("--scope", root)
    variables = _stored(f"{realm} (saved environment)", name) | env | _stored(realm, name) if referred else {}

    def filled(match: re.Match[str]) -> str:
        if match["code"]:
            return chr(int(match["code"]))
        text = (variables.get(match["name"]) or match["default"]) if match["name"] else root
        if text is None:
            raise NotSimple
        return text

    for flag, assignment in pairs:
        if flag == "--env":
            key, text = _REFERENCE.sub(filled, assignment).split("=", 1)
            env[key] = text
    cwd = _REFERENCE.sub(filled, options.get("--cwd", ""))
    directory = os.path.join(root, cwd) if cwd or realm != "user" else "."
    return [_REFERENCE.sub(filled, word) for word in arguments[end + 1 :]], env, directory


def _project_root() -> str:
    home = os.path.realpath(os.path.expanduser("~"))
    folder = here = os.getcwd()
    while folder != home:
        if os.path.lexists(f"{folder}/.mcp.json") or os.path.lexists(f"{folder}/.git"):
            return folder
        if folder == (folder := os.path.dirname(folder)):
            break
    return here


def _stored(realm: str, name: str) -> dict[str, str]:
    usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser(usual)
    if not os.path.isabs(data) or data != data.strip():
        raise NotSimple
    folder = f"{data}/mcplumb/secrets"
    if not os.path.exists(f"{folder}/index.json"):
        return {}

    import json

    with open(f"{folder}/index.json", "rb") as index:
        items = json.load(index).get(realm, {}).get(name, {})
    secrets = {}
    for variable, item in items.items():
        with open(f"{folder}/{item}", "rb") as record:
            secrets[variable] = json.load(record)["value"]  # A secret in the keyring has none, and so takes `start`.
    return secrets
