"""Finding what someone means: by id, or by title in any letter case, and never by a guess."""

import difflib
import re
import unicodedata
from collections.abc import Mapping
from typing import TypeVar

from core.base.errors import UserError
from core.base.text import clip, literal
from core.data.fts import indexable

Key = TypeVar("Key", int, str)

MAX_CANDIDATES = 8
MAX_WANTED_CHARS = 1000
_FILLERS = {"a", "an", "the", "my", "our"}
_WORD = re.compile(r"[^\W_]+")
_ACCENTS = re.compile("[\u0300-\u036f]")


class NoMatch(UserError):
    pass


class Ambiguous(UserError):
    """Several things fit. The text lists them."""


def fold(text: str) -> str:
    """`text` without the differences that people do not mean: case, accents and spacing."""
    if not text.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", bare).replace("’", "'")
    return " ".join(text.casefold().split())


def matches(wanted: str, titles: Mapping[Key, str], *, loosely: bool = True) -> list[Key]:
    """The keys that `wanted` names by id or whole title, else those whose title has its words."""
    text = fold(wanted[:MAX_WANTED_CHARS])
    number = re.fullmatch(r"(?:#|id:? ?)?(\d{1,18})", text)
    by_id = [key for key in titles if key == int(number[1])] if number else []
    if by_id and not text.isdecimal():
        return by_id
    folded = {key: fold(title) for key, title in titles.items()}
    spellings = text, text.strip("\"'“”`.")
    exact = [key for key, title in folded.items() if title in spellings and key not in by_id]
    # A number that is no id must not find "buy 5 apples".
    if by_id or exact or number or not loosely:
        return by_id + exact
    words = [word for word in _words(text) if word not in _FILLERS]
    stems = [word.removesuffix("s") if len(word) > 3 else word for word in words]
    return [key for key, title in folded.items() if stems and _has_all(title, stems)]


def pick(wanted: str, titles: Mapping[Key, str], noun: str) -> Key:
    """The one key that `wanted` means. Raises NoMatch, or Ambiguous with the candidates.

    `titles` maps ids to titles. Where things have no ids, use keys that are text.
    """
    if not wanted.strip():
        raise NoMatch(f"Which {noun}?")
    found, quoted = matches(wanted, titles), f"“{literal(clip(wanted, 60))}”"
    if len(found) == 1:
        return found[0]
    if found:
        listed = candidates({key: titles[key] for key in found})
        raise Ambiguous(f"More than one {noun} matches {quoted}. Which one?\n{listed}")
    recent = {fold(titles[key][:100]): key for key in list(titles)[-500:]}
    near = difflib.get_close_matches(fold(wanted[:100]), recent, n=1, cutoff=0.6)
    hint = f" Did you mean {_named(recent[near[0]], titles[recent[near[0]]])}?" if near else ""
    raise NoMatch(f"No {noun} matches {quoted}.{hint}")


def candidates(titles: Mapping[Key, str]) -> str:
    """A short Markdown list to choose from."""
    lines = [f"- {_named(key, titles[key])}" for key in list(titles)[:MAX_CANDIDATES]]
    more = len(titles) - len(lines)
    return "\n".join([*lines, f"- and {more:,} more"] if more else lines)


def _named(key: int | str, title: str) -> str:
    return (f"#{key} " if isinstance(key, int) else "") + literal(clip(title, 100))


def _words(text: str) -> list[str]:
    return _WORD.findall(indexable(text))


def _has_all(title: str, stems: list[str]) -> bool:
    if not all(stem in title for stem in stems):  # quick, and true of few
        return False
    words = _words(title)
    return all(any(word.startswith(stem) for word in words) for stem in stems)
