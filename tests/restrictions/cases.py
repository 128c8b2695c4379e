"""Every way in which a client restricts a server, written out by hand in that client's own spelling.

The server is `db`, with the tools `echo` and `delete_all`. A rule on one tool is always on `delete_all`.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from mcplumb_installer.clients.dialect import merged
from mcplumb_installer.files.syntax import toml

VSCODE = "~/.config/Code/User"
ROO = f"{VSCODE}/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json"
ZOO = f"{VSCODE}/globalStorage/zoocodeorganization.zoo-code/settings/mcp_settings.json"
CLAUDE = "~/.claude/settings.json"
OPENCODE = "~/.config/opencode/opencode.json"
GEMINI = "~/.gemini/settings.json"
POLICY = "~/.gemini/policies/mine.toml"
ZED = "~/.config/zed/settings.json"
AMP = "~/.config/amp/settings.json"

# Each client's user file, and the keys under which its servers stand there.
HOMES = {
    "amp": (AMP, "amp.mcpServers"),
    "antigravity": ("~/.gemini/config/mcp_config.json", "mcpServers"),
    "claude-code": ("~/.claude.json", "mcpServers"),
    "claude-desktop": ("~/.config/Claude/claude_desktop_config.json", "mcpServers"),
    "cline": ("~/.cline/data/settings/cline_mcp_settings.json", "mcpServers"),
    "codex": ("~/.codex/config.toml", "mcp_servers"),
    "continue": ("~/.continue/config.yaml", "mcpServers"),
    "copilot": ("~/.copilot/mcp-config.json", "mcpServers"),
    "cursor": ("~/.cursor/mcp.json", "mcpServers"),
    "devin": ("~/.config/devin/mcp_config.json", "mcpServers"),
    "factory": ("~/.factory/mcp.json", "mcpServers"),
    "gemini": (GEMINI, "mcpServers"),
    "goose": ("~/.config/goose/config.yaml", "extensions"),
    "grok": ("~/.grok/config.toml", "mcp_servers"),
    "kilo": ("~/.config/kilo/kilo.json", "mcp"),
    "kimi": ("~/.kimi-code/mcp.json", "mcpServers"),
    "kiro": ("~/.kiro/settings/mcp.json", "mcpServers"),
    "omp": ("~/.omp/agent/mcp.json", "mcpServers"),
    "opencode": (OPENCODE, "mcp"),
    "pi": ("~/.pi/agent/mcp.json", "mcpServers"),
    "qwen": ("~/.qwen/settings.json", "mcpServers"),
    "roo": (ROO, "mcpServers"),
    "vscode": (f"{VSCODE}/mcp.json", "servers"),
    "windsurf": ("~/.codeium/windsurf/mcp_config.json", "mcpServers"),
    "zed": (ZED, "context_servers"),
    "zoo": (ZOO, "mcpServers"),
}


class Case(NamedTuple):
    client: str
    kind: str  # off, deny, deny-all, ask, ask-all, confined or proviso.
    entry: Mapping = MappingProxyType({})  # Fields of the server's own entry.
    files: Mapping = MappingProxyType({})  # Settings, by file.

    def set_up(self, user, command=("run",)):
        home, container = HOMES[self.client]
        files = dict(self.files)
        files[home] = merged(files.get(home, {}), {container: self._servers(list(command))})
        for name, content in files.items():
            user.write(name, as_toml(content) if name.endswith(".toml") else content)

    def _servers(self, command):
        if self.client in ("opencode", "kilo"):
            return {"db": {"type": "local", "command": command} | dict(self.entry)}
        if self.client == "goose":
            return {"db": {"type": "stdio", "cmd": command[0], "args": command[1:], "enabled": True} | dict(self.entry)}
        entry = {"command": command[0], "args": command[1:]} | dict(self.entry)
        return [{"name": "db"} | entry] if self.client == "continue" else {"db": entry}


def as_toml(content):
    text = ""
    for key, member in content.items():
        text = toml.put(text, (key,), member)
    return text


def claude(verdict, rule, file=CLAUDE):
    return {file: {"permissions": {verdict: ["Bash(rm *)", "mcp__other__echo", rule]}}}


def policy(decision, **fields):
    return {POLICY: {"rule": [{"decision": decision, "priority": 10} | fields]}}


def zed_permission(**fields):
    return {ZED: {"agent": {"tool_permissions": {"tools": {"mcp:db:delete_all": fields}}}}}


def kiro(effect, file="~/.kiro/settings/permissions.yaml"):
    return {file: {"rules": [{"capability": "mcp", "match": ["db/delete_all"], "effect": effect}]}}


def amp(action, **fields):
    return {AMP: {"amp.permissions": [{"tool": "mcp__db__delete_all", "action": action} | fields]}}


def record(effect):
    return {"action": "db_delete_all", "resource": "*", "effect": effect}


ONE = ["delete_all"]
MANAGED = "//etc/claude-code/managed-settings.json"
AGY = "~/.gemini/antigravity-cli/settings.json"
PLANNER = "---\ndescription: Plans: and no more\npermission:\n  db_delete_all: deny\n---\nPlan.\n"

CASES = [
    Case("amp", "deny", files={AMP: {"amp.tools.disable": ["builtin:edit_file", "mcp__db__delete_all"]}}),
    Case("amp", "deny", files={AMP: {"amp.tools.enable": ["Read", "mcp__db__ec*"]}}),
    Case("amp", "deny", files=amp("reject")),
    Case("amp", "deny", {"includeTools": ["echo"]}),
    Case("amp", "ask", files=amp("ask")),
    Case("amp", "proviso", files=amp("reject", matches={"table": "users"})),
    Case("amp", "proviso", files=amp("delegate", to="guard")),
    Case("antigravity", "off", {"disabled": True}),
    Case("antigravity", "deny", {"disabledTools": ONE, "enabledTools": []}),
    Case("antigravity", "deny", files={AGY: {"permissions": {"deny": ["mcp(db/delete_all)"]}}}),
    Case("antigravity", "deny-all", files={AGY: {"permissions": {"deny": ["mcp(*)"]}}}),
    Case("antigravity", "ask-all", files={AGY: {"permissions": {"ask": ["mcp(db/*)"]}}}),
    Case("claude-code", "off", files={CLAUDE: {"deniedMcpServers": [{"serverName": "db"}]}}),
    Case("claude-code", "off", files={MANAGED: {"allowedMcpServers": [{"serverName": "other"}]}}),
    Case("claude-code", "deny", files=claude("deny", "mcp__db__delete_all")),
    Case("claude-code", "deny", files=claude("deny", "mcp__*__delete_*")),
    Case("claude-code", "deny", files=claude("deny", "mcp__db__delete_all", ".claude/settings.local.json")),
    Case("claude-code", "deny", files=claude("deny", "mcp__db__delete_all", MANAGED)),
    Case("claude-code", "deny-all", files=claude("deny", "mcp__db")),
    Case("claude-code", "ask", files=claude("ask", "mcp__db__delete_all")),
    Case("claude-code", "ask-all", files=claude("ask", "mcp__db__*")),
    Case("claude-code", "proviso", files=claude("deny", "mcp__db__delete_all(table:users)")),
    Case("claude-code", "proviso", files={CLAUDE: {"permissions": {"deny": "mcp__db__delete_all"}}}),
    Case(
        "claude-desktop",
        "deny",
        files={"~/.config/Claude/mcp-user-tool-toggles.json": {"v": 3, "owners": {"me": ["local:db:delete_all"]}}},
    ),
    Case("cline", "off", {"disabled": True}),
    Case("cline", "deny", files={"~/.cline/data/settings/global-settings.json": {"disabledTools": ["db__delete_all"]}}),
    Case("codex", "off", {"enabled": False}),
    Case("codex", "off", files={"//etc/codex/requirements.toml": {"mcp_servers": {"a": {"identity": {"url": "b"}}}}}),
    Case("codex", "deny", {"disabled_tools": ONE}),
    Case("codex", "deny", {"enabled_tools": ["echo"]}),
    Case("codex", "ask", {"tools": {"delete_all": {"approval_mode": "prompt"}}}),
    Case("codex", "ask", {"default_tools_approval_mode": "prompt", "tools": {"echo": {"approval_mode": "approve"}}}),
    Case("codex", "ask-all", {"default_tools_approval_mode": "prompt"}),
    Case("codex", "ask-all", {"default_tools_approval_mode": "writes"}),
    Case("codex", "confined", {"omit_tools_from": ["code_mode"]}),
    Case("continue", "deny", files={"~/.continue/permissions.yaml": {"exclude": ["Write", "Bash(rm*)", *ONE]}}),
    Case("continue", "ask", files={"~/.continue/permissions.yaml": {"ask": ONE}}),
    Case("copilot", "off", files={".github/copilot/settings.local.json": {"disabledMcpServers": ["db"]}}),
    Case("copilot", "off", files={"//etc/github-copilot/managed-settings.json": {"allowedMcpServers": []}}),
    Case("copilot", "deny", {"tools": ["echo"]}),
    Case("copilot", "deny", {"excludeTools": ONE}),
    Case("cursor", "deny", files={"~/.cursor/cli-config.json": {"permissions": {"deny": ["Mcp(db:delete_all)"]}}}),
    Case("cursor", "deny", files={".cursor/cli.json": {"permissions": {"deny": ["Shell(rm)", "Mcp(*:delete_all)"]}}}),
    Case("devin", "off", {"disabled": True}),
    Case("devin", "deny", files=claude("deny", "mcp__db__delete_all", "~/.config/devin/config.json")),
    Case("devin", "ask", files=claude("ask", "mcp__db__delete_all", ".devin/config.local.json")),
    Case("factory", "deny", {"disabledTools": ONE}),
    Case("gemini", "off", files={GEMINI: {"mcp": {"excluded": ["db"]}}}),
    Case("gemini", "deny", {"excludeTools": ONE}),
    Case("gemini", "deny", files={GEMINI: {"tools": {"exclude": ["mcp_db_delete_all"]}}}),
    Case("gemini", "deny", files=policy("deny", mcpName="db", toolName="delete_all")),
    Case("gemini", "deny", files=policy("deny", toolName=["write_file", "mcp_db_delete_all"])),
    Case("gemini", "deny-all", files=policy("deny", mcpName="db", toolName="*")),
    Case("gemini", "ask", files=policy("ask_user", mcpName="db", toolName=ONE)),
    Case("gemini", "ask", files={GEMINI: {"tools": {"confirmationRequired": ["mcp_db_delete_all"]}}}),
    Case("gemini", "proviso", files=policy("deny", mcpName="db", toolName="delete_all", argsPattern="users")),
    Case("goose", "off", {"enabled": False}),
    Case("goose", "deny", {"available_tools": ["echo"]}),
    Case("goose", "deny", files={"~/.config/goose/permission.yaml": {"user": {"never_allow": ["db__delete_all"]}}}),
    Case("goose", "ask", files={"~/.config/goose/permission.yaml": {"user": {"ask_before": ["db__delete_all"]}}}),
    Case("grok", "off", files={"~/.grok/config.toml": {"disabled_mcp_servers": ["db"]}}),
    Case("grok", "deny", files={"~/.grok/config.toml": {"disabled_mcp_tools": {"db": ONE}}}),
    Case("grok", "deny", files={"~/.grok/config.toml": {"permission": {"deny": ["MCPTool(db__delete_*)"]}}}),
    Case("grok", "ask-all", files={".grok/config.toml": {"permission": {"rules": [{"action": "ask", "tool": "mcp"}]}}}),
    Case("kilo", "deny", files={"~/.config/kilo/kilo.json": {"permission": {"db_delete_all": "deny"}}}),
    Case("kilo", "ask", files={"kilo.json": {"permission": {"db_delete_all": "ask"}}}),
    Case("kimi", "deny", {"enabledTools": ["echo"]}),
    Case("kiro", "deny", {"disabledTools": ONE}),
    Case("kiro", "deny", files=kiro("deny")),
    Case("kiro", "ask", files=kiro("ask")),
    Case("kiro", "proviso", files=kiro("deny", "~/.kiro/workspace-roots/0a1b/permissions.yaml")),
    Case("omp", "off", files={"~/.omp/agent/mcp.json": {"disabledServers": ["db"]}}),
    Case("opencode", "off", {"enabled": False}),
    Case("opencode", "deny", files={OPENCODE: {"permission": {"db_delete_all": "deny"}}}),
    Case("opencode", "deny", files={OPENCODE: {"permission": {"*_delete_all": "deny"}}}),
    Case("opencode", "deny", files={OPENCODE: {"permission": {"db_*": "deny", "db_echo": "allow"}}}),
    Case("opencode", "deny", files={OPENCODE: {"permission": {"db_delete_al?": {"*": "deny"}}}}),
    Case("opencode", "deny", files={"opencode.json": {"tools": {"db_delete*": False}}}),
    Case("opencode", "deny", files={OPENCODE: {"agent": {"build": {"permission": {"db_delete_all": "deny"}}}}}),
    Case("opencode", "deny", files={OPENCODE: {"permissions": [record("allow"), record("deny")]}}),
    Case("opencode", "deny-all", files={OPENCODE: {"permission": "deny"}}),
    Case("opencode", "ask", files={OPENCODE: {"permission": {"db_delete_all": "ask"}}}),
    Case("opencode", "ask-all", files={OPENCODE: {"permission": {"*": "ask", "bash": "allow"}}}),
    Case("opencode", "proviso", files={OPENCODE: {"agent": {"plan": {"tools": {"db_*": False}}}}}),
    Case("opencode", "proviso", files={".opencode/agent/planner.md": PLANNER}),
    Case("opencode", "proviso", files={OPENCODE: {"permission": {"db_delete_all": "never"}}}),
    Case("pi", "off", {"enabled": False}),
    Case("pi", "deny", {"toolExposure": {"delete_*": "hidden"}}),
    Case("qwen", "deny", files=claude("deny", "mcp__db__delete_all", "~/.qwen/settings.json")),
    Case("qwen", "ask", files=claude("ask", "mcp__db__delete_all", ".qwen/settings.json")),
    Case("roo", "deny", {"disabledTools": ONE}),
    Case("vscode", "off", files={f"{VSCODE}/settings.json": {"chat.mcp.access": "none"}}),
    Case(
        "vscode",
        "ask",
        files={".vscode/settings.json": {"chat.tools.eligibleForAutoApproval": {"db/delete_all": False}}},
    ),
    Case("vscode", "confined", {"sandboxEnabled": True}),
    Case("windsurf", "deny", {"disabledTools": ONE}),
    Case("zed", "off", {"enabled": False}),
    Case("zed", "deny", files=zed_permission(default="deny")),
    Case(
        "zed",
        "deny",
        files={ZED: {"agent": {"profiles": {"write": {"context_servers": {"db": {"tools": {"delete_all": False}}}}}}}},
    ),
    Case("zed", "deny-all", files={ZED: {"agent": {"default_profile": "minimal"}}}),
    Case("zed", "ask", files=zed_permission(default="confirm")),
    Case("zed", "proviso", files=zed_permission(always_deny=[{"pattern": "users"}])),
    Case("zoo", "off", {"disabled": True}),
    Case("zoo", "deny", {"disabledTools": ONE}),
]
IDS = [f"{case.client}-{case.kind}-{number}" for number, case in enumerate(CASES)]
