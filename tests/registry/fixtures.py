"""Made-up registry replies and bundles."""

import io
import json
import stat
import zipfile

from mcplumb_installer.host import Host
from mcplumb_installer.values import Ref, value
from mcplumb_registry.providers.smithery import keys
from mcplumb_registry.providers.smithery.detail import read

API = "http://127.0.0.1:4001"
SITE = "http://127.0.0.1:4002"
FILES = "http://127.0.0.1:4003"
HOSTED = "http://127.0.0.1:4004/mcp"
OFFICIAL = "http://127.0.0.1:4005"


def schema(required=(), **properties):
    fields = {key: {"type": field} if isinstance(field, str) else field for key, field in properties.items()}
    return {"type": "object", "properties": fields, "required": list(required)}


def hosted(config=None, url=HOSTED):
    return read("acme/notes", {"connections": [{"type": "http", "deploymentUrl": url, "configSchema": config}]}, Host())


def local(function, config=None):
    return read(
        "acme/notes", {"connections": [{"type": "stdio", "stdioFunction": function, "configSchema": config}]}, Host()
    )


def given(**answers):
    """Answers from text, a reference, or a list of those."""
    return {key: [value(a) for a in (each if isinstance(each, list) else [each])] for key, each in answers.items()}


def spell(text):
    """A value with its references as `<NAME>`, which literal text in these tests never looks like."""
    return "".join(f"<{part.name}>" if isinstance(part, Ref) else part for part in text)


def argv(server):
    return [spell(word) for word in (server.command, *server.args)]


def environment(server):
    return {name: spell(text) for name, text in server.env.items()}


def save_cli_key(key):
    keys.cli_file(Host()).parent.mkdir(parents=True, exist_ok=True)
    keys.cli_file(Host()).write_text(json.dumps({"apiKey": key}))


def path_with(folder, programs):
    """A PATH that has only these programs, which do nothing."""
    folder.mkdir()
    for name in programs:
        (folder / name).touch(mode=0o755)
    return str(folder)


def link(target):
    return target, stat.S_IFLNK | 0o777


def archive(manifest, members=None):
    """A member is its text, or its text and its mode."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as opened:
        for name, member in {"manifest.json": json.dumps(manifest), **(members or {})}.items():
            text, mode = member if isinstance(member, tuple) else (member, 0o644)
            info = zipfile.ZipInfo(name)
            info.external_attr = mode << 16
            opened.writestr(info, text, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def official_row(name="io.github.acme/notes-mcp", version="1.2.0", status="active", **server):
    meta = {"status": status, "updatedAt": "2026-05-01T00:00:00Z"}
    return {
        "server": {"name": name, "version": version, "description": "Keep notes.", **server},
        "_meta": {"io.modelcontextprotocol.registry/official": meta},
    }


def package(kind="npm", identifier="@acme/notes", **fields):
    return {"registryType": kind, "identifier": identifier, "transport": {"type": "stdio"}, **fields}


def named(name, value=None, **fields):
    return {"type": "named", "name": name, **({"value": value} if value else {}), **fields}


def positional(value=None, **fields):
    return {"type": "positional", **({"value": value} if value else {}), **fields}
