"""`install`: a server from a listing."""

from typing import Annotated

from typer import Argument, Option

from mcplumb_cli.account import smithery_key
from mcplumb_cli.flow import carry_out, planner_for
from mcplumb_cli.options import EVERY_FLAG, Flags, client_option, pairs, takes_flags
from mcplumb_cli.prompts.listings import ask_settings, fetched
from mcplumb_cli.views.output import interactive
from mcplumb_installer.clients.table import clients_named
from mcplumb_installer.errors import UsageError
from mcplumb_installer.notation import CANONICAL
from mcplumb_registry import lookup
from mcplumb_registry.installing import plan_install
from mcplumb_registry.listing.listing import Answers


@takes_flags(*EVERY_FLAG)
def install(
    flags: Flags,
    id: Annotated[str | None, Argument(metavar="[ID]", help="A listing. Without one, you are guided.")] = None,
    values: Annotated[list[str] | None, Argument(metavar="[VALUE]...", help="Its settings, in order.")] = None,
    settings: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting by name.")] = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="What to call the server.")] = None,
    client: Annotated[list[str] | None, client_option("--client", "Also write it to this client.")] = None,
) -> None:
    """Install a server from a registry, once it has answered.

    Secrets go to the secret store. --set KEY='${VAR}' keeps a plain reference instead.

    \b
    Examples:
      mcp install
      mcp install filesystem ~/projects
      mcp install smithery:exa --scope user --client codex
    """
    clients = clients_named(client or ())
    if id is None:
        if settings:
            raise UsageError("--set needs an ID.", "Pass one, or leave it to the wizard to ask.")
        if not interactive():
            raise UsageError("The wizard needs a terminal.", "Pass an ID. `mcp search WORDS` finds one.")
        from mcplumb_cli.prompts.wizard import Wizard

        Wizard(flags, name, clients).run()
        return

    planner = planner_for(flags)
    scope = planner.host.scope(flags.scope)
    named = [(key, CANONICAL.parse(text)) for key, text in pairs("--set", settings)]
    listing = fetched(lookup.find(id, key=smithery_key))
    answers: Answers = listing.assign([CANONICAL.parse(text) for text in values or ()], named)
    if interactive() and not listing.problem:
        answers = ask_settings(listing.missing(answers), answers)
    plan = plan_install(planner, listing, answers, scope=scope, name=name, clients=clients)
    carry_out(planner.host, plan, flags, confirm=True)
