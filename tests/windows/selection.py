"""Which tests run on which system.

The tests in this folder are about Windows and run only there. Of the others, Windows runs those that `portable.txt`
names, so that a new test need not hold there until someone has seen that it does.
"""

import os
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
OWN_FOLDER = "tests/windows/"
EVERY_TEST = "MCPLUMB_TEST_UNLISTED"  # Set it to try tests that are not listed.


@cache
def portable():
    """The listed test functions, by file."""
    functions = {}
    for line in Path(__file__).with_name("portable.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("tests/"):
            in_file = functions[line] = set()
        elif line.startswith(" "):
            in_file.add(line.strip())
    return functions


def has_tests_for(platform, path):
    """Whether a file is worth importing. Some import modules that only one system has."""
    if not path.match("test_*.py"):
        return True
    file = path.relative_to(ROOT).as_posix()
    if platform != "win32":
        return not file.startswith(OWN_FOLDER)
    return file.startswith(OWN_FOLDER) or file in portable() or EVERY_TEST in os.environ


def runs_on(platform, test_id):
    file, _, function = test_id.partition("[")[0].partition("::")
    if platform != "win32" or file.startswith(OWN_FOLDER) or EVERY_TEST in os.environ:
        return True
    return function in portable().get(file, ())
