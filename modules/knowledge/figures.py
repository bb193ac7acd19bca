"""The numbers in a text, with the signs and symbols that change what they mean."""

import re

_NUMBER = re.compile(
    # A dash inside a word or a range, as in 10-20, is no sign.
    r"((?<![^\s(\[=:;,|\"“'*_<>~≈])(?:[$€£¥]?[-−–]|minus )[$€£¥]?)?(\d+(?:[.,]\d+)*)"
)
# Prose puts a space after a comma, except in scripts that have no spaces.
_ROW = re.compile(r"[^\W\d\u2e80-\uffff],[-\d]|\d,[^\W\d\u2e80-\uffff]")
_CELL_END = re.compile(r'("[^"]*")|,')
_SYMBOL = re.compile(r"[$€£¥₹<>≤≥](?= ?-?\d)|(?<=\d)[$€£¥₹]|(?<=\d )[$€£¥₹]")
_RIVALS = (set("$€£¥₹"), set("<>≤≥"))


def numbers(text: str) -> set[str]:
    """With their signs, but without thousands marks and leading zeros: 40,000 is 40000."""
    lines = (cells_apart(x) if _ROW.search(x) and ", " not in x else x for x in text.split("\n"))
    return {
        "-" * bool(sign) + (re.sub(r"[.,](?=\d{3}(?!\d))", "", digits).lstrip("0") or "0")
        for line in lines
        for sign, digits in _NUMBER.findall(line)
    }


def cells_apart(rows: str) -> str:
    """Comma-separated rows with a space for each comma that ends a cell."""
    return _CELL_END.sub(lambda found: found[1] or " ", rows)


def altered(text: str, source: str) -> set[str]:
    """The numbers whose sign `text` has turned, and the symbols that it has put for others."""
    given = numbers(source)
    found = {n for n in numbers(text) - given if {n.lstrip("-"), f"-{n}"} & given}
    used, known = (set(_SYMBOL.findall(each)) for each in (text, source))
    return found.union(*(rivals & used - known for rivals in _RIVALS if rivals & known))
