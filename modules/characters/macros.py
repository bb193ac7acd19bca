"""A card's `{{macros}}`. Chance is seeded, so the same text reads the same throughout a chat."""

import random
import re
from dataclasses import dataclass

MAX_NESTING = 4

_NAME = re.compile(r"\{\{ ?(char|user) ?\}\}|\{(char|user)\}|<(bot|char|user)>", re.I)
_INNERMOST = re.compile(r"\{\{([^{}]*+)\}\}")
_DICE = re.compile(r"(?:(\d{0,2})d)?([1-9]\d{0,5})([+-]\d{1,6})?", re.I)
_ORIGINAL = re.compile(r"\{\{original\}\}", re.I)


@dataclass(frozen=True)
class Macros:
    char: str
    user: str
    seed: str = ""

    def fill(self, text: str, *, original: str = "", hidden_keys: bool = False) -> str:
        """A macro that is not known stays as it was written."""
        text = _NAME.sub(self._name, _ORIGINAL.sub(lambda _: original, text))
        if "{{" in text:
            chance = random.Random(f"{self.seed}\n{text}")
            for _ in range(MAX_NESTING):
                text = _INNERMOST.sub(lambda found: _value(found, chance, hidden_keys), text)
        return text.strip()

    def _name(self, found: re.Match[str]) -> str:
        return self.user if found[found.lastindex or 0].lower() == "user" else self.char


def _value(found: re.Match[str], chance: random.Random, hidden_keys: bool) -> str:
    name, _, value = found[1].partition(":")
    match name.strip().lower():
        case "random" | "pick" if value.startswith(":") and "::" in value:
            return chance.choice(value[1:].split("::"))
        case "random" | "pick":
            options = re.split(r"(?<!\\),", value.removeprefix(":"))
            return chance.choice(options).replace("\\,", ",").strip()
        case "roll" if dice := _DICE.fullmatch(value.strip(": ")):
            rolls = (chance.randint(1, int(dice[2])) for _ in range(int(dice[1] or 1)))
            return str(sum(rolls) + int(dice[3] or 0))
        case "reverse":
            return value[::-1]
        case "hidden_key":
            return value if hidden_keys else ""
        case word if word == "comment" or word.startswith("//"):
            return ""
    return found[0]
