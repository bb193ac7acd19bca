"""The stdin protocol: one JSON document in, and one answer between two markers out."""

import json
import secrets
import sys
from typing import Any, BinaryIO

from core import events, gateway
from core.base.errors import UserError
from core.base.redaction import redact
from core.launch import Launch

from .entry import with_link
from .link import Link

START, END = "---LUMIN_OUTPUT_START---", "---LUMIN_OUTPUT_END---"
MAX_BYTES = 8_000_000


def main(launch: Launch) -> int:
    try:
        result = _answer(launch, _read(sys.stdin.buffer))
    except UserError as error:
        result = {"status": "error", "error": redact(str(error))}
    print(START, json.dumps(result), END, sep="\n")
    return int(result["status"] == "error")


def _read(stream: BinaryIO) -> Any:
    """It returns as soon as the document is whole, as some hosts never close the pipe."""
    data = b""
    while True:
        piece = stream.read1(1 << 20)  # type: ignore[attr-defined]
        if len(data := data + piece) > MAX_BYTES:
            raise UserError("The input is larger than the limit of 8 MB.")
        try:
            if not piece or data.rstrip().endswith(b"}"):
                return json.loads(data)
        except (ValueError, RecursionError) as error:
            if not piece:
                raise UserError(f"The input is not valid JSON: {error}.") from None


def _answer(launch: Launch, data: Any) -> dict[str, Any]:
    kind = data.get("type") if isinstance(data, dict) else None
    if kind == "health":
        return {"status": "health_ok"}
    if kind != "message":
        raise UserError('Send an object whose `type` is "message" or "health".')
    request = gateway.ChatRequest.read(data)
    session = request.session_id or f"pipe-{secrets.token_hex(4)}"

    async def work(link: Link) -> dict[str, Any]:
        turn = link.send(request.content, session, options=request.options(unattended=True))
        (outcome,) = [event.outcome async for event in turn if isinstance(event, events.Finished)]
        if outcome.status != "answered":
            return {"status": "error", **gateway.failure(outcome, session)}
        return gateway.answer(outcome, session)

    return with_link(launch, work)
