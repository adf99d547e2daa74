"""Checked columns that grow batch by batch."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.checks import CLUSTER, COMPLETE, LABEL, SCORE, Census, Checks, role_of
from rarescore.inputs.containers import Column
from rarescore.inputs.rows import batch_slices
from rarescore.inputs.spool import Chain, Spool, Stored
from rarescore.runtime import in_parallel, thread_count

# Shorter batches are joined, so that a pass does not pay for each of them.
_SHORTEST_PART = 1 << 13
# Up to this many different labels, reading goes on so that an error can give their totals.
_MOST_LABELS_TOTALLED = 100

Pieces = list[tuple[str, Array]]


class Store:
    """Rows already stored never change. A column that some batches lack holds 1 for their rows."""

    def __init__(self, checks: Checks, spool: Spool) -> None:
        self.checks, self.spool, self.census = checks, spool, Census()
        self.columns: defaultdict[str, _Parts] = defaultdict(partial(_Parts, spool))

    def append(self, raw: Mapping[str, Column], private: Collection[str] = ()) -> None:
        """Check and keep one batch, all of it or none. Only `private` columns are not copied."""
        self.add(*self._admitted(raw, private))
        self.keep()

    def append_each(
        self, batches: Iterator[Mapping[str, Column]], private: Collection[str]
    ) -> None:
        """Once rows go to disk, each batch is written while the next is read and checked."""
        for raw in batches:
            self.append(raw, private)
            if self.spool.is_on_disk and thread_count() > 1:
                break
        else:
            return
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as writer:
            writing = writer.submit(self.keep)
            for raw in batches:
                admitted = self._admitted(raw, private)
                writing.result()
                self.add(*admitted)
                writing = writer.submit(self.keep)
            writing.result()

    def _admitted(
        self, raw: Mapping[str, Column], private: Collection[str]
    ) -> tuple[Pieces, Census]:
        pieces, census = self.check(raw, private)
        if len(self.census.labels.keys() | census.labels) > _MOST_LABELS_TOTALLED:
            self.checks.refuse_stray_labels(self.census + census)
        return pieces, census

    def check(self, raw: Mapping[str, Column], private: Collection[str]) -> tuple[Pieces, Census]:
        """The batch's checked columns, each in one or more pieces. Nothing is stored yet."""
        pieces: Pieces = []
        census = Census()
        for checked, found in _check_in_parallel(raw, self.checks, private):
            census += found
            if len(census.labels) > _MOST_LABELS_TOTALLED:
                self.checks.refuse_stray_labels(census)
            pieces += checked.items()
        return pieces, census

    def add(self, pieces: Pieces, census: Census) -> None:
        """Add checked rows. They wait in memory until `keep`."""
        earlier, self.census = self.census.rows, self.census + census
        for key, array in pieces:
            self.columns[key].fill_to(earlier)
            self.columns[key].add(array)

    def keep(self) -> None:
        for parts in self.columns.values():
            parts.keep(at_least=_SHORTEST_PART)

    def extend(self, other: Store) -> None:
        """Add another store's rows, all or none. Those on disk are shared, not copied."""
        arriving = {
            key: [self.spool.keep(part) if isinstance(part, np.ndarray) else part for part in kept]
            for key, kept in other.parts().items()
        }
        self.parts()
        for key in arriving.keys() - self.columns:
            self.columns[key].fill_to(self.census.rows)
            self.columns[key].keep(at_least=0)
        for key, kept in arriving.items():
            self.columns[key].add_kept(kept)
        self.census += other.census

    def parts(self) -> dict[str, list[Stored]]:
        """Each column's parts, with no row left waiting."""
        for parts in self.columns.values():
            parts.fill_to(self.census.rows)
            parts.keep(at_least=0)
        return {key: list(parts.kept) for key, parts in self.columns.items()}

    def snapshot(self, *, narrow: bool = True) -> dict[str, Stored]:
        """The columns so far, which later batches leave alone.

        Scores of several float types take the narrowest or, without `narrow`, the widest.
        """
        return {
            key: _column(parts, narrow=narrow and role_of(key) == SCORE)
            for key, parts in self.parts().items()
            if key != COMPLETE or self.census.left_out
        }


class _Parts:
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self.kept: list[Stored] = []
        self._waiting: list[Array] = []
        self._rows = self._waiting_rows = 0

    def add(self, array: Array) -> None:
        self._waiting.append(array)
        self._waiting_rows += len(array)
        self._rows += len(array)

    def fill_to(self, rows: int) -> None:
        if rows > self._rows:
            self.add(np.broadcast_to(np.uint8(1), rows - self._rows))

    def add_kept(self, parts: list[Stored]) -> None:
        self.kept += parts
        self._rows += sum(map(len, parts))

    def keep(self, at_least: int) -> None:
        """Hand the waiting rows to the spool. If it fails, they go on waiting."""
        if self._waiting_rows < at_least:
            return
        parts = self._waiting if len(self._waiting) < 2 else _short_ones_joined(self._waiting)
        self.kept += [self._spool.keep(part) for part in parts]
        self._waiting, self._waiting_rows = [], 0


def _column(kept: list[Stored], *, narrow: bool) -> Stored:
    parts = [part for part in kept if len(part)] or kept[:1]
    if len(parts) == 1:
        return parts[0]
    return Chain(parts, dtype=_narrowest_float(parts) if narrow else None)


def _short_ones_joined(arrays: list[Array]) -> Iterator[Array]:
    runs = groupby(arrays, lambda array: (array.dtype, len(array) < _SHORTEST_PART))
    for (_, is_short), run in runs:
        yield from [np.concatenate(list(run))] if is_short else run


def _narrowest_float(parts: list[Stored]) -> np.dtype[Any] | None:
    """Widened, a float32 0.7 would fall below the 0.7 of another part, and of a threshold."""
    floats = {part.dtype for part in parts if part.dtype.kind == "f"}
    return min(floats, key=lambda dtype: dtype.itemsize, default=None)


def _check_in_parallel(
    raw: Mapping[str, Column], checks: Checks, private: Collection[str]
) -> Iterator[tuple[dict[str, Array], Census]]:
    """Check in cache-sized slices. Numbers stay in one piece, so later passes need no joins."""
    count = len(next(iter(raw.values())).values)
    whole = {
        key: values if key in private else np.empty(count, values.dtype)
        for key, (values, _, names) in raw.items()
        if key not in (LABEL, CLUSTER)
        and names is None
        and isinstance(values, np.ndarray)
        and values.dtype.kind in "fiub"
        and values.dtype.isnative
    }
    # One-byte labels may be their own mask. Any other is quickest to allocate in one piece.
    if LABEL in raw and not (LABEL in private and getattr(raw[LABEL].values, "itemsize", 0) == 1):
        whole[LABEL] = np.empty(count, bool if checks.classes is None else np.int16)

    def check(rows: slice) -> tuple[dict[str, Array], Census]:
        checked, census = checks.run({key: column.part(rows) for key, column in raw.items()})
        for key, target in whole.items():
            part = checked.pop(key)
            if target is not raw[key].values:
                target[rows] = part
        return checked, census

    yield from in_parallel(check, batch_slices(count))
    yield whole, Census()
