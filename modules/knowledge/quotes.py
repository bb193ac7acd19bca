"""Tells the user's decisions from the model's ideas, by finding what the user really wrote."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from core.base.text import clip

from . import prose

Messages = Callable[[str], Iterable[str]]  # the user's own texts that may hold these words

_QUOTED = re.compile(r'[“"]([^“”"\n]{2,1000})[”"]')
_NEGATION = re.compile(
    r"\b(?:not|no|never|cannot|against|without|if|unless|whether|maybe|perhaps|might"
    r"|\w+n t|dont|wont|nicht|kein\w*|niet|geen|pas|nunca)\b"
)
_ASSENT = re.compile(
    r"\b(?:yes|yeah|yep|ok|okay|agreed?|approved?|confirm(?:ed)?|go (?:with|for|ahead)"
    r"|do (?:it|that)|sounds good|ja|oui|sí)\b"
)
_DECISION = re.compile(
    r"\b(?:user|owner)(?:['’]s)? (?:has |had )?"
    r"(?:decided|decision|agreed|approved|chose|chosen|confirmed)\b|^\W{0,6}decision\W{0,3}:",
    re.I,
)
_HEDGED = ("proposal", "the source says")


@dataclass(frozen=True)
class Quotes:
    messages: Messages

    def find(self, quote: str) -> str:
        """The whole sentences in which the user wrote `quote`. Empty if they did not.

        A question does not count, nor does a quotation that cuts off a "not" or an "if".
        """
        wanted = " ".join(prose.words(quote))
        for message in self.messages(wanted) if wanted else ():
            parts = [(s, " ".join(prose.words(s))) for s in prose.sentences(message)]
            whole = f" {' '.join(words for _, words in parts if words)} "
            if (start := whole.rfind(f" {wanted} ")) < 0:
                continue
            position, found, dropped = 0, list[str](), ""
            for sentence, words in (part for part in parts if part[1]):
                end = position + len(words) + 1
                if position <= start + len(wanted) and end > start:
                    dropped = dropped if found else " ".join(whole[position:start].split()[-6:])
                    found.append(sentence)
                position = end
            if not found[-1].endswith(("?", "？")) and not _NEGATION.search(dropped):
                return clip(text if len(text := " ".join(found)) <= 400 else quote, 400)
        return ""

    def backing(self, decision: str, quote: str) -> str:
        """As `find`, but the words must also be about the decision, or be a plain yes."""
        found = self.find(quote)
        related = prose.terms(found) & prose.terms(decision)
        return found if related or _ASSENT.search(" ".join(prose.words(found))) else ""

    def backs_line(self, line: str) -> bool:
        decision = _QUOTED.sub("", line).replace("\\", "")
        quoted = _QUOTED.findall(line)
        return any(self.backing(decision if prose.terms(decision) else line, q) for q in quoted)


def claims_decision(line: str) -> bool:
    text = prose.without_bullet(line)
    return bool(_DECISION.search(text)) and not text.lower().startswith(_HEDGED)
