"""The gateway's own tools, through which a model reaches those that are not declared to it."""

from collections.abc import Iterable
from typing import NamedTuple

from mcplumb_gateway.backend import Backend
from mcplumb_verifier.protocol import Json, dig, excerpt

SEARCH_LIMIT = 8
MAX_SEARCH_LIMIT = 100


class Risk(NamedTuple):
    """What a tool may do, going by its annotations. The protocol assumes the worst of one that has none."""

    writes: bool = True
    destroys: bool = True
    reaches_out: bool = True

    @classmethod
    def of(cls, definition: Json) -> "Risk":
        writes = dig(definition, "annotations", "readOnlyHint") is not True
        destroys = writes and dig(definition, "annotations", "destructiveHint") is not False
        return cls(writes, destroys, dig(definition, "annotations", "openWorldHint") is not False)

    @classmethod
    def worst(cls, risks: Iterable["Risk"]) -> "Risk":
        return cls(*map(any, zip(*risks, strict=True)))

    @property
    def annotations(self) -> Json:
        return {"readOnlyHint": not self.writes, "destructiveHint": self.destroys, "openWorldHint": self.reaches_out}


HARMLESS = Risk(writes=False, destroys=False, reaches_out=False)


def define(name: str, description: str, risk: Risk, required: Json, optional: Json) -> Json:
    schema = {"type": "object", "properties": required | optional, "required": list(required)}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": risk.annotations}


def text(*texts: str, failed: bool = False) -> Json:
    """A tool's result."""
    return {"content": [{"type": "text", "text": each} for each in texts], "isError": failed}


def tool_search(backends: Iterable[Backend]) -> Json:
    # From the config alone, so that a server's start does not spoil the model's prompt cache.
    servers = "".join(f"\n- {b.name}: {excerpt(b.server.description)}".rstrip(": ") for b in backends)
    return define(
        "tool_search",
        f"Find tools by keywords, and get their names and input schemas. Searches these MCP servers:{servers}",
        HARMLESS,
        {"query": {"type": "string", "description": "What you want to do. Empty lists tools."}},
        {
            "server": {"type": "string", "description": "Only this server's tools."},
            "limit": {"type": "integer", "minimum": 1, "maximum": MAX_SEARCH_LIMIT},
        },
    )


def tool_call(risk: Risk) -> Json:
    return define(
        "tool_call",
        "Call a tool that tool_search found.",
        risk,
        {"name": {"type": "string"}},
        {"arguments": {"type": "object", "additionalProperties": True}},
    )


def codemode(risk: Risk) -> Json:
    return define("codemode", _CODEMODE, risk, {"code": {"type": "string"}}, {})


_CODEMODE = """\
Run JavaScript that calls the tools that tool_search finds. Use it to chain calls, to run them in parallel and to \
filter large results: only what the script outputs comes back. The code is the body of an async function, with no \
files, network, timers or modules.
- await tools.mcp__SERVER__TOOL(args) gives {content, structuredContent, isError}, or rejects if the call cannot be made
- return VALUE, text(VALUE), image(BLOCK) and console.log(...) output; exit() ends the script
- await searchTools(query, {limit, namespace}) gives [{name, description}]
- await describeTool(name) gives its definition, with inputSchema
Line one may be: // @options: {"timeout_ms": 300000, "max_output_tokens": 10000}"""
