import pytest
from hypothesis import HealthCheck, given, settings

from mcplumb_installer.clients import opencode, pi, vscode
from mcplumb_installer.clients.canonical import CANONICAL, DIALECT
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.clients.translation import Translator
from mcplumb_installer.files.documents import Document, parse_document
from mcplumb_installer.files.edits import apply
from mcplumb_installer.host import Host
from mcplumb_installer.launcher import arguments
from mcplumb_installer.notation import BRACES, CANONICAL_NOTATION, DEFAULTS, ENV_PREFIX, SHELL, SHELL_ONCE
from mcplumb_installer.values import value
from tests.clients.meanings import meaning
from tests.clients.strategies import servers, texts, values, values_of, variables

NOTATIONS = {
    "canonical": CANONICAL_NOTATION,
    "defaults": DEFAULTS,
    "shell": SHELL,
    "shell once": SHELL_ONCE,
    "braces": BRACES,
    "env prefix": ENV_PREFIX,
    "opencode": opencode.NOTATION,
    "pi": pi.PI.dialect.notation,
    "vscode": vscode.NOTATION,
    "launcher": arguments.NOTATION,
}
per_client = settings(max_examples=15, suppress_health_check=list(HealthCheck))


def stored_and_read(host, client, place, raw, server):
    host = Host(host.cwd, home=host.home, env=host.env)
    host.documents[place.path] = Document(place.path, None, {})
    edits = client.put(host, place, "s", client.named("s", raw), server)
    for path in {change.path for change in edits}:
        text = apply(host.read(path), [change for change in edits if change.path == path])
        host.documents[path] = parse_document(path, text)
    return client.entry_at(host, place, "s")


@given(values_of(variables))
def test_what_a_notation_spells_reads_back(text):
    for name, notation in NOTATIONS.items():
        spelled = notation.spell(text)
        assert spelled is None or notation.parse(spelled) == text, name


@given(values)
def test_no_client_acts_on_a_launcher_argument(text):
    spelled = arguments.NOTATION.spell(text)
    assert arguments.NOTATION.parse(spelled) == text
    for client in CLIENTS.values():
        assert client.dialect.parse("args", spelled) == value(spelled), client.id
        assert client.dialect.spell("args", value(spelled)) == spelled, client.id


@given(texts)
def test_any_text_can_stay_literal_in_the_canonical_file(text):
    assert CANONICAL_NOTATION.parse(CANONICAL_NOTATION.spell(value(text))) == value(text)


@settings(per_client, max_examples=100)
@given(server=servers)
def test_the_canonical_file_holds_any_server(host, server):
    entry = stored_and_read(host, CANONICAL, CANONICAL.place(host, "project"), DIALECT.write(server), server)
    assert meaning(entry.server) == meaning(server)
    assert entry.server.transport == server.transport


@pytest.mark.parametrize("client", CLIENTS.values(), ids=CLIENTS)
@per_client
@given(server=servers)
def test_every_client_runs_any_server_as_it_was_meant(host, client, server):
    if not client.can_disable:
        server = server._replace(enabled=True)
    place = client.place(host, "user")
    translator = Translator(host, client, place, private=place.scope == "user")
    translation = translator.translate(host.owner(place.scope, "s"), server, {})

    entry = stored_and_read(host, client, place, translation.raw, translation.runs)

    assert meaning(entry.server, translation.lifted) == meaning(server)
    assert {entry.server.transport, server.transport} != {"http", "sse"}
    assert entry.launcher == bool(translation.launcher_for)
