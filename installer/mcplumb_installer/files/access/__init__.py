"""Who can read a file: by its mode on Linux and macOS, and by its access list on Windows.

This follows the system that we really run on, and not a `Host`'s platform, since it is that system which guards files.
"""

import sys

if sys.platform == "win32":
    from mcplumb_installer.files.access.windows import copy_access, is_owner_only, restrict
else:
    from mcplumb_installer.files.access.posix import copy_access, is_owner_only, restrict

__all__ = ["copy_access", "is_owner_only", "restrict"]
