import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from mcplumb_installer.doctor.finding import Kind
from mcplumb_installer.fields import FIELDS
from tests.user import SERVER

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def tutorial_steps():
    """Each command of the tutorial, with the lines of output that the page shows for it."""
    steps = []
    for block in re.findall(r"```console\n(.*?)```", text_of("docs/tutorial.md"), re.DOTALL):
        for line in block.splitlines():
            if line.startswith("$ "):
                steps.append((line.removeprefix("$ "), []))
            else:
                steps[-1][1].append(line)
    return steps


def squeezed(text):
    return " ".join(text.split())


@pytest.mark.skipif(sys.platform == "win32", reason="The practice shell is bash.")
def test_the_tutorial_does_what_it_says(user):
    steps = tutorial_steps()
    script = "".join(f'{command}\necho "<<exit $?>>"\n' for command, _ in steps)
    command = [ROOT / "scripts/practice", "-c", f"exec 2>&1\n{script}"]
    transcript = user.execute(command, user.project, user.env, stdin="", timeout=300).stdout

    results = re.findall(r"(.*?)<<exit (\d+)>>", transcript, re.DOTALL)
    assert len(results) == len(steps) > 0
    for (command, shown), (output, status) in zip(steps, results, strict=True):
        assert (status != "0") == command.endswith("# fails"), f"{command}\n{output}"
        for line in shown:
            assert squeezed(line) in squeezed(output), command
    assert user.files() == {}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_and_options_that_a_page_names_exist(page):
    # The command reference is generated from the program, and another test holds it to that.
    sections = re.findall(r"(?ms)^### mcp (\S+)(.*?)(?=^### |\Z)", text_of("docs/commands.md"))
    for name, rest in re.findall(r"(?m)(?:^|`|\$ |\| )mcp ([a-z][a-z-]*)([^`#\n]*)", text_of(page)):
        own_help = " ".join(text for command, text in sections if command == name)
        assert own_help, f"mcp {name}"
        before_the_servers_command = rest.partition(" -- ")[0]
        for option in re.findall(r" (--[a-z-]+)", before_the_servers_command):
            assert option in re.findall(r"--[a-z-]+", own_help), f"mcp {name} {option}"


def test_the_stored_formats_are_described_in_full():
    for field in FIELDS:
        assert f"`{field.key.rpartition('.')[2]}`" in text_of("docs/config.md")
        assert not field.flag or f"`{field.flag} " in text_of("docs/launcher.md")


def test_each_kind_of_finding_is_described():
    assert [kind for kind in get_args(Kind) if f"`{kind}`" not in text_of("docs/troubleshooting.md")] == []


def test_the_python_examples_run(user):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python-api.md").read_text(), re.DOTALL)
    assert examples
    shutil.copy(SERVER[1], user.path("server.py"))
    subprocess.run([sys.executable, "-c", "\n".join(examples)], cwd=user.project, env=user.env, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-").lower() for text in headings]
