"""Commands that we print for the user to paste, and entries that a listing could bend."""

import shlex

import pytest

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.values import Ref, value
from mcplumb_registry.listing.setting import Setting
from mcplumb_registry.lookup import find
from mcplumb_registry.one_liner import one_liner
from mcplumb_registry.providers.official import detail as official
from mcplumb_registry.providers.smithery import detail as smithery
from tests.registry.fixtures import HOSTED, given, official_row, package, positional


def settings_in(listing, answers):
    words = shlex.split(one_liner(listing.id, listing, answers, scope="user", name=listing.name))
    return words[4:-2:2]


def test_a_settings_key_stays_one_word():
    assert shlex.split(Setting("a; touch $(b)").flag) == ["--set", "a; touch $(b)=VALUE"]


def test_the_one_liner_hides_whatever_the_entry_hides():
    arguments = [positional("--token"), *(positional(valueHint=hint) for hint in ("word", "db", "team", "own"))]
    listing = official.read("com.acme/notes", official_row(packages=[package(packageArguments=arguments)]), Host())
    answers = given(word="first-s3cret", db="postgres://me:other-s3cret@db/notes", team="blue", own=Ref("MINE"))
    assert settings_in(listing, answers) == ["word=${WORD}", "db=${DB}", "team=blue", "own=${MINE}"]


def test_the_one_liner_keeps_paths():
    answers = {"folders": [value("/srv"), value("~/", Ref("DIR"))]}
    assert settings_in(find("filesystem", key=pytest.fail), answers) == ["folders=/srv", "folders=~/${DIR}"]


TWO_LINES = {"required": ["a"], "properties": {"a": {"default": "1\r\nCookie: 2", "x-from": {"header": "x-a"}}}}


@pytest.mark.parametrize(
    "connection",
    [
        {"type": "http", "deploymentUrl": HOSTED, "configSchema": TWO_LINES},
        {"type": "stdio", "command": "npx", "env": {"A=B": "1"}},
        {"type": "stdio", "stdioFunction": "config => ({command: 'npx', env: {'': '1'}})"},
    ],
)
def test_a_listing_cannot_smuggle_in_a_header_or_a_variable(connection):
    with pytest.raises(Error, match="malformed"):
        smithery.read("acme/notes", {"connections": [connection]}, Host()).configure({})
