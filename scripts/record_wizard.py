"""Draw docs/wizard.svg from a real run of the wizard: python -m scripts.record_wizard

It installs the real filesystem server in a scratch home. The registries are empty stand-ins on loopback.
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

ANSWERS = [
    ("What should your agent", "edit files" + ENTER),
    ("Which server?", ENTER),
    ("folders:", "." + ENTER),
    ("Another?", ENTER),
    ("Where?", ENTER),
    ("For which clients?", ENTER),
    ("Lock it", ENTER),
    ("Go ahead?", ENTER),
]
CELL, LINE, MARGIN = 8.4, 19, 16


def record():
    with tempfile.TemporaryDirectory() as folder, serve() as registry:
        registry.routes["/servers"] = registry.routes["/v0.1/servers"] = 200, {"servers": []}, {}
        user = User(Path(folder))
        user.write("~/.codex/config.toml", "")
        user.write("~/.cursor/mcp.json", {})
        for_npx = {key: text for key, text in os.environ.items() if re.match(r"(?i)npm_|node_|PATH$|.*_proxy", key)}
        env = for_npx | dict.fromkeys(("SMITHERY_BASE_URL", "MCP_REGISTRY_URL"), registry.origin)
        with Terminal(user, "install", env=env) as terminal:
            for question, keys in ANSWERS:
                terminal.answer(question, keys)
            assert terminal.status(timeout=300) == 0, terminal.text
    return [[terminal.screen.buffer[y][x] for x in range(80)] for y in range(terminal.text.count("\n") + 1)]


def spans(cells):
    column = 0
    for (colour, bold), run in groupby(cells, lambda cell: (cell.fg, cell.bold)):
        text = "".join(cell.data for cell in run)
        fill = {"default": "#d8dee9", "green": "#7ee787", "brown": "#e3b341"}.get(colour, f"#{colour}")
        weight = ' font-weight="bold"' if bold else ""
        if text.strip():
            yield f'<tspan x="{MARGIN + column * CELL:.0f}" fill="{fill}"{weight}>{escape(text.rstrip())}</tspan>'
        column += len(text)


def main():
    lines = ['<tspan fill="#d8dee9">$ mcp install</tspan>', *("".join(spans(cells)) for cells in record())]
    width, height = round(80 * CELL) + 2 * MARGIN, len(lines) * LINE + 2 * MARGIN
    picture = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="monospace" '
        'font-size="14" xml:space="preserve">',
        '<rect width="100%" height="100%" rx="8" fill="#161b22"/>',
        *(f'<text x="{MARGIN}" y="{MARGIN + 14 + row * LINE}">{line}</text>' for row, line in enumerate(lines)),
        "</svg>\n",
    ]
    Path("docs/wizard.svg").write_text("\n".join(picture), encoding="utf-8")


if __name__ == "__main__":
    main()
