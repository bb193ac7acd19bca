"""A backend that answers at once, so that what is measured is the agent."""

import json
from itertools import pairwise
from typing import Any

from aiohttp import web

REPLY = "Understood. That is noted, and I will keep it in mind for later."
CONTEXT = 200_000


class Backend:
    def __init__(self) -> None:
        self.bodies: list[bytes] = []
        self.call: tuple[str, dict[str, Any]] | None = None  # the next reply, if it is a tool call

    async def __aenter__(self) -> "Backend":
        app = web.Application(client_max_size=100_000_000)
        app.router.add_post("/v1/chat/completions", self._complete)
        app.router.add_get("/v1/models", self._models)
        self._runner = web.AppRunner(app, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.root = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.root}/v1"
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._runner.cleanup()

    async def _models(self, request: web.Request) -> web.Response:
        return web.json_response({"data": [{"id": "scripted", "max_model_len": CONTEXT}]})

    async def _complete(self, request: web.Request) -> web.Response:
        self.bodies.append(body := await request.read())
        message: dict[str, Any] = {"role": "assistant", "content": REPLY}
        if self.call:
            function = {"name": self.call[0], "arguments": json.dumps(self.call[1])}
            call = {
                "index": 0,
                "id": f"c{len(self.bodies)}",
                "type": "function",
                "function": function,
            }
            message, self.call = {"role": "assistant", "tool_calls": [call]}, None
        finish = "tool_calls" if "tool_calls" in message else "stop"
        usage = {
            "prompt_tokens": len(body) // 4,
            "completion_tokens": 15,
            "total_tokens": len(body) // 4 + 15,
        }
        streamed = b'"stream":true' in body or b'"stream": true' in body
        choice = {"index": 0, "delta" if streamed else "message": message, "finish_reason": finish}
        text = json.dumps({"id": "x", "model": "scripted", "choices": [choice], "usage": usage})
        if streamed:
            return web.Response(
                text=f"data: {text}\n\ndata: [DONE]\n\n", content_type="text/event-stream"
            )
        return web.Response(text=text, content_type="application/json")

    def prefix_breaks(self) -> int:
        """The requests whose rendered prompt does not begin with the previous request's."""
        prompts = (rendered(json.loads(body)) for body in self.bodies)
        return sum(not after.startswith(before) for before, after in pairwise(prompts))


def rendered(body: dict[str, Any]) -> str:
    """The system text, each tool as one line of JSON, and then the messages."""

    def text(message: dict[str, Any]) -> str:
        content, calls = message.get("content") or "", message.get("tool_calls")
        content = (
            content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
        )
        return content + (json.dumps(calls) if calls else "")

    system = [text(m) for m in body["messages"] if m["role"] == "system"]
    rest = [text(m) for m in body["messages"] if m["role"] != "system"]
    return "\n".join([*system, *map(json.dumps, body.get("tools", [])), *rest])
