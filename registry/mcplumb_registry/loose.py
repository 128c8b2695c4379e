"""Read JSON that strangers wrote: a field of the wrong type counts as absent."""

import json
from typing import Any

Json = dict[str, Any]


def parse(data: bytes) -> Json | None:
    try:
        # The round trip replaces half an emoji, left by a cut-off description, which could never be printed or saved.
        found = json.loads(json.dumps(json.loads(data), ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def text(parent: Json, key: str) -> str:
    return found if isinstance(found := parent.get(key), str) else ""


def count(parent: Json, key: str) -> int:
    return found if type(found := parent.get(key)) is int else 0


def table(parent: Json, key: str) -> Json:
    return found if isinstance(found := parent.get(key), dict) else {}


def items(parent: Json, key: str) -> list[Any]:
    return found if isinstance(found := parent.get(key), list) else []


def tables(parent: Json, key: str) -> list[Json]:
    return [item for item in items(parent, key) if isinstance(item, dict)]
