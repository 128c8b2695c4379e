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
    as_references = {setting.key: [value(Ref(setting.key))] for setting in listing.settings}
    try:
        server = listing.recipe(Config(as_references))
    except Error:
        return listing  # The same failure is reported when the entry is made.
    keys_in_url = {ref.name for ref in references(server.url)}
    in_url = [setting for setting in listing.settings if setting.key in keys_in_url]
    secrets = [setting.key for setting in in_url if setting.secret or looks_secret(setting.key)]
    if not secrets:
        return listing
    warning = (
        f"This listing sends {' and '.join(secrets)} in the server's URL, which servers and proxies often log. "
        "Use a key with few rights, or one that you can easily replace."
    )
    return replace(listing, warnings=(*listing.warnings, warning))
