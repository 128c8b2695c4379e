"""The parts of Smithery's detail body that installing reads."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field, OnErrorOmit, StrictBool

from mcplumb_registry.loose import Json
from mcplumb_registry.providers.lenient import Lenient, Tool


class Source(Lenient):
    """Where a hosted server expects a setting."""

    header: str = ""
    query: str = ""


class Schema(Lenient):
    """One level of a JSON Schema. Those below it stay as they are, to be checked against later."""

    type: str | list[Any] = ""
    title: str = ""
    description: str = ""
    format: str = ""
    default: Any = None
    write_only: StrictBool = False
    enum: list[Any] = Field(default_factory=list)
    required: list[OnErrorOmit[str]] = Field(default_factory=list)
    properties: Json = Field(default_factory=dict)
    items: Json = Field(default_factory=dict)
    any_of: Sequence[OnErrorOmit[Json]] = ()
    one_of: Sequence[OnErrorOmit[Json]] = ()
    source: Source = Field(default=Source(), alias="x-from")


class Connection(Lenient):
    """One way to reach the server: an address, a command, a function that gives a command, or a bundle."""

    type: str = ""
    config_schema: Schema = Schema()
    deployment_url: str = ""
    bundle_url: str = ""
    stdio_function: str = ""
    command: str = ""
    args: list[Any] = Field(default_factory=list)
    env: Json = Field(default_factory=dict)


class Detail(Lenient):
    """A server, with its connections."""

    display_name: str = ""
    description: str = ""
    homepage: str = ""
    remote: StrictBool = False
    deployment_url: str = ""
    connections: Sequence[OnErrorOmit[Connection]] = ()
    tools: Sequence[OnErrorOmit[Tool]] = ()
