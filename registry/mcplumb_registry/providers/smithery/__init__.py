"""The Smithery registry."""

from mcplumb_registry.providers.provider import Location

LOCATION = Location("SMITHERY_BASE_URL", "https://api.smithery.ai")
SITE = Location("SMITHERY_URL", "https://smithery.ai")  # Where users sign in.
