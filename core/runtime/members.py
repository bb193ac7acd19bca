"""What a plugin's instance offers. It is derived, so nothing ever needs unregistering."""

import difflib
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from core.api import marks
from core.api.signature import Signature
from core.api.tools import Tool
from core.base.errors import UserError
from core.channel import Channel
from core.module import Module

Method = Callable[..., Any]

HOOKS = {
    name: len(inspect.signature(member).parameters) - 1
    for name, member in inspect.getmembers(Module, inspect.iscoroutinefunction)
}
_NEVER_TOOLS = {*HOOKS, "manager", "turn", "config", "store", "log"}


@dataclass(frozen=True)
class Command:
    name: str
    area: str  # its heading in /help
    help: str | Mapping[str, str]
    usage: str
    guests: bool
    handler: Method
    choices: Callable[[list[str]], Iterable[str]] | None

    @property
    def forms(self) -> list[tuple[str, str]]:
        """Each way to type it, with what that does."""
        ways = {self.usage: self.help} if isinstance(self.help, str) else self.help
        return [(f"/{self.name} {words}".strip(), text) for words, text in ways.items()]


@dataclass
class Members:
    instance: object = None
    all_tools: dict[str, Tool] = field(default_factory=dict)  # by the name of the method
    commands: dict[str, Command] = field(default_factory=dict)
    hooks: dict[str, Method] = field(default_factory=dict)
    panel: tuple[marks.PanelMark, Method] | None = None
    actions: dict[str, tuple[Signature, Method]] = field(default_factory=dict)
    routes: list[tuple[marks.RouteMark, Method]] = field(default_factory=list)
    subcommands: dict[str, Method] = field(default_factory=dict)

    @property
    def tools(self) -> list[Tool]:
        """Without the `disabled_tools`, which a module may decide on as late as it likes."""
        hidden = getattr(self.instance, "disabled_tools", None) or ()
        return [tool for method, tool in self.all_tools.items() if method not in hidden]


def members_of(instance: object, name: str) -> Members:
    """Raises UserError for a misspelt hook, a wrong signature or an unsupported annotation."""
    found, is_module = Members(instance), isinstance(instance, Module)
    # Wick's own plugins are proofread by its tests, which saves doing so at every start.
    proofread = is_module and not type(instance).__module__.startswith("modules.")
    for hint in getattr(instance, "hints", ()) if proofread else ():
        re.compile(f"(?:{hint})")  # a bad pattern fails now, not in someone's turn
    if is_module and not isinstance(getattr(instance, "priority", 0), int | float):
        raise UserError("`priority` should be a number.")
    functions = _own_functions(type(instance))
    if "announce" in functions and getattr(type(instance), "_announce", None) is Channel._announce:
        raise UserError("Rename `announce` to `_announce`, which Wick calls to deliver a message.")
    for attribute, function in functions.items():
        method, marked = getattr(instance, attribute), getattr(function, marks.MARK, ())
        if is_module and attribute in HOOKS:
            _check_arity(method, HOOKS[attribute], f"The hook {attribute}")
            found.hooks[attribute] = method
        elif is_module and not marked and not attribute.startswith("_"):
            if proofread:
                _check_spelling(attribute)
            if function.__doc__ and attribute not in _NEVER_TOOLS:
                marked = (marks.ToolMark({}),)
        for mark in marked:
            _add(found, instance, name, method, mark)
    return found


def _own_functions(cls: type) -> dict[str, Method]:
    """In the order of the source, without the base classes' own."""
    functions: dict[str, Method] = {}
    for owner in reversed(cls.__mro__):
        if owner is cls or not owner.__module__.startswith(("core.", "builtins")):
            for name, member in vars(owner).items():
                function = getattr(member, "__func__", member)
                # A decorator such as `lru_cache` gives an object that only wraps a function.
                if inspect.isfunction(function) or inspect.isfunction(
                    getattr(function, "__wrapped__", None)
                ):
                    functions[name] = function
                else:
                    functions.pop(name, None)
    return functions


def _add(found: Members, instance: Any, name: str, method: Method, mark: object) -> None:
    guests = bool(getattr(instance, "guests", False))
    hidden = getattr(instance, "disabled_tools", None) or ()
    match mark:
        case marks.ToolMark(options) if method.__name__ not in hidden:
            defaults = {"group": name, "direct": not instance.on_demand, "guests": guests}
            tool = Tool.of(method, f"{name}_{method.__name__}", **defaults | options)
            found.all_tools[method.__name__] = tool
        case marks.CommandMark():
            _check_arity(method, 1, f"The command /{mark.name}")
            found.commands[mark.name] = Command(
                mark.name,
                name,
                mark.help or inspect.getdoc(method) or "",
                mark.usage,
                guests if mark.guests is None else mark.guests,
                method,
                mark.choices and partial(mark.choices, instance),
            )
        case marks.PanelMark():
            _check_arity(method, 1, "A panel")
            found.panel = mark, method
        case marks.ActionMark():
            found.actions[method.__name__] = Signature(method), method
        case marks.RouteMark():
            _check_arity(method, 1, f"The route {mark.path}")
            found.routes.append((mark, method))
        case marks.SubcommandMark():
            found.subcommands[mark.name] = method


def _check_arity(method: Method, count: int, what: str) -> None:
    try:
        inspect.signature(method).bind(*range(count))
    except (TypeError, ValueError):
        raise UserError(f"{what} must take `self` and {count or 'no'} more.") from None


def _check_spelling(name: str) -> None:
    # A misspelt hook would otherwise never run, or be offered to the model as a tool.
    alike = [hook for hook in HOOKS if hook[:2] == name[:2]]
    if near := difflib.get_close_matches(name, alike, n=1, cutoff=0.85):
        raise UserError(f"{name} is not a hook. Did you mean {near[0]}?")
