"""Words and tables for one output: in its language, and cut to its length."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from rarescore.report.fields import Field
from rarescore.report.language import Words
from rarescore.report.tables import Cell, Table, cell_of

SUMMARY_ROWS = 40


class Writer(Words):
    def __init__(
        self, lang: str, field: Field, most_rows: int | None = None, *, log_fpr: bool = False
    ) -> None:
        super().__init__(lang, field)
        self.most_rows, self.log_fpr = most_rows, log_fpr

    def uncut(self) -> Writer:
        return Writer(self.lang, self.field)

    def cell(self, key: str, **values: Any) -> Cell:
        return Cell(self(key, **values))

    def threshold(self, text: str | None) -> Cell:
        return self.cell("word.flag_nothing") if text is None else Cell(text, "threshold")

    def table(
        self, title: str, rows: Sequence[Any], columns: str, *notes: str, **look: bool
    ) -> Table:
        """Of mappings or named tuples. `columns` has their keys, with spaces between."""
        keys, shown = columns.split(), rows[: self.most_rows]
        if len(shown) < len(rows):
            notes = (*notes, self("note.cut", shown=len(shown), total=len(rows)))
        records = (row if isinstance(row, Mapping) else row._asdict() for row in shown)
        cells = [[cell_of(record.get(key), key) for key in keys] for record in records]
        headings = [self(f"column.{key}") for key in keys]
        return Table(self(f"table.{title}"), headings, cells, notes, **look)

    def signed(self, table: Table, direction: str) -> Table:
        """Says which side of a threshold is flagged. Programs read a workbook by its headings."""
        if self.most_rows is None:
            return replace(table, notes=[*table.notes, self(f"note.flags_{direction}")])
        plain, signed = self("column.threshold"), self(f"column.threshold_{direction}")
        return replace(table, headings=[signed if h == plain else h for h in table.headings])

    def explained(self, values: Mapping[str, Any]) -> list[dict[str, Cell]]:
        """A row for each metric: its name, its value and what it means."""
        return [
            {
                "figure": self.cell(f"column.{name}"),
                "value": cell_of(value, name),
                "meaning": self.cell(f"meaning.{name}"),
            }
            for name, value in values.items()
        ]
