"""Makes room in a long chat, in rare and large steps. The originals stay where they are."""

import json
from collections.abc import Sequence

from core import events
from core.agent import chores, instructions
from core.agent.prompt import Prefix
from core.base import tokens
from core.base.errors import UserError
from core.base.logs import log
from core.messages import Message
from core.runtime.hooks import Hooks
from core.services import Services
from core.turn import Run

MAX_PIECES = 12  # an imported chat can be far too long to read through
TOOL_RESULT_TOKENS = 150

_ASK = (
    "Write a summary of this conversation in at most {words} words. Keep facts, names, numbers, "
    "decisions, open tasks and what the user wants. Reply with the summary only."
)
_RULES = "The user's standing instructions, in their words:"


def size(message: Message) -> int:
    parts = [message.for_model, *(note.text for note in message.notes)]
    parts += [json.dumps(call.arguments) + call.name for call in message.calls]
    parts += [message.reasoning] if message.calls else []
    images = sum(attachment.is_image for attachment in message.attachments)
    return sum(map(tokens.estimate, parts)) + 3 * tokens.PER_MESSAGE + images * tokens.PER_IMAGE


def cut_point(history: Sequence[Message], keep: int, room: int) -> int:
    """Where the kept part begins: at a user's message, else at one of the last turn's rounds."""
    total, cut, last_round = 0, None, None
    for index in range(len(history) - 1, -1, -1):
        message = history[index]
        total += size(message)
        if message.role == "user":
            if total > (room if cut is None else keep):
                return cut if cut is not None else last_round or index
            cut = index
        elif message.role == "assistant" and cut is None and (last_round is None or total <= keep):
            last_round = index
    return cut if cut is not None else last_round or 0


class Compactor:
    def __init__(self, services: Services, hooks: Hooks) -> None:
        self._services = services
        self._hooks = hooks

    async def compact(self, run: Run, prefix: Prefix, room: int, *, asked: bool = False) -> bool:
        """Summarise all but the recent turns. False if there is nothing older than those."""
        chats, chat = self._services.chats, run.turn.chat
        history = chats.context(chat, prefix.scope)
        earlier = history.pop(0) if history and history[0].role == "summary" else None
        cut = cut_point(history, 0 if asked else room // 5, room * 2 // 3)
        old, kept = history[:cut], history[cut:]
        if not old:
            return False
        run.emit(events.Notice("Summarising the earlier part of this chat to make room…"))
        patience = self._services.config.get("model.first_token_seconds")
        await self._hooks.collect("on_compact", old, among=prefix.modules, seconds=patience)

        budget = min(room // 7, 1500)
        before = earlier.extra if earlier else {}
        rules = instructions.standing(before.get("rules", []), old, min(room // 8, 1000))
        text, by_model = await self._summarise(earlier.text if earlier else "", rules, old, budget)
        request = ""
        if kept[0].role != "user":  # the cut fell inside a turn
            asks = [tokens.head(m.for_model, budget) for m in old if m.role == "user"]
            request = asks[-1] if asks else before.get("request", "")
        parts = [f"[Summary of the conversation so far]\n{text}", _listed(rules)]
        parts.append(request and f"The user's latest message, which you are working on:\n{request}")
        summary = Message(
            role="summary",
            text=text,
            short="\n\n".join(filter(None, parts)),
            scope=prefix.scope,
            keep_from=kept[0].id,
            extra={"rules": rules, "request": request},
        )
        with self._services.db.transaction():
            chats.add(chat, summary)
            chats.expect_break(chat, "compaction")
        if not by_model:
            run.emit(
                events.Notice("The model could not summarise, so I kept short excerpts instead.")
            )
        return True

    async def _summarise(
        self, summary: str, rules: list[str], old: list[Message], budget: int
    ) -> tuple[str, bool]:
        """Fold the transcript into the summary, piece by piece, each of which fits."""
        rest, piece = "\n".join(filter(None, map(_line, old))), ""

        def prompt(room: int) -> str:
            nonlocal rest, piece
            known = [_listed(rules), summary and f"Summary so far:\n{summary}"]
            opening = "\n\n".join(filter(None, [*known, "Conversation:"]))
            ask = _ASK.format(words=budget * 2 // 3)
            room = max(room - tokens.estimate(opening + ask) - 10, 50)
            rest = rest[-room * 3 * MAX_PIECES :]
            piece = tokens.head(rest, room)
            return f"{opening}\n{piece}\n\n{ask}"

        try:
            for _ in range(MAX_PIECES * 4):
                if not (answer := await chores.complete(self._services, prompt, budget)):
                    raise UserError("The summary was empty.")
                summary, rest = tokens.head(answer, budget), rest[len(piece) :]
                if not rest:
                    break
        except UserError as error:
            log("compaction", error)
            return _excerpts(summary, old, budget), False
        return summary, True


def _listed(rules: list[str]) -> str:
    return "\n- ".join([_RULES, *rules]) if rules else ""


def _line(message: Message) -> str:
    if message.role == "tool":
        return f"Result of {message.tool}: {tokens.head(message.for_model, TOOL_RESULT_TOKENS)}"
    speaker = (message.sender or "User") if message.role == "user" else "Assistant"
    calls = [
        f"(calls {call.name} {tokens.head(json.dumps(call.arguments, ensure_ascii=False), 60)})"
        for call in message.calls
    ]
    return " ".join(filter(None, [f"{speaker}:", message.for_model, *calls]))


def _excerpts(summary: str, old: list[Message], budget: int) -> str:
    """What can be kept without a model: the old summary, and the start of the latest messages."""
    opening, lines = tokens.head(summary, budget // 2), list[str]()
    budget -= tokens.estimate(opening)
    for message in reversed(old):
        line = tokens.head(_line(message), 40)
        if (budget := budget - tokens.estimate(line) - 1) < 0:
            break
        lines.append(line)
    return "\n".join([opening, *reversed(lines)]).strip()
