"""What a backend's error means, and so what is worth doing about it."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from core.base.errors import UserError
from core.base.redaction import redact
from core.base.text import clip

Kind = Literal["passing", "permanent", "overflow", "quirk"]

_OVERFLOW = re.compile(
    r"exceed_context_size|context[_ ]length[_ ]exceeded|maximum context length"
    r"|context size has been|exceeds the (?:available )?context|greater than the context length"
    r"|trying to keep the first"
    r"|prompt is too long|input token count.*exceeds|exceeded model token limit"
    r"|too large for model with|maximum prompt length|reduce the length of the messages"
    r"|context window exceeds limit|model_context_window_exceeded",
    re.I,
)
_SIZE = re.compile(
    r'(?:"n_ctx": |n_ctx: |maximum context length is |context length of (?:only )?|tokens > '
    r"|maximum prompt length is |model with |token limit: |tokens allowed \(|context size \()(\d+)",
    re.I,
)
# llama.cpp reports these as HTTP 500, though no retry can help.
_PERMANENT = re.compile(
    r"jinja|roles must alternate|failed to parse (?:tool call|grammar|messages)"
    r"|insufficient_quota|billing_(?:hard_limit|not_active)|PerDay",
    re.I,
)
_REFUSAL = (
    r"(?:unsupported|not support|only supported|unknown|unrecogni[sz]ed|forbidden|not permitted)"
)
# What a refusal of each part of a request teaches about the server.
_QUIRKS: dict[str, dict[str, Any]] = {
    "max_completion_tokens": {"max_tokens_field": "max_completion_tokens"},
    "stream_options": {"stream_usage": False},
    "image|multimodal|vision": {"vision": False},
    "reasoning_effort|support thinking": {"think_on": {}, "think_off": {}},
    "support tools": {"tools_as_text": True},
}
_WAIT = re.compile(
    r'(?:"retryDelay": "|(?:try again|retry) (?:in|after) )(\d+(?:\.\d+)?) ?(ms)?', re.I
)
_ADVICE = {
    401: "Check the key with `/config model.key KEY`.",
    403: "Check that the key may use this model.",
    404: "Check the address, and see /models for the names.",
}


class Failure(UserError):
    def __init__(
        self,
        text: str,
        kind: Kind,
        *,
        wait: float | None = None,
        context: int | None = None,
        quirks: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(redact(text))
        self.kind = kind
        self.wait = wait  # how long the server asked us to wait
        self.context = context  # its real context size, if an overflow error told
        self.quirks = quirks or {}


def classify(host: str, status: int | None, body: Any, headers: Mapping[str, str]) -> Failure:
    """`status` is None for an error that arrived inside a stream."""
    raw = (body if isinstance(body, str) else json.dumps(body or ""))[:20_000]
    if status is None and isinstance(body, dict) and str(body.get("code")).isdecimal():
        status = int(body["code"])
    said = clip(redact(_message(body)), 300).rstrip(".")
    text = f"{host} answered {f'with error {status}' if status else 'with an error'}"
    text = f"{text}{f': {said}' if said else ''}. {_ADVICE.get(status or 0, '')}".strip()
    if status != 429 and (_OVERFLOW.search(raw) or status == 413 or (status == 400 and not body)):
        size = _SIZE.search(raw)
        return Failure(text, "overflow", context=int(size[1]) if size else None)
    if re.search(_REFUSAL, raw, re.I):
        for part, quirks in _QUIRKS.items():
            if re.search(part, raw, re.I):
                return Failure(text, "quirk", quirks=quirks)
    if _PERMANENT.search(raw) or not (status in (None, 408, 409, 425, 429) or (status or 0) >= 500):
        return Failure(text, "permanent")
    return Failure(text, "passing", wait=_retry_after(headers, raw))


def _message(body: Any) -> str:
    if isinstance(body, list) and body:
        return _message(body[0])
    if isinstance(body, dict):
        return _message(body.get("error") or body.get("message") or body.get("detail") or str(body))
    text = str(body or "")
    if text.lstrip().startswith("<"):  # a proxy's page
        title = re.search(r"<title>([^<]*)", text, re.I)
        return title[1] if title else "a web page"
    return text


def _retry_after(headers: Mapping[str, str], raw: str) -> float | None:
    try:
        if value := headers.get("retry-after-ms"):
            return float(value) / 1000
        if value := headers.get("retry-after"):
            if value[0].isdigit():
                return float(value)
            return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    except ValueError:
        pass
    stated = _WAIT.search(raw)
    return float(stated[1]) / (1000 if stated[2] else 1) if stated else None
