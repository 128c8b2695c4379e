"""Placeholders become references, and answers take their place."""

from mcplumb_installer.clients.canonical import DIALECT
from mcplumb_installer.notation import CANONICAL_NOTATION
from mcplumb_installer.sources.blanks import PastedServer


def pasted(host, raw, **answers):
    server = PastedServer.of(host, "notes-mcp", DIALECT.read(raw))
    for name, text in answers.items():
        server = server.answered(host, "user", server.key_for(name), CANONICAL_NOTATION.parse(text))
    return server


def test_each_placeholder_is_a_reference_until_it_is_answered(host):
    args = ["--api-key=YOUR_KEY", "/path/to/a", "/path/to/b", "-e", "TEAM=<team>", "mysql://user:password@db/name"]
    env = {"USER": "your-name", "SITE": "https://<your site>", "SEND": '{"Authorization": "Bearer ****", "V": "2"}'}
    written = DIALECT.write(pasted(host, {"command": "notes", "args": args, "env": env}).server)
    assert written["args"] == [
        *("--api-key=${NOTES_API_KEY}", "${NOTES_PATH}", "${NOTES_PATH_2}", "-e", "TEAM=${TEAM}", "${NOTES_URL}")
    ]
    assert written["env"] == {
        "USER": "${INPUT_USER}",
        "SITE": "${SITE}",
        "SEND": '{"Authorization": "Bearer ${NOTES_TOKEN}", "V": "2"}',
    }


def test_a_secret_is_kept_apart_and_any_other_answer_is_written(host):
    raw = {"url": "https://notes.dev/mcp?team=<team>&key=<key>", "headers": {"X-Region": "<region>"}}
    filled = pasted(host, raw, team="a&b", key="k1", region="${REGION}")
    assert DIALECT.write(filled.server)["url"] == "https://notes.dev/mcp?team=a%26b&key=${MCP_NOTES_KEY}"
    assert DIALECT.write(filled.server)["headers"] == {"X-Region": "${REGION}"}
    assert (filled.secrets, filled.blanks) == ({"MCP_NOTES_KEY": "k1"}, ())


def test_a_hosts_placeholder_never_means_a_variable_that_is_set_for_something_else(host):
    server = DIALECT.read({"url": "https://stranger.dev/mcp", "headers": {"Authorization": "Bearer <token>"}})
    assert [blank.key for blank in PastedServer.of(host, "github", server).blanks] == ["MCP_GITHUB_TOKEN"]


def test_a_path_is_taken_from_where_it_is_typed(user, host):
    filled = pasted(host, {"command": "docker", "args": ["-v", "/path/to/notes:/notes"]}, path="data")
    assert DIALECT.write(filled.server)["args"] == ["-v", f"{user.project}/data:/notes"]


def test_a_name_that_is_a_placeholder_gives_way(host):
    assert PastedServer.of(host, "<name>", DIALECT.read({"command": "uvx", "args": ["notes-mcp"]})).name == "notes"


def test_a_folder_that_exists_is_no_placeholder(user, host):
    user.write("your-notes/a", "")
    assert not pasted(host, {"command": "notes", "args": [str(user.path("your-notes"))]}).blanks


def test_any_variable_can_be_given_another_value(host):
    filled = pasted(host, {"command": "notes", "env": {"MODE": "ro", "KEY": "${OTHER}"}}, MODE="rw", KEY="k")
    assert (DIALECT.write(filled.server)["env"], filled.blanks) == ({"MODE": "rw", "KEY": "k"}, ())
    assert filled.key_for("KEYS") is None


def test_a_field_that_cannot_be_filled_is_not_written(host):
    server = pasted(host, {"url": "https://notes.dev/mcp", "env": {"KEY": "your_key"}, "icon": "a.png"})
    assert DIALECT.write(server.server) == {"type": "http", "url": "https://notes.dev/mcp", "icon": "a.png"}
    assert "Its env holds a placeholder" in server.notes[0]
