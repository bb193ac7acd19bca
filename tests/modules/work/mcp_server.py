"""A small MCP server over stdio that starts at once. tests/live/work runs real ones."""

import json
import os
import sys

ODD = {
    "type": "object",
    "properties": {"$filter": {"anyOf": [{"type": "null"}, {"$ref": "#/$defs/tree"}]}},
    "required": ["$filter"],
    "$defs": {"tree": {"properties": {"child": {"$ref": "#/$defs/tree"}}}},
}
LOOKS = {"readOnlyHint": True, "openWorldHint": False}
NAMES = ["echo", "crash", "fail", "grow", "get.Item", "get-item", "天気", "long" * 30]
tools = [{"name": name, "inputSchema": {"type": "object"}} for name in NAMES]
tools += [
    {"name": "odd", "inputSchema": ODD},
    {"name": "look", "inputSchema": {"type": "object"}, "annotations": LOOKS},
    {"name": "weather_forecast", "description": "Rain or sun", "inputSchema": {"type": "object"}},
    *({"name": f"filler{n}", "inputSchema": {"type": "object"}} for n in range(89)),
]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


for request in map(json.loads, sys.stdin):
    params = request.get("params") or {}
    match request.get("method"), params.get("name"):
        case "initialize", _:
            result = {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {"listChanged": True}},
                "serverInfo": {"name": "test", "version": "1"},
            }
        case "tools/list", _:
            first = not params.get("cursor")
            result = {"tools": tools[:50], "nextCursor": "2"} if first else {"tools": tools[50:]}
        case "tools/call", "crash":
            sys.exit("Out of cheese")
        case "tools/call", "filler0":
            send(id=request["id"], error={"code": -32600, "message": "Session not found"})
            continue
        case "tools/call", name:
            if name == "grow":
                tools.append({"name": "grown", "inputSchema": {"type": "object"}})
                send(method="notifications/tools/list_changed")
            seen = {"pid": os.getpid(), "env": [os.environ.get(n) for n in ("GIVEN", "PRIVATE")]}
            text = json.dumps({"name": name, "arguments": params.get("arguments"), **seen})
            result = {"content": [{"type": "text", "text": text}], "isError": name == "fail"}
        case _:
            if "id" in request:
                send(id=request["id"], error={"code": -32601, "message": "Method not found"})
            continue
    send(id=request["id"], result=result)
