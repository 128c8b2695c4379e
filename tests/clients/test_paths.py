from pathlib import Path

import pytest

from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.host import Host

MAC = "Library/Application Support"
WINDOWS = "AppData/Roaming"
ROO = "Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json"


def file_for(user, client, scope="user", platform="linux", **env):
    env = {name: text.replace("~", str(user.home)) for name, text in env.items()}
    host = Host(user.project, home=user.home, env=env, platform=platform)
    return CLIENTS[client].place(host, scope).path.relative_to(user.home if scope == "user" else user.project)


@pytest.mark.parametrize(
    ("client", "linux", "mac", "windows"),
    [
        ("vscode", *(f"{app}/Code/User/mcp.json" for app in (".config", MAC, WINDOWS))),
        ("claude-desktop", *(f"{app}/Claude/claude_desktop_config.json" for app in (".config", MAC, WINDOWS))),
        ("roo", *(f"{app}/{ROO}" for app in (".config", MAC, WINDOWS))),
        ("zed", ".config/zed/settings.json", ".config/zed/settings.json", f"{WINDOWS}/Zed/settings.json"),
        ("goose", *[".config/goose/config.yaml"] * 2, f"{WINDOWS}/Block/goose/config/config.yaml"),
        ("opencode", *[".config/opencode/opencode.json"] * 3),
        ("claude-code", *[".claude.json"] * 3),
        ("codex", *[".codex/config.toml"] * 3),
    ],
)
def test_user_files_on_each_platform(user, client, linux, mac, windows):
    found = [file_for(user, client, platform=platform) for platform in ("linux", "darwin", "win32")]
    assert found == [Path(linux), Path(mac), Path(windows)]


@pytest.mark.parametrize(
    ("client", "env", "expected"),
    [
        ("claude-code", {"CLAUDE_CONFIG_DIR": "~/x"}, "x/.claude.json"),
        ("codex", {"CODEX_HOME": "~/x"}, "x/config.toml"),
        ("codex", {"CODEX_HOME": ""}, ".codex/config.toml"),
        ("copilot", {"COPILOT_HOME": "~/x"}, "x/mcp-config.json"),
        ("gemini", {"GEMINI_CLI_HOME": "~/x"}, "x/.gemini/settings.json"),
        ("pi", {"PI_CODING_AGENT_DIR": "~/x"}, "x/mcp.json"),
        ("omp", {"PI_CODING_AGENT_DIR": "~/x"}, "x/mcp.json"),
        ("omp", {"OMP_PROFILE": "work", "PI_CODING_AGENT_DIR": "~/x"}, ".omp/profiles/work/agent/mcp.json"),
        ("omp", {"OMP_PROFILE": "default", "PI_PROFILE": "work"}, ".omp/agent/mcp.json"),
        ("omp", {"PI_PROFILE": "work", "PI_CONFIG_DIR": ".x"}, ".x/profiles/work/agent/mcp.json"),
        ("opencode", {"XDG_CONFIG_HOME": "~/x"}, "x/opencode/opencode.json"),
        ("vscode", {"XDG_CONFIG_HOME": "~/x"}, "x/Code/User/mcp.json"),
        ("vscode", {"platform": "win32", "APPDATA": "~/x"}, "x/Code/User/mcp.json"),
        ("zed", {"platform": "darwin", "XDG_CONFIG_HOME": "~/x"}, ".config/zed/settings.json"),
        ("cline", {"CLINE_DIR": "~/x"}, "x/data/settings/cline_mcp_settings.json"),
        ("cline", {"CLINE_DATA_DIR": "~/x"}, "x/settings/cline_mcp_settings.json"),
        ("cline", {"CLINE_MCP_SETTINGS_PATH": "~/x.json"}, "x.json"),
    ],
)
def test_a_variable_moves_the_file(user, client, env, expected):
    assert file_for(user, client, **env) == Path(expected)


def test_the_packaged_claude_desktop_has_a_folder_of_its_own(user):
    folder = Path("AppData/Local/Packages/Claude_abc123/LocalCache/Roaming/Claude")
    (user.home / folder).mkdir(parents=True)
    assert file_for(user, "claude-desktop", platform="win32") == folder / "claude_desktop_config.json"


def test_windsurf_has_a_folder_for_each_channel(user):
    user.path("~/.codeium/windsurf-next").mkdir(parents=True)
    assert file_for(user, "windsurf") == Path(".codeium/windsurf-next/mcp_config.json")


@pytest.mark.parametrize("name", ["opencode.jsonc", ".opencode/opencode.json"])
def test_no_rival_is_made_for_the_file_in_use(user, name):
    user.write(name, {"mcp": {"a": {"type": "local", "command": ["a"]}}})
    assert file_for(user, "opencode", "project") == Path(name)


def test_vs_codes_older_block_is_read_but_gets_nothing_new(user, host):
    user.write(".vscode/settings.json", {"mcp": {"servers": {"old": {"command": "a"}}}})
    assert [entry.name for entry in CLIENTS["vscode"].entries(host)] == ["old"]
    assert file_for(user, "vscode", "project") == Path(".vscode/mcp.json")
