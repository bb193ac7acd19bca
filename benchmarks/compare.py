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

STARTS = 5
WEB_FLOOR = "import aiohttp.web, sqlite3, msgpack, yaml"
OPENAI_FLOOR = f"{WEB_FLOOR}, openai; openai.AsyncOpenAI(api_key='x')"
RSS = "; print(open('/proc/self/statm').read().split()[1])"

table: dict[str, dict[str, str]] = defaultdict(dict)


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


async def floors() -> None:
    for column, row, code in (
        ("aiohttp.web floor", "Ready, s", WEB_FLOOR),
        ("openai floor", "Start to first reply, s", OPENAI_FLOOR),
    ):
        runs = [await timed(sys.executable, "-c", code + RSS) for _ in range(STARTS + 1)][1:]
        table[row][column] = f"{median(seconds for seconds, _ in runs):.2f}"
        table["RSS after a turn, MB"][column] = f"{int(runs[-1][1]) * mmap.PAGESIZE / 1e6:.0f}"


async def starts(agent: Agent, column: str) -> None:
    runs = []
    for number in range(STARTS + 1):
        async with agent.running() as ready:
            await agent.say("hello", f"start-{number}")
            runs.append((ready, time.perf_counter() - agent.started, agent.rss()))
    ready, reply, rss = map(median, zip(*runs[1:], strict=True))
    table["Ready, s"][column] = f"{ready:.2f}"
    table["Start to first reply, s"][column] = f"{reply:.2f}"
    table["RSS after a turn, MB"][column] = f"{rss:.0f}"


async def long_chat(agent: Agent, backend: Backend, column: str) -> None:
    times = []
    async with agent.running():
        backend.bodies.clear()
        for number in range(1, 201):
            backend.call = agent.tool_call if number % 10 == 0 else None
            start = time.perf_counter()
            await agent.say(message(number))
            times.append(time.perf_counter() - start)
        table["Turn overhead at turn 200, ms"][column] = f"{median(times[190:]) * 1000:.1f}"
        table["Prefix breaks in 200 turns"][column] = str(backend.prefix_breaks())
        if isinstance(agent, Wick):
            runs = [
                await timed(*agent.program, "chat", "-m", "hello", env=agent.env)
                for _ in range(STARTS)
            ]
            table["`wick chat --message`, s"][column] = (
                f"{median(seconds for seconds, _ in runs):.2f}"
            )


async def idle(agent: Agent, backend: Backend, seconds: float) -> None:
    async with agent.running():
        await agent.say("hello")
        await asyncio.sleep(2)
        requests, cpu = len(backend.bodies), agent.cpu()
        await asyncio.sleep(seconds)
        share = (agent.cpu() - cpu) / seconds
        table[f"Idle for {seconds:g} s: model calls, share of a core"][agent.name] = (
            f"{len(backend.bodies) - requests}, {share:.2%}"
        )


async def main(options: argparse.Namespace, folder: Path) -> None:
    Nanobot.install()
    async with Backend() as backend:
        for kind in (Wick, Nanobot):
            agent = kind(folder / kind.name, backend.url, backend.root)
            backend.bodies.clear()
            await starts(agent, agent.name)
            table["First request, tokens"][agent.name] = str(
                count(rendered(json.loads(backend.bodies[0])))
            )
            await long_chat(agent, backend, agent.name)
        await floors()
        large = Wick(folder / "large", backend.url, backend.root)
        await fill(large.home)
        await starts(large, "Wick, large home")
        await long_chat(large, backend, "Wick, large home")
        if options.idle:
            await idle(Wick(folder / "Wick", backend.url, backend.root), backend, options.idle)
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    print(f"| | {' | '.join(columns)} |\n|---{'|--:' * len(columns)}|")
    for name, row in table.items():
        print(f"| {name} | {' | '.join(row.get(column, '') for column in columns)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--idle", type=float, default=600, help="seconds to watch an idle Wick")
    with tempfile.TemporaryDirectory(dir=Path.home()) as scratch:  # /tmp may be in memory
        asyncio.run(main(parser.parse_args(), Path(scratch)))
