"""Other people's files. Their programs and variables are not on this machine, so only the other findings count."""

import shutil

import pytest

pytestmark = pytest.mark.corpus

HOMES = {
    "claude-code": ".mcp.json",
    "claude-desktop": "~/.config/Claude/claude_desktop_config.json",
    "codex": ".codex/config.toml",
    "cursor": ".cursor/mcp.json",
    "gemini": ".gemini/settings.json",
    "goose": "~/.config/goose/config.yaml",
    "opencode": "opencode.jsonc",
    "pi": ".pi/mcp.json",
    "roo": ".roo/mcp.json",
    "vscode": ".vscode/mcp.json",
    "zed": ".zed/settings.json",
}
SETTINGS = ("vscode/25", "vscode/26")
COMMON = ("unset-variable", "missing-program", "missing-file", "no-version")
# Model-labelled, by reading each of these files.
EXPECTED = {
    ("claude-code/02", "jenkins", "foreign-reference"),
    ("claude-code/02", "jenkins", "plain-http"),
    ("claude-desktop/01", "book-api-mcp-server-minikube", "skipped"),
    ("claude-desktop/02", "ai-coding-brain-mcp", "placeholder"),
    # Switches for servers in its author's user file. Without that file, Codex rejects them.
    *(("codex/02", name, "skipped") for name in ("context7", "firecrawl", "node_repl", "notion")),
    ("codex/11", "postgres", "foreign-reference"),
    ("cursor/02", "composio_composio", "secret"),  # An address with a UUID in place of a key.
    ("opencode/07", "mcp-windbg", "skipped"),
    ("opencode/08", "github", "foreign-reference"),
    ("opencode/08", "vision", "foreign-reference"),
    ("pi/01", "parallel", "skipped"),
    ("roo/02", "huggingface", "skipped"),
    ("vscode/11", "postgresql", "secret"),
    ("vscode/11", "supabase", "secret"),
    ("vscode/19", "", "container"),
}


def test_real_files_raise_the_expected_alarms_and_no_others(user, findings, shared):
    found = set()
    files = sorted((shared / "data/configs").glob("*/*"))
    for file in files:
        label = f"{file.parent.name}/{file.stem}"
        path = user.write(".vscode/settings.json" if label in SETTINGS else HOMES[file.parent.name], "")
        shutil.copyfile(file, path)
        path.chmod(0o600)
        found |= {(label, finding.server, finding.kind) for finding in findings()}
        path.unlink()

    assert len(files) == 72
    assert {each for each in found if each[2] not in COMMON} == EXPECTED
