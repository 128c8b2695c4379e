"""Fill the `${...}` placeholders of a built-in listing or a bundle's manifest."""

import re
from collections.abc import Iterable, Mapping, Sequence

from mcplumb_installer.values import Ref, Value, literal, value

_PLACEHOLDER = re.compile(r"\$\{([^${}]+)\}")
_OPTION = re.compile(r"--?[\w-]+")


class Template:
    """The values of placeholders, ready to be put into texts.

    `values` has every known placeholder, with no values where it is unset. Any other stays as literal text.
    `lists` names those that may have several values.
    """

    def __init__(self, values: Mapping[str, Sequence[Value]], lists: Iterable[str] = ()) -> None:
        self._values = values
        self._lists = {f"${{{name}}}": name for name in lists}

    def text(self, template: str) -> Value | None:
        """A text with its placeholders filled. None if it needs something that is unset."""
        parts: list[str | Ref] = []
        for index, piece in enumerate(_PLACEHOLDER.split(template)):
            if index % 2 == 0:  # The pieces are literal text and placeholders' names in turn.
                parts.append(piece)
            elif piece not in self._values:
                parts.append(f"${{{piece}}}")
            elif self._values[piece]:
                parts += join(self._values[piece])
            else:
                return None
        return value(*parts)

    def args(self, templates: Iterable[str]) -> tuple[Value, ...]:
        """Filled arguments, without those that are unset. A list that is a whole argument becomes several."""
        args: list[Value | None] = []
        for template in templates:
            if template in self._lists:
                args += self._values[self._lists[template]]
                continue
            arg = self.text(template)
            if arg is not None:
                args.append(arg)
            elif _PLACEHOLDER.fullmatch(template):
                args.append(None)  # It may be the value of the option before it.
        return without_unset(args)

    def mapping(self, templates: Mapping[str, str]) -> dict[str, Value]:
        """Filled variables or headers, without those that are unset."""
        filled = {name: self.text(template) for name, template in templates.items()}
        return {name: text for name, text in filled.items() if text is not None}


def join(items: Sequence[Value]) -> Value:
    """A list where only one value fits: joined by commas, as JavaScript does it."""
    parts: list[str | Ref] = []
    for index, item in enumerate(items):
        if index > 0:
            parts.append(",")
        parts += item
    return value(*parts)


def without_unset(args: Sequence[Value | None]) -> tuple[Value, ...]:
    """Drop each unset argument along with the option before it, which would otherwise swallow the next."""
    kept = []
    for index, arg in enumerate(args):
        if arg is None:
            continue
        next_is_unset = index + 1 < len(args) and args[index + 1] is None
        if next_is_unset and _OPTION.fullmatch(literal(arg) or ""):
            continue
        kept.append(arg)
    return tuple(kept)
