"""One MCP server in front of all the others: exposure, tool search and scripts."""
