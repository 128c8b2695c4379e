"""The ways that JSON-RPC messages travel: a child process, streamable HTTP and legacy SSE."""
