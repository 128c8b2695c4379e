"""A tool's arguments from words on a command line, typed as its schema says."""

import json
from collections.abc import Sequence
from typing import Any

from mcplumb_gateway.toolbox import parameters_of
from mcplumb_installer.errors import UsageError, near_miss
from mcplumb_verifier.protocol import Json, dig, strings

_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
_IN_WORDS = {"boolean": "true or false", "integer": "a whole number", "number": "a number"}
_NESTING = 4  # Of unions and references, which may be circular.


def parse(words: Sequence[str]) -> Json | list[tuple[str, str]]:
    """One JSON object, which is sent as it is, or KEY=VALUE pairs."""
    if len(words) == 1 and words[0].lstrip().startswith("{"):
        try:
            return dict(_strict_json(words[0]))
        except ValueError as fault:
            raise UsageError(f"The arguments are not valid JSON: {fault}.") from None
    pairs = []
    for word in words:
        key, equals, text = word.partition("=")
        if not key or not equals:
            raise UsageError("Give arguments as NAME=VALUE, or as one JSON object.")
        pairs.append((key, text))
    return pairs


def typed(definition: Json, pairs: Sequence[tuple[str, str]]) -> Json:
    """The arguments for a tool, with each text turned into the type that the tool's schema gives it."""
    schema = definition["inputSchema"]
    parameters = parameters_of(definition)
    rule_for_others = schema.get("additionalProperties")
    hint = f"It takes {signature(definition) or 'no arguments'}."

    arguments = {}
    for key in dict(pairs):
        if parameters and key not in parameters and not rule_for_others:
            raise UsageError(f"The tool has no parameter called {key}.", near_miss(key, parameters) + hint)
        texts = [text for other, text in pairs if other == key]
        forms = _forms(parameters.get(key, rule_for_others), schema)
        arguments[key] = _argument(key, texts, forms, schema)
    if missing := [key for key in strings(schema.get("required")) if key not in arguments]:
        raise UsageError(f"The tool needs {', '.join(missing)}.", hint)
    return arguments


def signature(definition: Json) -> str:
    """A tool's parameters as they are typed, such as `path=STRING [depth=INTEGER]`."""
    schema = definition["inputSchema"]
    required = strings(schema.get("required"))
    words = []
    for key, rule in parameters_of(definition).items():
        word = f"{key}={_placeholder(_forms(rule, schema))}"
        words.append(word if key in required else f"[{word}]")
    return " ".join(words)


def _placeholder(forms: list[Json]) -> str:
    """What stands for a value in a signature: its choices, or else its types."""
    alternatives = [choice for form in forms for choice in strings(form.get("enum"))]
    if not alternatives:
        alternatives = [kind.upper() for kind in _kinds(forms) if kind != "null"]
    return "|".join(alternatives) or "JSON"


def _argument(key: str, texts: list[str], forms: list[Json], root: Json) -> Any:
    """One parameter's value, from all the texts given for it. A list is given as JSON, or by repeating its key."""
    kinds = _kinds(forms)
    is_whole_value = len(texts) == 1 and _fits(_guess(texts[0]), kinds)
    if "array" in kinds and not is_whole_value:
        item_forms = [item for form in forms for item in _forms(form.get("items"), root)]
        return [_value(f"Each of {key}", text, _kinds(item_forms)) for text in texts]
    if len(texts) > 1:
        raise UsageError(f"{key} is given more than once.")
    return _value(key, texts[0], kinds)


def _value(subject: str, text: str, kinds: list[str]) -> Any:
    """A text as one of these JSON types. `subject` names it in an error."""
    guess = _guess(text)
    if guess is None and "string" in kinds:
        return text  # The word "null".
    if _fits(guess, kinds):
        return guess
    if "string" in kinds:
        return text
    expected = [_IN_WORDS.get(kind, f"a JSON {kind}") for kind in kinds if kind != "null"]
    raise UsageError(f"{subject} must be {' or '.join(expected)}.")


def _guess(text: str) -> Any:
    """What a text means as JSON. One that is not JSON stays as it is, and a quoted one keeps its quotes."""
    try:
        value = _strict_json(text)
    except ValueError:
        return text
    return text if isinstance(value, str) else value


def _fits(value: Any, kinds: list[str]) -> bool:
    if not kinds:
        return True
    kind = _kind_of(value)
    return kind in kinds or (kind == "integer" and "number" in kinds)


def _kind_of(value: Any) -> str:
    return _JSON_TYPES.get(type(value), "null")


def _strict_json(text: str) -> Any:
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)  # Raises on NaN and infinity, which Python reads and JSON does not have.
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    return value


def _forms(rule: Any, root: Json, depth: int = 0) -> list[Json]:
    """A rule and its alternatives. A reference is followed only within the schema."""
    if not isinstance(rule, dict) or depth > _NESTING:
        return []
    alternatives = []
    for keyword in ("anyOf", "oneOf", "allOf"):
        if isinstance(rule.get(keyword), list):
            alternatives += rule[keyword]
    if str(rule.get("$ref")).startswith("#/"):
        path = rule["$ref"].removeprefix("#/").split("/")
        alternatives.append(dig(root, *path))

    forms = [rule]
    for alternative in alternatives:
        forms += _forms(alternative, root, depth + 1)
    return forms


def _kinds(forms: list[Json]) -> list[str]:
    """The JSON types that the forms name, or else those of their choices."""
    named = []
    of_choices: list[str] = []
    for form in forms:
        if isinstance(form.get("type"), str):
            named.append(form["type"])
        else:
            named += strings(form.get("type"))
        if isinstance(form.get("enum"), list):
            of_choices += map(_kind_of, form["enum"])
    return list(dict.fromkeys(named or of_choices))
