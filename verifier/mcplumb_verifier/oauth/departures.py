"""Ways in which real issuers depart from the specification. Each is refused until the user accepts it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mcplumb_verifier.errors import Failure
from mcplumb_verifier.oauth.discovery import Authority
from mcplumb_verifier.protocol import excerpt
from mcplumb_verifier.urls import shown


class Departure(NamedTuple):
    """One fault in an issuer's metadata."""

    key: str  # What is stored once it is accepted. It names the issuer, so that the acceptance covers no other.
    fault: str
    risk: str


# Asked about the departures that have not been accepted before, and says whether the user accepts them all.
Trust = Callable[[Sequence[Departure]], bool]


class Unaccepted(Failure):
    """The issuer departs from the specification, and the user has not accepted that."""

    def __init__(self, departures: Sequence[Departure]) -> None:
        faults = "; ".join(departure.fault for departure in departures)
        super().__init__(
            "issuer-departs",
            f"the provider departs from the specification: {faults}",
            "If you trust this provider, run `mcp login NAME --trust-issuer`.",
        )


def trust_nothing(departures: Sequence[Departure]) -> bool:
    """The `Trust` for when there is nobody to ask."""
    return False


def departures_of(authority: Authority, *, needs_pkce: bool) -> list[Departure]:
    """What is wrong with an issuer's metadata, but need not stop a sign-in."""
    found = []
    issuer = excerpt(shown(authority.issuer))
    if authority.claimed_issuer != authority.issuer:  # As Entra's shared tenants and Atlassian do.
        found.append(
            Departure(
                f"issuer {authority.issuer} as {authority.claimed_issuer}",
                f"the metadata of {issuer} claims to be {excerpt(shown(authority.claimed_issuer))}",
                "An issuer that poses as another could take a sign-in that you meant for the other.",
            )
        )
    if needs_pkce and "S256" not in authority.supported("code_challenge_methods"):  # Entra and Cognito have it unsaid.
        found.append(
            Departure(
                f"pkce {authority.issuer}",
                f"{issuer} does not declare PKCE with S256 (code_challenge_methods_supported)",
                "mcplumb uses PKCE anyway. If the issuer ignores it, whoever sees the redirect can take the sign-in.",
            )
        )
    return found
