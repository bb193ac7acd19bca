"""Watches whether each request extends the last, which is what keeps a backend's cache alive."""

import zlib
from typing import Any

import msgspec

from core.agent.prompt import Prefix
from core.llm.backend import Reply, Request
from core.llm.dialect import Wire
from core.llm.endpoints import Model
from core.services import Services


class LastRequest(msgspec.Struct):
    """What a chat last sent. It is stored, so that it still holds after a restart."""

    model: str = ""
    sections: dict[str, int] = {}
    tools: int = 0
    messages: int = 0
    digest: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int | None = None  # None: the backend does not say
    scale: float = 1.0  # how far the real count was above the estimate
    breaks: int = 0
    cause: str = ""  # of the latest break


def _digest(value: Any) -> int:
    return zlib.crc32(msgspec.json.encode(value))


class CacheWatch:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._digested: tuple[list[Wire], int] = [], 0

    def _chained(self, messages: list[Wire]) -> int:
        """A digest that goes on from the one before, as a request does."""
        known, digest = self._digested
        if known != messages[: len(known)]:
            known, digest = [], 0
        for message in messages[len(known) :]:
            digest = zlib.crc32(msgspec.json.encode(message), digest)
        self._digested = messages, digest
        return digest

    def last(self, chat: str) -> LastRequest:
        return msgspec.convert(self._services.chats.state(chat).get("request", {}), LastRequest)

    def what_breaks(self, chat: str, model: Model, prefix: Prefix, request: Request) -> str:
        """Why `request` does not extend the chat's last one. Empty if it does."""
        last = self.last(chat)
        if not last.messages:
            return ""
        if last.model != model.name:
            return f"a switch to {model.name}"
        same_tools = last.tools == _digest(request.tools)
        if same_tools and last.digest == self._chained(request.messages[: last.messages]):
            return ""
        sections = {name: _digest(text) for name, text in prefix.sections.items()}
        changed = sorted({name for name, _ in sections.items() ^ last.sections.items()})
        causes = [
            self._services.chats.state(chat).get("cause"),
            f"a change in the prompt of {', '.join(changed)}" if changed else "",
            "" if same_tools else "a change of tools, by a module's switch or a setting",
        ]
        return "; ".join(filter(None, causes)) or "a change of settings"

    def record(
        self, chat: str, model: Model, prefix: Prefix, request: Request, reply: Reply
    ) -> None:
        last, usage = self.last(chat), reply.usage
        cause = self.what_breaks(chat, model, prefix, request)
        now = LastRequest(
            model=model.name,
            sections={name: _digest(text) for name, text in prefix.sections.items()},
            tools=_digest(request.tools),
            messages=len(request.messages),
            digest=self._chained(request.messages),
            prompt_tokens=usage.prompt,
            completion_tokens=usage.completion,
            cached_tokens=usage.cached if reply.tells_cached else None,
            # Never below 1: some backends leave cached or dropped tokens out of their count.
            scale=min(max(usage.prompt / max(request.tokens, 500), 1.0), 2.0),
            breaks=last.breaks + bool(cause),
            cause=cause or last.cause,
        )
        with self._services.db.transaction(durable=False):
            state = self._services.chats.state(chat)
            state["request"] = msgspec.to_builtins(now)
            state.delete("cause")
