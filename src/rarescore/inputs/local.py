"""A table on this machine: arrays in memory, or a source read once into a spool."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.categories import Categories
from rarescore.inputs.checks import BLANK, COMPLETE, Checks, score_key
from rarescore.inputs.containers import Column
from rarescore.inputs.frames import Frame, LazyFrame
from rarescore.inputs.kinds import Kind, Reading, kinds_in
from rarescore.inputs.origin import NUMBERS, Origin, check_lengths
from rarescore.inputs.pairing import Pairing
from rarescore.inputs.rows import Batch, Batches, Merge, Names, StoredColumns, batch_slices
from rarescore.inputs.spool import Chain, Spool, Stored
from rarescore.inputs.store import Store
from rarescore.runtime import in_parallel, progress

Convert = Callable[[Column], Array]

_REGROUPED_ROWS = 1 << 21
_CATEGORY = "category"
_FIRST_SCORES = score_key(0), score_key(0, is_graded=True)


@dataclass(frozen=True)
class LocalTable:
    """`later` tells how to read again each column that was added from a query."""

    columns: Mapping[str, Stored]
    count: int
    origin: Origin
    spool: Spool
    checks: Checks
    streamed: bool
    later: Mapping[str, tuple[Reading, Convert]] = field(default_factory=dict)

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

    def kinds(self, columns: Mapping[str, object]) -> dict[str, Kind]:
        return kinds_in(self.origin, columns)

    def with_columns(self, readings: Mapping[str, Reading]) -> tuple[StoredColumns, Names]:
        origin = self.origin
        coded = {
            key: Categories(
                origin.name_of(each.column) or each.what,
                per=each.per,
                limit=each.limit,
                trim=origin.in_file,
                day_first=origin.day_first,
            )
            for key, each in readings.items()
            if each.limit
        }
        converts: dict[str, Convert] = {
            key: partial(each.converted, trim=origin.in_file) for key, each in readings.items()
        }
        converts |= {key: partial(_lasting_codes, each) for key, each in coded.items()}
        parts, names = self._read_later(readings, converts), {}
        for key, categories in coded.items():
            final, names[key] = categories.settle()
            parts[key] = [self.spool.keep(final.take(part[:])) for part in parts[key]]
            converts[key] = partial(_final_codes, categories, final)
        later = {key: each for key, each in self.later.items() if key not in readings}
        if isinstance(origin.source, LazyFrame):
            later |= {
                key: (each, converts[key])
                for key, each in readings.items()
                if origin.name_of(each.column) is not None
            }
        columns = {**self.columns, **{key: Chain(own) for key, own in parts.items()}}
        return replace(self, columns=columns, later=later), names

    def _read_later(
        self, readings: Mapping[str, Reading], converts: Mapping[str, Convert]
    ) -> dict[str, list[Stored]]:
        """Read more columns, so that each of their values is beside the row it belongs to."""
        origin = self.origin.aligned({key: each.column for key, each in readings.items()})
        found = {key: origin.name_of(each.column) for key, each in readings.items()}
        names = {key: name for key, name in found.items() if name is not None}
        for name in names.values():
            if isinstance(origin.source, Frame) and origin.source.is_overwritten(name):
                raise origin.changed(name)
        name = next(iter(names.values()), "")
        witnesses = self._witnesses(names.values()) if names else {}
        earlier = self.later if witnesses else {}
        aliases = {key: _alias(key, each) for key, each in readings.items()}
        repeats = {key: _alias(f"earlier {key}", each) for key, (each, _) in earlier.items()}
        asked = {aliases[key]: each for key, each in readings.items()}
        asked |= {repeats[key]: each for key, (each, _) in earlier.items()}
        columns = {**{alias: each.column for alias, each in asked.items()}, **witnesses}
        what = dict.fromkeys(witnesses, "rows") | {key: each.what for key, each in asked.items()}
        # Values given by position cannot follow the rows into another order.
        followed = {*witnesses, *self.later, BLANK, COMPLETE}
        may_move = isinstance(origin.source, LazyFrame) and {*self.columns} <= followed
        pairing, done = Pairing(self.columns, self.count), 0
        parts: dict[str, list[Stored]] = {key: [] for key in readings}
        for batch in origin.read(columns, what):
            for key, alias in aliases.items():
                parts[key].append(self.spool.keep(converts[key](batch[alias])))
            done += len(batch[alias].values)
            if witnesses:
                again = self.checks.run({key: batch[key] for key in witnesses})[0]
                again |= {key: earlier[key][1](batch[own]) for key, own in repeats.items()}
                if not pairing.add(again) and not may_move:
                    raise origin.changed(name)
        if names and self.streamed and done != self.count:
            raise origin.changed(name)
        first = next(iter(asked))
        check_lengths({"rows": self.count, first: done}, {"rows": "rows", **what})
        for key in () if pairing.is_in_order else names:
            if (moved := pairing.in_stored_order(Chain(parts[key])[:])) is None:
                raise origin.changed(name)
            parts[key] = [self.spool.keep(moved)]
        return parts

    def _witnesses(self, asked: Collection[str]) -> Mapping[str, str]:
        """The stored columns to read again beside those asked for, to show that they line up."""
        names = self.checks.names
        if isinstance(self.origin.source, LazyFrame):
            return names
        if isinstance(self.origin.source, Frame):  # which watches the other columns itself
            return {key: own for key, own in names.items() if own in asked}
        return {key: own for key, own in names.items() if key in _FIRST_SCORES}


def _alias(key: str, reading: Reading) -> str:
    """Its first word tells a source whether numbers are wanted."""
    return f"{_CATEGORY if reading.limit or reading.as_keys else NUMBERS} {key}"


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
