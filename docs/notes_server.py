"""The tutorial's MCP server. It has two tools, and starts only with a token that begins with "demo-"."""

import json
import os
import sys
from typing import Any

TOOLS = {"list_notes": "List the notes.", "delete_notes": "Delete every note."}
NOTES = ["Buy milk", "Mend the tap"]


def result_of(method: str, params: dict[str, Any]) -> dict[str, Any]:
    """The answer to one request."""
    if method == "initialize":
        info = {"name": "notes", "version": "1.0"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": info}
    if method == "tools/list":
        schema = {"type": "object"}
        return {"tools": [{"name": name, "description": text, "inputSchema": schema} for name, text in TOOLS.items()]}
    if method == "tools/call":
        if params["name"] == "delete_notes":
            NOTES.clear()
        return {"content": [{"type": "text", "text": "\n".join(NOTES)}]}
    return {}


if not os.environ.get("NOTES_TOKEN", "").startswith("demo-"):
    sys.exit("Error: NOTES_TOKEN is not valid")

for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = result_of(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
