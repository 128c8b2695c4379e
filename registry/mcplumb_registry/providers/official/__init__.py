"""The official MCP Registry, or any other that speaks its API."""

from mcplumb_registry.providers.provider import Location

LOCATION = Location("MCP_REGISTRY_URL", "https://registry.modelcontextprotocol.io", route=r"/v0(\.1)?(/servers)?")
