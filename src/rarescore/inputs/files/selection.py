"""Leaving out the rows and cells that `where` and `na_values` name.

Such cells are emptied before they are converted, so that nothing in them is refused, and the rows
go only afterwards, so that an error still finds its row in the file.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, time
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rarescore.errors import InputError, option, quoted
from rarescore.inputs.arrow import simplified, without_views
from rarescore.inputs.files.columns import BatchContext, CategoryColumn, NumberColumn, StoredColumn
from rarescore.inputs.files.header import second_table_error
from rarescore.inputs.files.missing_codes import MissingCodes
from rarescore.inputs.labels import folded
from rarescore.inputs.names import natural_order, plain_name
from rarescore.inputs.source import folded_text, listed

_MOST_LISTED = 12


class Condition(CategoryColumn):
    """A column of `where`. `met` marks the rows that it keeps, in the batch being read."""

    def __init__(
        self, name: str, stored_types: Collection[pa.DataType | None], values: Sequence[object]
    ) -> None:
        super().__init__(name, stored_types)
        self.met: pa.Array | None = None
        self._unseen = {_meaning(value): value for value in values}
        self._wanted = set(self._unseen)
        self._found: set[Any] = set()

    def convert(self, cells: pa.Array, context: BatchContext) -> pa.Array:
        values = simplified(super().convert(cells, context))
        if pa.types.is_floating(values.type):  # a float32 is the number that it prints as
            values = values.cast(pa.string())
        if values.type == pa.uuid():
            values = self._as_text(values, context)
        coded = getattr(values, "storage", values).dictionary_encode()
        codes = pc.unique(coded.indices)
        kept = []
        for code, value in zip(
            codes.to_pylist(), coded.dictionary.take(codes).to_pylist(), strict=True
        ):
            meaning = _meaning(value)
            if value == self.name:
                row = pc.index(coded.indices, code).as_py()
                if context.repeats_header(row):
                    raise second_table_error(context.place(row))
            if len(self._found) <= _MOST_LISTED:
                self._found.add("" if value is None else plain_name(value))
            if meaning in self._wanted:
                self._unseen.pop(meaning, None)
                kept.append(code)
        self.met = pc.is_in(coded.indices, pa.array(kept, codes.type))
        return self.met

    def check_all_seen(self) -> None:
        if self._unseen and self._found:
            found = sorted(self._found, key=natural_order)
            more = " and others" if len(found) > _MOST_LISTED else ""
            raise InputError(
                f"No row has {listed(list(self._unseen.values()))} in column {quoted(self.name)}, "
                f"which holds {listed(found[:_MOST_LISTED])}{more}. Give {option('where')} one of "
                "its values."
            )


class Selection:
    """What one pass over a source leaves out. Its `conditions` are read before other columns."""

    def __init__(self, conditions: Sequence[Condition], na_values: Sequence[object]) -> None:
        self.conditions = conditions
        self._codes = MissingCodes(na_values) if na_values else None
        self.n_left_out = self._n_kept = 0

    def blanked(self, cells: pa.Array) -> pa.Array:
        kept = self._kept_rows()
        return self.without_codes(cells if kept is None else _only(kept, cells))

    def kept(self, arrays: Mapping[StoredColumn, pa.Array]) -> list[pa.Array]:
        """The converted batch without the rows that are left out."""
        # Only now is "9,999" a number, and a sheet's stored numbers pass by the conversion.
        batch = [
            self.without_codes(cells) if isinstance(column, NumberColumn) else cells
            for column, cells in arrays.items()
        ]
        if (kept := self._kept_rows()) is not None:
            batch = [without_views(cells).filter(kept) for cells in batch]
        self.leave_out(0 if kept is None else kept.false_count)
        self._n_kept += len(batch[0])
        return batch

    def keeps_part(self, met: Sequence[pa.Array]) -> bool:
        """Whether a part's folders meet the conditions on them, which have just read one row."""
        self.leave_out(0)
        return all(each.true_count for each in met)

    def leave_out(self, n_rows: int) -> None:
        """Count these rows, and end the batch."""
        self.n_left_out += n_rows
        for condition in self.conditions:
            condition.met = None

    def check_whole(self) -> None:
        for condition in self.conditions:
            condition.check_all_seen()
        if self.n_left_out and not self._n_kept:
            names = listed([condition.name for condition in self.conditions])
            raise InputError(
                f"No row meets the conditions on {names} together. Give {option('where')} fewer "
                "columns, or other values."
            )

    def _kept_rows(self) -> pa.Array | None:
        kept = None
        for condition in self.conditions:
            if condition.met is not None:
                kept = condition.met if kept is None else pc.and_(kept, condition.met)
        return kept

    def without_codes(self, cells: pa.Array) -> pa.Array:
        if self._codes is None:
            return cells
        found = self._codes.found_in(cells)
        return _only(pc.invert(found.fill_null(False)), cells) if found.true_count else cells


class SelectedCells(StoredColumn):
    selection: Selection

    def convert(self, cells: pa.Array, context: BatchContext) -> pa.Array:
        cells, parse_as = self.selection.blanked(cells), self.parse_as
        values = super().convert(cells, context)
        if cells.null_count == len(cells):  # a batch that is all left out shows nothing of the next
            self.parse_as = parse_as
        return values


class SelectedNumbers(SelectedCells, NumberColumn):
    pass


class SelectedCategories(SelectedCells, CategoryColumn):
    def check_exact(self, floats: pa.Array, context: BatchContext) -> None:
        super().check_exact(self.selection.blanked(floats), context)


def _only(kept: pa.Array, cells: pa.Array) -> pa.Array:
    """The cells, null where they are not kept."""
    rows = pc.if_else(kept, pa.array(np.arange(len(cells), dtype=np.int32)), None)
    cells = without_views(cells).take(rows)
    if not pa.types.is_dictionary(cells.type) or cells.type.ordered:
        return cells
    used = pc.unique(cells.indices).drop_null().sort()
    return pa.DictionaryArray.from_arrays(
        pc.index_in(cells.indices, used), cells.dictionary.take(used)
    )


def _meaning(value: object) -> object:
    """As for a label, except that "NA" is not an empty cell: it may be Namibia."""
    if isinstance(value, datetime) and value == value and value.time() == time():
        value = value.date()
    text = "" if value is None or value != value else str(plain_name(value))
    meaning = folded(text.removesuffix(" 00:00:00"))
    return folded_text(text) if meaning is None else meaning
