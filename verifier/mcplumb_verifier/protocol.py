"""The shapes of JSON-RPC and MCP messages, with no I/O."""

import json
from typing import Any

Json = dict[str, Any]
Id = str | int | float | None

HANDSHAKE_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
STATELESS_VERSION = "2026-07-28"
META = "io.modelcontextprotocol/"
INITIALIZED = "notifications/initialized"

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
HEADER_MISMATCH = -32020
CAPABILITY_NEEDED = -32021
UNSUPPORTED_VERSION = -32022
STATELESS_ERRORS = (HEADER_MISMATCH, CAPABILITY_NEEDED, UNSUPPORTED_VERSION)

CLIENT_INFO = {"name": "mcplumb", "version": "0.2.0"}

_EXCERPT_LENGTH = 300


def encode(value: object) -> bytes:
    """A value as JSON on one line."""
    return json.dumps(value, separators=(",", ":")).encode()


def decode(data: bytes | str) -> Any:
    """The JSON value in `data`, or None. Like other clients, this forgives a BOM and bytes that are not UTF-8."""
    if isinstance(data, bytes):
        data = data.decode(errors="replace").removeprefix("\ufeff")
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def dig(value: object, *keys: str) -> Any:
    """`value[key][key]...`, or None where a peer sent another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def strings(value: object) -> list[str]:
    """The strings in a list, or none where a peer sent another shape."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, str)]


def is_message(value: object) -> bool:
    """Whether a value is a well-formed request, notification or reply."""
    if not isinstance(value, dict) or value.get("jsonrpc") != "2.0" or not isinstance(value.get("id"), Id):
        return False
    if "method" in value:
        return isinstance(value["method"], str) and isinstance(value.get("params"), dict | None)
    return "result" in value or "error" in value


def is_request(message: Json) -> bool:
    """Whether a message wants a reply."""
    return "method" in message and "id" in message


def request(id: Id, method: str, params: Json) -> Json:
    """A message that wants a reply."""
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def notification(method: str, params: Json | None = None) -> Json:
    """A message that wants no reply."""
    message: Json = {"jsonrpc": "2.0", "method": method}
    if params is not None:
        message["params"] = params
    return message


def success(id: Id, result: Json) -> Json:
    """The reply to a request that worked."""
    return {"jsonrpc": "2.0", "id": id, "result": result}


def error(id: Id, code: int, text: str) -> Json:
    """The reply to a request that failed."""
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": text}}


def error_text(reply: Json) -> str:
    """The message and code of a reply's error, as one short line."""
    message = excerpt(dig(reply, "error", "message"))
    code = excerpt(dig(reply, "error", "code"))
    return f"{message} (code {code})"


def excerpt(value: object) -> str:
    """A peer's words, as one short line."""
    text = " ".join(str(value).split())
    if len(text) <= _EXCERPT_LENGTH:
        return text
    # Cut between words: whoever masks a secret later would not recognise half of it.
    last_gap = max(text.rfind(gap, 0, _EXCERPT_LENGTH) for gap in " \"',")
    return text[: last_gap + 1] + "..."


def with_params(message: Json, **params: Any) -> Json:
    """A copy of a message that has these params besides its own."""
    own = message.get("params") or {}
    return message | {"params": own | params}


def stateless_version(message: Json) -> str | None:
    """The version that a message of the stateless era declares."""
    version = dig(message, "params", "_meta", f"{META}protocolVersion")
    return version if isinstance(version, str) else None


def as_stateless(message: Json, hello: Json) -> Json:
    """`message` with what the handshake era says once, in the `hello` that is the params of `initialize`."""
    meta = dig(message, "params", "_meta")
    if not isinstance(meta, dict):
        meta = {}
    introduction = {
        f"{META}protocolVersion": STATELESS_VERSION,
        f"{META}clientCapabilities": hello.get("capabilities", {}),
        f"{META}clientInfo": hello.get("clientInfo", CLIENT_INFO),
    }
    return with_params(message, _meta=meta | introduction)
