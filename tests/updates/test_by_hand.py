"""Entries that run a package and came from no listing."""

import json

import pytest


@pytest.fixture(autouse=True)
def npm(acme):
    """The user's npm, for which the newest version is 2.0.0."""
    acme.provide("notes@2.0.0", ["add"])
    answer = json.dumps({"name": "notes", "version": "2.0.0", "bin": {"notes": "main.js"}})
    program = acme.npx.with_name("npm")
    program.write_text(f"#!/bin/sh\necho \"$@\" >> {program}.asked\necho '{answer}'\n")
    program.chmod(0o755)
    return program.with_suffix(".asked")


def add(user, *words):
    user.run("add", "notes", "--no-verify", "--client", "cursor", "--", "npx", "-y", *words)


def standing(user, status=0):
    (row,) = user.run("outdated", "--json", status=status).json["servers"]
    return row["id"], row["installed"], row["latest"], row["status"]


def test_only_the_version_moves_and_it_reaches_the_clients(user):
    add(user, "notes@1.0.0", "--mode", "mine")
    assert standing(user) == ("npm:notes", "1.0.0", "2.0.0", "outdated")
    user.run("update", "--yes")
    assert user.json(".cursor/mcp.json")["mcpServers"]["notes"]["args"] == ["-y", "notes@2.0.0", "--mode", "mine"]
    assert standing(user)[-1] == "current"


def test_a_package_with_no_exact_version_stays_as_it_is(user):
    add(user, "notes@latest")
    assert standing(user)[-1] == "unpinned"
    assert "Nothing to change" in user.run("update", "--yes").stderr


def test_a_package_from_an_index_of_its_own_is_not_looked_up_elsewhere(user, npm):
    add(user, "--registry=http://127.0.0.1:9", "notes@1.0.0")
    user.run("update", "--yes", status=None)
    assert not npm.exists()
    assert "notes@1.0.0" in user.read(".mcp.json")
