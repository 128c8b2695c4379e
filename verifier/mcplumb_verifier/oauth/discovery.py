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
    """A server's issuer, and what the two say of themselves."""

    resource: str  # The name by which the issuer knows the server.
    resource_scopes: list[str]
    issuer: str  # As the server names it.
    metadata: Json  # The issuer's.

    @property
    def claimed_issuer(self) -> str:
        """What the issuer calls itself, which should be the same."""
        return str(self.metadata["issuer"])

    def endpoint(self, name: str) -> str:
        """The URL of one of the issuer's endpoints, or "" if it has none of that name."""
        url = self.metadata.get(f"{name}_endpoint")
        return url if isinstance(url, str) else ""

    def require_endpoint(self, name: str) -> None:
        """Raises unless the issuer has this endpoint, at an address that is safe."""
        if not self.endpoint(name):
            raise Failure("oauth", f"the issuer names no {name} endpoint", _TELL_MAKER)
        require_safe(self.endpoint(name))

    def supported(self, name: str) -> list[str]:
        """One of the metadata's `*_supported` lists."""
        return strings(self.metadata.get(f"{name}_supported"))


def advertises_oauth(url: str) -> bool:
    """Whether a server whose challenge names no metadata has some in the usual places."""
    try:
        origin, _ = _split(url)
        return bool(_resource_metadata(url) or _issuer_metadata(origin))
    except Failure:
        return False


def discover(url: str, challenge: dict[str, str]) -> Authority:
    """The issuer of the server at `url`, which gave this challenge."""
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
    issuer = issuers[0]
    metadata = _issuer_metadata(issuer)
    if not metadata:
        raise Failure("oauth", f"the issuer {excerpt(shown(issuer))} publishes no metadata", _TELL_MAKER)
    return Authority(name, strings(resource.get("scopes_supported")), _spelled(issuer, metadata), metadata)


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
    return Authority(origin + path, [], _spelled(origin, metadata), metadata)


def _spelled(issuer: str, metadata: Json) -> str:
    """The issuer's name. A bare origin is written with and without a final slash, and the metadata's way counts."""
    origin, _ = _split(issuer)
    spellings = (origin, f"{origin}/")
    if issuer in spellings and metadata["issuer"] in spellings:
        return str(metadata["issuer"])
    return issuer


def _resource_metadata(url: str, named: str | None = None) -> Json:
    origin, path = _split(url)
    well_known = f"{origin}/.well-known/oauth-protected-resource"
    urls = [well_known + path, well_known]
    if named:
        urls.insert(0, named)
    return _first_with("resource", urls)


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
    """The first document at any of these URLs that has `key`. Empty if there is none."""
    for url in dict.fromkeys(urls):
        status, document = fetch("GET", url)
        if status == 200 and key in document:
            return document
    return {}


def _covers(resource: str, url: str) -> bool:
    """Whether `url` is the resource's own address, or one below it."""
    try:
        origin, path = _split(url)
        resource_origin, resource_path = _split(resource)
    except Failure:
        return False
    return origin == resource_origin and f"{path}/".startswith(f"{resource_path}/")


def _split(url: str) -> tuple[str, str]:
    """The origin, and the path without a final slash."""
    parsed = parse_url(url)
    path, _, _ = parsed.raw_path.decode().partition("?")
    return f"{parsed.scheme}://{parsed.netloc.decode()}", path.rstrip("/")
