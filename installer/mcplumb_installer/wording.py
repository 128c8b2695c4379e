"""Our own terms in the words of a user, for messages."""

from collections.abc import Iterable

from mcplumb_installer.parts import ASK_RULES, STORED_SECRET, TOOL_FILTER

_PARTS = {
    "transport": "the kind of connection",
    "command": "the command",
    "args": "the arguments",
    "cwd": "the working folder",
    "env_file": "the env file",
    "url": "the address",
    "headers_helper": "the command that supplies headers",
    "client_id": "the OAuth client ID",
    "client_secret": "the OAuth client secret",
    "client_metadata_url": "the OAuth client metadata address",
    "scopes": "the OAuth scopes",
    "callback_port": "the OAuth callback port",
    "redirect_uri": "the OAuth redirect address",
    "grant_type": "the OAuth grant type",
    "timeout": "the timeout",
    "startup_timeout": "the startup timeout",
    "description": "the description",
    "protocol": "the protocol version",
    "enabled": "the on/off switch",
    "exposure": "the tools' exposure modes",
    TOOL_FILTER: "the tool filter",
    ASK_RULES: "the rules to ask first",
}


def in_words(*parts: str) -> str:
    """Parts of a server as a phrase: `env.MODE` is "the variable MODE". What is no part's name stays as it is."""
    secrets = [part.removeprefix(f"{STORED_SECRET} ") for part in parts if part.startswith(STORED_SECRET)]
    said_already = {_phrase(f"env.{name}") for name in secrets}  # A secret and its variable are one thing to the user.
    return listed(phrase for phrase in map(_phrase, parts) if phrase not in said_already)


def listed(items: Iterable[str]) -> str:
    """Each once, as in "a, b and c"."""
    *first, last = dict.fromkeys(items) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def _phrase(part: str) -> str:
    field, _, key = part.partition(".")
    if field == "env" and key:
        return f"the variable {key}"
    if field == "headers" and key:
        return f"the header {key}"
    if field == "extras" and key:
        _client, _, key = key.partition(".")
        return f"the setting {key}"
    return _PARTS.get(part, part)
