"""What can be said of an entry without starting it."""

from mcplumb_installer.clients.client import Entry
from mcplumb_installer.errors import NotAServer
from mcplumb_installer.host import Host
from mcplumb_installer.secrets.masks import mask
from mcplumb_installer.state import trust
from mcplumb_verifier.report import Report


def why_not_started(host: Host, entry: Entry) -> Report | None:
    """Why an entry is not to be started, if it is not."""
    if entry.server is None:
        if isinstance(entry.problem, NotAServer):
            return Report("unchecked", mask(str(entry.problem)), cause="bad-entry")
        hint = f"Fix it in {host.show(entry.place.path)}, or remove it."
        return Report("failed", mask(str(entry.problem)), hint, "bad-entry")
    if not entry.server.enabled:
        return Report("disabled")
    if not trust.is_trusted(host, entry):
        return Report("untrusted", trust.untrusted().message, trust.untrusted().hint, "untrusted")
    return None


def unstarted(host: Host, entry: Entry) -> Report:
    """The report on an entry, for a command that starts nothing."""
    return why_not_started(host, entry) or Report("unchecked")
