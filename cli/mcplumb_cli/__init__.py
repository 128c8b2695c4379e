"""The `mcp` command: parse, call the library, show the result."""
