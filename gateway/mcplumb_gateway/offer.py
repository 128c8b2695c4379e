"""The gateway's own tools, through which a model reaches those that are not declared to it."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from mcplumb_gateway.backend import Backend
from mcplumb_verifier.protocol import Json, dig, excerpt

SEARCH_LIMIT = 8
MAX_SEARCH_LIMIT = 100
_DESCRIBED_LENGTH = 600  # Past this, servers are only named: every word here is paid for in every conversation.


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


def tool_search(backends: Collection[Backend]) -> Json:
    # From the config alone, so that a server's start does not spoil the model's prompt cache.
    described = [f"{b.name} ({excerpt(b.server.description)})".removesuffix(" ()") for b in backends]
    servers = described if sum(map(len, described)) <= _DESCRIBED_LENGTH else [backend.name for backend in backends]
    return define(
        "tool_search",
        f"Find tools and their schemas by keywords (none lists them) in these MCP servers: {', '.join(servers)}",
        HARMLESS,
        {"query": {"type": "string"}},
        {"server": {"type": "string"}, "limit": {"type": "integer"}},
    )


def tool_call(risk: Risk) -> Json:
    optional = {"arguments": {"type": "object", "additionalProperties": True}}
    return define("tool_call", "Call a tool that tool_search found.", risk, {"name": {"type": "string"}}, optional)


def codemode(risk: Risk) -> Json:
    return define("codemode", _CODEMODE, risk, {"code": {"type": "string"}}, {})


_CODEMODE = """\
Run JavaScript (an async function body; no files, network or timers) to chain tools, call them in parallel or filter \
their results. Only its output comes back.
await tools.mcp__SERVER__TOOL(args): {content, structuredContent, isError}
await searchTools(query, {limit, namespace}): [{name, description}]
await describeTool(name): its schema
Output: return, text(value), image(block), console.log
Line 1 may be // @options: {"timeout_ms": N, "max_output_tokens": N}"""
