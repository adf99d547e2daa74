"""Columns that are lined up with spaces, turned into tab-separated text."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from rarescore.inputs.files.text import Text

_RULE = re.compile(rb"(?m)^ *[-=]{3}[-= ]*(?=\r?$)")
_TAB, _FEED, _RETURN, _SPACE, _QUOTE = b'\t\n\r "'


class AlignedText(Text):
    """Every line keeps its number. With `wide_gaps`, a single space is part of its cell."""

    def __init__(self, text: Text, *, wide_gaps: bool) -> None:
        self.part, self.guesses = text.part, text.guesses
        self._text, self._wide_gaps = text, wide_gaps

    def blocks(self) -> Iterator[bytes]:
        for index, block in enumerate(self._text.blocks()):
            yield with_tabs(block if index else without_rules(block), wide_gaps=self._wide_gaps)


def without_rules(head: bytes) -> bytes:
    """Blank the dashes that database shells draw under the names."""
    end = head.rfind(b"\n", 0, 1 << 16) + 1
    return _RULE.sub(b"", head[:end]) + head[end:]


def with_tabs(lines: bytes, *, wide_gaps: bool) -> bytes:
    """One tab for each gap between cells. A regular expression would take ten times as long."""
    text = np.frombuffer(lines, np.uint8)
    is_tab = text == _TAB
    is_gap = is_tab | (text == _SPACE)
    is_end = (text == _FEED) | (text == _RETURN)
    if _QUOTE in lines:
        # A quote within a cell, as in 5", must not reach into the next line.
        is_quoted = np.logical_xor.accumulate(text == _QUOTE)
        ends = np.flatnonzero(is_end)
        is_quoted ^= np.repeat(np.r_[False, is_quoted[ends]], np.diff(np.r_[0, ends, len(text)]))
        is_gap &= ~is_quoted
    # The text ends with a line end, so rolling also marks its first byte.
    follows_blank = np.roll(is_gap | is_end, 1)
    if wide_gaps:
        is_gap &= is_tab | follows_blank | np.roll(is_gap | is_end, -1)
    marked = text - is_gap * (text - np.uint8(_TAB))
    squeezed = np.compress(~(is_gap & follows_blank), marked).tobytes()
    if not (is_gap[:-1] & is_end[1:]).any():
        return squeezed
    return squeezed.replace(b"\t\n", b"\n").replace(b"\t\r", b"\r")
