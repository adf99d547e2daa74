"""The grammar of delimited text: where cells and rows end, and whether quotes are closed.

Arrow's parser lets an unclosed quote swallow the rows after it, so it only gets text checked here.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from rarescore.inputs.files.text import matches_whole


class Record(NamedTuple):
    cells: list[str]
    start: int
    end: int


class Grammar:
    """Spark puts a backslash before a quote or backslash in quotes. Others double the quote."""

    def __init__(self, delimiter: str, prefers_backslashes: bool) -> None:
        self.delimiter = delimiter
        self._prefers_backslashes = prefers_backslashes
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
        self._tidy_records = rf"(?:{tidy_cell}[{ends}])*"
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

    def learn_escapes(self, head: bytes) -> bytes:
        """Note how the first lines escape quotes, and return them with such quotes doubled."""
        if b'\\"' not in head:
            return head
        whole, has_backslashes, _ = self._closed(head[: head.rfind(b"\n") + 1])
        self._prefers_backslashes = has_backslashes
        return whole + head[len(whole) :]

    def whole_records(self, block: bytes) -> tuple[bytes, int]:
        """The leading records whose quotes close, fit for Arrow, and how many bytes they took."""
        if b'"' not in block:
            return block, len(block)
        whole, has_backslashes, is_tidy = self._closed(block)
        size = len(whole)
        if not is_tidy:
            whole = re.sub(self._padded_cell.encode(), rb"\1", whole)
        if has_backslashes and b"\\\\" in whole:
            pieces = whole.split(b'"')
            pieces[1::2] = [in_quotes.replace(b"\\\\", b"\\") for in_quotes in pieces[1::2]]
            whole = b'"'.join(pieces)
        return whole, size

    def _closed(self, block: bytes) -> tuple[bytes, bool, bool]:
        """The whole records with inner quotes doubled, whether Spark's way, and whether tidy."""
        ways = [self._prefers_backslashes, not self._prefers_backslashes]
        closed = []
        for has_backslashes in ways if b"\\" in block else [False]:
            text = _with_quotes_doubled(block) if has_backslashes else block
            if matches_whole(text, self._tidy_records):
                return text, has_backslashes, True
            closed.append((text, has_backslashes))
        pattern = re.compile(self._whole_records.encode())
        found = [(match[0], way, False) for text, way in closed if (match := pattern.match(text))]
        return max(found, key=lambda reading: len(reading[0]))

    def without_empty_rows(self, block: bytes) -> bytes:
        return re.sub(self._empty_row.encode(), b"", block)


def _with_quotes_doubled(block: bytes) -> bytes:
    return b"\\\\".join(piece.replace(b'\\"', b'""') for piece in block.split(b"\\\\"))
