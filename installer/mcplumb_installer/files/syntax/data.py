"""The plain data that every syntax reads and writes."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from mcplumb_installer.errors import Error
from mcplumb_installer.files.syntax import Keys

# A list of scalars stays on one line up to this many characters.
SHORT_LIST = 100


class _Spelled:
    spelling: str

    def __str__(self) -> str:
        return self.spelling


class _SpelledInt(_Spelled, int):
    pass


class _SpelledFloat(_Spelled, float):
    pass


def spelled(number: float, spelling: str) -> float:
    """The number, with `str()` giving it as typed: `1.10` among a command's arguments must not become `1.1`."""
    if str(number) == spelling:
        return number
    kept = _SpelledInt(number) if isinstance(number, int) else _SpelledFloat(number)
    kept.spelling = spelling
    return kept


def spelled_float(spelling: str) -> float:
    """The number that a text spells, with `str()` giving that text."""
    return spelled(float(spelling), spelling)


def is_collection(value: Any) -> bool:
    """Whether a value is a mapping or a list."""
    return isinstance(value, Mapping | list | tuple)


def is_flat_list(value: Any) -> bool:
    """Whether a value is a list of scalars."""
    return isinstance(value, list | tuple) and not any(map(is_collection, value))


def members(collection: Any) -> Iterable[tuple[str | int, Any]]:
    """Each key or index of a collection, with its value."""
    return collection.items() if isinstance(collection, Mapping) else enumerate(collection)


def nest(keys: Keys, value: Any) -> Any:
    """The value inside new parents, one for each key."""
    for key in reversed(keys):
        check_new_key(key, in_list=isinstance(key, int), length=0)
        value = [value] if isinstance(key, int) else {key: value}
    return value


def one_by_one(
    text: str,
    keys: Keys,
    changes: Mapping[str | int, Any],
    put: Callable[[str, Keys, Any], str],
    drop: Callable[[str, Keys], str],
) -> str:
    """`update` for the rare layouts where one change may move or alter any other member."""
    for key in sorted(changes, reverse=True):
        text = drop(text, (*keys, key)) if changes[key] is None else put(text, (*keys, key), changes[key])
    return text


def check_new_key(key: str | int, *, in_list: bool, length: int) -> None:
    """Refuse a key that a mapping, or a list of this length, cannot gain."""
    if in_list != isinstance(key, int):
        raise no_place_for(key)
    if in_list and key != length:
        raise Error(f"cannot set item {key} of a list of {length}")


def no_place_for(key: str | int) -> Error:
    """The error for a key whose parent is of the wrong kind."""
    return Error(f"cannot set {key!r}: what should hold it is not a {'list' if isinstance(key, int) else 'mapping'}")
