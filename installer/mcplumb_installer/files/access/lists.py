"""Windows's access lists in their text form, SDDL. `D:P(A;;FA;;;SY)` allows full access to the system alone."""

import re

# The system, administrators, the built-in administrator, and two ways of saying "the owner". Like root, the first three
# could read the file whatever its list said.
_INSIDERS = {"SY", "BA", "LA", "OW", "CO"}


def only_for(user: str) -> str:
    """The list of a private file. `user` is a security identifier."""
    return f"D:P(A;;FA;;;{user})(A;;FA;;;SY)(A;;FA;;;BA)"


def admits_only(user: str, access_list: str) -> bool:
    """Whether a list lets no other user in. A file that has none, as on a USB stick, is open to all."""
    # Each is (KIND;FLAGS;RIGHTS;OBJECT;INHERITED OBJECT;TRUSTEE).
    entries = [entry.split(";") for entry in re.findall(r"\(([^()]*)", access_list) if entry.count(";") >= 5]
    admitted = {trustee for kind, _, _, _, _, trustee, *_ in entries if not kind.endswith("D")}  # D is for "deny".
    return bool(entries) and admitted <= {user, *_INSIDERS}
