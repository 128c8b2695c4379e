from tests.registry.fixtures import named, official_row, package

ID = "official:io.github.acme/notes-mcp"


def test_info_shows_what_would_run_and_how_to_install_it(user, acme):
    key = {"name": "NOTES_KEY", "description": "From your \x1b[2Jaccount.", "isRequired": True, "isSecret": True}
    npm = package(environmentVariables=[key], packageArguments=[named("--mode", choices=["a", "b"], default="a")])
    acme.list(official_row(status="deprecated", packages=[npm], remotes=[{"type": "sse", "url": acme.server.sse_url}]))
    shown = user.run("info", ID).stdout
    for line in (
        "npx -y @acme/notes@1.2.0 --mode a",
        "also as   #sse",
        "warning: Its publisher has deprecated it.",
        "NOTES_KEY (required; secret)\n      From your \\x1b[2Jaccount.",
        "mode (one of a, b; default a)",
        f"mcp install {ID} --set NOTES_KEY=VALUE",
    ):
        assert line in shown
    hosted = user.run("info", f"{ID}#sse", "--json").json
    assert (hosted["kind"], hosted["ways"], hosted["settings"]) == ("hosted", ["npm", "sse"], [])
    assert user.files() == {}


def test_info_gives_the_reason_why_a_listing_cannot_be_installed(user, acme):
    acme.list_on_smithery({"type": "stdio", "command": "node", "args": ["path/to/index.js"]})
    assert "cannot be installed: its command has the placeholder path" in user.run("info", "acme/notes").stdout


def test_info_on_a_builtin_needs_no_registry(user):
    (folders,) = user.run("info", "filesystem", "--json").json["settings"]
    assert (folders["key"], folders["required"], folders["kind"]) == ("folders", True, "path")
