"""Reading a sheet of a workbook."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import python_calamine as calamine

from rarescore.errors import InputError, option, quoted
from rarescore.inputs.files import header
from rarescore.inputs.files.cells import from_bytes, from_floats
from rarescore.inputs.files.columns import BatchContext, CategoryColumn, NumberColumn, StoredColumn
from rarescore.inputs.files.file import File
from rarescore.inputs.files.parts import Part
from rarescore.inputs.files.reader import Reader, refusing_damage
from rarescore.inputs.files.sheet_xml import inspect_sheet
from rarescore.inputs.source import listed

_NUMBERS = (float, int)


class _Sheet:
    def __init__(self, part: Part, workbook: Any, name: str) -> None:
        self.name = name
        uncalculated = inspect_sheet(part, name)
        try:
            self._cells = workbook.get_sheet_by_name(name, load_merged_cells=True)
        except calamine.MergedCellsNotSupported:
            self._cells = workbook.get_sheet_by_name(name, load_merged_cells=False)
        # Rows and columns are counted from the first that holds anything.
        start: tuple[int, int] = self._cells.start or (0, 0)
        self.top, self._left = start
        self.uncalculated = {
            column - self._left: [row - self.top for row in rows]
            for column, rows in uncalculated.items()
        }
        self.first_rows = header.FirstRows([_texts(row) for row in self.rows(header.SAMPLE_ROWS)])

    def rows(self, most: int | None = None) -> list[list[Any]]:
        """A cell merged downwards gives its value to each row that is in use."""
        rows = self._cells.to_python(nrows=most)
        with suppress(calamine.MergedCellsNotSupported):
            merged = self._cells.merged_cell_ranges
            used = [index for index, row in enumerate(rows) if _is_filled(row)] if merged else []
            for (top, left), (bottom, _) in merged:
                top, bottom, left = top - self.top, bottom - self.top, left - self._left
                if top >= 0 and left >= 0:
                    for index in used[bisect_right(used, top) : bisect_right(used, bottom)]:
                        rows[index][left : left + 1] = rows[top][left : left + 1]
        return rows

    def table_header(self) -> header.Row | None:
        """None for a sheet of notes, which has no column of numbers."""
        first = self.first_rows
        return first.rows[first.header_row()] if first.numeric and len(first.body) > 2 else None


class WorkbookReader(Reader):
    def __init__(self, part: Part, file: File) -> None:
        self._part = part
        with refusing_damage(part), part.open() as stream:
            workbook = calamine.CalamineWorkbook.from_filelike(stream)
            sheet = self._choose_sheet(workbook, file.sheet)
            self._rows = sheet.rows()
        self._sheet, self._top, self._uncalculated = sheet.name, sheet.top, sheet.uncalculated
        self._other_sheets = [name for name in workbook.sheet_names if name != sheet.name]
        sample = sheet.first_rows
        self.names = []
        if not any(map(any, sample.rows)):
            return
        if file.header:
            names_row = sample.header_row()
            sample.check_names(names_row, part.name)
            self.names, first = list(sample.rows[names_row]), names_row + 1
        else:
            self.names, first = header.numbered_names(sample.width), sample.first_data_row()
        self._first_rows = sample.rows[first:]
        # A note to the right of the named columns makes no row.
        width = max(i for i, name in enumerate(self.names, 1) if name)
        self._data_rows = [
            index
            for index, row in enumerate(self._rows[first:], first)
            if type(row[0]) is float or _is_filled(row[:width])
        ]
        self.n_rows = len(self._data_rows)

    def hint(self) -> str:
        if not self._other_sheets:
            return ""
        return (
            f"That is in the sheet {quoted(self._sheet)}. {option('sheet')} chooses another: "
            f"{listed(self._other_sheets)}."
        )

    def read(self, columns: Sequence[StoredColumn]) -> Iterator[list[pa.Array]]:
        if not self._data_rows:
            return
        if header.is_totals(self._texts_of_row(-1), self._first_rows):
            raise header.totals_error(self._place_of_row(-1))
        context = BatchContext(
            self._place_of_row,
            first_rows=self._first_rows,
            repeats_header=lambda i: header.repeats_header(self._texts_of_row(i), self.names),
        )
        yield [self._converted(column, context) for column in columns]

    def _converted(self, column: StoredColumn, context: BatchContext) -> pa.Array:
        position = self.names.index(column.name)
        cells = [self._rows[index][position] for index in self._data_rows]
        if not isinstance(column, NumberColumn | CategoryColumn):
            return _text_array(cells)
        self._check_calculated(column.name, self._uncalculated.get(position, []))
        # Stored numbers never pass through text, where the decimal mark may be another.
        are_numbers = set(map(type, cells)).issubset(_NUMBERS)
        stored = from_floats(
            cells if are_numbers else [cell if type(cell) in _NUMBERS else None for cell in cells]
        )
        if isinstance(column, CategoryColumn):
            column.check_exact(stored, context)
            if not are_numbers:
                return column.convert(_text_array(cells), context)
            coded = stored.dictionary_encode()
            text = _text_array(coded.dictionary.to_pylist()).take(coded.indices)
            return column.convert(text, context)
        if are_numbers:
            text = pa.nulls(len(cells), pa.string())
        else:
            text = _text_array(["" if type(cell) in _NUMBERS else cell for cell in cells])
        written = column.convert(text, context)
        try:
            # A sheet stores every number as a float. Whole ones become integers, as from text.
            return pc.coalesce(stored.cast(written.type), written)
        except pa.ArrowInvalid:
            return pc.coalesce(stored, written.cast(pa.float64(), safe=False))

    def _check_calculated(self, name: str, rows: list[int]) -> None:
        for row in rows:
            index = bisect_left(self._data_rows, row)
            if self._data_rows[index : index + 1] == [row]:
                raise InputError(
                    f"Column {quoted(name)} holds a formula that was never calculated, at "
                    f"{self._place_of_row(index)}. Open the workbook in a spreadsheet program, "
                    "recalculate it and save it."
                )

    def _choose_sheet(self, workbook: Any, asked: str | int | None) -> _Sheet:
        names: list[str] = workbook.sheet_names
        if asked is not None:
            spellings = {str(position): name for position, name in enumerate(names, 1)}
            if isinstance(asked, str):
                spellings |= {name.strip().casefold(): name for name in names}
            if found := spellings.get(str(asked).strip().casefold()):
                return _Sheet(self._part, workbook, found)
            raise InputError(
                f"{self._part.name} has no sheet {quoted(asked)}. Its sheets are {listed(names)}."
            )
        shown = [
            about.name
            for about in workbook.sheets_metadata
            if about.visible == calamine.SheetVisibleEnum.Visible
            and about.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        sheets = (_Sheet(self._part, workbook, name) for name in shown or names[:1])
        first = next(sheets)
        chosen = first if first.table_header() else next(filter(_Sheet.table_header, sheets), first)
        if alike := [
            sheet.name for sheet in sheets if sheet.table_header() == chosen.table_header()
        ]:
            raise InputError(
                f"The sheets {listed([chosen.name, *alike])} of {self._part.name} have the same "
                f"columns. Choose one, as in {option('sheet', chosen.name)}, or put their rows on "
                "one sheet if they are one table."
            )
        return chosen

    def _texts_of_row(self, index: int) -> header.Row:
        return _texts(self._rows[self._data_rows[index]])

    def _place_of_row(self, index: int) -> str:
        line = self._top + self._data_rows[index] + 1
        return f"row {line:,} of the sheet {quoted(self._sheet)} in {self._part.name}"


def _text_array(cells: list[Any]) -> pa.Array:
    return from_bytes([_text(cell).encode() for cell in cells], pa.string())


def _is_filled(row: list[Any]) -> bool:
    return any(type(cell) is not str or cell.strip() for cell in row)


def _texts(cells: list[Any]) -> list[str]:
    return [_text(cell) for cell in cells]


def _text(cell: Any) -> str:
    if type(cell) is float:
        # A spreadsheet shows 15 digits, so 0.1 + 0.2 and 0.3 are one value to its user.
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    return str(cell).lower() if type(cell) is bool else str(cell).strip()
