"""Formats that keep each column as an array of its own, so that lengths may differ."""

from __future__ import annotations

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa

from rarescore.errors import InputError, quoted
from rarescore.inputs.files.columns import BatchContext, StoredColumn
from rarescore.inputs.files.parts import Part
from rarescore.inputs.files.reader import Reader, place_of_row

BATCH_ROWS = 1 << 19
MOST_COLUMNS = 10_000


class ArraysReader(Reader):
    """Arrays that are not in use may have any length, as class names or a loss by epoch do."""

    def __init__(self, part: Part, lengths: Sequence[tuple[str, int]]) -> None:
        self._part = part
        self._lengths = dict(lengths)
        self.names = [name for name, _ in lengths]
        if len(distinct := set(self._lengths.values())) == 1:
            self.n_rows = distinct.pop()

    def common_names(self) -> list[str]:
        """The longest columns that have a second beside them, if any do."""
        counts = Counter(self._lengths.values())
        length = max(counts, key=lambda n: (n > 1, counts[n] > 1, n), default=0)
        return [name for name in self.names if self._lengths[name] == length]

    def read(self, columns: Sequence[StoredColumn]) -> Iterator[list[pa.Array]]:
        first, *others = names = [column.name for column in columns]
        for name in names:
            self._check_readable(name)
        for other in others:
            if self._lengths[other] != self._lengths[first]:
                raise InputError(
                    f"In {self._part.name}, {quoted(first)} has {self._lengths[first]:,} values "
                    f"and {quoted(other)} has {self._lengths[other]:,}. Name columns that have one "
                    "value for each row."
                )
        n_rows = 0
        for batch in self._batches(names):
            context = self._context(n_rows)
            yield [c.convert(cells, context) for c, cells in zip(columns, batch, strict=True)]
            n_rows += len(batch[0])

    def _check_readable(self, name: str) -> None:
        """Refuse an array that cannot be a column, now that it is in use."""

    def _context(self, rows_before: int) -> BatchContext:
        return BatchContext(place_of_row(self._part, rows_before))

    @abstractmethod
    def _batches(self, names: Sequence[str]) -> Iterator[list[pa.Array]]: ...


def numbered_columns(name: str, width: int) -> list[str]:
    """The names of a matrix's columns, counted from 0 as its classes are."""
    return [name] if width == 1 else [f"{name}_{position}" for position in range(width)]
