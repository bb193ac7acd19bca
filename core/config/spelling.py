"""YAML that remembers how a number was spelt, because `3.10` or `0012` may be meant as text."""

from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.anchor import Anchor
from ruamel.yaml.constructor import RoundTripConstructor, SafeConstructor
from ruamel.yaml.representer import RoundTripRepresenter

from core.config.settings import Spelt

_TAG = "tag:yaml.org,2002:"


@dataclass(frozen=True, repr=False)
class _Scalar(Spelt):
    tag: str
    name: str | None  # of its anchor


class _Reader(RoundTripConstructor):
    def spelt(self, node: Any) -> Any:
        kind = node.tag.removeprefix(_TAG)
        read = {
            "int": SafeConstructor.construct_yaml_int,
            "float": SafeConstructor.construct_yaml_float,
        }
        value = read[kind](self, node) if kind in read else node.value  # a date is only text
        if kind in read and str(value) == node.value and not node.anchor:
            return value
        return _Scalar(node.value, value, node.tag, node.anchor)


class _Writer(RoundTripRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return not data.name if isinstance(data, _Scalar) else super().ignore_aliases(data)

    def spelt(self, data: _Scalar) -> Any:
        anchor: Any = Anchor()
        anchor.value = data.name
        return self.represent_scalar(data.tag, data.text, anchor=anchor)


for _kind in ("int", "float", "timestamp"):
    _Reader.add_constructor(_TAG + _kind, _Reader.spelt)
_Writer.add_representer(_Scalar, _Writer.spelt)


def yaml() -> YAML:
    made = YAML()
    made.Constructor, made.Representer = _Reader, _Writer
    made.preserve_quotes = True
    made.width = 4096
    made.indent(mapping=2, sequence=4, offset=2)
    return made
