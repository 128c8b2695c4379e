"""The gateway's own tools, through which a model reaches those that are not declared to it."""

from collections.abc import Collection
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
        """The risk of the tool with this definition."""
        hints = definition.get("annotations")
        writes = dig(hints, "readOnlyHint") is not True
        return cls(
            writes=writes,
            destroys=writes and dig(hints, "destructiveHint") is not False,
            reaches_out=dig(hints, "openWorldHint") is not False,
        )

    @classmethod
    def worst(cls, risks: Collection["Risk"]) -> "Risk":
        """All that any of several tools may do. With no tool to go by, the worst is assumed."""
        if not risks:
            return cls()
        return cls(
            writes=any(risk.writes for risk in risks),
            destroys=any(risk.destroys for risk in risks),
            reaches_out=any(risk.reaches_out for risk in risks),
        )

    @property
    def annotations(self) -> Json:
        """The annotations of a tool with this risk."""
        return {"readOnlyHint": not self.writes, "destructiveHint": self.destroys, "openWorldHint": self.reaches_out}


HARMLESS = Risk(writes=False, destroys=False, reaches_out=False)


def define(name: str, description: str, risk: Risk, *, required: Json, optional: Json) -> Json:
    """A tool's definition. `required` and `optional` hold the schema of each parameter."""
    schema = {"type": "object", "properties": required | optional, "required": list(required)}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": risk.annotations}


def text(*texts: str, failed: bool = False) -> Json:
    """A tool's result."""
    return {"content": [{"type": "text", "text": each} for each in texts], "isError": failed}


def tool_search(backends: Collection[Backend]) -> Json:
    """The definition of the tool that finds others."""
    # From the config alone, so that a server's start does not spoil the model's prompt cache.
    servers = [_described(backend) for backend in backends]
    if sum(map(len, servers)) > _DESCRIBED_LENGTH:
        servers = [backend.name for backend in backends]
    return define(
        "tool_search",
        f"Find tools and their schemas by keywords (none lists them) in these MCP servers: {', '.join(servers)}",
        HARMLESS,
        required={"query": {"type": "string"}},
        optional={"server": {"type": "string"}, "limit": {"type": "integer"}},
    )


def tool_call(risk: Risk) -> Json:
    """The definition of the tool that calls another."""
    return define(
        "tool_call",
        "Call a tool that tool_search found.",
        risk,
        required={"name": {"type": "string"}},
        optional={"arguments": {"type": "object", "additionalProperties": True}},
    )


def codemode(risk: Risk) -> Json:
    """The definition of the tool that runs a script."""
    return define("codemode", _CODEMODE, risk, required={"code": {"type": "string"}}, optional={})


def _described(backend: Backend) -> str:
    description = excerpt(backend.server.description)
    return f"{backend.name} ({description})" if description else backend.name


_CODEMODE = """\
Run JavaScript (an async function body; no files, network or timers) to chain tools, call them in parallel or filter \
their results. Only its output comes back.
await tools.mcp__SERVER__TOOL(args): {content, structuredContent, isError}
await searchTools(query, {limit, namespace}): [{name, description}]
await describeTool(name): its schema
Output: return, text(value), image(block), console.log
Line 1 may be // @options: {"timeout_ms": N, "max_output_tokens": N}"""
