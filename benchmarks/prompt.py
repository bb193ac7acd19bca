"""The first request's tokens by part, and how Wick's estimate compares with a real tokenizer.

Usage: python -m benchmarks.prompt
"""

import asyncio
import base64
import json
import random
import tempfile
from functools import cache
from pathlib import Path

from tokenizers import Tokenizer

from benchmarks.backend import rendered
from core.base import tokens
from core.testing.harness import Wick
from core.testing.model import ScriptedModel
from tests.support import ROOT


@cache
def _tokenizer() -> Tokenizer:
    return Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")


def count(text: str) -> int:
    return len(_tokenizer().encode(text).ids)


async def main() -> None:
    model = await ScriptedModel().start()
    with tempfile.TemporaryDirectory() as folder:
        wick = await Wick(Path(folder), model).start(defaults=True)
        await wick.say("hello")
        await wick.stop()
    await model.stop()
    for message in model.last["messages"]:
        print(f"{count(message['content']):5}  {message['role']} message")
    for tool in model.last["tools"]:
        print(f"{count(json.dumps(tool)):5}  {tool['function']['name']}")
    text = rendered(model.last)
    print(f"{count(text):5}  in all, at {len(text) / count(text):.2f} characters a token\n")
    pick = random.Random(0)
    samples = {
        "the first request": text,
        "English prose": (ROOT / "docs/context.md").read_text(encoding="utf-8"),
        "Python": (ROOT / "core/router.py").read_text(encoding="utf-8"),
        "numbers": json.dumps([pick.random() for _ in range(200)]),
        "base64": base64.b64encode(pick.randbytes(2000)).decode(),
        "German": "Erinnere mich morgen früh daran, die Krankenversicherung anzurufen.",
        "Finnish": "Muistuta minua huomenna aamulla soittamaan hammaslääkärille.",
        "Spanish": "Recuérdame mañana por la mañana llamar al dentista y comprar leche.",
        "Dutch": "Herinner me er morgenochtend aan om de tandarts te bellen en melk te halen.",
        "Russian": "Напомни мне завтра утром позвонить стоматологу и купить молоко в магазине.",
        "Chinese": "明天早上提醒我给牙医打电话，然后去商店买牛奶和鸡蛋。",
        "emoji": "🎉😀🌧️🐝🥛📞",
    }
    for name, sample in samples.items():
        print(f"{tokens.estimate(sample) / count(sample):5.2f}  estimate over real count, {name}")


if __name__ == "__main__":
    asyncio.run(main())
