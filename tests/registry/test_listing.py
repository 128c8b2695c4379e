import time

import pytest

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_installer.values import Ref, value
from mcplumb_registry.listing.listing import entry_name
from mcplumb_registry.providers.smithery.detail import read
from tests.registry.fixtures import HOSTED, environment, given, hosted, local, schema, spell

DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def query(listing, **answers):
    return spell(listing.configure(given(**answers)).server.url).removeprefix(HOSTED)


def refusal(listing, **answers):
    with pytest.raises(UsageError) as raised:
        listing.configure(given(**answers))
    return f"{raised.value.message} {raised.value.hint}"


def test_positional_values_fill_required_settings_first_and_a_list_takes_the_rest():
    listing = hosted(schema(["team", "region"], tags="array", team="string", region="string"))
    answers = listing.assign([value("eu"), value("a"), value("b")], [("team", value("blue"))])
    assert answers == given(team="blue", region="eu", tags=["a", "b"])


def test_surplus_values_are_refused_without_being_shown():
    with pytest.raises(UsageError, match="more values") as raised:
        hosted(schema(team="string")).assign([value("blue"), value("hunter2")], [])
    assert "--set team=VALUE" in raised.value.hint
    assert "hunter2" not in raised.value.message


def test_an_unknown_key_gets_its_near_miss():
    assert "Did you mean --set apiKey=VALUE?" in refusal(hosted(schema(apiKey="string")), api_key="x")


def test_missing_settings_are_named_with_their_flags():
    listing = hosted(
        schema(
            ["team", "region", "apiKey", "undeclared"],
            team="string",
            region={"default": "eu"},
            apiKey={"default": "your-key"},
        )
    )
    assert [setting.key for setting in listing.missing(given(team=""))] == ["team", "apiKey", "undeclared"]
    assert "--set apiKey=VALUE --set undeclared=VALUE" in refusal(listing, team="blue")


def test_settings_go_to_headers_or_the_query():
    listing = hosted(
        schema(
            ["region"],
            region={"default": "eu"},
            team={"x-from": {"header": "x-team"}},
            model={"x-from": {"query": "m"}},
            debug="boolean",
            retries={"type": "integer", "default": 3},
            db=schema(host="string"),
            tags="array",
        )
    )
    answers = {"team": "blue", "model": "a b&c", "debug": "Yes", "db.host": "h", "tags": ["x", "y"]}
    assert query(listing, **answers) == "?region=eu&m=a%20b%26c&debug=true&db.host=h&tags.0=x&tags.1=y"
    server = listing.configure(given(**answers)).server
    assert (server.transport, server.headers, server.origin) == ("http", {"x-team": ("blue",)}, "smithery:acme/notes")


def test_a_query_that_the_address_already_has_is_kept():
    assert query(hosted(schema(team="string"), url=f"{HOSTED}?v=2#top"), team="blue") == "?v=2&team=blue"


def test_a_json_answer_becomes_dotted_keys_and_its_secret_leaves_are_withheld():
    listing = hosted(schema(peers={"type": "array", "items": schema(["host"], host="string")}))
    url = query(listing, peers='[{"host": "a", "token": "hunter2"}]')
    assert url == "?peers.0.host=a&peers.0.token=<MCP_SMITHERY_ACME_NOTES_PEERS_0_TOKEN>"
    assert 'keys ["host"] at 0' in refusal(listing, peers="[{}]")


def test_secrets_get_names_that_clash_with_nothing():
    configured = hosted(schema(apiKey="string", api_key="string")).configure(given(apiKey="hunter2", api_key="hunter3"))
    assert configured.secrets == {
        "MCP_SMITHERY_ACME_NOTES_API_KEY": "hunter2",
        "MCP_SMITHERY_ACME_NOTES_API_KEY_2": "hunter3",
    }
    assert [ref.name for ref in configured.server.references()] == list(configured.secrets)
    assert "hunter2" not in repr(configured)


def test_a_secret_takes_its_variables_name_unless_the_user_refers_to_that():
    function = "c => ({command: 'notes', args: [c.other], env: {NOTES_TOKEN: c.token}})"
    listing = local(function, schema(token="string", other="string"))
    assert listing.configure(given(token="hunter2")).secrets == {"NOTES_TOKEN": "hunter2"}
    clashing = listing.configure(given(token="hunter2", other=Ref("NOTES_TOKEN")))
    assert environment(clashing.server) == {"NOTES_TOKEN": "<MCP_SMITHERY_ACME_NOTES_TOKEN>"}


