"""Wick, nanobot and the floors, side by side, each with its default settings.

Usage: python -m benchmarks.compare [--idle SECONDS]
Times move by a third between runs, so compare only within one.
"""

import argparse
import asyncio
import json
import mmap
import random
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.agents import Agent, Nanobot, Wick
from benchmarks.backend import Backend, rendered
from benchmarks.large_home import fill, sentence
from benchmarks.prompt import count

STARTS, CHATS = 9, 3
WEB_FLOOR = "import aiohttp.web, sqlite3, msgpack, yaml"
OPENAI_FLOOR = f"{WEB_FLOOR}, openai; openai.AsyncOpenAI(api_key='x')"
RSS = "; print(open('/proc/self/statm').read().split()[1])"

TOKENS, BREAKS = "First request, tokens", "Prefix breaks in 200 turns"
READY, REPLY = "Ready, s", "Start to first reply, s"
OVERHEAD, MEMORY = "Turn overhead at turn 200, ms", "RSS after a turn, MB"
ONE_OFF = "`wick chat --message`, s"

samples: dict[str, dict[str, list[float]]] = {
    row: defaultdict(list) for row in (TOKENS, BREAKS, READY, REPLY, OVERHEAD, MEMORY, ONE_OFF)
}


def message(number: int) -> str:
    return sentence(random.Random(number), 60)[:180]


async def timed(*command: str, env: dict[str, str] | None = None) -> tuple[float, bytes]:
    start = time.perf_counter()
    process = await asyncio.create_subprocess_exec(
        *command, env=env, stdout=asyncio.subprocess.PIPE
    )
    output, _ = await process.communicate()
    assert process.returncode == 0, command
    return time.perf_counter() - start, output


async def floor(column: str, row: str, code: str) -> None:
    seconds, pages = await timed(sys.executable, "-c", code + RSS)
    samples[row][column].append(seconds)
    samples[MEMORY][column].append(int(pages) * mmap.PAGESIZE / 1e6)


async def start(agent: Agent, column: str, session: str) -> None:
    async with agent.running() as ready:
        await agent.say("hello", session)
        samples[READY][column].append(ready)
        samples[REPLY][column].append(time.perf_counter() - agent.started)
        samples[MEMORY][column].append(agent.rss())


async def long_chat(agent: Agent, backend: Backend, column: str, session: str) -> None:
    times = []
    async with agent.running():
        backend.bodies.clear()
        for number in range(1, 201):
            backend.call = agent.tool_call if number % 10 == 0 else None
            began = time.perf_counter()
            await agent.say(message(number), session)
            times.append(time.perf_counter() - began)
        samples[OVERHEAD][column].append(median(times[190:]) * 1000)
        samples[BREAKS][column].append(backend.prefix_breaks())
        for _ in range(3 if isinstance(agent, Wick) else 0):
            seconds, _ = await timed(*Wick.program, "chat", "-m", "hello", env=agent.env)
            samples[ONE_OFF][column].append(seconds)


async def idle(agent: Agent, backend: Backend, seconds: float) -> None:
    async with agent.running():
        await agent.say("hello")
        await asyncio.sleep(2)
        requests, cpu = len(backend.bodies), agent.cpu()
        await asyncio.sleep(seconds)
        calls, share = len(backend.bodies) - requests, (agent.cpu() - cpu) / seconds
        print(f"\nIdle for {seconds:g} s: {calls} model calls, {share:.2%} of a core")


async def main(options: argparse.Namespace, folder: Path) -> None:
    Nanobot.install()
    await fill(folder / "large")
    async with Backend() as backend:

        def agents(run: int) -> dict[str, Agent]:
            """The default homes are new for each run."""
            homes = {"Wick": Wick, "nanobot": Nanobot}
            made = {
                n: kind(folder / f"{n}{run}", backend.url, backend.root)
                for n, kind in homes.items()
            }
            return made | {"Wick, large home": Wick(folder / "large", backend.url, backend.root)}

        first = {}
        for column, agent in agents(0).items():  # a first start, which is not timed
            backend.bodies.clear()
            async with agent.running():
                await agent.say("hello")
            first[column] = count(rendered(json.loads(backend.bodies[0])))
        samples[TOKENS] |= {column: [first[column]] for column in ("Wick", "nanobot")}
        # In turn, so that a slow minute on the machine slows every column.
        for run in range(STARTS):
            for column, agent in agents(0).items():
                await start(agent, column, f"start-{run}")
            await floor("`aiohttp.web` floor", READY, WEB_FLOOR)
            await floor("`openai` floor", REPLY, OPENAI_FLOOR)
        for run in range(1, CHATS + 1):
            for column, agent in agents(run).items():
                await long_chat(agent, backend, column, f"long-{run}")
        report()
        if options.idle:
            await idle(agents(0)["Wick"], backend, options.idle)


def report() -> None:
    columns = list(dict.fromkeys(column for row in samples.values() for column in row))
    print(f"| | {' | '.join(columns)} |\n|---{'|--:' * len(columns)}|")
    for name, row in samples.items():
        middle = max if name == BREAKS else median
        places = 2 if name.endswith(", s") else 1 if name == OVERHEAD else 0
        cells = [f"{middle(row[c]):,.{places}f}" if c in row else "" for c in columns]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--idle", type=float, default=600, help="seconds to watch an idle Wick")
    with tempfile.TemporaryDirectory(dir=Path.home()) as scratch:  # /tmp may be in memory
        asyncio.run(main(parser.parse_args(), Path(scratch)))
