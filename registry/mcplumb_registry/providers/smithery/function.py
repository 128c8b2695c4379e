"""What a parsed `stdioFunction` means for given answers. It can pick and join values, and do nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, Value, literal, value
from mcplumb_registry.listing.listing import Config
from mcplumb_registry.listing.setting import Setting, as_text
from mcplumb_registry.listing.template import join, without_unset
from mcplumb_registry.providers.smithery.arrow import (
    Array,
    Arrow,
    Call,
    Constant,
    Member,
    Name,
    Node,
    Object,
    Operation,
    Unsupported,
)


@dataclass(frozen=True)
class _Settings:
    """The function's argument, or the object within it that has this dotted key."""

    prefix: str = ""


@dataclass(frozen=True)
class _Deferred:
    """An answer with references, whose text is only known when the server starts."""

    setting: Setting
    answer: Value


@dataclass(frozen=True)
class _Unset:
    """An optional setting without an answer, or text made from one."""


# Besides these, a result is a constant, a list, a dict, or a `Value` for text that has references.
Scope = Mapping[str, object]

_NO_COMMAND = "its start-up function does not give a command with a list of arguments."


def launch(function: Arrow, settings: Sequence[Setting], config: Config) -> Server:
    """The entry that a function gives for these answers."""
    try:
        result = _Reader(settings, config).read(function.body, {function.parameter: _Settings()})
    except RecursionError:
        raise Unsupported("too long an expression") from None
    if not isinstance(result, dict):
        raise Error(_NO_COMMAND)
    command = _text(result.get("command"))
    args = result.get("args") or []
    env = result.get("env") or {}
    if not command or not isinstance(args, list) or not isinstance(env, dict):
        raise Error(_NO_COMMAND)

    words = [_text(arg) for arg in args if arg is not None]
    variables = {name: _text(item) for name, item in env.items()}
    return Server(
        command=command,
        args=without_unset(words),
        env={name: text for name, text in variables.items() if text is not None},
        cwd=_text(result.get("cwd")) or (),
    )


class _Reader:
    """Works out the value of each node of a function's tree."""

    def __init__(self, settings: Sequence[Setting], config: Config) -> None:
        self.settings = {setting.key: setting for setting in settings}
        self.values = config.values
        self.looped = False

    def read(self, node: Node, scope: Scope) -> object:
        match node:
            case Constant(constant):
                return constant
            case Name(name) if name in scope:
                return scope[name]
            case Name(name):
                raise Unsupported(f"`{name}`")
            case Member(owner, name):
                return self.member(self.read(owner, scope), name)
            case Call(Name("String"), [item]):
                return _concatenate([self.read(item, scope)])
            case Call(Member(owner, method), args):
                return self.method(self.read(owner, scope), method, args, scope)
            case Operation("?", [condition, then, otherwise]):
                branch = then if _truthy(self.read(condition, scope)) else otherwise
                return self.read(branch, scope)
            case Operation("||" | "&&" | "??" as operator, [left, right]):
                first = self.read(left, scope)
                return first if _decides(operator, first) else self.read(right, scope)
            case Operation(operator, operands):
                return _operate(operator, [self.read(operand, scope) for operand in operands])
            case Array(items):
                return [element for item in items for element in self.elements(item, scope)]
            case Object(entries):
                merged: dict[str, object] = {}
                for key, child in entries:
                    merged |= self.fields(key, child, scope)
                return merged
        raise Unsupported("a function call")

    def elements(self, item: Node, scope: Scope) -> list[object]:
        """What one item adds to a list: itself, or if it is spread, all that it holds."""
        found = self.read(item, scope)
        is_spread = isinstance(item, Operation) and item.operator == "..."
        if not is_spread:
            return [found]
        if isinstance(found, list):
            return found
        if _truthy(found):
            raise Unsupported("`...` on something other than a list")
        return []

    def fields(self, key: str | None, child: Node, scope: Scope) -> dict[str, object]:
        """What one entry adds to an object: itself, or if it is spread, all that it holds."""
        found = self.read(child, scope)
        if key is not None:
            return {key: found}
        if isinstance(found, dict):
            return found
        if _truthy(found):
            raise Unsupported("`...` on something other than an object")
        return {}

    def member(self, owner: object, name: str) -> object:
        match owner:
            case _Settings(prefix) if setting := self.settings.get(prefix + name):
                if setting.kind == "json":
                    raise Unsupported(f"the structured setting {setting.key}")
                answers = [_typed(setting, answer) for answer in self.values.get(setting.key, ())]
                if not answers:
                    return _Unset()
                return answers if setting.multiple else answers[0]
            case _Settings(prefix):
                inner = f"{prefix}{name}."
                return _Settings(inner) if any(key.startswith(inner) for key in self.settings) else _Unset()
            case list() if name == "length":
                return float(len(owner))
            case _Unset():
                return owner
        raise Unsupported(f"`.{name}`")

    def method(self, owner: object, name: str, args: list[Node], scope: Scope) -> object:
        match owner, name, args:
            case _Unset(), _, _:
                return owner
            case _, "toString", []:
                return _concatenate([owner])
            case list(items), "filter", [Name("Boolean")]:
                return [item for item in items if _truthy(item)]
            case list(items), "join", [Constant(str(separator))]:
                separated = [part for item in items for part in (separator, item)]
                return _concatenate(separated[1:])  # No separator comes before the first item.
            case list(items), "map" | "flatMap", [Arrow(parameter, body)]:
                # Loops in or after loops could multiply the work without bound. Real listings have at most one.
                if self.looped:
                    raise Unsupported("more than one loop")
                self.looped = True
                results = [self.read(body, {**scope, parameter: item}) for item in items]
                return _flattened(results) if name == "flatMap" else results
        raise Unsupported(f"`.{name}()`")


