"""Getting, refreshing and revoking tokens (RFC 6749, RFC 7009)."""

import re
import time
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote

from mcplumb_verifier.errors import Failure
from mcplumb_verifier.oauth.fetch import complaint, fetch
from mcplumb_verifier.oauth.store import SignIn
from mcplumb_verifier.protocol import Json


class GrantRefused(Failure):
    """The issuer said no, as opposed to being out of order."""

    def __init__(self, message: str, code: object) -> None:
        super().__init__("oauth", message, "Check any client id and secret that you gave, and run `mcp login NAME`.")
        self.code = code  # Such as "invalid_grant".


def first_token(client: SignIn, form: dict[str, str]) -> SignIn:
    """The client's sign-in, in exchange for a code or for its own credentials."""
    form = form | {"resource": client.resource}
    if client.client_secret and client.auth_method == "none":
        # Registration gave a secret beside the method that has none. Most such issuers want it, and do not say where.
        for method in ("client_secret_post", "client_secret_basic"):
            try:
                return _grant(replace(client, auth_method=method), form)
            except GrantRefused as refusal:
                if refusal.code == "invalid_grant":
                    raise
    return _grant(client, form)


def refresh(sign_in: SignIn) -> SignIn:
    """New tokens. MCP has a refresh carry `resource`; Entra refuses that and wants `scope`; others take neither."""
    form = {"grant_type": "refresh_token", "refresh_token": sign_in.refresh_token}
    additions = [{"resource": sign_in.resource}]
    if sign_in.scopes:
        additions.append({"scope": " ".join(sign_in.scopes)})
    for addition in additions:
        try:
            return _grant(sign_in, form | addition)
        except GrantRefused as refusal:
            if refusal.code in ("invalid_grant", "invalid_client"):  # These are not about the request's form.
                raise
    return _grant(sign_in, form)


def revoke(sign_in: SignIn) -> None:
    """Ask the issuer to void the tokens. A failure is passed over: being offline must not keep anyone signed in."""
    for kind, token in [("refresh_token", sign_in.refresh_token), ("access_token", sign_in.access_token)]:
        if token and sign_in.revocation_endpoint:
            with suppress(Failure):
                _post(sign_in, sign_in.revocation_endpoint, {"token": token, "token_type_hint": kind})


def _grant(sign_in: SignIn, form: dict[str, str]) -> SignIn:
    asked_at = time.time()
    status, document = _post(sign_in, sign_in.token_endpoint, form)
    token = document.get("access_token")
    if status == 200 and isinstance(token, str) and re.fullmatch(r"[!-~]+", token):
        return replace(
            sign_in,
            access_token=token,
            refresh_token=str(document.get("refresh_token") or sign_in.refresh_token),
            renew_at=_renewal_time(asked_at, document.get("expires_in")),
        )
    secrets = [sign_in.client_secret, sign_in.access_token, sign_in.refresh_token]
    secrets += [form.get("code", ""), form.get("client_assertion", "")]
    raise _no_token(status, document, secrets)


def _no_token(status: int, document: Json, secrets: list[str]) -> Failure:
    """Why the issuer's answer holds no token. It may quote what it refuses, so `secrets` are taken out."""
    said = {key: str(value) for key, value in document.items() if value}
    for secret in filter(None, secrets):
        said = {key: value.replace(secret, "***") for key, value in said.items()}
    message = f"the issuer gave no token (HTTP {status}){complaint(said)}"
    # Some issuers refuse with 200 or 403, but so does the page of a captive portal or a firewall.
    if status in (400, 401) or (status in (200, 403) and "error" in document):
        return GrantRefused(message, document.get("error"))
    return Failure("oauth", message, "Try again later, or run `mcp login NAME`.")


def _renewal_time(now: float, expires_in: object) -> float | None:
    try:
        life = float(str(expires_in))
    except ValueError:
        return None
    margin = min(life / 10, 30)
    return now + life - margin


def _post(client: SignIn, url: str, form: dict[str, str]) -> tuple[int, Json]:
    if client.auth_method == "client_secret_basic":
        credentials = quote(client.client_id, safe=""), quote(client.client_secret, safe="")
        return fetch("POST", url, data=form, auth=credentials)
    form = form | {"client_id": client.client_id}
    if client.auth_method == "client_secret_post":
        form["client_secret"] = client.client_secret
    return fetch("POST", url, data=form)
