"""The Smithery registry."""

from mcplumb_registry.smithery.query import search

__all__ = ["search"]
