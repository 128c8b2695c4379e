import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.user import SERVER

ROOT = Path(__file__).parent.parent


def test_the_python_examples_run(user):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python-api.md").read_text(), re.DOTALL)
    assert examples
    shutil.copy(SERVER[1], user.path("server.py"))
    subprocess.run([sys.executable, "-c", "\n".join(examples)], cwd=user.project, env=user.env, check=True)


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-").lower() for text in headings]
