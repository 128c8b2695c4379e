"""What clients' own fields say about access."""

from collections.abc import Mapping
from typing import Any


def waives_approval(fields: Mapping[str, Any]) -> list[str]:
    """Which of a client's own fields let tools run without asking."""
    waivers = [key for key in ("autoApprove", "alwaysAllow", "trust") if fields.get(key)]
    return waivers + [key for key in ("default_tools_approval_mode", "tools") if "'approve'" in repr(fields.get(key))]


def restricts(key: str, field: Any) -> bool:
    """Whether the loss of one of a client's own fields could let the server do more."""
    if key in ("default_tools_approval_mode", "tools"):
        return (field != "approve" and "'approve'" not in repr(field)) or "'prompt'" in repr(field)
    return bool(field) and any(word in key.lower() for word in ("sandbox", "exclude", "include", "disabled", "omit"))
