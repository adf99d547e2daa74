"""Writing tables into a workbook: real numbers, and text that can never become a formula."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from rich.cells import cell_len

from rarescore.report.formats import decimals_of, to_float
from rarescore.report.language import Words
from rarescore.report.tables import Cell, Table

_HEADING = {"bold": True, "font_color": "#ffffff", "bg_color": "#1f4e6e", "valign": "vcenter"}
_EXCEL_DIGITS = 15
_MOST_SHARED = 4  # decimals that one tiny value may force on the rest of its column
_WIDEST_COLUMN, _WIDEST_HEADING = 60, 16


class Sheets:
    def __init__(self, book: Any, words: Words) -> None:
        self.book = book
        self.words = words
        self._formats: dict[tuple[tuple[str, Any], ...], Any] = {}

    def _format(self, **look: Any) -> Any:
        key = tuple(look.items())
        if key not in self._formats:
            self._formats[key] = self.book.add_format(look)
        return self._formats[key]

    def add(self, title: str) -> Any:
        sheet = self.book.add_worksheet(title)
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        sheet.set_header("&L&A")  # the sheet's name
        return sheet

    def write_text(self, sheet: Any, row: int, column: int, text: str, **look: Any) -> None:
        text = text.encode(errors="backslashreplace").decode()  # XML has no lone surrogates
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter takes such a string for its own markup, unless it comes in pieces.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:], self._format(**look))
        elif text:
            sheet.write_string(row, column, text, self._format(**look))

    def add_table(self, table: Table) -> Any:
        sheet = self.add(table.title)
        sheet.hide_gridlines(1)  # shown on screen, not in print
        sheet.freeze_panes(1, 1)
        sheet.repeat_rows(0)
        heading_lines = 1
        for index, (heading, cells) in enumerate(self._with_limits_apart(table)):
            needed = self._write_column(sheet, index, heading, cells)
            width = min(max(needed, min(cell_len(heading), _WIDEST_HEADING), 1), _WIDEST_COLUMN)
            sheet.set_column(index, index, width + 3)
            heading_lines = max(heading_lines, math.ceil(cell_len(heading) / width))
        sheet.set_row(0, 15 * min(heading_lines, 4) + 6)
        for row, note in enumerate(table.notes, start=len(table.rows) + 2):
            self.write_text(sheet, row, 0, note, italic=True, font_color="#5a6673")
        return sheet

    def _with_limits_apart(self, table: Table) -> Iterator[tuple[str, Sequence[Cell]]]:
        for heading, cells in zip(table.headings, table.columns, strict=True):
            is_value = heading == self.words("column.value")
            heading = self.words("column.estimate") if is_value else heading
            yield heading, cells
            if any(cell.limits for cell in cells):
                for side, name in enumerate(("low", "high")):
                    limits = [_limit(cell, side) for cell in cells]
                    yield self.words(f"column.{name}", heading=heading), limits

    def _write_column(self, sheet: Any, column: int, heading: str, cells: Sequence[Cell]) -> int:
        """Write numbers of one style with the same decimals. Returns the width that they need."""
        is_numeric = any(cell.is_number for cell in cells)
        look: dict[str, Any] = {"align": "right"} if is_numeric else {"align": "left", "indent": 1}
        self.write_text(sheet, 0, column, heading, text_wrap=True, **look, **_HEADING)
        needs = [_decimals(cell) for cell in cells]
        shared: dict[str, int] = {}
        for cell, need in zip(cells, needs, strict=True):
            most = _MOST_SHARED - 2 if cell.style == "share" else _MOST_SHARED
            shared[cell.style] = max(shared.get(cell.style, 0), min(need or 0, most))
        width = 0
        for row, (cell, need) in enumerate(zip(cells, needs, strict=True), start=1):
            if need is None:
                text = cell.text if cell.is_number else str(cell.value)
                text = "" if cell.value is None or cell.value != cell.value else text
                self.write_text(sheet, row, column, text, **look | _text_look(cell))
            else:
                number = to_float(cell.value)
                decimals = need if cell.style == "threshold" else max(need, shared[cell.style])
                pattern = _number_format(cell.style, decimals)
                sheet.write_number(row, column, number, self._format(num_format=pattern, **look))
                text = f"{number:,.{min(decimals, _EXCEL_DIGITS + 5)}f}%"
            width = max(width, cell_len(text))
        return width


def _text_look(cell: Cell) -> dict[str, Any]:
    if cell.colours:
        return {"bold": True, "font_color": cell.colours[0], "bg_color": cell.colours[1]}
    return {"italic": True, "indent": 2} if cell.style == "aside" else {}


def _limit(cell: Cell, side: int) -> Cell:
    if cell.limits is None:
        return Cell(None)
    return Cell(cell.limits[side], "score" if cell.style == "threshold" else cell.style)


def _decimals(cell: Cell) -> int | None:
    """None for what must be text: words, infinities, and thresholds that Excel would round."""
    if not cell.is_number:
        return 0 if type(cell.value) is int and abs(cell.value) < 10**9 else None
    if not math.isfinite(number := to_float(cell.value)):
        return None
    if cell.style != "threshold":
        return decimals_of(number, cell.style)
    _, digits, exponent = Decimal(cell.value).as_tuple()
    return max(0, -int(exponent)) if len(digits) <= _EXCEL_DIGITS else None


def _number_format(style: str, decimals: int) -> str:
    if style == "p":
        return "[<0.001]0.0E+00;0.000"
    if decimals > _EXCEL_DIGITS:
        return "0.0#############E+00" if style == "threshold" else "0.00E+00"
    digits = "0." + "0" * decimals if decimals else "0"
    if style == "share":
        return digits + "%"
    return "#,##" + digits if style in ("count", "amount") else digits
