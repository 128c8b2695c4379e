"""The settings that a connection's `configSchema` asks for."""

from collections.abc import Iterator

from mcplumb_installer.secrets.detection import looks_secret
from mcplumb_registry import loose
from mcplumb_registry.listing.setting import Kind, Setting, as_default, as_text
from mcplumb_registry.loose import Json

_MAX_DEPTH = 4
_KINDS: tuple[Kind, ...] = ("string", "number", "integer", "boolean")  # Of several types, the first here is used.


def settings(schema: Json) -> tuple[Setting, ...]:
    return tuple({setting.key: setting for setting in _walk(schema, "", required=True)}.values())


def _walk(schema: Json, prefix: str, *, required: bool) -> Iterator[Setting]:
    """A nested object gives dotted keys."""
    properties = loose.table(schema, "properties")
    needed = [name for name in loose.items(schema, "required") if isinstance(name, str)]
    for name in dict.fromkeys([*properties, *needed]):
        field = loose.table(properties, name)
        if loose.table(field, "properties") and prefix.count(".") < _MAX_DEPTH:
            yield from _walk(field, f"{prefix}{name}.", required=required and name in needed)
        else:
            yield _setting(prefix + name, field, required=required and name in needed)


def _setting(key: str, field: Json, *, required: bool) -> Setting:
    forms = _forms(field)
    lists = [loose.table(form, "items") for form in forms if form.get("type") == "array"]
    multiple = bool(lists) and _kind(_forms(lists[0])) != "json"
    forms_of_one = _forms(lists[0]) if multiple else forms
    kind = _kind(forms_of_one)
    marked = field.get("format") == "password" or field.get("writeOnly") is True
    choices = tuple(as_text(choice) for choice in loose.items(forms_of_one[0], "enum") if choice is not None)
    secret = marked or (kind in ("string", "json") and not choices and looks_secret(key))
    default = field.get("default")
    if (secret and required) or (kind == "json" and isinstance(default, str)):
        default = None  # Only ever a placeholder, such as "your-api-key".
    return Setting(
        key,
        description=next(filter(None, (loose.text(form, "description") for form in forms)), loose.text(field, "title")),
        required=required,
        secret=secret,
        default=as_default(default, multiple=multiple),
        choices=choices,
        multiple=multiple,
        kind=kind,
        schema=field,
    )


def _forms(field: Json, depth: int = _MAX_DEPTH) -> list[Json]:
    """A schema and its alternatives."""
    branches = loose.tables(field, "anyOf") + loose.tables(field, "oneOf") if depth else []
    return [field, *(form for branch in branches for form in _forms(branch, depth - 1))]


def _kind(forms: list[Json]) -> Kind:
    types = [name for form in forms for name in loose.items(form, "type") or [form.get("type")]]
    structured = "object" in types or "array" in types
    return next((kind for kind in _KINDS if kind in types), "json" if structured else "string")
