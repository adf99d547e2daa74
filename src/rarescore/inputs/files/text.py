"""A part's text, as UTF-8 blocks of whole lines."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator

import pyarrow as pa

from rarescore.errors import InputError, option
from rarescore.inputs.files.compression import decompressed
from rarescore.inputs.files.parts import Part
from rarescore.inputs.files.reader import refusing_damage

MAX_LINE_BYTES = 8 << 20
# No larger than the limit, so a line that breaks it always spans two reads.
BLOCK_BYTES = MAX_LINE_BYTES
FIRST_BLOCK_BYTES = 1 << 20

# None of these can take a digit, comma, quote or line end for half of a character, nor give two
# texts the same reading. So a wrong guess among them garbles names but changes no figure.
_BYTE_ENCODINGS = ["cp1252", "cp950", "gbk", "latin_1"]
_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]


class Text:
    """`earlier_guess` comes from another part: one label must read the same in all of them."""

    def __init__(self, part: Part, encoding: str | None, earlier_guess: str | None) -> None:
        self.part = part
        self.guess = None if encoding else _guess_encoding(part, earlier_guess)
        self._encoding = codecs.lookup(encoding or self.guess or "utf-8").name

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
        for chunk in self._chunks():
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

    def _chunks(self) -> Iterator[bytes]:
        decoder = codecs.getincrementaldecoder(self._encoding)()
        with refusing_damage(self.part), decompressed(self.part) as stream:
            is_first = True
            while True:
                raw = chunk = stream.read(FIRST_BLOCK_BYTES if is_first else BLOCK_BYTES)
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
                is_first = False


def arrow_stream(block: bytes) -> pa.BufferReader:
    """A copy in Arrow's memory: a parser thread that frees Python's at exit aborts the process."""
    copy = pa.allocate_buffer(len(block))
    pa.FixedSizeBufferWriter(copy).write(block)
    return pa.BufferReader(copy)


def _first_line_length(chunk: bytes) -> int:
    line_end = re.search(rb"[\r\n]", chunk)
    return line_end.start() if line_end else len(chunk)


def _guess_encoding(part: Part, earlier_guess: str | None) -> str | None:
    """None for UTF-8."""
    with refusing_damage(part), decompressed(part) as stream:
        sample = stream.read(BLOCK_BYTES)
    # UTF-16 puts a zero byte beside every digit and separator.
    is_wide = sample[:1000].count(0) > len(sample[:1000]) / 8
    if not is_wide and _is_utf8(sample):
        return None
    if earlier_guess in _BYTE_ENCODINGS and not is_wide:
        return earlier_guess

    from charset_normalizer import from_bytes

    # Digits say nothing about an encoding, and mislead the detector when they are most of a file.
    words = sample[:4096] if is_wide else b" ".join(_non_ascii_cells(sample))
    candidates = _WIDE_ENCODINGS if is_wide else _BYTE_ENCODINGS
    best = from_bytes(words, cp_isolation=candidates, threshold=100).best()
    if best is None:
        raise InputError(
            f"{part.name} is not CSV, JSON Lines, Parquet, Arrow or a workbook. If it is text, "
            f"name its encoding with {option('encoding')}."
        )
    return best.encoding


def _is_utf8(sample: bytes) -> bool:
    try:
        return sample.isascii() or bool(codecs.getincrementaldecoder("utf-8")().decode(sample))
    except UnicodeDecodeError:
        return False


def _non_ascii_cells(sample: bytes) -> list[bytes]:
    cells = re.sub(rb'[,;\t"\r]', b"\n", sample).split(b"\n")[:-1] or [sample]
    return list(dict.fromkeys(cell for cell in cells if not cell.isascii()))
