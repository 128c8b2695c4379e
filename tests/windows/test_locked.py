"""Locked servers, with the real uv and a registry on loopback. Under Wine, npm could not reach it."""

import json
import shutil
import sys
from pathlib import Path

from fixtures.gateway.client import Client
from fixtures.packages.registry import serve_packages


def test_a_locked_server_is_restored_and_then_starts_with_no_request(user):
    user.env["PATH"] += f";{Path(shutil.which('uvx')).parent};{sys.base_prefix}"
    with serve_packages() as registry:
        user.env |= registry.env
        registry.publish("pypi", "helper", "1.0.0")
        registry.publish("pypi", "notes", "1.0.0", needs=["helper"])
        user.run("add", "notes", "--lock", "--client", "cursor", "--", "uvx", "notes", "a&b", timeout=280)
        assert "\\\\" not in user.read("mcp.lock") and "\r" not in user.read("mcp.lock")
        registry.publish("pypi", "helper", "2.0.0")
        shutil.rmtree(Path(user.env["LOCALAPPDATA"], "mcplumb/trees"))

        entry = user.json(".cursor/mcp.json")["mcpServers"]["notes"]
        for _ in ("restores", "only starts"):
            registry.requests.clear()
            with Client([shutil.which(entry["command"]), *entry["args"]], cwd=user.project, env=user.env) as client:
                facts = json.loads(client.text("facts"))
            assert (facts["versions"], facts["argv"]) == ({"notes": "1.0.0", "helper": "1.0.0"}, ["a&b"])
        assert registry.requests == []
