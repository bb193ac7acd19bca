"""Follows Markdown's backticks through a stream, because a tag in code is only being quoted."""

import re

MAX_INLINE = 2000  # characters to wait for the backtick that ends inline code

_PIECES = re.compile(r"`+|\n|[^`\n]+")


class Code:
    def __init__(self) -> None:
        self.fenced = False
        self._opened_by = 0  # how many backticks; none outside code
        self._run = 0  # the backticks just read, as more may follow
        self._line_is_blank = True

    def feed(self, text: str) -> None:
        for piece in _PIECES.findall(text):
            if piece[0] == "`":
                self._run += len(piece)
                continue
            self.settle()
            self._line_is_blank = piece == "\n" or (self._line_is_blank and piece.isspace())
            if piece == "\n" and not self.fenced:
                self._opened_by = 0

    def settle(self) -> None:
        """What comes next is not a backtick."""
        run, self._run = self._run, 0
        if not run:
            return
        if not self._opened_by:
            self._opened_by, self.fenced = run, run >= 3 and self._line_is_blank
        elif run == self._opened_by or (self.fenced and run > self._opened_by):
            self._opened_by, self.fenced = 0, False
        self._line_is_blank = False

    @property
    def may_be_fenced(self) -> bool:
        """In a fence, or after backticks that could still become one."""
        return self.fenced or (self._run > 0 and self._line_is_blank)

    def inline(self, ahead: str) -> bool | None:
        """Whether `ahead` starts in inline code, not after a stray backtick. None: too early."""
        if self.fenced or not self._opened_by:
            return False
        line, ended, _ = ahead[:MAX_INLINE].partition("\n")
        if "`" in line:
            return True
        return False if ended or len(line) == MAX_INLINE else None