def test_a_password_inside_an_ordinary_setting_is_withheld():
    listing = hosted(schema(database="string"))
    assert list(listing.configure(given(database="pg://me:hunter2@db")).secrets.values()) == ["pg://me:hunter2@db"]
    assert not listing.configure(given(database="pg://db")).secrets


def test_a_reference_stays_plain_and_unchecked():
    listing = hosted(schema(token={"minLength": 40}, port="integer"))
    answers = {"token": Ref("MINE"), "port": Ref("PORT")}
    assert query(listing, **answers) == "?token=<MINE>&port=<PORT>"
    assert not listing.configure(given(**answers)).secrets


def test_registry_text_is_never_a_reference():
    listing = hosted(schema(["team"], team={"default": "${HOME}"}), url=HOSTED + "/${AWS_SECRET}")
    assert query(listing) == "/${AWS_SECRET}?team=%24%7BHOME%7D"
    assert not listing.configure({}).server.references()


@pytest.mark.parametrize(
    ("field", "answer", "expected"),
    [
        ("boolean", "hunter2", "true or false"),
        ("integer", "1.5", "a whole number"),
        ("number", "NaN", "a number"),
        ("object", "{hunter2", "JSON"),
        ("string", ["hunter2", "again"], "given only once"),
        ({"enum": ["a", 1]}, "hunter2", "one of a, 1"),
        ({"type": "number", "maximum": 5}, "6.5", "at most 5"),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, "hunter2", "a whole number"),
        ({"minLength": 20}, "hunter2", "at least 20 characters"),
        ({"pattern": "^sk-"}, "hunter2", '"^sk-"'),
        ({"type": "array", "items": {"maxLength": 3}}, ["ok", "hunter2"], "at most 3 characters"),
    ],
)
def test_a_wrong_answer_is_explained_but_never_quoted(field, answer, expected):
    message = refusal(hosted(schema(token=field)), token=answer)
    assert expected in message
    assert "--set token=VALUE" in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    "field",
    [
        {"$ref": "http://127.0.0.1:4005/schema"},
        {"$ref": "#"},
        {"type": "text", "minLength": "many"},
        {"type": [{}], "enum": 3, "anyOf": 1},
        {"pattern": "("},
        {"pattern": "(?=b)"},
        True,
    ],
)
def test_a_broken_or_remote_schema_sets_no_rules(field, web):
    assert query(hosted(schema(team=field)), team="a") == "?team=a"
    assert not web.calls


@pytest.mark.parametrize("wrap", [lambda rule: rule, lambda rule: {"anyOf": [{"$schema": DRAFT_7, **rule}]}])
def test_a_pattern_cannot_hang(wrap):
    started = time.process_time()
    assert "must be" in refusal(hosted(schema(team=wrap({"pattern": "^(a+)+$"}))), team="a" * 30 + "!")
    assert time.process_time() - started < 3


@pytest.mark.parametrize(
    ("connections", "reason"),
    [
        ([], "no way to run it"),
        ([{"type": "ws"}], "unknown type 'ws'"),
        ([{"type": "http"}], "no address"),
        ([{"type": "http", "deploymentUrl": "http://notes.invalid/mcp"}], "neither https nor loopback"),
        ([{"type": "stdio"}], "neither a command nor a bundle"),
        ([{"type": "stdio", "bundleUrl": "file:///notes.mcpb"}], "neither https nor loopback"),
        (
            [{"type": "http", "deploymentUrl": HOSTED, "configSchema": schema(a={"x-from": {"header": "Cookie"}})}],
            "header Cookie",
        ),
    ],
)
def test_an_unusable_listing_can_be_read_and_says_why(connections, reason):
    listing = read("acme/notes", {"displayName": "Notes", "connections": connections}, Host())
    assert listing.title == "Notes"
    with pytest.raises(Error, match=reason):
        listing.configure({})


def test_the_first_usable_connection_is_taken():
    listing = read("acme/notes", {"connections": [{"type": "ws"}, {"type": "http", "deploymentUrl": HOSTED}]}, Host())
    assert query(listing) == ""


@pytest.mark.parametrize(("name", "expected"), [("acme/My.Notes", "My-Notes"), ("a_b", "a_b"), ("acme/..", "server")])
def test_entry_names(name, expected):
    assert entry_name(name) == expected
