"""The warning for a listing that puts a secret in its server's URL."""

from dataclasses import replace

from mcplumb_installer.errors import Error
from mcplumb_installer.secrets.detection import looks_secret
from mcplumb_installer.values import Ref, references, value
from mcplumb_registry.listing.listing import Config, Listing


def with_url_warning(listing: Listing) -> Listing:
    """The listing, with a warning if any of its secret settings would be sent as part of the URL."""
    if listing.kind != "hosted" or listing.problem:
        return listing
    try:
        server = listing.recipe(Config({setting.key: [value(Ref(setting.key))] for setting in listing.settings}))
    except Error:
        return listing  # The same failure is reported when the entry is made.
    in_url = {ref.name for ref in references(server.url)}
    secrets = [s.key for s in listing.settings if s.key in in_url and (s.secret or looks_secret(s.key))]
    if not secrets:
        return listing
    warning = (
        f"This listing sends {' and '.join(secrets)} in the server's URL, which servers and proxies often log. "
        "Use a key with few rights, or one that you can easily replace."
    )
    return replace(listing, warnings=(*listing.warnings, warning))
