"""The parts of `server.json` that installing reads."""

from collections.abc import Sequence
from typing import Any

from pydantic import ConfigDict, Field, OnErrorOmit, StrictBool

from mcplumb_registry.providers.lenient import Lenient


class Input(Lenient):
    """An argument, a variable, a header or one `{part}` of these."""

    model_config = ConfigDict(extra="allow")  # Any further key shows that an argument is more than a fixed switch.

    type: str = ""  # Of an argument: `named` or `positional`.
    name: str = ""
    description: str = ""
    value: Any = None
    value_hint: str = ""
    default: Any = None
    format: str = ""
    choices: list[Any] = Field(default_factory=list)
    is_required: StrictBool = False
    is_secret: StrictBool = False
    is_repeated: StrictBool = False
    variables: dict[str, OnErrorOmit["Input"]] = Field(default_factory=dict)

    def but(self, **changes: object) -> "Input":
        """A copy with these fields changed."""
        return self.model_copy(update=changes)

    def over(self, other: "Input") -> "Input":
        """The other, with each field that this one states in place of its own."""
        return other.but(**{field: stated for field, stated in self if field in self.model_fields_set})


_Inputs = Sequence[OnErrorOmit[Input]]


class Endpoint(Lenient):
    """How a package speaks, or a hosted address."""

    type: str = ""
    url: str = ""
    headers: _Inputs = ()
    variables: dict[str, OnErrorOmit[Input]] = Field(default_factory=dict)


class Package(Lenient):
    """A way to run the server on the user's machine."""

    registry_type: str = ""
    registry_base_url: str = ""
    identifier: str = ""
    version: str = ""
    file_sha256: str = Field(default="", alias="fileSha256")
    runtime_hint: str = ""
    transport: Endpoint = Endpoint()
    runtime_arguments: _Inputs = ()
    package_arguments: _Inputs = ()
    environment_variables: _Inputs = ()


class _Repository(Lenient):
    url: str = ""


class _Server(Lenient):
    title: str = ""
    description: str = ""
    version: str = ""
    website_url: str = ""
    repository: _Repository = _Repository()
    packages: Sequence[OnErrorOmit[Package]] = ()
    remotes: Sequence[OnErrorOmit[Endpoint]] = ()


class _Standing(Lenient):
    """What the registry itself, not the publisher, says of a server."""

    status: str = ""
    status_message: str = ""


class _Meta(Lenient):
    official: _Standing = Field(default=_Standing(), alias="io.modelcontextprotocol.registry/official")


class Detail(Lenient):
    """One version of a server, with what the registry says of it."""

    server: _Server = _Server()
    meta: _Meta = Field(default=_Meta(), alias="_meta")
