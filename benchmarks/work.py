"""What the work modules add to the first request, and what skills add to a turn.

Usage: python -m benchmarks.work
"""

import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.backend import rendered
from benchmarks.prompt import count
from core.testing.harness import Wick
from core.testing.model import ScriptedModel
from tests.support import ROOT

SERVER = {"command": sys.executable, "args": [str(ROOT / "tests/modules/work/mcp_server.py")]}
ON = {name: {"enabled": True} for name in ("files", "shell", "web", "agents")}
MCP = {"mcp": {"enabled": True, "mcpServers": {"demo": SERVER}}}


async def measure(modules: dict, skills: int = 0) -> tuple[int, float]:
    """The first request's tokens, and the milliseconds that the skills' hooks take in a turn."""
    model = await ScriptedModel(context=4096).start()
    with tempfile.TemporaryDirectory() as folder:
        for n in range(skills):
            (skill := Path(folder, "skills", f"topic-{n}")).mkdir(parents=True)
            about = f"Explains topic {n} step by step. Use it when the user asks about that topic."
            (skill / "SKILL.md").write_text(f"---\ndescription: {about}\n---\nSteps.")
        wick = await Wick(Path(folder), model).start(defaults=True, config={"modules": modules})
        if "mcp" in modules:
            assert "100 tools" in str(await wick.module("mcp").on_doctor())
        assert await wick.say("hello") == "OK"
        times = []
        for _ in range(50) if "skills" not in modules else ():
            began = time.perf_counter()
            await wick.module("skills").on_system_prompt()
            await wick.module("skills").on_turn_context()
            times.append((time.perf_counter() - began) * 1000)
        await wick.stop()
    await model.stop()
    return count(rendered(model.last)), statistics.median(times or [0])


async def main() -> None:
    base, _ = await measure({"skills": {"enabled": False}})
    print(f"{base:5}  tokens in the first request with the default modules, less skills")
    for number in (0, 3, 20, 100):
        size, milliseconds = await measure({}, number)
        print(f"{size - base:+5}  {number} skills ({milliseconds:.2f} ms a turn)")
    default, _ = await measure({})
    cases = {name: {name: on} for name, on in ON.items()} | {"100 MCP tools": MCP}
    for label, modules in cases.items():
        print(f"{(await measure(modules))[0] - default:+5}  {label}")
    print(f"{(await measure(ON | MCP, 100))[0]:5}  in all, with every one of them and 100 skills")


if __name__ == "__main__":
    asyncio.run(main())
