"""What a parsed `stdioFunction` means for given answers. It can pick and join values, and do nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.server import Server
from mcplumb_installer.values import Value, literal, value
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


def launch(function: Arrow, settings: Sequence[Setting], config: Config) -> Server:
    try:
        result = _Reader(settings, config).read(function.body, {function.parameter: _Settings()})
    except RecursionError:
        raise Unsupported("too long an expression") from None
    match result:
        case {"command": command, **rest} if program := _text(command):
            args, env, cwd = rest.get("args") or [], rest.get("env") or {}, rest.get("cwd")
            if isinstance(args, list) and isinstance(env, dict):
                return Server(
                    command=program,
                    args=without_unset([_text(arg) for arg in args if arg is not None]),
                    env={name: text for name, item in env.items() if (text := _text(item)) is not None},
                    cwd=_text(cwd) or (),
                )
    raise Error("its start-up function does not give a command with a list of arguments.")


class _Reader:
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
                return self.read(then if _truthy(self.read(condition, scope)) else otherwise, scope)
            case Operation("||" | "&&" | "??" as operator, [left, right]):
                first = self.read(left, scope)
                decides = not _absent(first) if operator == "??" else _truthy(first) == (operator == "||")
                return first if decides else self.read(right, scope)
            case Operation(operator, operands):
                return _operate(operator, [self.read(operand, scope) for operand in operands])
            case Array(items):
                return [element for item in items for element in self.elements(item, scope)]
            case Object(entries):
                return {name: item for key, child in entries for name, item in self.fields(key, child, scope).items()}
        raise Unsupported("a function call")

    def elements(self, item: Node, scope: Scope) -> list[object]:
        found = self.read(item, scope)
        if not (isinstance(item, Operation) and item.operator == "..."):
            return [found]
        if not isinstance(found, list) and _truthy(found):
            raise Unsupported("`...` on something other than a list")
        return found if isinstance(found, list) else []

    def fields(self, key: str | None, child: Node, scope: Scope) -> dict[str, object]:
        found = self.read(child, scope)
        if key is not None:
            return {key: found}
        if not isinstance(found, dict) and _truthy(found):
            raise Unsupported("`...` on something other than an object")
        return found if isinstance(found, dict) else {}

    def member(self, owner: object, name: str) -> object:
        match owner:
            case _Settings(prefix) if setting := self.settings.get(prefix + name):
                if setting.kind == "json":
                    raise Unsupported(f"the structured setting {setting.key}")
                answers = [_typed(setting, answer) for answer in self.values.get(setting.key, ())]
                return _Unset() if not answers else answers if setting.multiple else answers[0]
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
                return _concatenate([part for item in items for part in (separator, item)][1:])
            case list(items), "map" | "flatMap", [Arrow(parameter, body)]:
                # Loops in or after loops could multiply the work without bound. Real listings have at most one.
                if self.looped:
                    raise Unsupported("more than one loop")
                self.looped = True
                results = [self.read(body, {**scope, parameter: item}) for item in items]
                flat = name == "flatMap"
                return [item for found in results for item in (found if flat and isinstance(found, list) else [found])]
        raise Unsupported(f"`.{name}()`")


def _typed(setting: Setting, answer: Value) -> object:
    text = literal(answer)
    if text is None:
        return _Deferred(setting, answer)
    if setting.kind == "boolean":
        return text == "true"
    # Other numbers act as their text does, and as text they keep every digit.
    return 0.0 if setting.kind in ("number", "integer") and text == "0" else text


def _operate(operator: str, operands: list[object]) -> object:
    match operator, operands:
        case "...", [item]:
            return item
        case "!", [item]:
            return not _truthy(item)
        case "===" | "!==", [left, right]:
            return (_comparable(left) == _comparable(right)) == (operator == "===")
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
    return None if (text := _text(item)) is None else literal(text)


def _must_be_literal(setting: Setting) -> UsageError:
    return UsageError(f"{setting.key} decides what is run, so it cannot be a reference.", f"Correct {setting.flag}.")


def _concatenate(items: list[object]) -> object:
    texts = [_text(item) for item in items]
    if None in texts:
        return _Unset()
    joined = value(*(part for text in texts for part in text or ()))
    return joined if literal(joined) is None else literal(joined)


def _text(item: object) -> Value | None:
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
