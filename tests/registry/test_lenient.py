"""Whatever a registry sends, reading it gives a listing, which installs or has a reason why not."""

import copy
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_registry.providers.official import detail as official
from mcplumb_registry.providers.smithery import detail as smithery
from tests.registry.fixtures import HOSTED, named, official_row, package, positional, schema

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "x", "{a}", "array", "-e", "<key>", "https://"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "name", "a"]), inner),
    max_leaves=4,
)
INPUTS = [named("-e", "A={a}", variables={"a": {"isRequired": False, "default": "1"}}), positional(choices=["x"])]
FIELDS = schema(
    a={"anyOf": [{"type": "array", "items": {"enum": [1]}}], "x-from": {"header": "A"}}, b=schema(c="string")
)
BODIES = {
    official.read: official_row(
        packages=[package("oci", "acme/notes", runtimeArguments=INPUTS, environmentVariables=[{"name": "A"}])],
        remotes=[{"type": "sse", "url": HOSTED, "headers": [{"name": "A", "value": "{a}"}]}],
    ),
    smithery.read: {
        "tools": [{"name": "find"}],
        "connections": [
            {"type": "http", "deploymentUrl": HOSTED, "configSchema": FIELDS},
            {"type": "stdio", "command": "notes", "args": ["a"], "env": {"A": "b"}},
        ],
    },
}


def places(node):
    """Each value in a document, as its parent and its key there."""
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from places(node[key])


@pytest.mark.parametrize("read", BODIES, ids=["official", "smithery"])
@given(data=st.data())
def test_any_value_in_any_place(read, data):
    body = copy.deepcopy(BODIES[read])
    for _ in range(3):
        spots = list(places(body))
        parent, key = spots[data.draw(st.integers(0, len(spots) - 1))]
        parent[key] = data.draw(JSON)
    listing = read("acme/notes", body, Host())
    with suppress(Error):
        server = listing.configure({}).server
        assert server.command or server.url


def test_a_wrong_field_costs_only_itself():
    row = official_row(title=7, packages=["odd", package(packageArguments=[None, positional("serve")], version=[])])
    listing = official.read("acme/notes", row, Host())
    assert (listing.title, listing.configure({}).server.args[1:]) == ("notes", (("@acme/notes@1.2.0",), ("serve",)))


def test_variables_nested_without_end_are_no_trouble():
    spec = {}
    for _ in range(400):
        spec = {"value": "{a}", "variables": {"a": spec}}
    listing = official.read("acme/notes", official_row(packages=[package(packageArguments=[spec])]), Host())
    assert [setting.key for setting in listing.settings] == ["a"]
