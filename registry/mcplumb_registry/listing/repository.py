"""A source repository, as its URL names it."""

import re
from typing import NamedTuple

_FORGES = r"github\.com|gitlab\.com|codeberg\.org|bitbucket\.org"
_URL = re.compile(
    rf"""(?:(?:git\+)?https?://|git@)? (?:www\.)? (?P<forge>{_FORGES}) [/:]
         (?!api/) (?P<owner>[\w.-]+) / (?P<name>[\w.-]+?) (?:\.git)?
         (?: (?:/-)? /(?:tree|blob) /[^/?\#]+ (?P<folder>/[^?\#]*)? | /(?:releases|issues) )? /? (?:[?\#].*)?""",
    re.VERBOSE | re.ASCII,
)


class Repository(NamedTuple):
    """A repository on a forge such as GitHub. Its parts are in lower case, as the forges compare names."""

    forge: str
    owner: str
    name: str
    folder: str = ""  # Of one server among several.

    def __str__(self) -> str:
        return "/".join(filter(None, self))

    def holds(self, other: "Repository | None") -> bool:
        """Whether the other is this one, or a folder in it."""
        return other is not None and f"{other}/".startswith(f"{self}/")


def repository_at(url: str) -> Repository | None:
    """The repository that a URL shows. None for any other URL, such as that of GitLab's own MCP server."""
    found = _URL.fullmatch(url.lower())
    if found is None:
        return None
    folder = (found["folder"] or "").removesuffix("/readme.md").strip("/")
    return Repository(found["forge"], found["owner"], found["name"], folder)
