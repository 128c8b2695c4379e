"""The terms of a new sign-in, whatever its grant: the issuer, the scopes, and the departures that are accepted."""

from mcplumb_verifier.errors import Failure
from mcplumb_verifier.launch import Remote
from mcplumb_verifier.oauth.challenge import bearer_challenge
from mcplumb_verifier.oauth.departures import Trust, Unaccepted, departures_of
from mcplumb_verifier.oauth.discovery import Authority, discover
from mcplumb_verifier.oauth.store import SignIn
from mcplumb_verifier.urls import require_safe


def settle(remote: Remote, challenge: str, earlier: SignIn, trust: Trust) -> tuple[Authority, SignIn]:
    """The server's issuer, and a sign-in that lacks only its client and its tokens."""
    require_safe(remote.url)
    parameters = bearer_challenge(challenge)
    authority = discover(remote.url, parameters)
    in_browser = not remote.oauth.uses_client_credentials
    authority.require_endpoint("token")
    if in_browser:
        authority.require_endpoint("authorization")
    earlier = _carried_over(earlier, remote, authority)

    departures = departures_of(authority, needs_pkce=in_browser)
    new = [departure for departure in departures if departure.key not in earlier.accepted]
    if new and not trust(new):
        raise Unaccepted(new)

    # The entry's scopes, or else those that the challenge asks for, or else all that the server has.
    wanted = list(remote.oauth.scopes) or parameters.get("scope", "").split() or authority.resource_scopes
    scopes = [*earlier.scopes, *wanted]
    # Some issuers give a refresh token only for this scope. Alone, it would replace their default scopes.
    if in_browser and scopes and "offline_access" in authority.supported("scopes"):
        scopes.append("offline_access")

    return authority, SignIn(
        issuer=authority.issuer,
        resource=authority.resource,
        token_endpoint=authority.endpoint("token"),
        revocation_endpoint=authority.endpoint("revocation"),
        scopes=list(dict.fromkeys(scopes)),
        accepted=[departure.key for departure in departures],
    )


def _carried_over(earlier: SignIn, remote: Remote, authority: Authority) -> SignIn:
    """As much of an earlier sign-in as still holds. What one issuer knew of us is never shown to another."""
    if earlier.issuer in ("", authority.issuer):
        return earlier
    if earlier.client_id == remote.oauth.client_id:
        raise Failure(
            "oauth",
            "the server has moved to another issuer than the one that knows the entry's client id",
            "If you expected that, run `mcp logout NAME`, update the client id and sign in again.",
        )
    return SignIn()
