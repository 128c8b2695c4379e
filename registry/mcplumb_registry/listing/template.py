"""Fill the `${...}` placeholders of a built-in listing or a bundle's manifest."""

import re
from collections.abc import Iterable, Mapping, Sequence

from mcplumb_installer.values import Ref, Value, literal, value

_PLACEHOLDER = re.compile(r"\$\{([^${}]+)\}")


class Template:
    """`values` has every known placeholder, with no values where it is unset. Any other stays as literal text."""

    def __init__(self, values: Mapping[str, Sequence[Value]], lists: Iterable[str] = ()) -> None:
        self._values = values
        self._lists = {f"${{{name}}}": name for name in lists}

    def text(self, template: str) -> Value | None:
        """None if it needs something that is unset."""
        parts: list[str | Ref] = []
        for index, piece in enumerate(_PLACEHOLDER.split(template)):
            if index % 2 == 0:
                parts.append(piece)
            elif piece not in self._values:
                parts.append(f"${{{piece}}}")
            elif self._values[piece]:
                parts += join(self._values[piece])
            else:
                return None
        return value(*parts)

    def args(self, templates: Iterable[str]) -> tuple[Value, ...]:
        """A list that is a whole argument becomes several."""
        args: list[Value | None] = []
        for template in templates:
            if template in self._lists:
                args += self._values[self._lists[template]]
            elif (arg := self.text(template)) is not None or _PLACEHOLDER.fullmatch(template):
                args.append(arg)
        return without_unset(args)

    def mapping(self, templates: Mapping[str, str]) -> dict[str, Value]:
        return {name: text for name, template in templates.items() if (text := self.text(template)) is not None}


def join(items: Sequence[Value]) -> Value:
    """A list where only one value fits: joined by commas, as JavaScript does it."""
    return value(*[part for item in items for part in (",", *item)][1:])


def without_unset(args: Sequence[Value | None]) -> tuple[Value, ...]:
    """Drop each unset argument along with the option before it, which would otherwise swallow the next."""
    return tuple(
        arg
        for arg, following in zip(args, [*args[1:], ()], strict=False)
        if arg is not None and not (following is None and re.fullmatch(r"--?[\w-]+", literal(arg) or ""))
    )
