"""Checked rows, wherever they live, and the one way to visit them: batch by batch."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any, Protocol, TypeVar

import numpy as np

from rarescore.arrays import Array, Bools
from rarescore.inputs.kinds import Kind, Reading

Result = TypeVar("Result")
Merge = Callable[[Any, Any], Any]
Derive = Callable[["Batch"], Array]
Names = dict[str, list[Any]]

# Fewer rows than this are not worth a second thread.
ONE_BATCH = 1 << 17


class Batch:
    """Some rows. A column is fetched when first asked for; `seed` tells batches apart."""

    def __init__(
        self,
        fetch: Callable[[str], Array],
        size: int,
        seed: int = 0,
        derived: Mapping[str, Derive] | None = None,
    ) -> None:
        self._fetch, self._derived = fetch, derived or {}
        self._columns: dict[str, Array] = {}
        self.size, self.seed = size, seed

    def __getitem__(self, key: str) -> Array:
        if key not in self._columns:
            derive = self._derived.get(key)
            self._columns[key] = derive(self) if derive else self._fetch(key)
        return self._columns[key]

    def taken(self, rows: Array) -> Batch:
        """The rows at these places."""
        return Batch(lambda key: self[key].take(rows), len(rows))


class Batches(Protocol):
    def reduce(self, work: Callable[[Batch], Any], merge: Merge, at_least: int = 0) -> Any:
        """Merge `work(batch)` over the batches, in an order that the thread count cannot change.

        `at_least` asks for batches of that many rows, for work with a high cost per batch.
        """


class StoredColumns(Batches, Protocol):
    """Columns in memory, in a spool or on a cluster."""

    @property
    def streamed(self) -> bool: ...

    def kinds(self, columns: Mapping[str, object]) -> dict[str, Kind]:
        """What each of these further columns holds. They are given by name or as values."""

    def with_columns(self, readings: Mapping[str, Reading]) -> tuple[StoredColumns, Names]:
        """Add columns by key, in one reading. Those read as codes come with their names."""

    def prepared(self, prepare: Callable[[Batch], Mapping[str, Array]], at_least: int) -> Batches:
        """Batches that hold what `prepare` makes of each batch, worked out once if possible."""

    def regrouped(
        self, view: Callable[[Batch], Batch], key: str, n: int
    ) -> list[StoredColumns] | None:
        """One table for each code in `key`, or None where rows cannot be moved."""


@dataclass(frozen=True)
class Rows:
    """A table, less the rows that `filters` leave out, plus `derived` columns.

    `count` takes each row as often as its count says. They are held in at most `stored` rows.
    `unstack` turns the table's rows, once filtered, into the rows that questions see.
    """

    table: StoredColumns
    count: int
    filters: tuple[Callable[[Batch], Bools], ...] = ()
    derived: Mapping[str, Derive] = field(default_factory=dict)
    # The same rows, already filtered. Columns added later only line up with `table`.
    gathered: StoredColumns | None = None
    stored: float = np.inf
    unstack: Callable[[Batch], Batch] | None = None

    @property
    def size(self) -> int:
        """The most rows that a pass has to read."""
        return int(min(self.count, self.stored))

    def reduce(self, work: Callable[[Batch], Result], merge: Merge, at_least: int = 0) -> Result:
        table, view = self._reading()
        return table.reduce(lambda batch: work(view(batch)), merge, at_least)

    def prepared(self, prepare: Callable[[Batch], Mapping[str, Array]], at_least: int) -> Batches:
        table, view = self._reading()
        return table.prepared(lambda batch: prepare(view(batch)), at_least)

    def derive(self, key: str, derive: Derive) -> Rows:
        return replace(self, derived={**self.derived, key: derive})

    def with_columns(self, readings: Mapping[str, Reading]) -> tuple[Rows, Names]:
        table, names = self.table.with_columns(readings)
        return replace(self, table=table, gathered=None), names

    def with_numbers(self, key: str, column: object, what: str) -> Rows:
        return self.with_columns({key: Reading(column, what)})[0]

    def with_categories(
        self, key: str, column: object, what: str, *, per: str | None, limit: int
    ) -> tuple[Rows, list[Any]]:
        rows, names = self.with_columns({key: Reading(column, what, limit, per)})
        return rows, names[key]

    def with_keys(self, key: str, column: object, what: str) -> Rows:
        return self.with_columns({key: Reading(column, what, as_keys=True)})[0]

    def where(self, keeps: Callable[[Batch], Bools]) -> Rows:
        """Without the other rows, which `count` still includes."""
        return replace(self, filters=(*self.filters, keeps), gathered=None)

    def split(self, key: str, counts: Array) -> list[Rows]:
        """The rows of each code in `key`, given how many there are of each."""
        table, view = self._reading(unstacked=False)
        tables = table.regrouped(view, key, len(counts))
        return [
            replace(
                self,
                count=int(count),
                filters=(*self.filters, partial(equals, key, code)),
                gathered=tables[code] if tables else None,
            )
            for code, count in enumerate(counts)
        ]

    def _reading(self, *, unstacked: bool = True) -> tuple[StoredColumns, Callable[[Batch], Batch]]:
        unstack = self.unstack if unstacked else None
        if self.gathered:
            return self.gathered, partial(_view, (), unstack, self.derived)
        return self.table, partial(_view, self.filters, unstack, self.derived)


def equals(key: str, value: object, batch: Batch) -> Bools:
    return batch[key] == value


def _view(
    filters: tuple[Callable[[Batch], Bools], ...],
    unstack: Callable[[Batch], Batch] | None,
    derived: Mapping[str, Derive],
    batch: Batch,
) -> Batch:
    if unstack:
        return _view((), None, derived, unstack(_view(filters, None, derived, batch)))
    whole = Batch(batch.__getitem__, batch.size, batch.seed, derived) if derived else batch
    if not filters:
        return whole
    is_kept = reduce(np.logical_and, (keeps(whole) for keeps in filters))
    if is_kept.all():
        return whole
    kept = np.flatnonzero(is_kept)
    return Batch(lambda key: batch[key].take(kept), len(kept), batch.seed, derived)


def add_each(first: tuple[Any, ...], second: tuple[Any, ...]) -> tuple[Any, ...]:
    """Merge results that are tuples of sums."""
    return tuple(a + b for a, b in zip(first, second, strict=True))


def batch_slices(count: int, at_least: int = 0) -> list[slice]:
    """Cut rows into batches by their number alone, so sums round alike on every machine."""
    if count < ONE_BATCH:
        return [slice(0, count)]
    size = min(max(min(count // 16, 1 << 19), 1 << 16, at_least), 1 << 23)
    batches = 2 * -(-count // (2 * size))
    return [slice(count * i // batches, count * (i + 1) // batches) for i in range(batches)]
