"""`add`: a server that the user types out."""

import sys
from typing import Annotated, Literal

from mcplumb_cli.declaring import Argument, Option
from mcplumb_cli.flow import carry_out, workspace_for
from mcplumb_cli.options import EVERY_FLAG, SECRECY, Flags, client_option, pairs, takes_flags
from mcplumb_cli.prompts.defaults import ask_for_default_clients
from mcplumb_installer.clients.table import clients_named
from mcplumb_installer.errors import UsageError
from mcplumb_installer.server import Exposure
from mcplumb_installer.sources.typed import header_pair, typed_server

GrantType = Literal["authorization_code", "client_credentials"]


@takes_flags(*EVERY_FLAG, *SECRECY, "lock")
def add(
    flags: Flags,
    name: Annotated[str, Argument("NAME", help="What to call the server.")],
    command: Annotated[list[str] | None, Argument("[-- COMMAND...]", help="What starts it.")] = None,
    env: Annotated[list[str] | None, Option("--env", "-e", metavar="KEY=VALUE", help="Set a variable for it.")] = None,
    cwd: Annotated[str | None, Option(metavar="FOLDER", help="Where it starts.")] = None,
    url: Annotated[str | None, Option("--url", metavar="URL", help="Where a remote server answers.")] = None,
    header: Annotated[list[str] | None, Option("--header", "-H", metavar="KEY=VALUE", help="Send a header.")] = None,
    bearer_token_env_var: Annotated[str | None, Option(metavar="VARIABLE", help="Send this as its token.")] = None,
    transport: Annotated[Literal["stdio", "http", "sse"] | None, Option(help="By default, what answers.")] = None,
    client_id: Annotated[str | None, Option(metavar="ID", help="A pre-registered OAuth client.")] = None,
    client_secret: Annotated[str | None, Option(metavar="SECRET", help="That client's secret.")] = None,
    client_metadata_url: Annotated[str | None, Option(metavar="URL", help="Your OAuth client's document.")] = None,
    oauth_scope: Annotated[list[str] | None, Option(metavar="SCOPE", help="An OAuth scope to ask for.")] = None,
    callback_port: Annotated[int | None, Option(metavar="PORT", help="Return to localhost:PORT/callback.")] = None,
    redirect_uri: Annotated[str | None, Option(metavar="URL", help="Or where else the sign-in returns to.")] = None,
    grant_type: Annotated[GrantType | None, Option(help="client_credentials needs no browser.")] = None,
    description: Annotated[str | None, Option(metavar="TEXT", help="What it is for.")] = None,
    exposure: Annotated[Exposure | None, Option(help="How the gateway offers its tools.")] = None,
    tool_exposure: Annotated[list[str] | None, Option(metavar="PATTERN=MODE", help="The same, by tool.")] = None,
    client: Annotated[list[str] | None, client_option("--client", "Also write it to this client.")] = None,
) -> None:
    """Add a server by its command or URL, once it has answered.

    Write ${VAR} or ${VAR:-default}, in single quotes, to refer to a variable. A secret that you type out goes to the
    secret store, and the entry refers to it.

    \b
    Examples:
      mcp add time -- uvx mcp-server-time
      mcp add db --env 'DSN=${DATABASE_URL}' --client codex -- ./db-server
      mcp add docs --url https://example.com/mcp --bearer-token-env-var TOKEN
    """
    if command and sys.argv[-len(command) :] != command and "://" not in command[0]:
        # In `npx -y server`, the -y would be taken for ours.
        raise UsageError("An option after the command could be its own or mcplumb's.", "Put -- before the command.")
    workspace = workspace_for(flags)
    host = workspace.host
    scope = host.scope(flags.scope)
    entry = {
        "type": transport,
        "env": dict(pairs("--env", env)),
        "cwd": cwd,
        "url": url,
        "headers": dict(map(header_pair, header or ())),
        "oauth": {
            "clientId": client_id,
            "clientSecret": client_secret,
            "clientMetadataUrl": client_metadata_url,
            "scopes": " ".join(oauth_scope or ()),
            "callbackPort": callback_port,
            "redirectUri": redirect_uri,
            "grantType": grant_type,
        },
        "description": description,
        "exposure": exposure,
        "toolExposure": dict(pairs("--tool-exposure", tool_exposure)),
    }
    server = typed_server(host, scope, command or [], entry, bearer_token_env_var)
    clients = clients_named(client or ())
    ask_for_default_clients(workspace, clients, flags)
    plan = workspace.add(name, server, scope=scope, clients=clients, **flags.planning)
    carry_out(workspace, plan, flags)
