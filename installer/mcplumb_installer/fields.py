"""The table of a server's fields.

The canonical file, its schema, the launcher's arguments and the comparison of two servers all follow from this table.
The transport, the switch, the tool policy and clients' own fields are not in it, since each has rules of its own.
"""

from typing import Literal, NamedTuple

Kind = Literal[
    "value",  # Text that may hold references.
    "values",  # A list of values.
    "table",  # Values by name.
    "text",  # Literal text.
    "words",  # A list of literal texts.
    "number",
    "duration",  # In milliseconds.
    "flag",  # True, false or not given.
    "data",  # Any JSON object.
]

Role = Literal[
    "launch",  # It decides what runs. A client that cannot say it gets the launcher.
    "detail",  # The server runs as it did without it.
    "record",  # It is for mcplumb alone, so no client gets it and no approval covers it.
]


class Field(NamedTuple):
    """One attribute of `Server`."""

    name: str
    kind: Kind
    role: Role
    side: Literal["local", "remote", "both"]
    key: str  # In the canonical file, dotted where it is nested.
    flag: str = ""  # The launcher's option.
    portable: bool = True  # If not, the key stands under `mcplumb.servers.NAME` and not in the entry.


FIELDS = (
    Field("command", "value", "launch", "local", "command"),
    Field("args", "values", "launch", "local", "args"),
    Field("cwd", "value", "launch", "local", "cwd", "--cwd"),
    Field("env_file", "value", "launch", "local", "envFile", "--env-file", portable=False),
    Field("env", "table", "launch", "local", "env", "--env"),
    Field("url", "value", "launch", "remote", "url", "--url"),
    Field("headers", "table", "launch", "remote", "headers", "--header"),
    Field("headers_helper", "text", "launch", "remote", "headersHelper", "--headers-helper"),
    Field("client_id", "value", "launch", "remote", "oauth.clientId", "--client-id"),
    Field("client_secret", "value", "launch", "remote", "oauth.clientSecret", "--client-secret"),
    Field("client_metadata_url", "text", "launch", "remote", "oauth.clientMetadataUrl", "--client-metadata-url"),
    Field("scopes", "words", "launch", "remote", "oauth.scopes", "--oauth-scope"),
    Field("callback_port", "number", "launch", "remote", "oauth.callbackPort", "--callback-port"),
    Field("redirect_uri", "text", "launch", "remote", "oauth.redirectUri", "--redirect-uri"),
    Field("grant_type", "text", "launch", "remote", "oauth.grantType", "--grant-type"),
    Field("timeout", "duration", "detail", "both", "timeout"),
    Field("startup_timeout", "duration", "detail", "both", "startupTimeout", portable=False),
    Field("description", "text", "detail", "both", "description"),
    Field("protocol", "text", "detail", "both", "protocol"),
    Field("origin", "text", "record", "both", "origin", portable=False),
    Field("receipt", "data", "record", "both", "receipt", portable=False),
    Field("only_clients", "words", "record", "both", "clients", portable=False),
    Field("secrecy", "data", "record", "both", "secrecy", portable=False),
    Field("launcher", "flag", "record", "both", "launcher", portable=False),
    Field("stand_in", "flag", "record", "both", "standIn", portable=False),
)

BY_NAME = {field.name: field for field in FIELDS}

WITH_REFERENCES = tuple(field for field in FIELDS if field.kind in ("value", "values", "table"))
