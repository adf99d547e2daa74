"""Rows that stay on a cluster. A pass there is costly, so all views of one table share it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.kinds import Kind, Reading
from rarescore.inputs.rows import Batch, Batches, Merge, Names, Rows

View = Callable[[Batch], Batch]


@dataclass(frozen=True)
class RemoteTable:
    """What `views`, each in turn, make of every batch of `source`."""

    source: Any
    views: tuple[View, ...] = ()
    streamed = True

    def reduce(self, work: Callable[[Batch], Any], merge: Merge, at_least: int = 0) -> Any:
        return self.source.reduce(partial(_through, self.views, work), merge)

    def prepared(self, prepare: Callable[[Batch], Mapping[str, Array]], at_least: int) -> Self:
        return self._viewed(partial(_prepared, prepare))

    def regrouped(self, view: View, key: str, n: int) -> list[Any]:
        split = _Split((*self.views, view), key, n)
        return [replace(self, views=(partial(split.part, code),)) for code in range(n)]

    def kinds(self, columns: Mapping[str, object]) -> dict[str, Kind]:
        return self.source.kinds(columns)

    def with_columns(self, readings: Mapping[str, Reading]) -> tuple[Self, Names]:
        source, names = self.source.with_columns(readings)
        return replace(self, source=source), names

    def _viewed(self, view: View) -> Self:
        return replace(self, views=(*self.views, view))


def as_remote(batches: Batches) -> RemoteTable | None:
    """The same batches as views of their source, or None if they are on this machine."""
    if isinstance(batches, Rows) and isinstance(batches.table, RemoteTable):
        batches = batches.prepared(lambda batch: batch, 0)  # type: ignore[arg-type,return-value]
    return batches if isinstance(batches, RemoteTable) else None


def reduce_together(visits: Sequence[tuple[RemoteTable, Callable[[Batch], Any], Merge]]) -> Any:
    """Each visit's result, from one pass over the source that they share."""
    works = [partial(_through, table.views, work) for table, work, _ in visits]
    merges = [merge for _, _, merge in visits]
    return visits[0][0].source.reduce(
        lambda batch: [work(batch) for work in works],
        lambda first, second: [f(a, b) for f, a, b in zip(merges, first, second, strict=True)],
    )


def _through(views: Sequence[View], work: Callable[[Batch], Any], batch: Batch) -> Any:
    for view in views:
        batch = view(batch)
    return work(batch)


def _prepared(prepare: Callable[[Batch], Any], batch: Batch) -> Batch:
    made = prepare(batch)
    return made if isinstance(made, Batch) else Batch(made.__getitem__, 0)


class _Split:
    """Sorts a batch by its codes once, however many of its parts are then visited."""

    def __init__(self, views: Sequence[View], key: str, n: int) -> None:
        self._views, self._key, self._n = views, key, n
        self._latest: Batch | None = None

    def part(self, code: int, batch: Batch) -> Batch:
        if batch is not self._latest:
            self._whole, self._rows = _through(self._views, self._sorted, batch)
            self._latest = batch
        whole, rows = self._whole, self._rows[code]
        return Batch(lambda key: whole[key].take(rows), len(rows), whole.seed)

    def _sorted(self, batch: Batch) -> tuple[Batch, list[Array]]:
        codes = batch[self._key].astype(np.min_scalar_type(self._n))  # short keys sort by radix
        ends = np.cumsum(np.bincount(codes, minlength=self._n))
        return batch, np.split(np.argsort(codes, kind="stable"), ends[:-1])

    def __reduce__(self) -> tuple[Any, ...]:
        return _Split, (self._views, self._key, self._n)
