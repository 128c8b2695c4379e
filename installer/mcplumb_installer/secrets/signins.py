"""Sign-ins belong to entries. The verifier keeps them by account, and an entry's account is its owner."""

import json
from typing import TypeVar

from mcplumb_installer.host import Host, Owner
from mcplumb_installer.secrets.store import Tokens
from mcplumb_verifier.launch import Launch, Remote

AnyLaunch = TypeVar("AnyLaunch", bound=Launch)


def signed_in_as(launch: AnyLaunch, owner: Owner) -> AnyLaunch:
    """The same launch, using this owner's sign-in if it is a remote one."""
    if isinstance(launch, Remote):
        return launch._replace(account=_account(owner))
    return launch


def move_sign_ins(host: Host, old: Owner, new: Owner) -> None:
    """Give an entry's sign-ins, and the departures accepted for it, to its new name or scope."""
    from mcplumb_verifier.oauth import store  # Here and below, as the launcher of a local server should not wait.

    store.move_account(Tokens(host), _account(old), _account(new))


def owners_with_sign_ins(host: Host) -> list[Owner]:
    """Each owner for which a sign-in is stored, whether or not its entry still exists."""
    from mcplumb_verifier.oauth import store

    return [Owner(*json.loads(account)) for account in store.accounts(Tokens(host))]


def sign_out(host: Host, remote: Remote) -> bool:
    """Revoke and forget the sign-in that a server uses. False if it had none."""
    from mcplumb_verifier.oauth import login

    return login.logout(remote, Tokens(host))


def forget_sign_ins_at(host: Host, url: str) -> bool:
    """Revoke and forget every owner's sign-in at a URL. False if there was none."""
    from mcplumb_verifier.oauth import login

    return login.forget(url, Tokens(host))


def _account(owner: Owner) -> str:
    return json.dumps(owner)
