"""Config files, tool lists and listings of any size, shaped like those that people have."""

import json
from itertools import cycle, islice, product
from pathlib import Path

CANONICAL = ".config/mcplumb/mcp.json"
CLAUDE = ".claude.json"
CODEX = ".codex/config.toml"
CURSOR = ".cursor/mcp.json"
README = "README.md"


def names(count: int) -> list[str]:
    return [f"server-{number:04}" for number in range(count)]


def servers(count: int) -> dict[str, dict[str, object]]:
    """Three local servers to each remote one. They are never started."""

    def entry(number: int, name: str) -> dict[str, object]:
        if number % 4 == 3:
            return {"type": "http", "url": f"https://{name}.example/mcp", "headers": {"X-Region": "eu"}}
        arguments = ["-y", f"@example/{name}@1.2.3", "--root", "/srv/data"]
        return {"type": "stdio", "command": "npx", "args": arguments, "env": {"LOG_LEVEL": "info"}}

    return {name: entry(number, name) for number, name in enumerate(names(count))}


def claude_file(megabytes: int) -> dict[str, object]:
    """Claude Code keeps its servers among the prompt history of every project."""
    prompt = {"display": 'Why does "make test" fail in café/src?\nFix it and explain. ' * 3, "pastedContents": {}}
    project = {"allowedTools": [], "history": [prompt] * 40, "mcpServers": {}, "lastCost": 0.25}
    size = len(json.dumps({"projects": {"/": project}}, indent=2, ensure_ascii=False).encode())
    projects = {f"/home/me/project-{number}": project for number in range(megabytes * 10**6 // size)}
    return {"numStartups": 412, "projects": projects, "mcpServers": servers(20), "theme": "dark"}


def tools(count: int) -> list[dict[str, object]]:
    verbs, nouns = ("create", "list", "update", "delete"), ("issue", "file", "page", "message", "table", "event")
    parameters = {"id": {"type": "string", "description": "Which one."}, "limit": {"type": "integer"}}
    return [
        {
            "name": f"{verb}_{noun}_{number:04}",
            "description": f"{verb.title()} one {noun} or several in the workspace, and return what changed.",
            "inputSchema": {"type": "object", "properties": parameters},
        }
        for number, (verb, noun) in zip(range(count), cycle(product(verbs, nouns)))
    ]


def listings(shared: Path, count: int) -> list[dict[str, object]]:
    """Copies under other publishers, which bring the recorded Smithery listings up to this many."""
    with (shared / "data/registry/smithery-catalog.jsonl").open(encoding="utf-8") as lines:
        recorded = {row["qualifiedName"].lstrip("@"): row for row in map(json.loads, lines)}
    copies = enumerate(islice(cycle(recorded.items()), count - len(recorded)))
    return [row | {"qualifiedName": f"copy{number}/{name.rpartition('/')[2]}"} for number, (name, row) in copies]
