"""The parts of a file, folder or glob as one table."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from rarescore.errors import InputError, option
from rarescore.inputs.files.columns import CategoryColumn, Column, NumberColumn, Origin
from rarescore.inputs.files.file import File
from rarescore.inputs.files.formats import Opener
from rarescore.inputs.files.parts import Part, PipedPart, find_parts, shown
from rarescore.inputs.files.reader import Reader
from rarescore.inputs.source import Wanted, listed

PREVIEW_ROWS = 10_000


class FileSource:
    """A `Source` that reads its files afresh on every pass, and refuses ones that changed."""

    def __init__(self, file: File) -> None:
        self.file = file
        given = os.fsdecode(file.path)
        self.name = "standard input" if given == "-" else given
        try:
            parts = find_parts(given)
        except OSError as error:
            raise InputError(f"{shown(given)} cannot be read: {error.strerror}.") from error
        self.paths: tuple[Path, ...] = tuple(
            part.path for part in parts if not isinstance(part, PipedPart)
        )
        opener = Opener(file)
        opened = [(part, opener.open(part)) for part in parts]
        self._guessed_encoding = opener.guessed_encoding
        # Spark writes an empty file for an empty partition.
        self._parts = [(part, reader) for part, reader in opened if reader.names]
        if not self._parts:
            raise InputError(f"There is no table in {parts[0].name}: it is empty.")
        self.columns = _names(*self._parts[0])
        for part, reader in self._parts[1:]:
            self._check_same_columns(part, _names(part, reader))

    @property
    def n_rows(self) -> int | None:
        """None unless the files state it."""
        counts = [reader.n_rows for _, reader in self._parts]
        return None if None in counts else sum(filter(None, counts))

    @property
    def encoding_hint(self) -> str:
        """What was guessed, encoding or sheet, that could leave a column or label unfound."""
        if self._guessed_encoding is None:
            return self._parts[0][1].hint()
        return (
            f"The file is not UTF-8 and was read as {self._guessed_encoding}, which is a guess. "
            f"If that is wrong, name its encoding, as in {option('encoding', 'big5')} or "
            f"{option('encoding', 'gbk')}."
        )

    def batches(self, wanted: Sequence[Wanted]) -> Iterator[list[pa.Array]]:
        return self._read(
            [
                NumberColumn(name, self.file.decimal) if kind == "number" else CategoryColumn(name)
                for name, kind in wanted
            ]
        )

    def preview(self) -> dict[str, pa.Array]:
        """The first rows of every column: numbers where all of them are, else as stored."""
        names = list(dict.fromkeys(self.columns))
        batches, n_rows = [], 0
        for batch in self._read([Column(name) for name in names]):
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
                return NumberColumn(name, decimal).convert(cells, Origin(str))
        return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells

    def _read(self, columns: Sequence[Column]) -> Iterator[list[pa.Array]]:
        for part, reader in self._parts:
            part.check_unchanged()
            try:
                yield from _read_part(part, reader, columns)
            except InputError:
                # A file that is being rewritten looks damaged.
                part.check_unchanged()
                raise
            part.check_unchanged()

    def _check_same_columns(self, part: Part, names: list[str]) -> None:
        lacking = [name for name in self.columns if name not in names]
        extra = [name for name in names if name not in self.columns]
        if lacking or extra:
            differences = [f"lacks {listed(lacking)}"] * bool(lacking)
            differences += [f"adds {listed(extra)}"] * bool(extra)
            raise InputError(
                f"The parts' columns differ: compared with {self._parts[0][0].name}, {part.name} "
                f"{' and '.join(differences)}. Use a glob that matches only the parts of one table."
            )


def _names(part: Part, reader: Reader) -> list[str]:
    return reader.names + [key for key in part.folder_values if key not in reader.names]


def _read_part(part: Part, reader: Reader, columns: Sequence[Column]) -> Iterator[list[pa.Array]]:
    stored = [column for column in columns if column.name in reader.names]
    # With only folder columns wanted, some stored column must still give the number of rows.
    for batch in reader.read(stored or [Column(reader.names[0])]):
        arrays = dict(zip(stored, batch, strict=False))
        for column in columns:
            if column not in arrays:
                cells = pa.repeat(part.folder_values[column.name], len(batch[0]))
                arrays[column] = column.convert(cells, Origin(lambda _: part.name))
        if len(batch[0]):
            yield [arrays[column] for column in columns]
