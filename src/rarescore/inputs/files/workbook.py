"""Reading a sheet of a workbook."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, Literal

import fastexcel
import pyarrow as pa
import pyarrow.compute as pc

from rarescore.errors import InputError, option, quoted
from rarescore.inputs.files.columns import Column, NumberColumn, Origin
from rarescore.inputs.files.file import File
from rarescore.inputs.files.header import (
    SAMPLE_ROWS,
    Row,
    Sample,
    is_totals,
    numbered_names,
    totals_error,
)
from rarescore.inputs.files.numbers import null_where
from rarescore.inputs.files.parts import Part
from rarescore.inputs.files.reader import Reader, refusing_damage
from rarescore.inputs.source import listed


class WorkbookReader(Reader):
    def __init__(self, part: Part, file: File) -> None:
        self._part = part
        with refusing_damage(part):
            workbook = self._open()
            self._sheet = self._choose_sheet(workbook, file.sheet)
            self._text = _load(workbook, self._sheet, "string")
        self._other_sheets = [name for name in workbook.sheet_names if name != self._sheet]
        sample = Sample(_rows(self._text[:SAMPLE_ROWS]))
        self.names = []
        if not sample.width:
            return
        if file.header:
            header = sample.header_row()
            sample.check_names(header, part.name)
            self.names, first = list(sample.rows[header]), header + 1
        else:
            self.names, first = numbered_names(sample.width), sample.first_data_row()
        self._first_rows = sample.rows[first:]
        are_filled = (pc.match_substring_regex(cells, r"\S") for cells in self._text.columns)
        filled = pc.indices_nonzero(reduce(pc.or_kleene, are_filled))
        self._data_rows = filled[sum(map(any, sample.rows[:first])) :]
        self.n_rows = len(self._data_rows)

    def hint(self) -> str:
        if not self._other_sheets:
            return ""
        return (
            f"That is in the sheet {quoted(self._sheet)}. {option('sheet')} chooses another: "
            f"{listed(self._other_sheets)}."
        )

    def read(self, columns: Sequence[Column]) -> Iterator[list[pa.Array]]:
        text = self._text.take(self._data_rows)
        if not text.num_rows:
            return
        if is_totals(_rows(text[-1:])[0], self._first_rows):
            raise totals_error(self._place_of_row(text.num_rows - 1))
        origin = Origin(self._place_of_row, first_rows=self._first_rows)
        stored = self._stored_numbers([c.name for c in columns if isinstance(c, NumberColumn)])
        batch = []
        for column in columns:
            cells = text[self.names.index(column.name)]
            if isinstance(column, NumberColumn):
                numbers = stored[column.name]
                written = column.convert(null_where(numbers.is_valid(), cells), origin)
                batch.append(_merged(numbers, written))
            else:
                batch.append(column.convert(cells, origin))
        yield batch

    def _stored_numbers(self, names: list[str]) -> dict[str, pa.Array]:
        """The cells that hold real numbers, which fastexcel would round on the way to text."""
        if not names:
            return {}
        with refusing_damage(self._part):
            workbook = self._open()
            # As floats, text such as 1.234 is parsed too. As booleans, only real numbers are.
            floats = _load(workbook, self._sheet, "float").take(self._data_rows)
            truths = _load(workbook, self._sheet, "boolean").take(self._data_rows)
        positions = {name: self.names.index(name) for name in names}
        return {name: null_where(truths[i].is_null(), floats[i]) for name, i in positions.items()}

    def _open(self) -> Any:
        with self._part.open() as stream:
            return fastexcel.read_excel(stream.read())

    def _choose_sheet(self, workbook: Any, asked: str | int | None) -> str:
        names: list[str] = workbook.sheet_names
        if asked is not None:
            spellings = {str(position): name for position, name in enumerate(names, 1)}
            if isinstance(asked, str):
                spellings |= {name.strip().casefold(): name for name in names}
            if found := spellings.get(str(asked).strip().casefold()):
                return found
            raise InputError(
                f"{self._part.name} has no sheet {quoted(asked)}. Its sheets are {listed(names)}."
            )
        headers = {name: _table_header(workbook, name) for name in names} if names[1:] else {}
        first = next((name for name in headers if headers[name]), names[0])
        alike = [name for name in headers if headers[name] and headers[name] == headers[first]]
        if len(alike) > 1:
            raise InputError(
                f"The sheets {listed(alike)} of {self._part.name} have the same columns. "
                f"Choose one, as in {option('sheet', first)}."
            )
        return first

    def _place_of_row(self, index: int) -> str:
        line = self._data_rows[index].as_py() + 1
        return f"row {line:,} of the sheet {quoted(self._sheet)} in {self._part.name}"


def _load(workbook: Any, name: str, kind: Literal["string", "float", "boolean"]) -> pa.RecordBatch:
    return workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind).to_arrow()


def _rows(text: pa.RecordBatch) -> list[Row]:
    columns = [[(cell or "").strip() for cell in cells.to_pylist()] for cells in text.columns]
    return list(zip(*columns, strict=True))


def _table_header(workbook: Any, name: str) -> Row | None:
    """None for a sheet that is hidden, or holds a chart or notes and no column of numbers."""
    try:
        sheet = workbook.load_sheet(name, header_row=None, n_rows=SAMPLE_ROWS, dtypes="string")
    except fastexcel.FastExcelError:
        return None
    sample = Sample(_rows(sheet.to_arrow()))
    is_table = sheet.visible == "visible" and sample.numeric and len(sample.body) > 2
    return sample.rows[sample.header_row()] if is_table else None


def _merged(stored: pa.Array, written: pa.Array) -> pa.Array:
    """A sheet stores every number as a float. Whole ones come back as integers, as from text."""
    try:
        return pc.coalesce(stored.cast(written.type), written)
    except pa.ArrowInvalid:
        return pc.coalesce(stored, written.cast(pa.float64(), safe=False))
