"""A command line is read as its help page, which typer draws from the same declaration, says that it is."""

import pytest
import typer
from hypothesis import given, settings
from hypothesis import strategies as st
from typer._click.exceptions import UsageError as TypersRefusal

from mcplumb_cli.app import PROGRAM, Group, load
from mcplumb_cli.declaring import Option
from mcplumb_cli.explaining import manual
from mcplumb_cli.parsing import parse
from mcplumb_installer.errors import UsageError

WORDS = ["a", "user", "3", "0", "0.5", "K=V", "-", "--", "-x", "--js", "--scope=user", "-yl", "-sproject", "--json=1"]


def commands(group=PROGRAM, page=None):
    page = page or typer.main.get_group(manual)
    for name, member in group.members.items():
        if isinstance(member, Group):
            yield from commands(member, page.commands[name])
        else:
            yield pytest.param(load(member), page.commands[name], id=member)


@pytest.mark.parametrize(("command", "page"), list(commands()))
@settings(max_examples=30)
@given(data=st.data())
def test_typer_would_read_the_same(command, page, data):
    options = [each for each in command.parameters if isinstance(each.form, Option)]
    flags = [flag for option in options for spelling in option.flags for flag in spelling.split("/")]
    words = data.draw(st.lists(st.sampled_from([*flags, "a"]) | st.sampled_from(WORDS), max_size=5))
    try:
        theirs = page.make_context("mcp", list(words)).params
    except TypersRefusal:
        with pytest.raises(UsageError):
            parse(command, words)
        return
    try:
        ours = parse(command, words)
    except UsageError as error:
        assert "takes one client" in error.message
        return
    assert {name: comparable(value) for name, value in ours.items()} == {
        name: comparable(value) for name, value in theirs.items()
    }


def comparable(value):
    """Typer leaves paths and lists as they were typed until it calls the command."""
    if isinstance(value, list | tuple):
        return list(value) or None
    return None if value is None else str(value)


def test_a_value_may_start_with_a_dash_and_whatever_follows_two_dashes_is_the_servers(user):
    user.run("add", "a", "--no-verify", "--description", "-quiet", "--", "run", "--", "--help", "--json")
    entry = user.json(".mcp.json")["mcpServers"]["a"]
    assert (entry["description"], entry["args"]) == ("-quiet", ["--", "--help", "--json"])


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("list --no-conect", "Did you mean --no-connect?"),
        ("remove a --dry", "No such option: --dry."),
        ("remove", "NAME is missing."),
        ("remove a b", "too many arguments: b"),
        ("move a", "--scope is missing."),
        ("move a --scope", "--scope option requires 1 argument."),
        ("move a --scope team", "--scope cannot be 'team'. The choices are project and user."),
        ("undo first", "NUMBER takes a whole number, not 'first'."),
        ("list --timeout nan", "--timeout must be at least 0.001."),
        ("serve --project nowhere", "'nowhere' is not one"),
        ("serve --project=", "'' is not one"),
        ("secret frobnicate", "No such command 'frobnicate'"),
        ("-- list", "Nothing may stand before `list`."),
    ],
)
def test_a_wrong_command_line_is_explained(user, line, said):
    assert said in user.run(*line.split(), status=2).stderr
