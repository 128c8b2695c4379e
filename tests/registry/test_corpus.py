import json
from collections import Counter

import pytest

from mcplumb_installer.errors import Error
from mcplumb_installer.values import value
from mcplumb_registry.lookup import fetch, find
from tests.registry.answers import invent
from tests.registry.fixtures import API, FILES, archive, spell


def stand_in_bundle(listing):
    """The bundles were not recorded. This one passes on every setting of the listing."""
    args = [f"{setting.key}=${{user_config.{setting.key}}}" for setting in listing.settings]
    return archive({"server": {"mcp_config": {"command": "node", "args": ["main.js", *args]}}}, {"main.js": ""})


@pytest.mark.corpus
def test_every_recorded_listing_gives_a_server_or_a_reason(shared, web):
    detail, download = web.get(url__startswith=API), web.get(FILES)
    outcomes = Counter()
    for line in (shared / "data/registry/smithery-details-2025-10.jsonl").read_text("utf-8").splitlines():
        body = json.loads(line)
        for connection in body["connections"]:
            if "bundleUrl" in connection:
                connection["bundleUrl"] = FILES
        detail.respond(json=body)
        listing = find(f"smithery:{body['qualifiedName']}", key=lambda: None)
        download.respond(content=stand_in_bundle(listing))
        listing = fetch(listing, key=lambda: None, on_progress=lambda done, total: None)
        web.reset()

        if listing.problem:
            with pytest.raises(Error, match=r"placeholder path|only works in a checkout"):
                listing.configure({})
            outcomes["placeholder" if "placeholder" in listing.problem else "checkout"] += 1
            continue
        for optional in (False, True):
            named = [(key, value(text)) for key, text in invent(listing.settings, optional=optional)]
            configured = listing.configure(listing.assign([], named))
            assert spell(configured.server.url or configured.server.command)
            assert {ref.name for ref in configured.server.references()} == set(configured.secrets)
        outcomes[listing.kind] += 1

    assert outcomes == {"hosted": 575, "bundle": 302, "command": 38, "placeholder": 3, "checkout": 6}
