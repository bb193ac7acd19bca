"""The JSON that programs exchange with Wick, whichever way it travels."""

from typing import Annotated, Any

import msgspec

from core.base.errors import UserError
from core.events import Outcome
from core.turn import Options

_Name = Annotated[str, msgspec.Meta(max_length=200)]


class _Config(msgspec.Struct, rename="camel"):
    """Anything else that a caller sends, such as a URL or a key, is ignored."""

    model: _Name | None = None
    agent_id: _Name | None = None
    temperature: Annotated[float, msgspec.Meta(ge=0, le=2)] | None = None
    max_iterations: Annotated[int, msgspec.Meta(ge=1, le=200)] | None = None


class ChatRequest(msgspec.Struct, rename="camel"):
    content: str
    session_id: _Name | None = None
    config: _Config | None = None

    @classmethod
    def read(cls, data: Any) -> "ChatRequest":
        try:
            request = msgspec.convert(data, cls)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise UserError(f"The request is not valid. {error}") from None
        if not request.content.strip():
            raise UserError("The request is not valid. `content` is empty.")
        return request

    def options(self, *, unattended: bool = False) -> Options:
        config = self.config or _Config()
        return Options(
            model=config.model or "",
            agent=config.agent_id or "",
            temperature=config.temperature,
            max_rounds=config.max_iterations,
            unattended=unattended,
        )


def answer(outcome: Outcome, session: str) -> dict[str, Any]:
    """A turn that was answered, as `/v1/chat` gives it."""
    return {
        "status": "success",
        "response": outcome.text,
        **({"thinking": outcome.reasoning} if outcome.reasoning else {}),
        "directives": [{"type": d.type, "payload": d.payload} for d in outcome.directives],
        "toolsUsed": list(outcome.tools),
        "usage": {
            "promptTokens": outcome.usage.prompt,
            "completionTokens": outcome.usage.completion,
        },
        "sessionId": session,
        "iterations": outcome.rounds,
        **({"cutOff": outcome.cut} if outcome.cut else {}),
    }


def failure(outcome: Outcome, session: str) -> dict[str, Any]:
    """A turn that gave no answer. Its tools may have run, so a caller should not just retry."""
    return {"error": outcome.reason, "sessionId": session, "toolsUsed": list(outcome.tools)}
