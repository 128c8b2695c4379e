"""How each client is told of a server outside its files: by a command, or by a link that opens it."""

from typing import NamedTuple


class AddLine(NamedTuple):
    """A command of the shape `PROGRAM mcp add NAME [OPTIONS] (URL | COMMAND...)`, or one that takes a JSON entry."""

    client: str  # Its id. Empty for a program that mcplumb does not know.
    programs: tuple[str, ...]
    verb: tuple[str, ...] = ("mcp", "add")
    takes_json: bool = False
    spells_as_client: bool = False  # References in it are written as in the client's own file.


class Link(NamedTuple):
    """A kind of address that opens a client and has it add the server in the query."""

    client: str  # Its id. Empty for a program that mcplumb does not write to, whose entries are the usual JSON.
    title: str
    pattern: str  # Everything before the query.


ADD_LINES = (
    AddLine("claude-code", ("claude",)),
    AddLine("claude-code", ("claude",), ("mcp", "add-json"), takes_json=True),
    AddLine("codex", ("codex",)),
    AddLine("gemini", ("gemini",), spells_as_client=True),
    AddLine("qwen", ("qwen",)),
    AddLine("copilot", ("copilot",)),
    AddLine("amp", ("amp",)),
    AddLine("factory", ("droid",)),
    AddLine("kimi", ("kimi",)),
    AddLine("grok", ("grok",)),
    AddLine("opencode", ("opencode",)),
    AddLine("vscode", ("code", "code-insiders", "codium"), ("--add-mcp",), takes_json=True, spells_as_client=True),
    AddLine("cursor", ("cursor",), ("--add-mcp",), takes_json=True, spells_as_client=True),
)

# The clients agree on what an option means wherever two of them have it, so one table serves for all. Each option
# takes a value, which goes under this key of a canonical entry.
ENTRY_OPTIONS = {
    **dict.fromkeys(("-e", "--env"), "env"),
    **dict.fromkeys(("-H", "--header"), "headers"),
    **dict.fromkeys(("-t", "--transport", "--type"), "type"),
    "--url": "url",
    "--cwd": "cwd",
    "--timeout": "timeout",
    "--description": "description",
    "--bearer-token-env-var": "bearerVariable",
    **dict.fromkeys(("--client-id", "--oauth-client-id"), "oauth.clientId"),
    "--oauth-client-secret": "oauth.clientSecret",
    "--oauth-scopes": "oauth.scopes",
    "--callback-port": "oauth.callbackPort",
    **dict.fromkeys(("--include-tools", "--tools"), "includeTools"),
    "--exclude-tools": "excludeTools",
}
# These take a value that says where the entry goes or how the client signs in, which mcplumb decides for itself.
PASSED_OPTIONS = ("-s", "--scope", "--client", "-a", "--auth", "--oauth-client-registration")
PASSED_FLAGS = ("-g", "--global", "--workspace", "-d", "--debug", "--json", "--show-secrets")
# Claude Code's takes no value: it asks for the secret.
ASKS_FOR_CLIENT_SECRET = "--client-secret"
# Gemini CLI's and Qwen Code's. It lets every tool run without asking.
WAIVES_APPROVAL = "--trust"

LINKS = (
    Link("cursor", "Cursor", r"cursor://anysphere\.cursor-deeplink/mcp/install"),
    Link("cursor", "Cursor", r"https://(?:www\.)?cursor\.com/(?:[\w-]{2,5}/)?install-mcp"),
    Link("vscode", "VS Code", r"vscode(?:-insiders)?:(?://)?mcp/install"),
    Link("vscode", "VS Code", r"https://(?:insiders\.)?vscode\.dev/redirect(?:/mcp/install)?"),
    Link("vscode", "Visual Studio", r"https://vs-open\.link/mcp-install"),
    Link("kiro", "Kiro", r"https://kiro\.dev/launch/mcp/add"),
    Link("", "LM Studio", r"lmstudio://add_mcp|https://lmstudio\.ai/install-mcp"),
    Link("", "Goose", r"goose://extension|https://block\.github\.io/goose/extension"),
)
