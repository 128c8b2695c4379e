"""How many servers can run at once, given the system's limit on a process's open files."""

import sys
from contextlib import suppress

_MOST_AT_ONCE = 64
_FILES_FOR_A_SERVER = 8  # Three pipes and its guard's, and those that are open only while it starts.
_FILES_FOR_OURSELVES = 32
_FILES_WANTED = 4096


def servers_at_once() -> int:
    """How many servers may run side by side, for work that can take them in turn."""
    if sys.platform == "win32":
        return _MOST_AT_ONCE
    import resource

    allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if allowed == resource.RLIM_INFINITY:
        return _MOST_AT_ONCE
    room = (allowed - _FILES_FOR_OURSELVES) // _FILES_FOR_A_SERVER
    return max(1, min(room, _MOST_AT_ONCE))


def make_room() -> None:
    """Raise the limit, for work that keeps all its servers running. On macOS it starts at 256 files."""
    if sys.platform != "win32":
        import resource

        allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _FILES_WANTED if ceiling == resource.RLIM_INFINITY else min(_FILES_WANTED, ceiling)
        if allowed != resource.RLIM_INFINITY and allowed < wanted:
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, ceiling))
