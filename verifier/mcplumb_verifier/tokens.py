"""Where sign-ins are kept. The caller supplies the store."""

from pathlib import Path
from typing import Protocol


class TokenStore(Protocol):
    """Secret text by key, shared between processes. Keys are any text and are not secret."""

    def load(self, key: str) -> str | None: ...

    def save(self, key: str, value: str) -> None: ...

    def delete(self, key: str) -> None: ...

    def lock_path(self, key: str) -> Path | None:
        """A file that every process using this store can lock while it changes `key`. None if there is no other."""
        ...


class InMemory:
    """A token store that no other process sees, and that ends with this one."""

    def __init__(self) -> None:
        self._values: dict[str, str] = {}

    def load(self, key: str) -> str | None:
        return self._values.get(key)

    def save(self, key: str, value: str) -> None:
        self._values[key] = value

    def delete(self, key: str) -> None:
        del self._values[key]

    def lock_path(self, key: str) -> None:
        return None
