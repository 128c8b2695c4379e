"""The files under docs/ that are made from the code."""

from pathlib import Path

from scripts.generated import clients, commands, schema

DOCS = Path(__file__).parents[2] / "docs"
FILES = {"clients.md": clients.page, "commands.md": commands.page, "mcp.schema.json": schema.text}
