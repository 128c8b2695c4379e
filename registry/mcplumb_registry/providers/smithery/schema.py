"""The settings that a connection's `configSchema` asks for."""

from collections.abc import Iterator

from mcplumb_installer.secrets.detection import looks_secret
from mcplumb_registry.listing.setting import Kind, Setting, as_default, as_text
from mcplumb_registry.loose import Json
from mcplumb_registry.providers.smithery.body import Schema

_MAX_DEPTH = 4
_KINDS: tuple[Kind, ...] = ("string", "number", "integer", "boolean")  # Of several types, the first here is used.


def settings(schema: Schema) -> tuple[Setting, ...]:
    """A setting for each of a schema's properties."""
    by_key = {setting.key: setting for setting in _walk(schema, "", required=True)}
    return tuple(by_key.values())


def _walk(schema: Schema, prefix: str, *, required: bool) -> Iterator[Setting]:
    """A nested object gives dotted keys."""
    for name in dict.fromkeys([*schema.properties, *schema.required]):
        given = schema.properties.get(name)
        rules = given if isinstance(given, dict) else {}
        field = Schema.model_validate(rules)
        is_required = required and name in schema.required
        if field.properties and prefix.count(".") < _MAX_DEPTH:
            yield from _walk(field, f"{prefix}{name}.", required=is_required)
        else:
            yield _setting(prefix + name, field, rules, required=is_required)


def _setting(key: str, field: Schema, rules: Json, *, required: bool) -> Setting:
    forms = _forms(field)
    item_forms = _item_forms(forms)
    multiple = bool(item_forms) and _kind(item_forms) != "json"
    forms_of_one = item_forms if multiple else forms

    kind = _kind(forms_of_one)
    choices = tuple(as_text(choice) for choice in forms_of_one[0].enum if choice is not None)
    is_marked = field.format == "password" or field.write_only
    secret = is_marked or (kind in ("string", "json") and not choices and looks_secret(key))
    default = field.default
    if (secret and required) or (kind == "json" and isinstance(default, str)):
        default = None  # Only ever a placeholder, such as "your-api-key".
    return Setting(
        key,
        description=next((form.description for form in forms if form.description), field.title),
        required=required,
        secret=secret,
        default=as_default(default, multiple=multiple),
        choices=choices,
        multiple=multiple,
        kind=kind,
        schema=rules,
    )


def _forms(field: Schema, depth: int = _MAX_DEPTH) -> list[Schema]:
    """A schema and its alternatives."""
    forms = [field]
    if depth:
        for branch in (*field.any_of, *field.one_of):
            forms += _forms(Schema.model_validate(branch), depth - 1)
    return forms


def _item_forms(forms: list[Schema]) -> list[Schema]:
    """The forms of a list's items. Empty if no form is a list."""
    for form in forms:
        if form.type == "array":
            return _forms(Schema.model_validate(form.items))
    return []


def _kind(forms: list[Schema]) -> Kind:
    types: list[object] = []
    for form in forms:
        types += form.type if isinstance(form.type, list) else [form.type]
    for kind in _KINDS:
        if kind in types:
            return kind
    is_structured = "object" in types or "array" in types
    return "json" if is_structured else "string"
