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
from rarescore.inputs.files.columns import BatchContext, CategoryColumn, NumberColumn, StoredColumn
from rarescore.inputs.files.file import File
from rarescore.inputs.files.finding import find_parts
from rarescore.inputs.files.formats import open_reader
from rarescore.inputs.files.parts import CopiedPart, Part, shown
from rarescore.inputs.files.reader import Reader
from rarescore.inputs.source import Wanted, listed

PREVIEW_ROWS = 10_000


class FileSource:
    """A `Source` that reads its files afresh on every pass, and refuses ones that changed.

    Its pickle holds where the files are and nothing of what is in them.
    """

    def __init__(self, file: File) -> None:
        self.file = file
        given = os.fsdecode(file.path)
        try:
            self._parts = find_parts(given)
        except OSError as error:
            raise InputError(f"{shown(given)} cannot be read: {error.strerror}.") from error
        self.name = "standard input" if given == "-" else Path(os.path.abspath(given)).name
        self.paths: tuple[Path, ...] = tuple(
            part.path for part in self._parts if not isinstance(part, CopiedPart)
        )
        self._check_same_columns()

    def __getstate__(self) -> dict[str, Any]:
        return {key: vars(self)[key] for key in ("file", "name", "paths", "_parts")}

    @cached_property
    def _opened(self) -> list[tuple[Part, Reader]]:
        opened = []
        for part in self._parts:
            part.check_unchanged()
            reader = open_reader(part, self.file)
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
        return None if None in counts else sum(filter(None, counts))

    @property
    def encoding_hint(self) -> str:
        """What was guessed, encoding or sheet, that could leave a column or label unfound."""
        return next(filter(None, (reader.hint() for _, reader in self._opened)), "")

    def batches(self, wanted: Sequence[Wanted]) -> Iterator[list[pa.Array]]:
        return self._read([self._column(name, kind) for name, kind in wanted])

    def _column(self, name: str, kind: str) -> StoredColumn:
        types = {r.stored_type(name) if name in r.names else None for _, r in self._opened}
        if kind == "number":
            return NumberColumn(name, self.file.decimal, types)
        return CategoryColumn(name, types)

    def preview(self) -> dict[str, pa.Array]:
        """The first rows of each column: numbers where all of them are, else as stored.

        A key that fewer than 1 in 100 of the first JSON lines have is left out.
        """
        common = {n for p, r in self._opened for n in (*r.common_names(), *p.folder_values)}
        names = [name for name in dict.fromkeys(self.columns) if name in common]
        batches, n_rows = [], 0
        for batch in self._read([StoredColumn(name) for name in names]) if names else ():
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

    def _read(self, columns: Sequence[StoredColumn]) -> Iterator[list[pa.Array]]:
        for part, reader in self._opened:
            part.check_unchanged()
            try:
                yield from _read_part(part, reader, columns)
            except InputError:
                # A file that is being rewritten looks damaged.
                part.check_unchanged()
                raise
            part.check_unchanged()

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
    part: Part, reader: Reader, columns: Sequence[StoredColumn]
) -> Iterator[list[pa.Array]]:
    from_folders = part.folder_values.keys() - reader.names
    stored = [column for column in columns if column.name not in from_folders]
    # With only folder columns wanted, some stored column must still give the number of rows.
    for batch in reader.read(stored or [StoredColumn(next(iter(reader.names), ""))]):
        arrays = dict(zip(stored, batch, strict=False))
        for column in columns:
            if column not in arrays:
                cells = pa.repeat(part.folder_values[column.name], len(batch[0]))
                arrays[column] = column.convert(cells, BatchContext(lambda _: part.name))
        if len(batch[0]):
            yield [arrays[column] for column in columns]
