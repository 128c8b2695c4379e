"""An MCP client that proves a server works, or says why it does not. It knows no config files."""
