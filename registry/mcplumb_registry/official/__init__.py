"""The official MCP Registry, or any other that speaks its API."""

from mcplumb_registry.official.query import Row, pages, search

__all__ = ["Row", "pages", "search"]
