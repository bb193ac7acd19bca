"""The wait for the first token from a real llama.cpp, for Wick and nanobot.

Usage: python -m benchmarks.first_token
Each run has a new server and a new home, so nothing is cached that the agent did not cache itself.
"""

import asyncio
import tempfile
import time
from pathlib import Path

from benchmarks.agents import REPLY_TOKENS, Agent, Nanobot, Wick
from benchmarks.backend import Backend
from tests.support import llama_server

# nanobot's prompt is longer than the test model's own context, so that limit is lifted for both.
CONTEXT = 16384
OPTIONS = (
    *("--override-kv", f"llama.context_length=int:{CONTEXT}"),
    *("--predict", str(REPLY_TOKENS), "--seed", "1"),
    # conda-forge's build has no AVX, which makes a 16-bit cache five times slower for short text.
    *("-fa", "off", "-ctk", "f32", "-ctv", "f32"),
)
THINGS = ("tea", "rain", "cats", "maps", "bread", "owls", "chess", "rivers", "kites", "snow")
PAUSE = 15  # seconds between starting the agent and typing to it


async def waits(agent: Agent, pause: float) -> list[float | None]:
    """None stands for a turn without any text."""
    found: list[float | None] = []
    async with agent.running():
        await asyncio.sleep(pause)
        for thing in THINGS:
            start = time.perf_counter()
            times = [time.perf_counter() async for _ in agent.stream(f"Tell me about {thing}.")]
            found.append(times[0] - start if times else None)
    return found


async def main(folder: Path) -> None:
    Nanobot.install()
    print("| First token, s | Turn 1 | Turn 10 |\n|---|--:|--:|")
    async with Backend() as dead_end:
        for kind, pause in ((Wick, 0), (Wick, PAUSE), (Nanobot, PAUSE)):
            with llama_server(folder / "log", CONTEXT, *OPTIONS) as root:
                agent = kind(folder / f"{kind.name}-{pause}", f"{root}/v1", dead_end.root)
                first, *_, tenth = [
                    f"{w:.2f}" if w else "no text" for w in await waits(agent, pause)
                ]
            print(f"| {kind.name}, {pause} s after it is ready | {first} | {tenth} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
