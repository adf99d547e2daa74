"""A table on this machine: arrays in memory, or a source read once into a spool."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.categories import Categories
from rarescore.inputs.checks import COMPLETE, Checks, score_key
from rarescore.inputs.containers import Column
from rarescore.inputs.frames import Frame, LazyFrame
from rarescore.inputs.numbers import as_floats
from rarescore.inputs.origin import NUMBERS, Origin, check_lengths
from rarescore.inputs.pairing import Pairing
from rarescore.inputs.rows import Batch, Batches, Merge, StoredColumns, batch_slices
from rarescore.inputs.spool import Chain, Spool, Stored
from rarescore.inputs.store import Store
from rarescore.runtime import in_parallel, progress

Convert = Callable[[Column], Array]

_REGROUPED_ROWS = 1 << 21
_CATEGORY = "category"
_FIRST_SCORES = score_key(0), score_key(0, is_graded=True)


@dataclass(frozen=True)
class LocalTable:
    """`later` tells how to read again each column that was added from a query: its name, its
    role, and its conversion.
    """

    columns: Mapping[str, Stored]
    count: int
    origin: Origin
    spool: Spool
    checks: Checks
    streamed: bool
    later: Mapping[str, tuple[str, str, Convert]] = field(default_factory=dict)

    @classmethod
    def of(cls, store: Store, origin: Origin) -> LocalTable:
        """The store's rows so far."""
        count = store.census.rows
        return cls(store.snapshot(), count, origin, store.spool, store.checks, origin.streamed)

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

    def regrouped(self, view: Callable[[Batch], Batch], key: str, n: int) -> list[StoredColumns]:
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

    def with_numbers(self, key: str, column: object, what: str) -> StoredColumns:
        convert = partial(as_floats, what=what)
        parts = self._read_later(NUMBERS, column, what, convert)
        return self._with(key, Chain(parts), column, NUMBERS, convert)

    def with_categories(
        self, key: str, column: object, what: str, *, per: str | None, limit: int
    ) -> tuple[StoredColumns, list[Any]]:
        origin = self.origin
        title = origin.name_of(column) or what
        categories = Categories(
            title, per=per, limit=limit, trim=origin.in_file, day_first=origin.day_first
        )
        parts = self._read_later(_CATEGORY, column, what, partial(_lasting_codes, categories))
        final, names = categories.settle()
        codes = Chain([self.spool.keep(final.take(part[:])) for part in parts])
        convert = partial(_final_codes, categories, final)
        return self._with(key, codes, column, _CATEGORY, convert), names

    def _read_later(self, role: str, column: object, what: str, convert: Convert) -> list[Stored]:
        """Read one more column, so that each of its values is beside the row it belongs to."""
        origin = self.origin.aligned({role: column})
        name = origin.name_of(column)
        if (
            name is not None
            and isinstance(origin.source, Frame)
            and origin.source.is_overwritten(name)
        ):
            raise origin.changed(name)
        witnesses = {} if name is None else self._witnesses(name)
        earlier = {f"{kind} {key}": key for key, (_, kind, _) in self.later.items() if witnesses}
        columns = {role: column, **witnesses}
        columns |= {alias: self.later[key][0] for alias, key in earlier.items()}
        # Values given by position cannot follow the rows into another order.
        may_move = isinstance(origin.source, LazyFrame) and {*self.columns} <= {
            *witnesses,
            *self.later,
            COMPLETE,
        }
        pairing, parts = Pairing(self.columns, self.count), []
        for batch in origin.read(columns, dict.fromkeys(columns, what)):
            parts.append(self.spool.keep(convert(batch[role])))
            if name is not None and witnesses:
                again = self.checks.run({key: batch[key] for key in witnesses})[0]
                again |= {key: self.later[key][2](batch[alias]) for alias, key in earlier.items()}
                if not pairing.add(again) and not may_move:
                    raise origin.changed(name)
        done = sum(map(len, parts))
        if name is not None and self.streamed and done != self.count:
            raise origin.changed(name)
        check_lengths({"rows": self.count, role: done}, {"rows": "rows", role: what})
        if name is None or pairing.is_in_order:
            return parts
        moved = pairing.in_stored_order(Chain(parts)[:])
        if moved is None:
            raise origin.changed(name)
        return [self.spool.keep(moved)]

    def _witnesses(self, name: str) -> Mapping[str, str]:
        """The stored columns to read again beside column `name`, to show that it lines up."""
        names = self.checks.names
        if isinstance(self.origin.source, LazyFrame):
            return names
        if isinstance(self.origin.source, Frame):  # which watches the other columns itself
            return {key: own for key, own in names.items() if own == name}
        return {key: own for key, own in names.items() if key in _FIRST_SCORES}

    def _with(
        self, key: str, stored: Stored, column: object, role: str, convert: Convert
    ) -> StoredColumns:
        later = {other: reading for other, reading in self.later.items() if other != key}
        name = self.origin.name_of(column)
        if name is not None and isinstance(self.origin.source, LazyFrame):
            later[key] = name, role, convert
        return replace(self, columns={**self.columns, key: stored}, later=later)


def _lasting_codes(categories: Categories, column: Column) -> Array:
    return categories.add(*categories.values_of(column))


def _final_codes(categories: Categories, final: Array, column: Column) -> Array:
    """A value that the first reading lacked gets a code that no stored row has."""
    return np.append(final, len(final)).take(_lasting_codes(categories, column), mode="clip")


@dataclass(frozen=True)
class _Kept:
    parts: Sequence[Mapping[str, Stored]]

    def reduce(self, work: Callable[[Batch], Any], merge: Merge, at_least: int = 0) -> Any:
        def work_on(part: Mapping[str, Stored]) -> Any:
            return work(Batch(lambda key: part[key][:], 0))

        # Looking up a few cuts is over before a thread could start.
        each = in_parallel if at_least > 1 << 16 else map
        return reduce(merge, each(work_on, self.parts))
