"""Edits on configs that people really use."""

import copy

import pytest

from mcplumb_installer.files.syntax import jsonc, toml, yaml

SYNTAXES = {".json": jsonc, ".jsonc": jsonc, ".toml": toml, ".yaml": yaml}
SECTIONS = ["mcpServers", "servers", "mcp", "mcp_servers", "context_servers", "extensions"]
SERVER = {"command": "C:\\Tools\\run.exe", "args": ["-y", "é"], "env": {"DEBUG": "no"}, "enabled": True}


@pytest.mark.corpus
def test_every_entry_of_every_real_config_can_be_edited(shared):
    files = sorted((shared / "data/configs").glob("*/*"))
    assert len(files) == 72
    for file in files:
        syntax, text = SYNTAXES[file.suffix], file.read_bytes().decode()
        data = syntax.parse(text)
        sections = [section for section in SECTIONS if section in data]
        assert sections, file
        assert syntax.drop(syntax.put(text, ("added",), SERVER), ("added",)) == text, file
        for section in sections:
            added = syntax.put(text, (section, "added"), SERVER)
            assert syntax.parse(added) == {**data, section: {**data[section], "added": SERVER}}, file
            assert syntax.drop(added, (section, "added")) == text, file
            for name in data[section]:
                expected = copy.deepcopy(data)
                expected[section][name] = SERVER
                assert syntax.parse(syntax.put(text, (section, name), SERVER)) == expected, (file, name)
                del expected[section][name]
                assert {section: {}} | syntax.parse(syntax.drop(text, (section, name))) == expected, (file, name)
