"""Scripts that call tools, run in QuickJS in a process of their own."""

import importlib.util
from pathlib import Path


def engine_folder() -> Path | None:
    """Where the engine is installed. On a platform for which it has no wheel, it is not."""
    spec = importlib.util.find_spec("_quickjs")
    return Path(spec.origin).parent if spec and spec.origin else None
