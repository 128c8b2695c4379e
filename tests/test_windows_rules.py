"""Windows's rules that can be checked on any system, and in which Wine departs from it or shows nothing."""

from pathlib import PureWindowsPath

import pytest

from mcplumb_installer.files.access import lists
from mcplumb_installer.host import Host
from mcplumb_verifier.processes import batch

ME = "S-1-5-21-1-2-3-1001"


def test_percent_signs_that_name_no_variable_go_to_a_batch_file_escaped():
    shell, script = PureWindowsPath("C:/cmd.exe"), PureWindowsPath("C:/npx.cmd")
    line = batch.command_line(shell, script, ["-y", "a%20b%40c"], {"PATH"})
    assert line == r'"C:\cmd.exe" /d /e:on /v:off /c ""C:\npx.cmd" -y "a%%cd:~,%20b%%cd:~,%40c""'


@pytest.mark.parametrize(
    ("access_list", "private"),
    [
        (lists.only_for(ME), True),
        (f"D:AI(A;ID;FA;;;SY)(A;ID;FA;;;BA)(A;ID;FA;;;{ME})", True),  # As inherited in a profile folder.
        (f"D:(D;;FA;;;WD)(A;;FA;;;{ME})", True),
        ("D:AI(A;ID;FA;;;BA)(A;ID;FA;;;SY)(A;ID;0x1200a9;;;BU)(A;ID;0x1301bf;;;AU)", False),  # As under C:\.
        (f"D:(A;;FA;;;{ME})(A;;FR;;;S-1-5-21-1-2-3-1002)", False),
        (f'D:(A;;FA;;;{ME})(XA;;FR;;;WD;(@User.Title=="PM"))', False),
        ("D:NO_ACCESS_CONTROL", False),
        ("", False),
    ],
)
def test_a_file_is_private_if_its_access_list_admits_no_other_user(access_list, private):
    assert lists.admits_only(ME, access_list) == private


def test_a_variable_has_one_value_however_it_is_spelled(tmp_path):
    env = {"PROGRAMFILES": "C:/Programs"}
    assert Host(tmp_path, home=tmp_path, env=env, platform="win32").env["ProgramFiles"] == "C:/Programs"
    assert "ProgramFiles" not in Host(tmp_path, home=tmp_path, env=env, platform="linux").env


@pytest.mark.parametrize(
    ("env", "command", "setting"),
    [
        ({}, r"mcp add '@a/b' 'it''s ${X}' C:\x --set 'a=1,2' '50%'", "$env:KEY = '...'"),
        ({"PROMPT": "$P$G"}, r'''mcp add @a/b "it's ${X}" C:\x --set a=1,2 "50"^%""''', "set KEY=..."),
        ({"MSYSTEM": "MINGW64"}, r"""mcp add @a/b 'it'"'"'s ${X}' 'C:\x' --set a=1,2 50%""", "export KEY=..."),
    ],
    ids=["PowerShell", "cmd", "Git Bash"],
)
def test_commands_are_spelled_for_the_users_shell(tmp_path, env, command, setting):
    shell = Host(tmp_path, home=tmp_path, env=env, platform="win32").shell
    assert shell.join(["mcp", "add", "@a/b", "it's ${X}", r"C:\x", "--set", "a=1,2", "50%"]) == command
    assert (shell.setting("KEY"), shell.end_of_input) == (setting, "Ctrl-Z and Enter")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_file_from_powershells_redirection_is_read_and_then_saved_as_clients_need_it(user, encoding):
    text = '{\r\n  "mcpServers": {\r\n    "é": {"command": "a"},\r\n    "b": {"command": "b"}\r\n  }\r\n}\r\n'
    user.path(".mcp.json").write_bytes(f"\ufeff{text}".encode(encoding))
    user.run("remove", "b", "--yes")
    assert user.json(".mcp.json") == {"mcpServers": {"é": {"command": "a"}}}
    user.run("undo")
    assert user.read(".mcp.json") == text
