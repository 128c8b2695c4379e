"""Past each stated limit comes a clear refusal, within a cap on memory and on processor time."""

import io
import json
import resource
import subprocess
import zipfile

import pytest

from fixtures.servers.http_server import serve
from tests.user import BIN, SERVER
from tests.writes.scenes import CANONICAL, CODEX, CURSOR, GOOSE, adding

pytestmark = pytest.mark.real

MIB = 2**20


def refusal(user, *arguments, stdin=subprocess.DEVNULL):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (400 * MIB, 400 * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    command = [BIN / "mcp", *arguments]
    run = subprocess.run(
        command, cwd=user.project, env=user.env, stdin=stdin, capture_output=True, text=True, preexec_fn=cap, timeout=60
    )
    assert (run.returncode, "Traceback" in run.stderr) == (1, False), run.stderr
    assert not user.path(CANONICAL).exists()
    assert not user.path(".mcp.json").exists()
    return " ".join(run.stderr.split())


def test_a_huge_file(user):
    with user.write(CURSOR, "{}").open("ab") as file:
        file.truncate(8 * 2**30)
    assert "larger than 64 MiB" in refusal(user, *adding("new", "--client", "cursor"))


def test_an_endless_file(user):
    user.path("endless.json").symlink_to("/dev/zero")
    assert "not a regular file" in refusal(user, "convert", "endless.json", "--to", "codex")
    with user.path("endless.json").open("rb") as zeros:
        assert "larger than 64 MiB" in refusal(user, "import", "-", "--yes", stdin=zeros)


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("client", "name", "text", "cause"),
    [
        ("cursor", CURSOR, '{"a": ' + "[" * MIB, "100 levels"),
        ("cursor", CURSOR, '{"a": ' * 101 + "1" + "}" * 101, "100 levels"),
        ("codex", CODEX, "a = " + "[" * MIB, "100 levels"),
        ("codex", CODEX, "a" + ".a" * MIB + " = 1", "100 levels"),
        ("goose", GOOSE, "a: " + "[" * MIB, "100 levels"),
        ("goose", GOOSE, "a:\n" + "- " * MIB, "100 levels"),
        ("goose", GOOSE, LAUGHS, "100,000 values"),
    ],
    ids=lambda value: value[:12],
)
def test_deep_nesting(user, client, name, text, cause):
    user.write(name, text)
    assert cause in refusal(user, *adding("new", "--client", client))


@pytest.mark.parametrize(
    ("command", "cause"),
    [(["cat", "/dev/zero"], "32 MiB"), (["yes"], "20000 messages"), ([*SERVER, "--cursor", "endless"], "1000 pages")],
    ids=["message", "messages", "pages"],
)
def test_a_server_that_never_stops(user, command, cause):
    assert cause in refusal(user, "add", "new", "--", *command)


def bomb():
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("manifest.json", json.dumps({"server": {"type": "binary", "mcp_config": {"command": "x"}}}))
        with archive.open("zeros", "w") as member:
            for _ in range(1025):
                member.write(bytes(MIB))
    return content.getvalue()


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("/servers/acme%2Fnotes", lambda: bytes(17 * MIB), "16 MiB"),
        ("/notes.mcpb", lambda: bytes(129 * MIB), "128 MiB"),
        ("/notes.mcpb", bomb, "1,024 MiB"),
    ],
    ids=["reply", "bundle", "unpacked"],
)
def test_a_registry_that_sends_too_much(user, path, content, cause):
    with serve() as registry:
        listing = {"connections": [{"type": "stdio", "bundleUrl": f"{registry.origin}/notes.mcpb"}]}
        registry.routes["/servers/acme%2Fnotes"] = 200, listing, {}
        registry.routes[path] = 200, content(), {}
        user.env["SMITHERY_BASE_URL"] = registry.origin
        assert cause in refusal(user, "install", "smithery:acme/notes", "--yes")
