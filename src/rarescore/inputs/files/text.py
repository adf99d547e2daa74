"""A part's text, as UTF-8 blocks of whole lines."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from rarescore.errors import InputError, option
from rarescore.inputs.files.compression import decompressed
from rarescore.inputs.files.encoding import likely_encodings
from rarescore.inputs.files.parts import Part
from rarescore.inputs.files.reader import refusing_damage

MAX_LINE_BYTES = 8 << 20
# No larger than the limit, so a line that breaks it always spans two reads.
BLOCK_BYTES = MAX_LINE_BYTES
FIRST_BLOCK_BYTES = 1 << 20


class Text:
    """`guesses` are the encodings that the text may be in, if it is not UTF-8 and none is named."""

    def __init__(self, part: Part, encoding: str | None) -> None:
        self.part = part
        self.guesses: list[str] = []
        if encoding is None:
            with refusing_damage(part), decompressed(part) as stream:
                self.guesses = likely_encodings(stream.read(BLOCK_BYTES))
        self._encoding = codecs.lookup(encoding or [*self.guesses, "utf-8"][0]).name

    def hint(self) -> str:
        if not self.guesses:
            return ""
        return (
            f"The file is not UTF-8 and was read as {self.guesses[0]}, which is a guess. If that "
            f"is wrong, name its encoding with {option('encoding')}."
        )

    def head(self) -> bytes:
        """The first lines: enough of them to find a table in."""
        head = b""
        for block in self.blocks():
            head += block
            if len(head) > FIRST_BLOCK_BYTES // 2:
                break
        return head

    def blocks(self) -> Iterator[bytes]:
        """Each block ends with a line end. The first is small, as it is also read for a look."""
        rest, offset = b"", 0
        for chunk in self.chunks():
            if len(rest) + _first_line_length(chunk) > MAX_LINE_BYTES:
                raise InputError(
                    f"Line {self.line_at(offset):,} of {self.part.name} is longer than the limit "
                    f"of {MAX_LINE_BYTES >> 20} MiB. Save the table with one row a line, without "
                    "its longest columns, or as Parquet."
                )
            # A final CR may be half of a CRLF, so it waits for the next chunk.
            last_feed = chunk.rfind(b"\n")
            end = max(last_feed, chunk.rfind(b"\r", last_feed + 1, -1)) + 1
            if end:
                block = b"".join((rest, memoryview(chunk)[:end]))
                yield block
                rest, offset = b"", offset + len(block)
            rest += chunk[end:]
        if rest:
            yield rest + b"\n"

    def line_at(self, offset: int) -> int:
        """The line, from 1, that holds a byte of the blocks. Only errors pay for counting."""
        line = 1
        blocks = self.blocks()
        while offset > 0 and (block := next(blocks, b"")[:offset]):
            line += block.count(b"\n") + block.count(b"\r") - block.count(b"\r\n")
            offset -= len(block)
        return line

    def chunks(self, first_bytes: int | None = None) -> Iterator[bytes]:
        """The text in pieces that may end anywhere."""
        # What a guess cannot decode is refused later, and only in a column that is used.
        is_lenient = self.guesses and not self._encoding.startswith("utf")
        errors = "replace" if is_lenient else "strict"
        decoder = codecs.getincrementaldecoder(self._encoding)(errors)
        with refusing_damage(self.part), decompressed(self.part) as stream:
            is_first, size = True, first_bytes or FIRST_BLOCK_BYTES
            while True:
                raw = chunk = stream.read(size)
                if self._encoding != "utf-8":
                    try:
                        chunk = decoder.decode(raw, final=not raw).encode()
                    except UnicodeError:
                        raise InputError(
                            f"{self.part.name} is not valid {self._encoding} text. It is "
                            f"truncated, or in another encoding: name it with {option('encoding')}."
                        ) from None
                yield chunk.removeprefix(codecs.BOM_UTF8) if is_first else chunk
                if not raw:
                    return
                is_first, size = False, BLOCK_BYTES


def arrow_stream(block: bytes) -> pa.BufferReader:
    """A copy in Arrow's memory: a parser thread that frees Python's at exit aborts the process."""
    copy = pa.allocate_buffer(len(block))
    pa.FixedSizeBufferWriter(copy).write(block)
    return pa.BufferReader(copy)


def matches_whole(block: bytes, pattern: str) -> bool:
    """By Arrow's regular expressions, which are far faster than Python's."""
    offsets = pa.py_buffer(bytes(4) + len(block).to_bytes(4, "little"))
    text = pa.Array.from_buffers(pa.binary(), 1, [None, offsets, pa.py_buffer(block)])
    return pc.match_substring_regex(text, rf"\A{pattern}\z").true_count == 1


def _first_line_length(chunk: bytes) -> int:
    line_end = re.search(rb"[\r\n]", chunk)
    return line_end.start() if line_end else len(chunk)
