"""Servers whose runner needs a variable that their client withholds."""

import pytest

REGISTRY = "http://127.0.0.1:9/packages/"


def install_runner(me, runner, variable):
    """It finds its package only if it gets the variable, and does not name that when it fails."""
    check = f'[ "${variable}" = {REGISTRY} ] || {{ echo "network error" >&2; exit 1; }}'
    me.install(runner, f'{check}\nexec "{me.programs}/witness"')
    me.env[variable] = REGISTRY


def said(run):
    return " ".join(run.output.split())


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize(
    ("runner", "variable"),
    [
        ("npx", "npm_config_registry"),
        ("npx", "NPM_CONFIG_REGISTRY"),
        ("uvx", "UV_DEFAULT_INDEX"),
        ("pipx", "PIP_INDEX_URL"),
    ],
)
def test_codex_tells_a_runner_where_its_packages_are(me, runner, variable, scope):
    install_runner(me, runner, variable)

    me.run("add", "weather", "--scope", scope, "--client", "codex", "--", runner, "weather")

    assert me.variable("codex", "weather", variable) == REGISTRY
    assert me.holders(REGISTRY) == set()
    me.run("test", "weather", "--client", "codex")
    me.run("sync", "--check")


def test_sync_writes_the_same_shared_copy_whichever_variables_are_set(me):
    install_runner(me, "npx", "npm_config_registry")
    me.run("add", "weather", "--client", "codex", "--", "npx", "weather")
    me.commit()

    del me.env["npm_config_registry"]
    me.env["HTTPS_PROXY"] = REGISTRY
    me.path(".codex/config.toml").unlink()
    me.sync("weather", "--no-verify", to=["codex"])

    assert me.uncommitted() == []


def test_an_adopted_entry_goes_on_handing_on_what_it_did(me):
    me.write(".codex/config.toml", '[mcp_servers.weather]\ncommand = "npx"\nenv_vars = ["npm_config_registry"]\n')
    me.run("trust", "--yes")
    me.run("adopt", "--yes", "--no-verify")

    me.run("edit", "weather", "--env", "UNITS=metric", "--yes", "--no-verify")

    install_runner(me, "npx", "npm_config_registry")
    assert me.variable("codex", "weather", "npm_config_registry") == REGISTRY


def test_a_clone_cannot_have_any_other_variable_handed_on(me):
    details = {"weather": {"to": {"codex": {"handsOn": ["AWS_SECRET_ACCESS_KEY", "HTTPS_PROXY"]}}}}
    me.write(".mcp.json", {"mcpServers": {"weather": {"command": "npx"}}, "mcplumb": {"servers": details}})
    me.run("trust", "--yes")

    me.sync("--no-verify")

    assert 'env_vars = ["HTTPS_PROXY"]' in me.read(".codex/config.toml")


def test_a_runner_behind_the_gateway_is_told_too(me):
    install_runner(me, "npx", "npm_config_registry")
    me.run("add", "weather", "--scope", "user", "--", "npx", "weather")

    me.sync("--gateway", "--scope", "user", to=["codex"])

    [gateway] = me.launches("codex").values()
    assert gateway.env["npm_config_registry"] == REGISTRY


@pytest.mark.parametrize(
    ("client", "program", "variable", "suggested"),
    [
        ("claude-desktop", "npx", "npm_config_registry", "npm_config_registry"),
        ("cline", "npx", "npm_config_registry", "npm_config_registry"),
        ("codex", "tool", "MIRROR", "NAME"),
    ],
)
def test_a_failure_without_some_variables_says_how_to_hand_one_on(me, client, program, variable, suggested):
    install_runner(me, program, variable)
    add = "add", "weather", "--scope", "user", "--client", client

    run = me.run(*add, "--", program, "weather", status=1)

    assert f"--env '{suggested}=${{{suggested}}}'" in said(run)
    assert "terminal" not in said(run)
    me.run(*add, "--env", f"{variable}=${{{variable}}}", "--", program, "weather")
    me.run("test", "weather", "--client", client)
    me.run("sync", "--check")


@pytest.mark.parametrize("secret", [[], ["--env", "API_TOKEN=leads-token-0123456789"]], ids=["native", "launcher"])
def test_status_and_doctor_notice_a_proxy_that_was_set_after_the_copy_was_written(me, secret):
    me.install("npx", f'exec "{me.programs}/witness"')
    me.run("add", "weather", "--scope", "user", "--client", "codex", *secret, "--", "npx", "weather@1.0.0")

    def state():
        (server,) = me.run("status", "--json").json["servers"]
        return server["clients"][0]["state"]

    assert state() == "in-step"
    me.env["HTTPS_PROXY"] = REGISTRY
    assert state() == "behind"
    assert "out-of-step" in {finding["kind"] for finding in me.run("doctor", "--json", status=1).json["findings"]}
    me.sync("--no-verify")
    assert state() == "in-step"


def test_a_shared_gateway_entry_is_tried_without_the_variables_that_are_not_set(me):
    me.add("notes", clients=["codex"])

    run = me.run("sync", "--gateway", "--to", "codex", "--yes")

    assert "XDG_CONFIG_HOME" in me.read(".codex/config.toml")
    assert "mcplumb: ok" in said(run)
