from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcplumb_installer.errors import Error
from mcplumb_installer.server import Server
from mcplumb_installer.tool_policy import ToolPolicy, Tools

EVERY_NAME = ["".join(letters) for length in range(6) for letters in product("abc", repeat=length)]
patterns = st.sampled_from(["a", "b", "ab", "aba", "*", "a*", "*a", "b*", "*b", "a*b", "*ab*", "*b*"])
tool_sets = st.builds(Tools, st.dictionaries(patterns, st.booleans(), max_size=3), st.booleans())


def members(tools):
    return {name for name in EVERY_NAME if name in tools}


@given(tool_sets, tool_sets)
def test_a_union_holds_exactly_the_tools_of_both(first, second):
    assert members(first | second) == members(first) | members(second)


@given(tool_sets, tool_sets)
def test_one_set_goes_beyond_another_exactly_when_some_tool_shows_it(first, second):
    assert bool(first.beyond(second)) == bool(members(first) - members(second))


@given(tool_sets, st.dictionaries(patterns, st.sampled_from(["direct", "deferred"]), max_size=2))
def test_spelling_a_policy_as_modes_reveals_no_tool(denied, exposure):
    server = Server(policy=ToolPolicy(denied), tool_exposure=exposure)
    assert members(Server().with_modes(*server.modes()).policy.denied) == members(denied)


def test_a_tool_on_both_lists_is_denied():
    denied = ToolPolicy.from_lists(["get_*", "list"], ["get_secret", "list"]).denied
    assert [tool for tool in ("get_x", "get_secret", "list", "other") if tool not in denied] == ["get_x"]


def test_denying_a_tool_satisfies_an_ask_rule():
    asks = ToolPolicy(ask_first=Tools.named(["drop_*"]))
    assert asks.unasked_in(ToolPolicy(Tools.named(["drop_table"]))) == ["drop_*"]
    assert asks.unasked_in(ToolPolicy(Tools.named(["drop*"]))) == []


def test_patterns_built_to_take_forever_are_refused():
    with pytest.raises(Error, match="too involved"):
        Tools.named(["*a" * 30]).beyond(Tools.named(["*b" * 30]))
