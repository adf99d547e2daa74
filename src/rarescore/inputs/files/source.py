"""The parts of a file, folder or glob as one table."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from rarescore.errors import InputError
from rarescore.inputs.files.address import Address
from rarescore.inputs.files.columns import BatchContext, NumberColumn, StoredColumn
from rarescore.inputs.files.delta import DeltaPart, DeltaReader
from rarescore.inputs.files.file import File, as_list
from rarescore.inputs.files.finding import find_parts
from rarescore.inputs.files.formats import open_reader
from rarescore.inputs.files.parts import Part, shown
from rarescore.inputs.files.reader import Reader
from rarescore.inputs.files.selection import (
    Condition,
    SelectedCategories,
    SelectedCells,
    SelectedNumbers,
    Selection,
)
from rarescore.inputs.source import Wanted, find_column, listed

PREVIEW_ROWS = 10_000


class FileSource:
    """A `Source` that reads its files afresh on every pass, and refuses ones that changed.

    Its pickle holds where the files are and nothing of what is in them. `where` is the file's
    filter by the columns' own names. After a whole pass, `left_out` has the rows that it left out.
    """

    in_file = True

    def __init__(self, file: File) -> None:
        self.file = file
        given = os.fsdecode(file.path)
        try:
            self._parts = find_parts(file.path if isinstance(file.path, Address) else given)
        except OSError as error:
            raise InputError(f"{shown(given)} cannot be read: {error.strerror}.") from error
        self.name = "standard input" if given == "-" else Path(os.path.abspath(given)).name
        self.paths: tuple[Path, ...] = tuple(part.path for part in self._parts if part.is_local)
        self._check_same_columns()
        self.left_out: dict[str, int] = {}
        self.where: dict[str, list[Any]] = {}
        for asked, values in (file.where or {}).items():
            name = find_column(asked, self.columns, hint=self.encoding_hint)
            self.where.setdefault(name, []).extend(as_list(values))

    def __getstate__(self) -> dict[str, Any]:
        kept = ("file", "name", "paths", "where", "left_out", "_parts")
        return {key: vars(self)[key] for key in kept}

    @cached_property
    def _opened(self) -> list[tuple[Part, Reader]]:
        opened = []
        for part in self._parts:
            part.check_unchanged()
            reader = (
                DeltaReader(part) if isinstance(part, DeltaPart) else open_reader(part, self.file)
            )
            # Spark writes an empty file for an empty partition.
            if reader.names or reader.omits_empty_columns:
                opened.append((part, reader))
        return opened

    @cached_property
    def columns(self) -> list[str]:
        first, *others = [_names(part, reader) for part, reader in self._opened] or [[]]
        known = set(first)
        return first + list(dict.fromkeys(n for names in others for n in names if n not in known))

    @property
    def n_rows(self) -> int | None:
        """None unless the files state it."""
        counts = [reader.n_rows for _, reader in self._opened]
        return None if None in counts or self.where else sum(filter(None, counts))

    @property
    def encoding_hint(self) -> str:
        """What was guessed, encoding or sheet, that could leave a column or label unfound."""
        return next(filter(None, (reader.hint() for _, reader in self._opened)), "")

    def batches(self, wanted: Sequence[Wanted]) -> Iterator[list[pa.Array]]:
        return self._read([self._column(name, kind) for name, kind in wanted])

    def _column(self, name: str, kind: str) -> SelectedCells:
        if kind == "number":
            return SelectedNumbers(name, self.file.decimal, self._types(name))
        return SelectedCategories(name, self._types(name))

    def _types(self, name: str) -> set[pa.DataType | None]:
        return {r.stored_type(name) if name in r.names else None for _, r in self._opened}

    def preview(self) -> dict[str, pa.Array]:
        """The first rows of each column: numbers where all of them are, else as stored.

        A key that fewer than 1 in 100 of the first JSON lines have is left out.
        """
        common = {n for p, r in self._opened for n in (*r.common_names(), *p.folder_values)}
        names = [name for name in dict.fromkeys(self.columns) if name in common]
        batches, n_rows = [], 0
        for batch in self._read([SelectedCells(name) for name in names]) if names else ():
            batches.append([cells[: PREVIEW_ROWS - n_rows] for cells in batch])
            n_rows += len(batch[0])
            if n_rows >= PREVIEW_ROWS:
                break
        return {
            name: self._previewed(name, [batch[i] for batch in batches])
            for i, name in enumerate(names)
        }

    def _previewed(self, name: str, pieces: list[pa.Array]) -> pa.Array:
        if not pieces:
            return pa.nulls(0, pa.string())
        if len({piece.type for piece in pieces}) > 1:
            try:
                pieces = [piece.cast(pa.string()) for piece in pieces]
            except pa.ArrowException:
                pieces = pieces[:1]
        cells = pa.concat_arrays(pieces)
        # A column whose decimal mark is unclear is still numbers, and worth guessing.
        for decimal in (self.file.decimal, "."):
            with suppress(InputError):
                return NumberColumn(name, decimal).convert(cells, BatchContext(str))
        return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells

    def _read(self, columns: Sequence[SelectedCells]) -> Iterator[list[pa.Array]]:
        conditions = [Condition(name, self._types(name), self.where[name]) for name in self.where]
        codes = self.file.na_values
        selection = Selection(conditions, [] if codes is None else as_list(codes))
        for column in columns:
            column.selection = selection
        for part, reader in self._opened:
            part.check_unchanged()
            try:
                yield from _read_part(part, reader, columns, selection)
            except InputError:
                # A file that is being rewritten looks damaged.
                part.check_unchanged()
                raise
            part.check_unchanged()
        selection.check_whole()
        self.left_out = {"where": selection.n_left_out} if conditions else {}

    def _check_same_columns(self) -> None:
        if not self.columns:
            raise InputError(f"There is no table in {self._parts[0].name}: it is empty.")
        for part, reader in self._opened:
            names = set(_names(part, reader))
            lacking = [name for name in self.columns if name not in names]
            if lacking and not reader.omits_empty_columns:
                other = next(p for p, r in self._opened if lacking[0] in _names(p, r))
                raise InputError(
                    f"The parts' columns differ: {part.name} lacks {listed(lacking)}, unlike "
                    f"{other.name}. If they are one table, save them with the same columns. If "
                    "not, use a glob that matches only the parts of the table you need."
                )


def _names(part: Part, reader: Reader) -> list[str]:
    return reader.names + [key for key in part.folder_values if key not in reader.names]


def _read_part(
    part: Part, reader: Reader, columns: Sequence[StoredColumn], selection: Selection
) -> Iterator[list[pa.Array]]:
    from_folders = part.folder_values.keys() - reader.names

    def from_folder(column: StoredColumn, n_rows: int) -> pa.Array:
        cells = pa.repeat(part.folder_values[column.name], n_rows)
        return column.convert(cells, BatchContext(lambda _: part.name))

    on_cells = [each for each in selection.conditions if each.name not in from_folders]
    on_folders = [each for each in selection.conditions if each.name in from_folders]
    is_kept = selection.keeps_part([from_folder(each, 1) for each in on_folders])
    if not is_kept:
        # The other conditions still have to learn which values there are.
        if reader.n_rows is not None and not on_cells:
            selection.leave_out(reader.n_rows)
            return
        columns = []
    stored = [*on_cells, *(column for column in columns if column.name not in from_folders)]
    # With only folder columns wanted, some stored column must still give the number of rows.
    for batch in reader.read(stored or [StoredColumn(next(iter(reader.names), ""))]):
        arrays, n_rows = dict(zip(stored, batch, strict=False)), len(batch[0])
        if not is_kept:
            selection.leave_out(n_rows)
            continue
        kept = selection.kept(
            {
                each: arrays[each] if each in arrays else from_folder(each, n_rows)
                for each in columns
            }
        )
        if len(kept[0]):
            yield kept
