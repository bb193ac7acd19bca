"""Times in the words people use: "in 1.5h", "friday at noon", "every other tuesday 19:00".

`phrases` finds the pieces that `grammar` knows, and `resolve` turns them into a `When`.
"""

from core.when.moments import Unclear, at_wall, describe, describe_length
from core.when.moving import is_slide, moved, split_move
from core.when.phrases import duration, extract, is_phrase, parse
from core.when.repeat import Repeat
from core.when.resolve import When

__all__ = [
    "Repeat",
    "Unclear",
    "When",
    "at_wall",
    "describe",
    "describe_length",
    "duration",
    "extract",
    "is_phrase",
    "is_slide",
    "moved",
    "parse",
    "split_move",
]
