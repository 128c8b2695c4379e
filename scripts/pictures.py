"""Draw the manual's pictures from real runs in a scratch home: python -m scripts.pictures

The wizard's run installs the real filesystem server. The registries are empty stand-ins on loopback.
"""

import os
import re
import tempfile
from html import escape
from itertools import groupby
from pathlib import Path

from fixtures.servers.http_server import serve
from tests.terminal import ENTER, Terminal
from tests.user import User

DOCS = Path(__file__).parent.parent / "docs"

WIZARD_ANSWERS = [
    ("What should your agent", "edit files" + ENTER),
    ("Which server?", ENTER),
    ("folders:", "." + ENTER),
    ("Another?", ENTER),
    ("Where?", ENTER),
    ("For which clients?", ENTER),
    ("Lock it", ENTER),
    ("Go ahead?", ENTER),
]

COLUMNS = 80
CELL, LINE, MARGIN = 8.4, 19, 16  # In pixels.
COLOURS = {"default": "#d8dee9", "green": "#7ee787", "brown": "#e3b341", "red": "#ff7b72", "cyan": "#79c0ff"}


def run_status(user):
    """On a machine with some servers managed, one edited in its client, and some only in clients."""
    files = {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem@2026.8.31", "/srv/docs"]}
    browser = {"command": "npx", "args": ["-y", "@playwright/mcp"]}
    tracker = {"command": "tracker-mcp", "env": {"TEAM": "web"}}
    search = {"command": "search-mcp", "env": {"TOKEN": "4f9a17c28b03e6d1"}}
    user.write("~/.claude.json", {"mcpServers": {"filesystem": files, "tracker": tracker, "search": search}})
    user.write("~/.cursor/mcp.json", {"mcpServers": {"fs": files, "tracker": tracker, "search": search}})
    user.write("~/.config/Code/User/mcp.json", {"servers": {"filesystem": files, "playwright": browser}})
    user.run("adopt", "filesystem", "tracker", "--no-verify", "--yes")
    user.run("sync", "--to", "codex", "--no-verify", "--yes")
    user.write("~/.cursor/mcp.json", user.read("~/.cursor/mcp.json").replace('"web"', '"mobile"'))

    with Terminal(user, "status") as terminal:
        assert terminal.status() == 0, terminal.text
    return terminal


def run_wizard(user):
    """From a need in words to an installed server."""
    user.write("~/.codex/config.toml", "")
    user.write("~/.cursor/mcp.json", {})
    for_npx = {key: text for key, text in os.environ.items() if re.match(r"(?i)npm_|node_|PATH$|.*_proxy", key)}
    with serve() as registry:
        registry.routes["/servers"] = registry.routes["/v0.1/servers"] = 200, {"servers": []}, {}
        env = for_npx | dict.fromkeys(("SMITHERY_BASE_URL", "MCP_REGISTRY_URL"), registry.origin)
        with Terminal(user, "install", env=env) as terminal:
            for question, keys in WIZARD_ANSWERS:
                terminal.answer(question, keys)
            assert terminal.status(timeout=300) == 0, terminal.text
    return terminal


def spans(cells):
    """One row of the screen. Each word has its own position, since viewers differ in how wide they draw a mark."""
    column = 0
    for (colour, bold, is_space), run in groupby(cells, lambda cell: (cell.fg, cell.bold, cell.data == " ")):
        text = "".join(cell.data for cell in run)
        if not is_space:
            fill = COLOURS.get(colour, f"#{colour}")
            weight = ' font-weight="bold"' if bold else ""
            yield f'<tspan x="{MARGIN + column * CELL:.0f}" fill="{fill}"{weight}>{escape(text)}</tspan>'
        column += len(text)


def picture(command, terminal):
    """The SVG of a command and of the screen that it left."""
    lines = [f'<tspan fill="{COLOURS["default"]}">$ {command}</tspan>']
    for row in range(terminal.text.count("\n") + 1):
        lines.append("".join(spans(terminal.screen.buffer[row][column] for column in range(COLUMNS))))
    width = round(COLUMNS * CELL) + 2 * MARGIN
    height = len(lines) * LINE + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="monospace" '
        'font-size="14">',
        '<rect width="100%" height="100%" rx="8" fill="#161b22"/>',
        *(f'<text x="{MARGIN}" y="{MARGIN + 14 + row * LINE}">{line}</text>' for row, line in enumerate(lines)),
        "</svg>\n",
    ]
    return "\n".join(parts)


def main():
    for file, command, run in (("status.svg", "mcp status", run_status), ("wizard.svg", "mcp install", run_wizard)):
        with tempfile.TemporaryDirectory() as folder:
            terminal = run(User(Path(folder)))
        (DOCS / file).write_text(picture(command, terminal), encoding="utf-8")


if __name__ == "__main__":
    main()
