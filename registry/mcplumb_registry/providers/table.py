"""The providers. A new source of listings is one module and one row here."""

from mcplumb_installer.errors import UsageError
from mcplumb_installer.host import Host
from mcplumb_registry.providers.builtin.provider import Builtin
from mcplumb_registry.providers.bundle.provider import Bundles
from mcplumb_registry.providers.official.provider import Official
from mcplumb_registry.providers.package.provider import Npm, Oci, PyPI
from mcplumb_registry.providers.provider import Provider, Registry
from mcplumb_registry.providers.smithery.provider import Smithery

BUILTIN = Builtin()
SMITHERY = Smithery()
OFFICIAL = Official()

# Each table is by prefix, and takes in the one before it.
REGISTRIES: dict[str, Registry] = {registry.prefix: registry for registry in (SMITHERY, OFFICIAL)}
SEARCHED: dict[str, Provider] = {BUILTIN.prefix: BUILTIN, **REGISTRIES}
PROVIDERS: dict[str, Provider] = SEARCHED | {
    provider.prefix: provider for provider in (Npm(), PyPI(), Oci(), Bundles())
}


def chosen(registry: str | None) -> list[str]:
    """The prefixes of the providers to search: the one that the user named, or else all."""
    if registry is None:
        return list(SEARCHED)
    if registry not in SEARCHED:
        raise UsageError(f"{registry} is not a registry.", f"Use one of {', '.join(SEARCHED)}.")
    return [registry]


def address(prefix: str, host: Host | None = None) -> str:
    """Where a provider is, as receipts and the local index record it. Empty for the usual place."""
    if prefix not in REGISTRIES:
        return ""
    return REGISTRIES[prefix].location.recorded(host or Host())
