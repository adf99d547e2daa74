"""Reading CSV, TSV and their kin."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from rarescore.errors import InputError, quoted
from rarescore.inputs.files.columns import BatchContext, StoredColumn
from rarescore.inputs.files.file import File
from rarescore.inputs.files.header import (
    is_totals,
    repeats_header,
    second_table_error,
    totals_error,
)
from rarescore.inputs.files.layout import as_aligned, find_layout
from rarescore.inputs.files.numbers import may_hold_hexadecimal
from rarescore.inputs.files.reader import Reader
from rarescore.inputs.files.records import Record
from rarescore.inputs.files.text import MAX_LINE_BYTES, Text, arrow_stream
from rarescore.runtime import thread_count

_THREAD_BYTES = 1 << 20


class _Block(NamedTuple):
    """Whole records."""

    content: bytes
    offset: int  # of its start in the text
    rows_before: int


class DelimitedReader(Reader):
    def __init__(self, text: Text, head: bytes, file: File) -> None:
        if aligned := as_aligned(text, head, has_header=file.header):
            text, head = aligned, aligned.head()
        self._text = text
        self._layout = find_layout(head, text.part, has_header=file.header)
        self.names = self._layout.names

    def hint(self) -> str:
        return self._text.hint()

    def read(self, columns: Sequence[StoredColumn]) -> Iterator[list[pa.Array]]:
        layout = self._layout
        positions = [self.names.index(column.name) for column in columns]
        n_rows, last_block = 0, None
        for content, offset in self._whole_records():
            block = _Block(content, offset, n_rows)
            types: dict[int, pa.DataType] = {}
            for position, column in zip(positions, columns, strict=True):
                is_wanted_twice = positions.count(position) > 1
                is_risky = column.parse_as == pa.int64() and may_hold_hexadecimal(content)
                types[position] = pa.binary() if is_wanted_twice or is_risky else column.parse_as
            cells = self._parse(block, types)
            if not len(cells[positions[0]]):
                continue
            context = BatchContext(
                partial(self._place_of_row, block),
                first_rows=layout.first_rows,
                has_semicolons=layout.grammar.delimiter == ";",
                guessed_encodings=self._text.guesses,
                repeats_header=partial(self._repeats_header, block),
            )
            n_rows, last_block = n_rows + len(cells[positions[0]]), block
            yield [c.convert(cells[p], context) for p, c in zip(positions, columns, strict=True)]
        if last_block:
            self._check_last_row(last_block, n_rows)

    def _whole_records(self) -> Iterator[tuple[bytes, int]]:
        offset = to_skip = self._layout.data_start
        rest = b""
        for lines in self._text.blocks():
            rest, to_skip = rest + lines[to_skip:], max(0, to_skip - len(lines))
            content, size = self._layout.grammar.whole_records(rest)
            if size:
                yield content, offset
            rest, offset = rest[size:], offset + size
            if len(rest) > MAX_LINE_BYTES:
                break
        if rest:
            raise InputError(
                f"A quote is never closed in line {self._text.line_at(offset):,} of "
                f"{self._text.part.name}: {quoted(_first_line(rest))}. Close or remove it. "
                "If that is the last line, the file may be truncated."
            )

    def _parse(self, block: _Block, types: dict[int, pa.DataType]) -> dict[int, pa.Array]:
        """Parse straight to the types if the block is clean, else to bytes for a closer look."""
        surplus = range(len(self.names), self._layout.width)
        types = types | dict.fromkeys(surplus, pa.binary())
        try:
            cells = self._arrow_parse(block.content, types, _THREAD_BYTES)
        except pa.ArrowInvalid:
            cells = None
        if cells is None or all(map(_may_have_blanks, cells.values())):
            content = self._layout.grammar.without_empty_rows(block.content) + b"\n"
            try:
                cells = self._arrow_parse(content, dict.fromkeys(types, pa.binary()), len(content))
            except pa.ArrowInvalid:
                raise self._ragged_error(block) from None
        if any(cell.strip() for i in surplus for cell in cells[i].drop_null().unique().to_pylist()):
            raise self._ragged_error(block)
        return cells

    def _arrow_parse(
        self, content: bytes, types: dict[int, pa.DataType], thread_bytes: int
    ) -> dict[int, pa.Array]:
        table = csv.read_csv(
            arrow_stream(content),
            csv.ReadOptions(
                column_names=[str(position) for position in range(self._layout.width)],
                block_size=thread_bytes,
                use_threads=thread_count() > 1,
            ),
            csv.ParseOptions(
                delimiter=self._layout.grammar.delimiter, newlines_in_values=b'"' in content
            ),
            csv.ConvertOptions(
                column_types={str(position): kind for position, kind in types.items()},
                include_columns=[str(position) for position in types],
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        return {position: table[str(position)].combine_chunks() for position in types}

    def _rows(self, block: _Block) -> Iterator[Record]:
        return (row for row in self._layout.grammar.records(block.content) if any(row.cells))

    def _repeats_header(self, block: _Block, index: int) -> bool:
        row = islice(self._rows(block), index, index + 1)
        return any(repeats_header(record.cells, self.names) for record in row)

    def _place_of_row(self, block: _Block, index: int) -> str:
        record = next(islice(self._rows(block), index, None), None)
        above = block.content[: record.start if record else 0]
        line = self._text.line_at(block.offset) + len(above.splitlines())
        return f"row {block.rows_before + index + 1:,} (line {line:,}) of {self._text.part.name}"

    def _ragged_error(self, block: _Block) -> InputError:
        width, n_names = self._layout.width, len(self.names)
        for index, (cells, start, end) in enumerate(self._rows(block)):
            if len(cells) == width and not any(cells[n_names:]):
                continue
            if repeats_header(cells, self.names):
                return second_table_error(self._place_of_row(block, index))
            is_long = len(cells) > width or any(cells[n_names:])
            cure = (
                f"Put quotes around values that hold {quoted(self._layout.grammar.delimiter)}."
                if is_long
                else "Complete or delete the row. If it is the last, the file may be truncated."
            )
            return InputError(
                f"There are too {'many' if is_long else 'few'} cells in "
                f"{self._place_of_row(block, index)}: {len(cells):,} where the table has "
                f"{n_names if is_long else width:,} columns. It reads "
                f"{quoted(_first_line(block.content[start:end]))}. {cure}"
            )
        return InputError(
            f"The rows from {self._place_of_row(block, 0)} on cannot be split into {width:,} "
            "columns. Save the file again as CSV."
        )

    def _check_last_row(self, block: _Block, n_rows: int) -> None:
        tail = block.content[-(1 << 14) :].rstrip(b' \t\r\n",;|').splitlines()[-1:]
        for record in self._layout.grammar.records(b"".join(tail).replace(b'"', b"") + b"\n"):
            if is_totals(record.cells, self._layout.first_rows):
                raise totals_error(self._place_of_row(block, n_rows - block.rows_before - 1))


def _may_have_blanks(cells: pa.Array) -> bool:
    """If every column read may, some row may be wholly empty."""
    if cells.null_count:
        return True
    text = cells.dictionary if pa.types.is_dictionary(cells.type) else cells
    if not (pa.types.is_string(text.type) or pa.types.is_binary(text.type)):
        return False
    return pc.match_substring_regex(text, r"^[ \t\x1a]*$").true_count > 0


def _first_line(content: bytes) -> str:
    return content[:200].splitlines()[0].decode(errors="replace")
