"""Telling whether two links are the same one."""

import re
from urllib.parse import unquote

_BETWEEN_LINKS = re.compile(r"[\s<>\"`“”]+|\]\(")
_SCHEME = re.compile(r"https?://", re.I)
_CLOSING = ".,;:!?)]}'’*_。"


def key(url: str) -> str:
    """`url` without what a careful reader may change: the scheme, a last slash, the fragment."""
    text = url.strip().partition("#")[0]
    text = text[scheme.end() :] if (scheme := _SCHEME.match(text)) else text
    host, slash, rest = text.partition("/")
    return f"{host.lower()}{slash}{unquote(rest)}".removesuffix("/")


def mentions(text: str, wanted: str) -> bool:
    """Whether `text` holds the whole link `wanted`, perhaps with punctuation around it."""
    for word in _BETWEEN_LINKS.split(text):
        scheme = _SCHEME.search(word)
        link = key(word[scheme.start() :] if scheme else word.lstrip("([{'‘*_"))
        if wanted and link.startswith(wanted) and not link[len(wanted) :].strip(_CLOSING + "/"):
            return True
    return False
