"""What each client's own loader does with the mistakes that our reader forgives.

A client that is not listed gets the checks that follow from its dialect alone, and the doubtful ones as warnings.
"""

import io
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from mcplumb_installer.clients.dialect import Raw
from mcplumb_installer.files.documents import dig, read_text
from mcplumb_installer.host import Host


class Loader(NamedTuple):
    types: Collection[str] | None = None  # Those that it takes besides the ones we write. None if it goes by no type.
    needs_type: Collection[str] = ()  # Entries with one of these keys are refused without a type.
    honours: Collection[str] = ()  # Keys that it takes besides the ones we write.
    strings_only: bool = False  # In `env`.
    checks_names: bool = False
    is_fatal: Callable[[Raw], bool] = lambda raw: False  # Whether this entry, if it is bad, costs the whole file.
    refusals: Callable[[Raw], Iterator[tuple[str, str]]] = lambda raw: iter(())  # Each a cause and its fix.
    # The variables that it defines itself. None where it has a store of them that we cannot look into.
    variables: Callable[[Host], Collection[str]] | None = lambda host: ()


def _claude_refusals(raw: Raw) -> Iterator[tuple[str, str]]:
    if "url" in raw and raw.get("tools") == ["*"]:
        yield 'it has Copilot CLI\'s "tools": ["*"]', "Remove that key. Copilot CLI allows every tool without it."
    if raw.get("oauth") is False:
        yield '"oauth" is false', "Remove that key."
    if isinstance(dig(raw, ("oauth", "scopes")), list):
        yield "oauth.scopes is a list", "Write the scopes as one string, with spaces between."
    if isinstance(timeout := raw.get("timeout"), float) and not timeout.is_integer():
        yield "its timeout is a fraction", "Give it in whole milliseconds."


def _codex_refusals(raw: Raw) -> Iterator[tuple[str, str]]:
    if "bearer_token" in raw:
        yield "it has bearer_token", "Put the token in a variable, and name that in bearer_token_env_var."
    stdio_keys = ("args", "env", "env_vars", "cwd")
    remote_keys = ("http_headers", "env_http_headers", "bearer_token_env_var", "oauth")
    own, foreign = ("url", stdio_keys) if "url" in raw else ("command", remote_keys)
    for key in foreign:
        if key in raw:
            yield f"it has {key} beside {own}", f"Remove {key}."


def _opencode_refusals(raw: Raw) -> Iterator[tuple[str, str]]:
    if isinstance(raw.get("command"), str) or "args" in raw:
        yield "its command is not one list", 'Write "command": ["PROGRAM", "ARGUMENT", ...], with no "args".'


def _qwen_refusals(raw: Raw) -> Iterator[tuple[str, str]]:
    if "url" in raw and "httpUrl" not in raw and raw.get("type", "sse") != "sse":
        yield 'it takes "url" for SSE, whatever the type says', 'Rename that key to "httpUrl".'


def _claude_variables(host: Host) -> list[str]:
    files = [host.folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json"]
    files += [host.root / ".claude" / name for name in ("settings.json", "settings.local.json")]
    blocks = (host.read(path).get(("env",)) for path in files)
    return [name for block in blocks if isinstance(block, dict) for name in block]


def _env_files(own_folder: str) -> Callable[[Host], list[str]]:
    def variables(host: Host) -> list[str]:
        import dotenv

        paths = [base / name for base in (host.root, host.home) for name in (f"{own_folder}/.env", ".env")]
        texts = (read_text(path) for path in paths if path.is_file())  # `.env` is also a name for a virtualenv.
        return [name for text in texts for name in dotenv.dotenv_values(stream=io.StringIO(text), interpolate=False)]

    return variables


def _always(raw: Raw) -> bool:
    return True


_OPENCODE = Loader(
    types=(),
    needs_type=("command", "url"),
    is_fatal=lambda raw: "enabled" not in raw,  # With that key, any entry passes for a mere switch.
    refusals=_opencode_refusals,
)

LOADERS = {
    "claude-code": Loader(
        types=("streamable-http",),
        needs_type=("url",),
        strings_only=True,
        refusals=_claude_refusals,
        variables=_claude_variables,
    ),
    "claude-desktop": Loader(),
    "cline": Loader(types=(), is_fatal=_always),
    "codex": Loader(strings_only=True, is_fatal=_always, refusals=_codex_refusals),
    "continue": Loader(types=(), honours=("headers",), variables=None),
    "copilot": Loader(types=("local", "streamable-http"), honours=("disabled",), strings_only=True),
    "factory": Loader(types=(), needs_type=("url",), strings_only=True),
    "gemini": Loader(honours=("httpUrl",), strings_only=True, variables=_env_files(".gemini")),
    "goose": Loader(types=(), needs_type=("cmd", "uri"), variables=None),
    "grok": Loader(),
    "kilo": _OPENCODE,
    "kimi": Loader(types=(), strings_only=True, is_fatal=lambda raw: raw.keys() != {"enabled"}),
    "omp": Loader(types=()),
    "opencode": _OPENCODE._replace(honours=("disabled",)),
    "pi": Loader(types=("streamable-http",), strings_only=True, checks_names=True),
    "qwen": Loader(honours=("httpUrl",), refusals=_qwen_refusals, variables=_env_files(".qwen")),
    "roo": Loader(types=(), is_fatal=_always),
    "vscode": Loader(),
    "zed": Loader(),
}
