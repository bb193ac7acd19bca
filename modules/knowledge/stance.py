"""What a text is for and what it is against, as far as its words tell. In doubt it says no."""

import re

from . import figures, prose

_NEGATION = re.compile(
    r"\b(?:not|no|nope|never|neither|nor|cannot|against|without|instead of|rather than"
    r"|avoid\w*|reject\w*|refus\w+|ruled? out|\w+n t|dont|wont|nicht|kein\w*|niet|geen|pas|nunca)\b"
)
_CONDITION = re.compile(
    r"\b(?:if|unless|whether|maybe|perhaps|might|provided that|assuming|depend(?:s|ing) on"
    r"|(?:as|so) long as|only when|wenn)\b"
)
_ASSENT = re.compile(
    r"\b(?:yes|yeah|yep|ok(?:ay)?(?! thank)|agreed?|approved?|confirm(?:ed)?"
    r"|go (?:with|for|ahead)|do (?:it|that)|sounds good|ja|oui|sí)\b"
)
_FILLER = re.compile(
    r"\b(?:please|thanks?|you|ok|okay|sure|good|great|fine|perfect|let|lets|s|i|we|ll|will|it|that"
    r"|this|the|is|to|with|and|do|so|then|idea|plan|option|one|first|second|last|merci|danke)\b"
)
# A bare comma ends no clause, so that the "not" of "not oak, ash or pine" covers all three.
_CLAUSE_END = re.compile(
    r"[;—]|: |(?<=^no),|\b(?:but|so|because|since)\b|(?=\b(?:without|instead of|rather than)\b)"
    r"|(?:,|\band) (?=(?:not?|never|do|don|let|lets|we|i|it|use|go|take|keep)\b)",
    re.I,
)


def _plain(text: str) -> str:
    return " ".join(prose.words(text))


def is_conditional(text: str) -> bool:
    return bool(_CONDITION.search(_plain(text)))


def has_reservation(text: str) -> bool:
    return is_conditional(text) or bool(_NEGATION.search(_plain(text)))


def is_plain_yes(text: str) -> bool:
    """A yes that names nothing, so that only its question tells what it is about."""
    rest, yeses = _ASSENT.subn("", _plain(text))
    return bool(yeses) and not _FILLER.sub("", rest).strip()


def _sides(text: str) -> tuple[set[str], set[str]]:
    """The terms of the clauses without a negation, and of those with one."""
    wanted, unwanted = set[str](), set[str]()
    for sentence in prose.sentences(text):
        for clause in _CLAUSE_END.split(sentence):
            negations = " ".join(_NEGATION.findall(_plain(clause)))
            (unwanted if negations else wanted).update(prose.terms(clause) - prose.terms(negations))
    return wanted, unwanted


def agrees(text: str, decision: str) -> bool:
    """Both are for something or against something, and neither denies what the other wants."""
    (wanted, unwanted), (chosen, dropped) = _sides(text), _sides(decision)
    clash = (chosen - dropped) & (unwanted - wanted) or (dropped - chosen) & (wanted - unwanted)
    shared = chosen & wanted or dropped & unwanted
    return bool(shared) and not clash and not figures.altered(decision, text)


def puts_forward(question: str, decision: str) -> bool:
    """A long message shares a word with anything, so it takes half of the decision's."""
    terms = {term for term in prose.terms(decision) if not term.isdigit()}
    about = " ".join(s for s in prose.sentences(question) if terms & prose.terms(s))
    return len(terms & prose.terms(about)) * 2 >= len(terms) and agrees(about, decision)
