"""One signature gives both the schema that the model sees and the check of what it sends."""

import inspect
import json
import math
import types
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from core.base.errors import UserError, suggest
from core.base.text import clip

Schema = dict[str, Any]

_NAMES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class _Parameter:
    kind: Any
    default: Any
    nullable: bool


class Signature:
    def __init__(self, function: Callable[..., Any], notes: Mapping[str, str] = {}) -> None:
        """`notes` describe the parameters. An annotation that has no schema raises UserError."""
        self._parameters: dict[str, _Parameter] = {}
        properties: Schema = {}
        try:
            hints = typing.get_type_hints(function)
        except Exception as error:
            raise UserError(f"{function.__name__} has an unreadable annotation: {error}.") from None
        for name, given in inspect.signature(function).parameters.items():
            if given.kind in (given.VAR_POSITIONAL, given.VAR_KEYWORD):
                continue
            guessed = type(given.default) if type(given.default) in (*_NAMES, list, dict) else str
            kind, nullable = _without_none(hints.get(name, guessed))
            default = None if nullable and given.default is _REQUIRED else given.default
            self._parameters[name] = _Parameter(kind, default, nullable)
            try:
                properties[name] = _schema(kind)
            except TypeError:
                raise UserError(
                    f"The parameter {name} of {function.__name__} has the unsupported annotation "
                    f"{inspect.formatannotation(hints[name])}. "
                    "Use str, int, float, bool, list, dict or Literal."
                ) from None
            if notes.get(name):
                properties[name]["description"] = " ".join(notes[name].split())
        required = [name for name, p in self._parameters.items() if p.default is _REQUIRED]
        self.schema: Schema = {"type": "object", "properties": properties}
        if required:
            self.schema["required"] = required

    def check(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments as their annotations ask, or a UserError that lists every problem."""
        problems = [
            f"There is no argument {clip(name, 40)}.{suggest(name, self._parameters)}"
            for name in list(arguments)[:20]
            if name not in self._parameters
        ]
        checked: dict[str, Any] = {}
        for name, parameter in self._parameters.items():
            value = arguments.get(name)
            blank = value in ("", "null", "None") and parameter.kind is not str
            if value is None or (blank and parameter.default is not _REQUIRED):
                if parameter.default is _REQUIRED:
                    problems.append(f"The argument {name} is missing.")
                elif parameter.default is None or (parameter.nullable and name in arguments):
                    checked[name] = None
                continue
            try:
                checked[name] = _coerce(value, parameter.kind)
            except (ValueError, OverflowError, RecursionError):
                wanted = type_name(self.schema["properties"][name])
                problems.append(f"{name} must be {wanted}, not {clip(json.dumps(value), 60)}.")
        if problems:
            raise UserError(" ".join(problems))
        return checked


def type_name(schema: Schema) -> str:
    """A schema's type in a few characters."""
    if "enum" in schema:
        return "|".join(map(str, schema["enum"]))
    return f"{type_name(schema['items'])}[]" if "items" in schema else str(schema["type"])


def _without_none(kind: Any) -> tuple[Any, bool]:
    if typing.get_origin(kind) in (typing.Union, types.UnionType):
        others = [option for option in typing.get_args(kind) if option is not type(None)]
        if len(others) == 1:
            return others[0], True
    return kind, False


def _parts(kind: Any) -> tuple[Any, tuple[Any, ...]]:
    return typing.get_origin(kind) or kind, typing.get_args(kind)


def _schema(kind: Any) -> Schema:
    origin, inner = _parts(_without_none(kind)[0])
    if origin is Any or origin in _NAMES:
        return {"type": _NAMES.get(origin, "string")}
    if origin is Literal and len({type(option) for option in inner}) == 1:
        return {**_schema(type(inner[0])), "enum": list(inner)}
    if origin is list:
        return {"type": "array", "items": _schema(inner[0] if inner else Any)}
    if origin is dict and (not inner or (inner[0] is str and _schema(inner[-1]))):
        return {"type": "object"}
    raise TypeError(kind)


def _coerce(value: Any, kind: Any) -> Any:
    """Accept what a model plainly meant, such as "3" for 3, and never guess beyond that."""
    kind, nullable = _without_none(kind)
    origin, inner = _parts(kind)
    if origin is Any or (value is None and nullable):
        return value
    if origin in (list, dict):
        return _collection(value, origin, inner[-1] if inner else Any)
    if not isinstance(value, str | int | float):
        raise ValueError
    word = str(value).strip().lower()
    if origin is str:
        return value if isinstance(value, str) else word
    if origin is Literal:
        choices = {str(option).lower(): option for option in inner}
        return value if value in inner and isinstance(value, str) else _pick(choices, word)
    if origin is bool:
        return _pick(_TRUTH, word)
    number = float(word)
    if not math.isfinite(number) or (origin is int and not number.is_integer()):
        raise ValueError
    return int(word) if origin is int and word.lstrip("-").isdecimal() else origin(number)


def _pick(choices: Mapping[str, Any], word: str) -> Any:
    if word not in choices:
        raise ValueError
    return choices[word]


def _collection(value: Any, origin: type, item: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith("[" if origin is list else "{"):
        value = json.loads(value)
    if origin is list:
        return [_coerce(entry, item) for entry in (value if isinstance(value, list) else [value])]
    if not isinstance(value, dict):
        raise ValueError
    return {key: _coerce(entry, item) for key, entry in value.items()}
