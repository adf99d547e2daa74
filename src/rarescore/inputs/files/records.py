"""The grammar of delimited text: where cells and rows end, and whether quotes are closed.

Arrow's parser lets an unclosed quote swallow the rows after it, so it only gets text checked here.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc


class Record(NamedTuple):
    cells: list[str]
    start: int
    end: int


class Grammar:
    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter
        separator = f"[{delimiter}]"
        ends = rf"{delimiter}\r\n"
        padding = "" if delimiter == " " else " *+"
        in_quotes = r'"[^"]*+(?:""[^"]*+)*+"'
        quoted = rf"{padding}({in_quotes}){padding}(?=[{ends}])"
        # As in: "Weird Al" Yankovic. Only within a line, or two stray quotes would pair up.
        opens_with_quotation = rf'"(?:[^"\r\n]|"")*+"[^{ends}]*+'
        cell = rf'(?>{quoted}|{opens_with_quotation}|(?!{padding}")[^{ends}]*+)'
        tidy_cell = rf'(?:"(?:[^"]|"")*"|[^"{ends}]*)'

        self._any_cell = rf"(?:{quoted}|({opens_with_quotation}|[^{ends}]*+))(\r\n|[{ends}])"
        self._whole_records = rf"(?>{cell}(?:{separator}{cell})*+(?:\r\n?|\n))*+".replace(
            f"({in_quotes})", in_quotes
        )
        self._tidy_records = rf"\A(?:{tidy_cell}[{ends}])*\z"
        self._padded_cell = rf"(?<![^{ends}]){quoted}"
        self._empty_row = rf'(?<![^\r\n])(?:[ \t{delimiter}]|"")++(?=[\r\n])|(?<![^\r\n])\x1a\n'

    def records(self, block: bytes) -> Iterator[Record]:
        """Split in Python, forgivingly: for the first rows, and to find the row of an error."""
        cells: list[str] = []
        start = 0
        for match in re.finditer(self._any_cell.encode(), block):
            in_quotes, bare, end = match.groups()
            cell = in_quotes[1:-1].replace(b'""', b'"') if in_quotes else bare
            cells.append(cell.decode(errors="replace").strip())
            if end != self.delimiter.encode():
                yield Record(cells, start, match.end())
                cells, start = [], match.end()

    def whole_records(self, block: bytes) -> tuple[bytes, int]:
        """The leading records whose quotes close, fit for Arrow, and how many bytes they took."""
        if b'"' not in block or self._is_tidy(block):
            return block, len(block)
        # Spark escapes a quote with a backslash, where others double it.
        spellings = [block, block.replace(b'\\"', b'""')] if b'\\"' in block else [block]
        if self._is_tidy(spellings[-1]):
            return spellings[-1], len(block)
        pattern = re.compile(self._whole_records.encode())
        whole = max((match[0] for text in spellings if (match := pattern.match(text))), key=len)
        return re.sub(self._padded_cell.encode(), rb"\1", whole), len(whole)

    def without_empty_rows(self, block: bytes) -> bytes:
        return re.sub(self._empty_row.encode(), b"", block)

    def _is_tidy(self, block: bytes) -> bool:
        """The usual case, checked by Arrow's far faster regular expressions."""
        offsets = pa.py_buffer(bytes(4) + len(block).to_bytes(4, "little"))
        text = pa.Array.from_buffers(pa.binary(), 1, [None, offsets, pa.py_buffer(block)])
        return pc.match_substring_regex(text, self._tidy_records).true_count == 1
