"""Read JSON that strangers wrote: a field of the wrong type counts as absent."""

import json
from typing import Any

Json = dict[str, Any]


def parse(data: bytes) -> Json | None:
    """The JSON object in `data`, or None if it holds anything else."""
    try:
        as_sent = json.dumps(json.loads(data), ensure_ascii=False)
        # This replaces half an emoji, left by a cut-off description, which could never be printed or saved.
        found = json.loads(as_sent.encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def text(parent: Json, key: str) -> str:
    """A field that should be a string."""
    found = parent.get(key)
    return found if isinstance(found, str) else ""


def count(parent: Json, key: str) -> int:
    """A field that should be a whole number."""
    found = parent.get(key)
    return found if type(found) is int else 0


def table(parent: Json, key: str) -> Json:
    """A field that should be an object."""
    found = parent.get(key)
    return found if isinstance(found, dict) else {}


def items(parent: Json, key: str) -> list[Any]:
    """A field that should be a list."""
    found = parent.get(key)
    return found if isinstance(found, list) else []


def tables(parent: Json, key: str) -> list[Json]:
    """A field that should be a list of objects."""
    return [item for item in items(parent, key) if isinstance(item, dict)]
