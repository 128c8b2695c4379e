"""`install`: a server from a listing, or from whatever its README gives."""

from collections.abc import Sequence
from typing import Annotated

from mcplumb_cli.declaring import Argument, Option
from mcplumb_cli.files import given_text
from mcplumb_cli.flow import carry_out, workspace_for
from mcplumb_cli.options import EVERY_FLAG, SECRECY, Flags, client_option, pairs, takes_flags
from mcplumb_cli.prompts.defaults import ask_for_default_clients
from mcplumb_cli.prompts.listings import ask_settings, offer_of, show_recipients
from mcplumb_cli.views.output import interactive, paragraph
from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.table import clients_named
from mcplumb_installer.errors import UsageError
from mcplumb_installer.host import Host
from mcplumb_installer.notation import CANONICAL_NOTATION
from mcplumb_registry.offers import Offer, read_text


@takes_flags(*EVERY_FLAG, *SECRECY, "lock")
def install(
    flags: Flags,
    text: Annotated[
        str | None,
        Argument("[ID|TEXT|-]", help="A listing, a README's text, or - for stdin. Without it, you are guided."),
    ] = None,
    values: Annotated[list[str] | None, Argument("[VALUE]...", help="Its settings, in order.")] = None,
    settings: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting by name.")] = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="What to call the server.")] = None,
    client: Annotated[list[str] | None, client_option("--client", "Also write it to this client.")] = None,
) -> None:
    """Install a server from a registry or a README, once it has answered.

    It takes a listing's id, a package (npm:NAME, pypi:NAME, oci:IMAGE), a bundle, a repository's or a server's URL, a
    config snippet, a command, another tool's add line or an install link. A placeholder in it becomes a setting.

    Secrets go to the secret store. --set KEY='${VAR}' keeps a plain reference instead.

    \b
    Examples:
      mcp install
      mcp install filesystem ~/projects
      mcp install smithery:exa --scope user --client codex
      mcp install 'claude mcp add time -- uvx mcp-server-time'
      pbpaste | mcp install -
    """
    clients = clients_named(client or ())
    if text is None:
        if settings:
            raise UsageError("--set needs an ID.", "Pass one, or leave it to the wizard to ask.")
        if not interactive():
            raise UsageError("The wizard needs a terminal.", "Pass an ID. `mcp search WORDS` finds one.")
        from mcplumb_cli.prompts.wizard import Wizard

        Wizard(flags, name, clients).run()
        return

    host = Host()
    host.scope(flags.scope)  # A scope that cannot be had is refused before anything is fetched.
    named = pairs("--set", settings)
    text, source, values = given_text(host, text, values or [])
    install_offer(offer_of(host, read_text(host, text, source)), flags, values, named, name, clients)


def install_offer(
    offer: Offer,
    flags: Flags,
    values: Sequence[str] = (),
    named: Sequence[tuple[str, str]] = (),
    name: str | None = None,
    clients: Sequence[Client] = (),
    summary: str = "",
) -> None:
    """Ask for an offer's settings and carry out its plan. The history calls that an install, or else `summary`."""
    paragraph(f"Read as {offer.source}.")
    show_recipients(offer)
    positional = [CANONICAL_NOTATION.parse(text) for text in values]
    answers = offer.assign(positional, [(key, CANONICAL_NOTATION.parse(text)) for key, text in named])
    missing = offer.missing(answers)
    if flags.yes or flags.dry_run:
        missing = [setting for setting in missing if setting.required]
    if missing and interactive():
        answers = ask_settings(missing, answers)
    workspace = workspace_for(flags)
    ask_for_default_clients(workspace, clients, flags)
    planner = workspace.planner(**flags.planning)
    plan = offer.plan(planner, answers, scope=planner.host.scope(flags.scope), name=name, clients=clients)
    carry_out(workspace, plan._replace(summary=summary or plan.summary), flags)
