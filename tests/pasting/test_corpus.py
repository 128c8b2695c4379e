"""Instructions from other people's READMEs, installed without a handshake, so that none of them is ever started."""

import json
import re

import pytest

from fixtures.servers.http_server import serve

pytestmark = pytest.mark.corpus


@pytest.fixture(params=range(30))
def case(request, shared):
    return json.loads((shared / "data/snippets.jsonl").read_text().splitlines()[request.param])


def as_pattern(expected, placeholders):
    """The expected text, with a reference in place of each placeholder."""
    pattern = re.escape(expected)
    for placeholder in placeholders:
        pattern = pattern.replace(re.escape(placeholder), r"\$\{\w+\}")
    return pattern


@pytest.mark.parametrize("command", ["install", "import"])
def test_it_arrives_as_expected(user, case, command):
    expected, placeholders = case["expect"], case["placeholders"]
    with serve() as registry:
        if "listing" in expected:
            path = expected["listing"].removeprefix("smithery:").replace("/", "%2F")
            connection = {"type": "http", "deploymentUrl": "https://listed.invalid/mcp"}
            registry.routes[f"/servers/{path}"] = 200, {"connections": [connection]}, {}
        env = {"SMITHERY_BASE_URL": registry.origin}
        run = user.run(command, "-", "--yes", "--no-verify", stdin=case["text"], env=env)

    config = user.json(".mcp.json")
    ((name, entry),) = config["mcpServers"].items()
    if "listing" in expected:
        assert config["mcplumb"]["servers"][name]["origin"] == expected["listing"]
        return
    assert name == (case["name"] or name)
    wanted = [expected.get("url") or expected["command"], *expected.get("args", [])]
    got = [entry.get("url") or entry["command"], *entry.get("args", [])]
    for word, pattern in zip(got, (as_pattern(word, placeholders) for word in wanted), strict=True):
        assert re.fullmatch(pattern, word)
    assert (list(entry.get("env", {})), list(entry.get("headers", {}))) == (case["env"], case["header"])

    stored = b"".join(user.files().values()).decode(errors="replace")
    assert [placeholder for placeholder in placeholders if placeholder in stored] == []
    variables = re.findall(r"\$\{(\w+)\}", json.dumps(entry))
    assert len(variables) >= len(placeholders)
    assert [variable for variable in variables if f"{variable} is left as a reference" not in run.stderr] == []
