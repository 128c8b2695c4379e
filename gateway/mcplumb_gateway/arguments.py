"""A tool's arguments from words on a command line, typed as its schema says."""

import json
from collections.abc import Sequence
from typing import Any

from mcplumb_gateway.toolbox import parameters_of
from mcplumb_installer.errors import UsageError, near_miss
from mcplumb_verifier.protocol import Json, dig, strings

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
_NESTING = 4  # Of unions and references, which may be circular.


def parse(words: Sequence[str]) -> Json | list[tuple[str, str]]:
    """One JSON object, which is sent as it is, or KEY=VALUE pairs."""
    if len(words) == 1 and words[0].lstrip().startswith("{"):
        try:
            return dict(_strict_json(words[0]))
        except ValueError as fault:
            raise UsageError(f"The arguments are not valid JSON: {fault}.") from None
    parts = [word.partition("=") for word in words]
    if not all(key and equals for key, equals, _ in parts):
        raise UsageError("Give arguments as NAME=VALUE, or as one JSON object.")
    return [(key, text) for key, _, text in parts]


def typed(definition: Json, pairs: Sequence[tuple[str, str]]) -> Json:
    schema, parameters = definition["inputSchema"], parameters_of(definition)
    hint = f"It takes {signature(definition) or 'no arguments'}."
    arguments = {}
    for key in dict(pairs):
        if parameters and key not in parameters and not schema.get("additionalProperties"):
            raise UsageError(f"The tool has no parameter called {key}.", near_miss(key, parameters) + hint)
        forms = _forms(parameters.get(key, schema.get("additionalProperties")), schema)
        arguments[key] = _argument(key, [text for other, text in pairs if other == key], forms, schema)
    if missing := [key for key in strings(schema.get("required")) if key not in arguments]:
        raise UsageError(f"The tool needs {', '.join(missing)}.", hint)
    return arguments


def signature(definition: Json) -> str:
    """Such as `path=STRING [depth=INTEGER]`."""
    schema, words = definition["inputSchema"], []
    for key, rule in parameters_of(definition).items():
        forms = _forms(rule, schema)
        choices = [choice for form in forms for choice in strings(form.get("enum"))]
        word = f"{key}={'|'.join(choices or [kind.upper() for kind in _kinds(forms) if kind != 'null']) or 'JSON'}"
        words.append(word if key in strings(schema.get("required")) else f"[{word}]")
    return " ".join(words)


def _argument(key: str, texts: list[str], forms: list[Json], root: Json) -> Any:
    """A list is given as JSON, or by repeating its key."""
    kinds = _kinds(forms)
    if "array" in kinds and not (len(texts) == 1 and _fits(_guess(texts[0]), kinds)):
        items = [item for form in forms for item in _forms(form.get("items"), root)]
        return [_value(f"Each of {key}", text, _kinds(items)) for text in texts]
    if len(texts) > 1:
        raise UsageError(f"{key} is given more than once.")
    return _value(key, texts[0], kinds)


def _value(subject: str, text: str, kinds: list[str]) -> Any:
    guess = _guess(text)
    if _fits(guess, kinds) and not (guess is None and "string" in kinds):
        return guess
    if "string" in kinds:
        return text
    expected = {
        "boolean": "true or false",
        "integer": "a whole number",
        "number": "a number",
        "object": "a JSON object",
    }
    raise UsageError(f"{subject} must be {' or '.join(expected.get(k, f'a JSON {k}') for k in kinds if k != 'null')}.")


def _guess(text: str) -> Any:
    try:
        value = _strict_json(text)
    except ValueError:
        return text
    return text if isinstance(value, str) else value


def _fits(value: Any, kinds: list[str]) -> bool:
    kind = _TYPES.get(type(value), "null")
    return not kinds or kind in kinds or (kind == "integer" and "number" in kinds)


def _strict_json(text: str) -> Any:
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    return value


def _forms(rule: Any, root: Json, depth: int = 0) -> list[Json]:
    """A rule and its alternatives. A reference is followed only within the schema."""
    if not isinstance(rule, dict) or depth > _NESTING:
        return []
    others = [other for key in ("anyOf", "oneOf", "allOf") if isinstance(rule.get(key), list) for other in rule[key]]
    if str(rule.get("$ref")).startswith("#/"):
        others.append(dig(root, *rule["$ref"].split("/")[1:]))
    return [rule, *(form for other in others for form in _forms(other, root, depth + 1))]


def _kinds(forms: list[Json]) -> list[str]:
    kinds = [kind for form in forms for kind in strings([form.get("type")]) or strings(form.get("type"))]
    choices = [choice for form in forms if isinstance(form.get("enum"), list) for choice in form["enum"]]
    return list(dict.fromkeys(kinds or [_TYPES.get(type(choice), "null") for choice in choices]))
