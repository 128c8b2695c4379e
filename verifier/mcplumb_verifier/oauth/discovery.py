"""Finding who issues a server's tokens, and how (RFC 9728, RFC 8414, OpenID Connect Discovery)."""

from collections.abc import Iterable
from dataclasses import dataclass

from mcplumb_verifier.diagnosis.network import parse_url
from mcplumb_verifier.errors import Failure
from mcplumb_verifier.oauth.fetch import fetch
from mcplumb_verifier.protocol import Json, excerpt, strings
from mcplumb_verifier.urls import require_safe, shown

_TELL_MAKER = "Tell the server's maker, or give the entry a token in an Authorization header."


@dataclass(frozen=True)
class Authority:
    resource: str  # The name by which the issuer knows the server.
    resource_scopes: list[str]
    issuer: str
    metadata: Json  # The issuer's.

    def endpoint(self, name: str) -> str:
        """The URL of one of the issuer's endpoints, or "" if it has none of that name."""
        url = self.metadata.get(f"{name}_endpoint")
        return url if isinstance(url, str) else ""

    def supported(self, name: str) -> list[str]:
        return strings(self.metadata.get(f"{name}_supported"))


def advertises_oauth(url: str) -> bool:
    """Whether a server whose challenge names no metadata has some in the usual places."""
    try:
        return bool(_resource_metadata(url) or _issuer_metadata(_split(url)[0]))
    except Failure:
        return False


def discover(url: str, challenge: dict[str, str]) -> Authority:
    resource = _resource_metadata(url, challenge.get("resource_metadata"))
    if not resource:
        return _on_own_origin(url)
    name = str(resource["resource"])
    if not _covers(name, url):
        raise Failure(
            "oauth",
            f"the server's OAuth metadata is for another address, {excerpt(shown(name))}",
            "If that is the server that you mean, make it the entry's URL.",
        )
    issuers = strings(resource.get("authorization_servers"))
    if not issuers:
        raise Failure("oauth", "the server's OAuth metadata names no issuer", _TELL_MAKER)
    metadata = _issuer_metadata(issuers[0])
    if not metadata:
        raise Failure("oauth", f"the issuer {excerpt(shown(issuers[0]))} publishes no metadata", _TELL_MAKER)
    return _vetted(Authority(name, strings(resource.get("scopes_supported")), issuers[0], metadata))


def _on_own_origin(url: str) -> Authority:
    """Servers of protocol 2025-03-26 are their own issuer, and need not publish anything."""
    origin, path = _split(url)
    metadata = _issuer_metadata(origin) or {
        "issuer": origin,
        "authorization_endpoint": f"{origin}/authorize",
        "token_endpoint": f"{origin}/token",
        "registration_endpoint": f"{origin}/register",
        "code_challenge_methods_supported": ["S256"],
    }
    return _vetted(Authority(origin + path, [], origin, metadata))


def _vetted(authority: Authority) -> Authority:
    issuer, claimed = authority.issuer, str(authority.metadata["issuer"])
    # Both spellings of a bare origin are about, and both lead to the one document.
    if claimed != issuer and not {claimed, issuer} <= {_split(issuer)[0], _split(issuer)[0] + "/"}:
        raise Failure(
            "oauth", f"the metadata of {excerpt(shown(issuer))} claims to be {excerpt(shown(claimed))}", _TELL_MAKER
        )
    if "S256" not in authority.supported("code_challenge_methods"):
        raise Failure("oauth", "the issuer does not offer PKCE with S256, which MCP requires", _TELL_MAKER)
    for name in ("authorization", "token"):
        if not authority.endpoint(name):
            raise Failure("oauth", f"the issuer names no {name} endpoint", _TELL_MAKER)
        require_safe(authority.endpoint(name))
    return Authority(authority.resource, authority.resource_scopes, claimed, authority.metadata)


def _resource_metadata(url: str, named: str | None = None) -> Json:
    origin, path = _split(url)
    well_known = f"{origin}/.well-known/oauth-protected-resource"
    return _first_with("resource", filter(None, [named, well_known + path, well_known]))


def _issuer_metadata(issuer: str) -> Json:
    require_safe(issuer)
    origin, path = _split(issuer)
    return _first_with(
        "issuer",
        [
            f"{origin}/.well-known/oauth-authorization-server{path}",
            f"{origin}/.well-known/openid-configuration{path}",
            f"{origin}{path}/.well-known/openid-configuration",
        ],
    )


def _first_with(key: str, urls: Iterable[str]) -> Json:
    for url in dict.fromkeys(urls):
        status, document = fetch("GET", url)
        if status == 200 and key in document:
            return document
    return {}


def _covers(resource: str, url: str) -> bool:
    try:
        return "".join([*_split(url), "/"]).startswith("".join([*_split(resource), "/"]))
    except Failure:
        return False


def _split(url: str) -> tuple[str, str]:
    """The origin, and the path without a final slash."""
    parsed = parse_url(url)
    return f"{parsed.scheme}://{parsed.netloc.decode()}", parsed.raw_path.decode().partition("?")[0].rstrip("/")
