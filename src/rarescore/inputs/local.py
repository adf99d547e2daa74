"""A table on this machine: arrays in memory, or a source read once into a spool."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.categories import Categories
from rarescore.inputs.containers import Column
from rarescore.inputs.numbers import as_floats, as_numbers
from rarescore.inputs.origin import NUMBERS, Origin, check_lengths
from rarescore.inputs.rows import Batch, Batches, Merge, Table, batch_slices
from rarescore.inputs.spool import Chain, Spool, Stored
from rarescore.runtime import in_parallel, progress

_REGROUPED_ROWS = 1 << 21


@dataclass(frozen=True)
class LocalTable:
    """`witness` is the key and name of a streamed score column: reading it again beside any later
    column shows that the source still has the same rows in the same order.
    """

    columns: Mapping[str, Stored]
    count: int
    origin: Origin
    spool: Spool
    witness: tuple[str, str] | None = None

    @property
    def streamed(self) -> bool:
        return self.origin.streamed

    def reduce(self, work: Callable[[Batch], Any], merge: Merge, at_least: int = 0) -> Any:
        return reduce(merge, self._map(work, at_least))

    def _map(self, work: Callable[[Batch], Any], at_least: int) -> Iterator[Any]:
        def work_on(rows: slice) -> Any:
            size = rows.stop - rows.start
            return work(Batch(lambda key: self.columns[key][rows], size, rows.start))

        slices, report = batch_slices(self.count, at_least), progress.get()
        for result, rows in zip(in_parallel(work_on, slices), slices, strict=True):
            report("Counting", rows.stop, self.count)
            yield result

    def prepared(self, prepare: Callable[[Batch], Mapping[str, Array]], at_least: int) -> Batches:
        spool, made = self.spool, self._map(prepare, at_least)
        return _Kept([{key: spool.keep(array) for key, array in part.items()} for part in made])

    def regrouped(self, view: Callable[[Batch], Batch], key: str, n: int) -> list[Table]:
        def regroup(batch: Batch) -> tuple[dict[str, Stored], Array]:
            batch = view(batch)
            codes = batch[key].astype(np.uint8 if n <= 256 else np.uint16)
            order = np.argsort(codes, kind="stable")  # a radix pass, not a comparison sort
            moved = {name: self.spool.keep(batch[name].take(order)) for name in self.columns}
            return moved, np.concatenate([[0], np.cumsum(np.bincount(codes, minlength=n))])

        parts, each_bounds = zip(*self._map(regroup, _REGROUPED_ROWS), strict=True)
        bounds = np.array(each_bounds)
        moved = {name: [part[name] for part in parts] for name in self.columns}
        return [
            replace(
                self,
                columns={name: Chain(moved[name], starts, stops) for name in moved},
                count=int((stops - starts).sum()),
            )
            for starts, stops in zip(bounds.T[:-1], bounds.T[1:], strict=True)
        ]

    def with_numbers(self, key: str, column: object, what: str) -> Table:
        parts = (as_floats(part, what) for part in self._read_later(NUMBERS, column, what))
        return self._with(key, Chain([self.spool.keep(part) for part in parts]))

    def with_categories(
        self, key: str, column: object, what: str, *, per: str | None, limit: int
    ) -> tuple[Table, list[Any]]:
        origin = self.origin
        title = origin.name_of(column) or what
        categories = Categories(
            title, per=per, limit=limit, trim=origin.in_file, day_first=origin.day_first
        )
        parts = [
            self.spool.keep(categories.add(*categories.values_of(part)))
            for part in self._read_later("category", column, what)
        ]
        final, names = categories.settle()
        return self._with(
            key, Chain([self.spool.keep(final.take(part[:])) for part in parts])
        ), names

    def _read_later(self, role: str, column: object, what: str) -> Iterator[Column]:
        columns = {role: column}
        origin = self.origin.aligned(columns)
        rereads = self.streamed and origin.name_of(column) is not None
        if rereads and self.witness:
            columns[self.witness[0]] = self.witness[1]
        done = 0
        for batch in origin.read(columns, dict.fromkeys(columns, what)):
            part = batch.pop(role)
            rows = slice(done, done := done + len(part.values))
            for key, witness in batch.items():
                if not _same_scores(witness, self.columns[key][rows]):
                    raise origin.changed()
            yield part
        if rereads and done != self.count:
            raise origin.changed()
        check_lengths({"rows": self.count, role: done}, {"rows": "rows", role: what})

    def _with(self, key: str, column: Stored) -> Table:
        return replace(self, columns={**self.columns, key: column})


def _same_scores(column: Column, stored: Array) -> bool:
    scores, missing = as_numbers(column, "scores")
    if len(scores) != len(stored):
        return False
    same = scores == stored
    return bool((same if missing is None else same | missing).all())


@dataclass(frozen=True)
class _Kept:
    parts: Sequence[Mapping[str, Stored]]

    def reduce(self, work: Callable[[Batch], Any], merge: Merge, at_least: int = 0) -> Any:
        def work_on(part: Mapping[str, Stored]) -> Any:
            return work(Batch(lambda key: part[key][:], 0))

        # Looking up a few cuts is over before a thread could start.
        each = in_parallel if at_least > 1 << 16 else map
        return reduce(merge, each(work_on, self.parts))