def _flattened(items: list[object]) -> list[object]:
    flat: list[object] = []
    for item in items:
        flat += item if isinstance(item, list) else [item]
    return flat


def _decides(operator: str, first: object) -> bool:
    """Whether the first operand is the result, so that the second is not looked at."""
    if operator == "??":
        return not _absent(first)
    if operator == "||":
        return _truthy(first)
    return not _truthy(first)


def _typed(setting: Setting, answer: Value) -> object:
    text = literal(answer)
    if text is None:
        return _Deferred(setting, answer)
    if setting.kind == "boolean":
        return text == "true"
    if setting.kind in ("number", "integer") and text == "0":
        return 0.0  # It counts as false. Other numbers act as their text does, and as text they keep every digit.
    return text


def _operate(operator: str, operands: list[object]) -> object:
    match operator, operands:
        case "...", [item]:
            return item
        case "!", [item]:
            return not _truthy(item)
        case "===", [left, right]:
            return _comparable(left) == _comparable(right)
        case "!==", [left, right]:
            return _comparable(left) != _comparable(right)
        case "+", _ if any(isinstance(item, float) for item in operands):
            raise Unsupported("arithmetic")
    return _concatenate(operands)


def _absent(item: object) -> bool:
    return item is None or isinstance(item, _Unset)


def _truthy(item: object) -> bool:
    if isinstance(item, _Deferred) and item.setting.kind == "boolean":
        raise _must_be_literal(item.setting)
    return not _absent(item) and item not in ("", 0)


def _comparable(item: object) -> str | None:
    if isinstance(item, _Deferred):
        raise _must_be_literal(item.setting)
    text = _text(item)
    return None if text is None else literal(text)


def _must_be_literal(setting: Setting) -> UsageError:
    return UsageError(f"{setting.key} decides what is run, so it cannot be a reference.", f"Correct {setting.flag}.")


def _concatenate(items: list[object]) -> object:
    """The items as one string, or as a `Value` if it has references. It is unset if any of them is."""
    texts = [_text(item) for item in items]
    parts: list[str | Ref] = []
    for text in texts:
        if text is None:
            return _Unset()
        parts += text
    joined = value(*parts)
    plain = literal(joined)
    return joined if plain is None else plain


def _text(item: object) -> Value | None:
    """A result as JavaScript would write it. None if it is absent."""
    match item:
        case None | _Unset():
            return None
        case _Deferred(_, answer):
            return answer
        case tuple():
            return item
        case float() if item.is_integer():
            return value(str(int(item)))
        case str() | float() | bool():
            return value(as_text(item))
        case list():
            return join([_text(element) or () for element in item])
    raise Unsupported("an object where text belongs")
