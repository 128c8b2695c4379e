"""`list --client` for a client that has the gateway."""

from tests.user import BIN


def test_a_server_that_is_down_behind_the_gateway_is_named(site, user):
    servers = {"well": site.entry("well"), "db": site.entry("db"), "off": {"command": "missing", "enabled": False}}
    site.configure(servers)
    user.run("sync", "--gateway", "--to", "cursor", "-s", "user", "--yes")
    assert "ok" in user.run("list", "--client", "cursor").stdout

    site.configure(servers | {"db": {"command": "no-such-program"}})
    listed = user.run("list", "--client", "cursor", status=1).stdout
    assert listed.count("mcplumb") == 1
    assert "behind it, db: command not found: no-such-program" in listed
    assert "well" not in listed
    (row,) = user.run("test", "--client", "cursor", "--json", status=1).json["servers"]
    assert (row["status"], row["cause"]) == ("failed", "behind-gateway")


def test_a_server_that_the_entry_leaves_out_is_not_its_concern(site, user):
    site.configure({"well": site.entry("well"), "db": {"command": "no-such-program"}})
    entry = {"command": str(BIN / "mcplumb"), "args": ["serve", "--exclude=other,db"]}
    user.write("~/.cursor/mcp.json", {"mcpServers": {"mcplumb": entry}})
    user.run("list", "--client", "cursor")
    assert site.starts("well")
