"""`login`, `logout` and `reauth` for servers, and their like for Smithery and for a private registry."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from mcplumb_cli.declaring import Option
from mcplumb_cli.options import Flags, Name, client_option, takes_flags
from mcplumb_cli.prompts.signin import say_where_kept, show_page, sign_in
from mcplumb_cli.views.output import interactive, paragraph, print_json, result
from mcplumb_cli.views.reports import report_json, show_causes, show_status, watching
from mcplumb_installer.checking import check_entries, remote_of
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.clients.table import client_named
from mcplumb_installer.errors import UsageError
from mcplumb_installer.files.documents import read_stdin
from mcplumb_installer.host import Host
from mcplumb_installer.secrets import signins
from mcplumb_installer.secrets.store import Tokens
from mcplumb_installer.selection import select
from mcplumb_verifier.limits import LOGIN_SECONDS

if TYPE_CHECKING:
    from mcplumb_registry.providers.smithery.account import Organization

OwnFile = Annotated[str | None, client_option("--client", "Take the entry from this client's own files.")]
Patience = Annotated[float, Option("--timeout", metavar="SECONDS", min=0.001, help="How long to wait for you.")]
NoBrowser = Annotated[bool, Option("--no-browser", help="Print the page's address, and read the redirect from stdin.")]
TrustIssuer = Annotated[
    bool, Option("--trust-issuer", help="Accept the provider's departures from the specification, for this server.")
]


@takes_flags("scope", "json", "debug")
def login(
    flags: Flags,
    name: Name,
    client: OwnFile = None,
    no_browser: NoBrowser = False,
    trust_issuer: TrustIssuer = False,
    timeout: Patience = LOGIN_SECONDS,
) -> None:
    """Sign in to a remote server in the browser.

    The sign-in is kept in the secret store and renewed as needed. Over SSH, open the printed address on your own
    machine, and paste back the one at which the browser ends up.
    """
    host = Host()
    entry = _entry(host, name, flags, client)
    sign_in(name, remote_of(host, entry), timeout, browser=not no_browser, trust_issuer=trust_issuer)
    _show_check(host, entry, flags)


@takes_flags("scope", "json", "debug")
def reauth(
    flags: Flags,
    name: Name,
    client: OwnFile = None,
    no_browser: NoBrowser = False,
    trust_issuer: TrustIssuer = False,
    timeout: Patience = LOGIN_SECONDS,
) -> None:
    """Sign out of a server, and in again from scratch."""
    host = Host()
    entry = _entry(host, name, flags, client)
    remote = remote_of(host, entry)
    signins.sign_out(host, remote)
    sign_in(name, remote, timeout, browser=not no_browser, trust_issuer=trust_issuer)
    _show_check(host, entry, flags)


@takes_flags("scope", "json")
def logout(flags: Flags, name: Name, client: OwnFile = None) -> None:
    """Forget a server's sign-in, and revoke it.

    With a URL as NAME, every sign-in at that URL is forgotten, along with any departures that you accepted for it.
    That also works for a server that you have removed.
    """
    host = Host()
    if "://" in name:
        was_signed_in = signins.forget_sign_ins_at(host, name)
        name = "that server"
    else:
        was_signed_in = signins.sign_out(host, remote_of(host, _entry(host, name, flags, client)))
    if flags.json:
        print_json({"name": name, "signedOut": was_signed_in})
    else:
        result(f"Signed out of {name}." if was_signed_in else f"You were not signed in to {name}.")


def smithery_login(
    key_stdin: Annotated[bool, Option("--key-stdin", help="Read a key, and open no browser.")] = False,
    timeout: Patience = LOGIN_SECONDS,
) -> None:
    """Sign in to Smithery, in the browser or with a key.

    \b
    Examples:
      mcp smithery-login
      pass show smithery | mcp smithery-login --key-stdin
    """
    from mcplumb_registry.providers.smithery import account, keys

    tokens = Tokens(Host())
    if key_stdin:
        account.save_key(tokens, _read_secret("Smithery key:"))
    else:
        account.browser_login(tokens, show=partial(show_page, "Smithery"), choose=_choose, timeout=timeout)
    say_where_kept(tokens, "the key")
    result("Signed in to Smithery.")
    if keys.variable_key():
        paragraph(f"{keys.VARIABLE} is set, and is used instead until you unset it.")


def smithery_logout() -> None:
    """Forget the stored Smithery key."""
    from mcplumb_registry.providers.smithery import account

    outcome = account.logout(Tokens(Host()))
    result("Signed out of Smithery." if outcome.removed else "No Smithery key was stored.")
    if outcome.variable:
        paragraph(f"{outcome.variable} still supplies a key.")
    if outcome.cli_file:
        paragraph(f"The key that Smithery's own CLI keeps in {Host().show(outcome.cli_file)} is still used.")


def registry_login() -> None:
    """Store the token of a private registry.

    The registry is the one that MCP_REGISTRY_URL names, and the token is sent to no other. It is asked for, or without
    a terminal read from stdin.

    \b
    Examples:
      mcp registry-login
      pass show registry | mcp registry-login
    """
    from mcplumb_registry.providers.official import account, login

    host = Host()
    address = login.private_registry(host)
    tokens = Tokens(host)
    login.save_token(host, tokens, _read_secret(f"Token for {address}:"))
    say_where_kept(tokens, "the token")
    result(f"Signed in to {address}.")
    if account.variable_token(host):
        paragraph(f"{account.VARIABLE} is set, and is used instead until you unset it.")


def registry_logout() -> None:
    """Forget the token of a private registry."""
    from mcplumb_registry.providers.official import account, login

    host = Host()
    address = login.private_registry(host)
    was_stored = login.forget_token(host, Tokens(host))
    result(f"Signed out of {address}." if was_stored else f"No token was stored for {address}.")
    if account.variable_token(host):
        paragraph(f"{account.VARIABLE} still supplies a token.")


def _entry(host: Host, name: str, flags: Flags, client: str | None) -> Entry:
    (entry,) = select(host, [name], scope=flags.scope, client=client_named(client) if client else None)
    return entry


def _show_check(host: Host, entry: Entry, flags: Flags) -> None:
    result(f"Signed in to {entry.name}.")
    with watching(flags, f"Shaking hands with {entry.name}") as watcher:
        (report,) = check_entries(host, [entry], watcher=watcher)
    show_status(entry.name, report, is_result=True)
    show_causes(report, is_result=True)
    if flags.json:
        print_json({"name": entry.name, "signedIn": True, "check": report_json(report)})
    raise SystemExit(report.status not in ("ok", "disabled"))


def _read_secret(question: str) -> str:
    if not interactive():
        return read_stdin()
    from mcplumb_cli.prompts import ask

    return ask.secret(question)


def _choose(organizations: "list[Organization]") -> "Organization":
    if not interactive():
        raise UsageError("Your account has several organizations.", "Choose in a terminal, or use --key-stdin.")
    from mcplumb_cli.prompts import ask

    return ask.choose("Which organization?", [(organization.name, organization) for organization in organizations])
