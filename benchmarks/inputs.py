"""Config files of any size, shaped like those that people have."""

import json

CANONICAL = ".config/mcplumb/mcp.json"
CLAUDE = ".claude.json"
CODEX = ".codex/config.toml"
CURSOR = ".cursor/mcp.json"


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
