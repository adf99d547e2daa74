"""A look at an SPSS file's dictionary, for the one fault that crashes pyreadstat.

Where a labelled text value is not in the file's encoding, ReadStat hands on a null pointer, and
pyreadstat follows it. Damage causes that too, by attaching the labels of numbers to text.
"""

from __future__ import annotations

import codecs
import io
import struct
from contextlib import suppress
from typing import IO

_HEADER_BYTES, _LAYOUT_AT = 176, 64
_VARIABLE, _VALUE_LABELS, _LABELLED, _DOCUMENT, _EXTENSION = 2, 3, 4, 6, 7
_MACHINE = (3, 4, 8)  # the extension that ends in the code page: its subtype, item size and count
_NUMERIC, _CONTINUATION = 0, -1
_ENCODINGS = {2: "cp1252", 3: "cp1252", 20127: "ascii", 28591: "latin-1", 51949: "euc-kr"}


def can_decode_labelled_values(stream: IO[bytes], encoding: str | None) -> bool:
    """Any other fault, such as an early end or an unknown encoding, is left to ReadStat."""
    values, code_page = _labelled_text(stream)
    try:
        decoder = codecs.getincrementaldecoder(
            encoding or _ENCODINGS.get(code_page, f"cp{code_page}")
        )
        for value in values:
            decoder().decode(value.rstrip(b" \0"))  # a character cut off at the end does no harm
    except UnicodeError:
        return False
    except LookupError:
        pass
    return True


def _labelled_text(stream: IO[bytes]) -> tuple[list[bytes], int]:
    """The labelled values that ReadStat will take for text, and the file's code page."""
    header = stream.read(_HEADER_BYTES)
    order = "<" if header[_LAYOUT_AT : _LAYOUT_AT + 4] in (b"\2\0\0\0", b"\3\0\0\0") else ">"

    def number(kind: str = "I") -> int:
        return struct.unpack(order + kind, stream.read(struct.calcsize(kind)))[0]

    def skip(n_bytes: int) -> None:
        stream.seek(n_bytes, io.SEEK_CUR)

    widths: dict[int, int] = {}  # by the variable record's place, from 1
    values: list[bytes] = []
    texts: list[bytes] = []
    code_page = 0
    with suppress(struct.error, OSError, OverflowError):
        while True:
            record = number()
            if record == _VARIABLE:
                widths[len(widths) + 1], has_label, n_missing = number("i"), number(), number("i")
                skip(16)  # its two formats and its name
                skip(-(-number() // 4) * 4 if has_label else 0)
                skip(8 * abs(n_missing))
            elif record == _VALUE_LABELS:
                values = []
                for _ in range(number()):
                    values.append(stream.read(8))
                    skip(number("B") // 8 * 8 + 7)
            elif record == _LABELLED:
                named = (widths.get(number(), _CONTINUATION) for _ in range(number()))
                if [width for width in named if width != _CONTINUATION][-1:] != [_NUMERIC]:
                    texts += values
                values = []
            elif record == _DOCUMENT:
                skip(80 * number())
            elif record == _EXTENSION:
                _, size, count = form = number(), number(), number()
                if form == _MACHINE:
                    *_, code_page = (number() for _ in range(count))
                else:
                    skip(size * count)
            else:
                break
    return texts, code_page
