"""Where sign-ins are kept. The caller supplies the store."""

from pathlib import Path
from typing import Protocol


class TokenStore(Protocol):
    """Secret text by key, shared between processes. Keys are any text and are not secret."""

    def load(self, key: str) -> str | None: ...

    def save(self, key: str, value: str) -> None: ...

    def delete(self, key: str) -> None: ...

    def lock_path(self, key: str) -> Path:
        """A file that every process using this store can lock while it changes `key`."""
        ...
