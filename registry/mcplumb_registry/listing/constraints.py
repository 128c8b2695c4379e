"""Check an answer against a stranger's JSON Schema, without fetching anything or running for long."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from pydantic_core import SchemaError as UnsupportedPattern
from pydantic_core import SchemaValidator, core_schema

_MAX_DEPTH = 8
_RULES = {
    "type": "of type {}",
    "enum": "one of {}",
    "const": "exactly {}",
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "more than {}",
    "exclusiveMaximum": "less than {}",
    "minLength": "at least {} characters long",
    "maxLength": "at most {} characters long",
    "pattern": "text that matches {}",
    "minItems": "a list of at least {}",
    "maxItems": "a list of at most {}",
    "required": "an object with the keys {}",
}


def broken_rule(schema: Mapping[str, Any], answer: object) -> str:
    """What the answer must be but is not, in words that never quote it. A broken schema sets no rules."""
    safe = _prune(schema, _MAX_DEPTH)
    try:
        _Validator.check_schema(safe, format_checker=None)
    except SchemaError:
        return ""
    error = best_match(_Validator(safe).iter_errors(answer))
    if error is None:
        return ""
    rule = _RULES.get(str(error.validator), "in one of the forms that its listing allows")
    wording = rule.format(json.dumps(error.validator_value))
    if error.absolute_path:
        wording += " at " + ".".join(map(str, error.absolute_path))
    return wording


def _prune(schema: object, depth: int) -> dict[str, Any]:
    """Keep only keywords known to be harmless: no `$ref` to fetch or loop on, no `patternProperties` to backtrack."""
    if not isinstance(schema, Mapping) or not depth:
        return {}
    kept: dict[str, Any] = {}
    for keyword, rule in schema.items():
        match keyword, rule:
            case "items" | "additionalProperties", dict():
                kept[keyword] = _prune(rule, depth - 1)
            case "properties", dict():
                kept[keyword] = {name: _prune(child, depth - 1) for name, child in rule.items()}
            case "anyOf" | "oneOf", list():  # Pruned branches may overlap, so "exactly one" cannot be asked.
                kept["anyOf"] = [_prune(child, depth - 1) for child in rule]
            case _ if keyword in _RULES:
                kept[keyword] = rule
    return kept


def _linear_pattern(_validator: object, pattern: str, answer: object, _schema: object) -> Iterator[ValidationError]:
    """Match with pydantic's engine, which takes linear time where `re` can take for ever."""
    try:
        matcher = SchemaValidator(core_schema.str_schema(pattern=pattern))
    except UnsupportedPattern:  # Look-around and back-references are left for the server to check.
        return
    if isinstance(answer, str) and not matcher.isinstance_python(answer):
        yield ValidationError("no match")


_Validator = validators.extend(Draft202012Validator, {"pattern": _linear_pattern})  # type: ignore[no-untyped-call]
