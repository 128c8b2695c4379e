"""One search result. It stands apart from `Listing` so that a search loads nothing that installing needs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hit:
    """A listing as a search shows it. Its id is `REGISTRY:NAME`."""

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
        """The prefix of its id, such as "smithery"."""
        return self.id.partition(":")[0]

    @property
    def qualified_name(self) -> str:
        """Its name in its registry, such as "io.github.acme/notes"."""
        return self.id.partition(":")[2]

    @property
    def publisher(self) -> str:
        """The account or domain that owns the name. A built-in listing has none, and a company's need have none."""
        namespace, slash, _ = self.qualified_name.partition("/")
        if self.registry == "smithery":
            return namespace
        if not slash:
            return ""
        if namespace.startswith("io.github."):
            return namespace.removeprefix("io.github.")
        return ".".join(reversed(namespace.split(".")))

    def is_named_by(self, query: str) -> bool:
        """Whether the query is one of its ids, and more than a word that could mean something else."""
        id = as_id(query)
        return id == self.id.lower() or ("/" in id and id == self.qualified_name.lower())


def as_id(query: str) -> str:
    """A query as ids are compared: in lower case, and without the `@` of Smithery's older names."""
    return query.strip().lower().removeprefix("@").replace(":@", ":")
