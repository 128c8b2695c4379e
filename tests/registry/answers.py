"""Invent valid answers to a listing's settings."""

import json

from mcplumb_registry.listing.setting import as_text


def invent(settings, *, optional=False):
    """`(key, text)` for each required setting, or for all of them: one `--set KEY=TEXT` each."""
    return [(setting.key, _answer(setting)) for setting in settings if setting.required or optional]


def _answer(setting):
    if setting.choices:
        return setting.choices[0]
    if setting.kind == "json":
        return json.dumps(_example(setting.schema))
    rules = setting.schema.get("items", {}) if setting.multiple else setting.schema
    return as_text(_example({**rules, "type": setting.kind}))


def _example(schema):
    if choices := schema.get("enum") or ("const" in schema and [schema["const"]]):
        return choices[0]
    match schema.get("type"):
        case None if "anyOf" in schema:
            return _example(schema["anyOf"][0])
        case "boolean":
            return True
        case "number" | "integer":
            return schema.get("minimum", schema.get("maximum", 7))
        case "array":
            return [_example(schema.get("items", {}))]
        case "object":
            return {key: _example(schema.get("properties", {}).get(key, {})) for key in schema.get("required", [])}
    return "invented-answer".ljust(schema.get("minLength", 0), "x")[: schema.get("maxLength")]
