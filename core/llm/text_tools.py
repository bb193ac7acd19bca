"""Tools for a server that takes none: the prompt describes them, and `leaks` reads the calls."""

import json
from itertools import groupby

from core.llm.dialect import Wire

# A model that was not trained on results takes one for a new request, and copies any tag around it.
_RESULT = "The tool returned:"
_GO_ON = "Unless a step is still missing, now reply to me in a few sentences."


def spelled_out(messages: list[Wire], tools: list[Wire]) -> list[Wire]:
    """`messages` with the tools, calls and results in their text."""
    plain: list[Wire] = []
    for are_results, group in groupby(messages, lambda message: message["role"] == "tool"):
        if are_results:
            results = (f"{_RESULT}\n{message['content']}" for message in group)
            plain.append({"role": "user", "content": "\n\n".join([*results, _GO_ON])})
        else:
            plain += map(_with_calls_as_text, group)
    if not tools:
        return plain
    system = [plain.pop(0)["content"]] if plain and plain[0]["role"] == "system" else []
    specs = "\n".join(json.dumps(tool["function"], ensure_ascii=False) for tool in tools)
    example = _call('"tool_name"', '{"argument": "value"}')
    how = f"Your tools:\n<tools>\n{specs}\n</tools>\nTo call one, reply like this:\n{example}"
    first = {"role": "system", "content": "\n\n".join([*system, how])}
    return [first, *plain]


def _call(name: str, arguments: str) -> str:
    """Both are JSON."""
    return f'<tool_call>\n{{"name": {name}, "arguments": {arguments}}}\n</tool_call>'


def _with_calls_as_text(message: Wire) -> Wire:
    if "tool_calls" not in message:
        return message
    functions = (call["function"] for call in message["tool_calls"])
    calls = (_call(json.dumps(f["name"]), f["arguments"]) for f in functions)
    return {"role": "assistant", "content": "\n".join(filter(None, [message["content"], *calls]))}
