"""Which of the module's tools a message calls for. All of them would not fit a small context."""

import re

EVERYDAY = ("search", "read", "record")

_RULES = [
    (
        EVERYDAY,
        r"wiki|knowledge ?base|projects?|research|sources?|documents?|docs|papers?|reports?"
        r"|cit(?:e|ations?)|evidence|findings?|decid\w+|decisions?|propos\w+|next steps?"
        r"|open (?:work|questions?)|still open|we (?:know|find|found|learn\w*)|left off|go with"
        r"|where (?:were|are|did) we|what (?:does|did|do) the (?:\w+ ){1,3}say",
    ),
    (
        ("write",),
        r"wiki|knowledge ?base|pages?|write (?:\w+ )?(?:up|down)|document (?:this|that|it|the|our)",
    ),
    (("capture", "write"), r"capture|preserve|snapshot|cit(?:e|ations?)|as a source"),
    (
        ("run",),
        r"(?:re)?sync\w*|ingest|reflect|connections|(?:broken|dead|the) links|up to date"
        r"|(?:have a|to|please) dream|^dream|(?:update|refresh|check) (?:\w+ )?(?:wiki|knowledge)"
        r"|(?:new|changed|updated?|added|corrected|dropped|put|read|process|index|import) "
        r"(?:\w+ ){0,3}(?:files?|documents?|docs|sources?|papers?|pdfs?|spreadsheets?)",
    ),
    (
        ("read", "ask", "resolve"),
        r"inbox|worksheets?|quiz|ask me|questions? for (?:me|later)|test m[ey]|your questions?"
        r"|i(?:['’]ve| have)? answered|my answer",
    ),
    (
        ("lesson", "used", "revise"),
        r"lessons?|next time|from now on|methods?|approach|worked (?:well|better)|skills?",
    ),
]
_PATTERNS = {re.compile(rf"\b(?:{words})\b", re.I): tools for tools, words in _RULES}


def tools_for(text: str) -> list[str]:
    return [tool for pattern, tools in _PATTERNS.items() if pattern.search(text) for tool in tools]
