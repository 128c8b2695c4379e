import time

import pytest

from mcplumb_installer.secrets.detection import find_secrets
from tests.secrets.labelled import score

RANDOM = "q7Zx2LmP9aKd4Rt8VbN3cYw6Hs1Ef5Ju"


def judge(text, label):
    found = find_secrets(text, label)
    if not found:
        return "plain"
    return "secret" if any(each.sure for each in found) else "unsure"


@pytest.mark.parametrize(
    ("label", "text", "secret"),
    [
        ("API_KEY", "plain words", "plain words"),
        ("Authorization", "Bearer abc", "abc"),
        ("--db-password", "hunter", "hunter"),
        ("INTEGRATION", RANDOM, RANDOM),
        ("", "--token=a,b#c", "a,b#c"),
        ("", "ghp_" + "a" * 36, "ghp_" + "a" * 36),
        ("", "postgres://me:p@ss@db/x", "p@ss"),
        ("", "https://example.com/mcp?page=2&api_key=abc&x=1", "abc"),
        ("", f"https://example.com/s/{RANDOM}==/mcp", RANDOM + "=="),
        ("", f"https://{RANDOM}@example.com", RANDOM),
        ("", "https://example.com/mcp?config=eyJhIjoiYiJ9%3D&x=1", "eyJhIjoiYiJ9%3D"),
        ("", "Server=db;Password=hunter;Timeout=3", "hunter"),
        ("", "exec server --api-key abc123 --port 80", "abc123"),
        ("", "exec server --password 'two words'", "two words"),
        ("HEADERS", '{"Authorization": "Bearer abc", "Version": "1"}', "abc"),
        ("", '// "password": "it\'s \\"so\\"",', 'it\'s \\"so\\"'),
        ("", '  // "--token",\n  // "letters"', "letters"),
        ("", "env:\n  # PASSWORD: letters\n", "letters"),
    ],
)
def test_a_secret_is_found(label, text, secret):
    assert [text[start:end] for start, end, *_ in find_secrets(text, label)] == [secret]


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("API_KEY", "${API_KEY}"),
        ("TOKEN_FILE", "token.txt"),
        ("SPREADSHEET_ID", RANDOM),
        ("GOOGLE_CREDENTIALS", "/home/me/key.json"),
        ("PROFILE", "MyCompanyProductionEuWest1ReadOnly2"),
        ("", '"--env", "API_KEY=@{API_KEY}", "--", "server"'),
        ("", "run with TOKEN=${TOKEN} set"),
        ("", "https://example.com/commit/0f3a9c41d27be6580c1a4f7d92e3b8a6c5d04e17"),
        ("", "https://example.com/tenants/3f2b8c1e-7a4d-4e9b-b1c6-5d8f0a2e7c43/mcp"),
        ("", "Bad token: expired"),
        ("", "Pass --client-secret to give it."),
        ("", '"--no-auth", "--port2"'),
    ],
)
def test_other_text_is_left_alone(label, text):
    assert find_secrets(text, label) == []


@pytest.mark.parametrize(
    ("label", "text", "verdict"),
    [
        ("API_KEY", "PROJ", "secret"),
        ("JIRA_PROJECT_KEY", "PROJ", "plain"),
        ("ACME_KEY", "PROJ", "plain"),
        ("ACME_KEY", "blue-horse", "unsure"),
        ("ACME_KEY", RANDOM, "secret"),
        ("ACME", RANDOM, "unsure"),
        ("ACME_ID", RANDOM, "plain"),
        ("ACME_ID", "ghp_" + RANDOM, "secret"),
    ],
)
def test_name_and_value_decide_together(label, text, verdict):
    assert judge(text, label) == verdict


@pytest.mark.parametrize("half", ["tuning", "held-out"])
def test_labelled_settings(half):
    stored, moved, wrong = score(half, seeds=3)
    assert stored >= 0.98 and moved <= 0.03, wrong


@pytest.mark.parametrize(
    "unit",
    ["a=", "a:", "://", "://a:", "@", ":a@", "-a ", "token=", 'a="', "a;b=", "eyJ", "<a>", "a ", "${", "/a", "-p"],
)
def test_time_grows_with_the_length_of_a_text_and_no_faster(unit):
    def seconds_once(text):
        start = time.process_time()
        find_secrets(text)
        return time.process_time() - start

    def seconds(length):
        """The best of three, since a collection of garbage may fall into any one. Each text is new to the cache."""
        return min(seconds_once(f"x={number};a:b@c://" + unit * (length // len(unit))) for number in range(3))

    assert seconds(16_000) < 8 * seconds(4_000) + 0.1
