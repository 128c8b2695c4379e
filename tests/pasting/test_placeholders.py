"""What is a placeholder, and what only looks like one."""

import pytest

from mcplumb_installer.sources.placeholders import find_placeholders


def found(text, label=""):
    return [text[start:end] for start, end, _ in find_placeholders(text, label)]


@pytest.mark.parametrize(
    "text",
    [
        *("<key>", "<your notes token>", "<<TOKEN>>", "<你的密钥>", "[YOUR KEY]", "{API_KEY}", "{{ token }}"),
        *("YOUR_API_KEY", "your-token", "nt-YOUR_KEY", "yourApiKey", "yourusername", "Your API key here"),
        *("token_goes_here", "api-key-here", "INSERT_KEY", "REPLACE_WITH_ID", "changeme", "TODO"),
        *("nt_****", "sk-...", "...", "abc…", "ann@example.com", "xxx", "ghp_xxxxxxxx", "T0XXXXXX", "xxxx-xxxx-xxxx"),
        *("path/to/repo", "/ABSOLUTE/PATH/TO/main.py", "PATH_TO_NOTES", r"C:\path\to\notes", "/srv/your-notes"),
        *("/Users/username/Desktop", r"C:\Users\<name>\notes", "$(pwd)", "$(which node)", "$(pwd)/data"),
    ],
)
def test_a_placeholder_by_itself(text):
    assert found(text) == [text]


@pytest.mark.parametrize(
    ("text", "label", "placeholders"),
    [
        ("Bearer YOUR_KEY", "Authorization", ["YOUR_KEY"]),
        ("Bearer TOKEN", "Authorization", ["TOKEN"]),
        ("--api-key=NOTES_SECRET_KEY", "", ["NOTES_SECRET_KEY"]),
        ("TEAM_ID", "--team-id", ["TEAM_ID"]),
        ("API key here", "", ["API key here"]),
        ("http://localhost:PORT/mcp/TEAM_ID", "", ["PORT", "TEAM_ID"]),
        ("my-api-key", "NOTES_KEY", ["my-api-key"]),
        ("https://<your domain name>/mcp?team={team_id}&a=1", "", ["<your domain name>", "{team_id}"]),
        ("https://your-company.notes.dev/mcp", "", ["your-company.notes.dev"]),
        ("mysql://username:password@localhost/db", "", ["password"]),
        ("/path/to/notes:/data:ro", "-v", ["/path/to/notes"]),
        ("type=bind,src=/Users/you/notes,dst=/notes", "--mount", ["/Users/you/notes"]),
        ('{"Authorization": "Bearer nt_****", "Version": "2"}', "HEADERS", ["nt_****"]),
    ],
)
def test_a_placeholder_among_other_text(text, label, placeholders):
    assert found(text, label) == placeholders


@pytest.mark.parametrize(
    ("text", "label"),
    [
        *((text, "") for text in ("notes[cli]", "notes>=1,<2", "a<2,b>1", "**/*.md", "./...", "../..", "[::1]")),
        *((text, "") for text in ("know-your-customer", "@here/maps", "{time} [info]", "(?P<year>.*)", "--path-to")),
        *((text, "") for text in ("Ann <ann@acme.dev>", "https://example.com/mcp", "/home/ann/notes", "jsonpath")),
        ("https://jsonplaceholder.typicode.com", "API"),
        ("NOTES_TOKEN", "-e"),
        ("NOTES_TOKEN", "--token-env"),
        ("op://Personal/Notes/API Key", "API_KEY"),
        ("s3cret-key", "API_KEY"),
        ("correct-horse-password", "PASSWORD"),
        ("postgres://me:Tr0ub4dor@db/notes", "DSN"),
        ("exec notes --token $(cat token) <in >out", "-c"),
        ("Mozilla/5.0 (X11; Linux) Gecko", "AGENT"),
    ],
)
def test_a_real_value_is_left_alone(text, label):
    assert found(text, label) == []
