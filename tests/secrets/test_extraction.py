import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fixtures.servers.http_server import serve
from mcplumb_installer.host import Host
from mcplumb_installer.secrets.choices import with_choices
from mcplumb_installer.secrets.extraction import extract_secrets
from mcplumb_installer.secrets.resolver import Resolver
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, value
from tests.user import SERVER

PIECES = ["?", "&", "key=", "token=", "Password=", ";", "a+b", "%2B", "%zz", "%ff", "=", "/", "#", "é", " ", '"', "'"]
PIECES += ["https://", "me:", "@host", "--token ", "Bearer ", "q7Zx2LmP9aKd4Rt8VbN3cYw6", "${", "}", "x1", Ref("GIVEN")]
texts = st.lists(st.sampled_from(PIECES), max_size=9).map(lambda parts: value(*parts))


def launch(server, secrets):
    host = Host()
    return Resolver(host, host.root, {"GIVEN": "h/?a=b c"}, secrets).launch(server, {})


@settings(max_examples=400, derandomize=True, deadline=None)
@given(texts, texts, texts)
def test_a_server_runs_with_the_same_bytes_once_its_secrets_are_stored(first, second, third):
    local = Server(command=first, args=(value("--key"), second, third), env={"API_KEY": first, "OTHER": third})
    remote = Server("http", url=value("https://h/", *first, *second), headers={"Authorization": third})
    for server in (local, remote):
        bare, secrets = extract_secrets("notes", server)
        assert launch(bare, secrets) == launch(server, {})
        assert extract_secrets("notes", server) == (bare, secrets)


def test_a_password_beside_a_reference_is_stored():
    server = Server(env={"DB": value("postgres://", Ref("USER"), ":hunter2@db/x")})
    assert extract_secrets("shop", server)[1] == {"SHOP_DB_PASSWORD": "hunter2"}


def test_a_secret_that_was_given_unencoded_is_encoded_for_a_query():
    server = Server("http", url=value("https://h/mcp?key=", Ref("NOTES_KEY")))
    assert launch(server, {"NOTES_KEY": "first+last"}).url == "https://h/mcp?key=first%2Blast"


@pytest.mark.parametrize("key", ["first+last", "first%2Blast", "abc123=="])
def test_the_server_gets_a_stored_query_as_it_was_typed(user, key):
    with serve(tools=["echo"]) as remote:
        user.run("add", "notes", "--url", f"{remote.url}?key={key}")
        user.run("test", "notes")
        assert {request.path.partition("?")[2] for request in remote.requests if "/mcp" in request.path} == {
            f"key={key}"
        }
    assert key not in user.read(".mcp.json")


def test_plain_settings_stay_in_the_project_and_results_are_intact(user):
    settings = ["-e", "JIRA_PROJECT_KEY=PROJ", "-e", "TOKEN_BUDGET=4000", "-e", "AUTH=disabled"]
    user.run("add", "jira", *settings, "-e", "PASSWORD=postgres", "--", *SERVER)
    env = user.json(".mcp.json")["mcpServers"]["jira"]["env"]
    assert env == {"JIRA_PROJECT_KEY": "PROJ", "TOKEN_BUDGET": "4000", "AUTH": "disabled", "PASSWORD": "${PASSWORD}"}

    text = "PROJ-12 in postgres costs 14000, token=abc123"
    assert text in user.run("call", "jira", "echo", f"text={text}").stdout
    assert text in json.dumps(user.run("call", "jira", "echo", f"text={text}", "--json").json)


@pytest.mark.parametrize(
    ("server", "choices", "stored"),
    [
        (Server.stdio("crm", env={"CODE": "tulip"}), {"CODE": "secret"}, {"CODE": "tulip"}),
        (Server.stdio("crm", env={"API_KEY": "demo"}), {"API_KEY": "plain"}, {}),
        (Server.stdio("crm", "--code", "tulip"), {"code": "secret"}, {"CRM_CODE": "tulip"}),
        (Server.stdio("crm", "--code=tulip"), {"--code": "secret"}, {"CRM_CODE": "tulip"}),
        (Server.stdio("crm", "run", "tulip"), {"arg2": "secret"}, {"CRM_ARG2": "tulip"}),
        (Server.http("https://h/?team=a&token=b1"), {"team": "secret", "token": "plain"}, {"CRM_TEAM": "a"}),
        (Server.http("https://h/", headers={"X-Code": "tulip"}), {"x-code": "secret"}, {"CRM_CODE": "tulip"}),
    ],
)
def test_a_choice_overrules_detection(server, choices, stored):
    assert extract_secrets("crm", with_choices(server, choices))[1] == stored


@pytest.mark.parametrize(
    "helper",
    [
        """printf '{"Authorization": "Bearer %s"}' "$(op read op://work/crm)" """,
        """echo '{"Authorization": "Bearer '$TOKEN'"}'""",
        """jq -n '{"X-Api-Key": "\\(env.CRM)"}'""",
        "gcloud secrets versions access latest --secret=crm-headers",
    ],
)
def test_a_command_that_only_fetches_a_secret_is_kept(user, helper):
    user.write("crm.json", {"crm": {"type": "http", "url": "http://127.0.0.1:9/mcp", "headersHelper": helper}})
    user.run("import", "crm.json", "--scope", "user", "--no-verify", "--yes")
    assert user.json("~/.config/mcplumb/mcp.json")["mcpServers"]["crm"]["headersHelper"] == helper
