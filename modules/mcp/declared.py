"""Servers as people write them under `mcpServers`."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from core import UserError
from core.base.redaction import add_secret, map_strings
from core.config.settings import names_a_secret

MAX_SERVERS = 50
_REFERENCE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")

Scalar = str | bool | int | float


class Spec(msgspec.Struct, frozen=True, rename="camel"):
    """Other programs' own fields are ignored, so that their files can be pasted in."""

    command: str = ""
    args: list[Scalar] = []
    env: dict[str, Scalar] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, Scalar] = {}
    type: str = ""
    disabled: bool = False
    auto_approve: list[str] = []  # tools that never ask
    trusted: bool = False  # its results are not outside text


def parse(entry: Any) -> Spec:
    try:
        spec = msgspec.convert(entry, Spec, strict=False)
    except msgspec.ValidationError as error:
        raise UserError(f"Its settings are wrong: {error}.") from None
    if spec.type.lower() == "sse":
        raise UserError("The old SSE transport is not supported. Use its streamable HTTP address.")
    if bool(spec.command) == bool(spec.url):
        raise UserError("It needs either `command` or `url`.")
    if spec.url and not spec.url.startswith(("http://", "https://")):
        raise UserError("Its `url` should start with http:// or https://.")
    for name, value in (spec.env | spec.headers).items():
        if names_a_secret(name):
            add_secret(str(value).removeprefix("Bearer "))
    return spec


def as_text(value: Scalar) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def from_json(text: str, env: Mapping[str, str]) -> dict[str, Any]:
    """The servers of an `mcp.json`, with each `${NAME}` filled in."""
    try:
        document = msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError) as error:
        raise UserError(f"It is not valid JSON: {error}.") from None
    servers = document.get("mcpServers", document.get("servers"))
    if not isinstance(servers, dict):
        raise UserError('It should look like {"mcpServers": {"NAME": {"command": ...}}}.')

    def filled(value: str) -> str:
        return _REFERENCE.sub(lambda found: env.get(found[1]) or found[2] or "", value)

    return {name: map_strings(entry, filled) for name, entry in servers.items()}
