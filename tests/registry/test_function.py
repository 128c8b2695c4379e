from contextlib import suppress

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import given as for_all
from hypothesis import strategies as st

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_installer.values import Ref
from mcplumb_registry.providers.smithery.detail import read
from tests.registry.fixtures import argv, environment, given, local, schema

CONFIG = schema(name="string", port="number", quiet="boolean", tags="array", db=schema(host="string"))
shares_home = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def args_of(source, **answers):
    listing = local(f"c => ({{command: 'notes', args: {source}}})", CONFIG)
    return argv(listing.configure(given(**answers)).server)[1:]


@pytest.mark.parametrize(
    ("source", "answers", "expected"),
    [
        ("""['a', "b\\"", 3, c['name'], /* note */ c.db?.host,]""", {"name": "n", "db.host": "h"}, 'a b" 3 n h'),
        ("[c.name || 'x', c.port?.toString() || '3']", {}, "x 3"),
        ("[c.port || 80, c.port ?? 80, String(c.quiet)]", {"port": "0", "quiet": "no"}, "80 0 false"),
        ("[...(c.name ? ['--name', c.name] : []), 'z']", {"name": "n"}, "--name n z"),
        ("[...(c.name ? ['--name', c.name] : []), 'z']", {}, "z"),
        ("['--stdio', c.quiet ? '-q' : undefined].filter(Boolean)", {"quiet": "false"}, "--stdio"),
        ("['--stdio', c.quiet ? '-q' : undefined]", {}, "--stdio"),
        ("[!c.quiet && '-v'].filter(Boolean)", {}, "-v"),
        ("c.tags ? c.tags.flatMap(t => ['-t', t]) : []", {"tags": ["a", "b"]}, "-t a -t b"),
        ("[c.tags.join(':'), ...c.tags]", {"tags": ["a", "b"]}, "a:b a b"),
        ("[`--to=${c.name}:${c.port}`, 'p' + c.port]", {"name": Ref("N"), "port": "8"}, "--to=<N>:8 p8"),
        ("[c.name === 'a' ? 'yes' : 'no']", {"name": "a"}, "yes"),
        ("['--name', c.name, `--port=${c.port}`, 'z']", {}, "z"),
        ("['${HOME}']", {}, "${HOME}"),
    ],
)
def test_argument_forms(source, answers, expected):
    assert " ".join(args_of(source, **answers)) == expected


@pytest.mark.parametrize(
    "function",
    ["()=>({command:'notes'})", "(c) => ({ 'command': `notes` });", "c => { return {command: 'notes'}; } // done"],
)
def test_function_forms(function):
    assert argv(local(function).configure({}).server) == ["notes"]


def test_unset_variables_are_left_out_and_defaults_apply():
    function = "c => ({command: 'notes', env: {A: c.a, B: c.b, ...(c.a && {C: 'c'}), D: c.a || ''}})"
    listing = local(function, schema(a="string", b={"type": "number", "default": 2}))
    assert environment(listing.configure({}).server) == {"B": "2", "D": ""}
    assert environment(listing.configure(given(a="x")).server) == {"A": "x", "B": "2", "C": "c", "D": "x"}


def test_a_reference_cannot_decide_a_branch():
    with pytest.raises(UsageError, match="quiet decides what is run"):
        args_of("c.quiet ? ['-q'] : []", quiet=Ref("QUIET"))


def test_a_literal_command_comes_before_a_function():
    connection = {"type": "stdio", "command": "npx", "args": ["notes", 1], "env": {"A": "${B}"}, "stdioFunction": "?"}
    server = read("notes", {"connections": [connection]}, Host()).configure({}).server
    assert (argv(server), environment(server)) == (["npx", "notes", "1"], {"A": "${B}"})


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("{command: process.env.SHELL}", "`process`"),
        ("{command: require('fs')}", "a function call"),
        ("{command: c.name.toUpperCase()}", "`.toUpperCase()`"),
        ("{command: 'a', args: [c.port + 1]}", "arithmetic"),
        ("{command: 'a', args: c.tags.map(a => c.tags.map(b => b))}", "more than one loop"),
        ("{command: 'a' - 1}", "not plain data at '- 1})'"),
        ("[" * 3000, "levels of nesting"),
        ("{command: " + "!" * 9000 + "1}", "too long"),
        ("{args: []}", "does not give a command"),
        ("{command: 'node', args: ['/path/to/notes/main.js']}", "placeholder path /path/to/notes/main.js"),
        ("{command: 'uv', args: ['--directory', '/Users/YOU/notes', 'run', 'notes']}", "placeholder path"),
        ("{command: 'node', args: ['out/main.js', c.name]}", "`node out/main.js …`, only works in a checkout"),
        ("{command: 'npm', args: ['start']}", "checkout"),
        ("{command: 'uv', args: ['run', 'notes']}", "checkout"),
        ("{command: 'uv', args: ['--directory', 'src/notes', 'run', 'notes']}", "checkout"),
        ("{command: './notes'}", "checkout"),
    ],
    ids=lambda text: text[:30],
)
def test_problems_are_known_before_any_answer(body, reason):
    assert reason in local(f"c => ({body})", CONFIG).problem


@pytest.mark.parametrize(
    "words",
    [
        "'uv', args: ['--directory', c.name, 'run', 'notes']",
        "'uv', args: ['tool', 'run', 'notes']",
        "'uv', args: ['run', '--with', 'notes', 'notes']",
        "'node', args: [`${c.name}/main.js`]",
        "'python', args: ['-m', 'notes.server']",
        "'npx', args: ['notes.js']",
    ],
)
def test_commands_that_work_anywhere_are_accepted(words):
    assert local(f"c => ({{command: {words}}})", CONFIG).problem == ""


@shares_home
@for_all(st.text(st.characters(codec="utf-8"), min_size=1))
def test_a_quoted_string_reads_back_as_itself(text):
    quoted = text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n")
    assert args_of(f"['x{quoted}']") == [f"x{text}"]


FORMS = [
    "[{},{}]",
    "({})?{}:c",
    "({}||{})",
    "({}&&{})",
    "({}+{})",
    "({}==={})",
    "[...{},!{}]",
    "`${{{}}}${{{}}}`",
    "({{a:{},...{}}})",
    "({}).map(x=>{})",
    "({}).join({})",
    "({}).toString().length??{}",
]
expressions = st.recursive(
    st.sampled_from(["c", "x", "c.name", "c.port", "c.quiet", "c.tags", "c.db", "c.no", "'a'", "0", "null", "[]"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=6,
)


@shares_home
@for_all(expressions, st.text("'\"`$\\{}[]().,?:=>/*", max_size=2), st.integers(0, 30))
def test_any_source_gives_literal_text_or_a_reason(expression, damage, position):
    with suppress(Error):
        words = args_of(f"[{expression[:position]}{damage}{expression[position:]}]", name="n", tags=["t"])
        assert all(isinstance(word, str) and "<" not in word for word in words)
