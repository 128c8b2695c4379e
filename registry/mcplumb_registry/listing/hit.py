"""One search result. It stands apart from `Listing` so that a search loads nothing that installing needs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hit:
    id: str
    name: str
    description: str = ""
    uses: int = 0
    verified: bool = False
    remote: bool = False
    homepage: str = ""
    deprecated: bool = False
    repository: str = ""  # The URL of its source.
    packages: tuple[str, ...] = ()  # Such as `npm:@acme/notes`, without a version.
    urls: tuple[str, ...] = ()  # Where it is hosted.
    mirrors: tuple[str, ...] = ()  # The same server's ids in other registries.

    @property
    def registry(self) -> str:
        return self.id.partition(":")[0]

    @property
    def qualified_name(self) -> str:
        return self.id.partition(":")[2]

    @property
    def publisher(self) -> str:
        """The account or domain that owns the name. A built-in listing has none."""
        namespace = self.qualified_name.partition("/")[0]
        if self.registry != "official":
            return namespace if self.registry == "smithery" else ""
        if namespace.startswith("io.github."):
            return namespace.removeprefix("io.github.")
        return ".".join(reversed(namespace.split(".")))
