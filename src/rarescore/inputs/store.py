"""Checked columns that grow batch by batch."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import groupby
from typing import Any

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.checks import CLUSTER, COMPLETE, LABEL, SCORE, Census, Checks, role_of
from rarescore.inputs.containers import Column
from rarescore.inputs.rows import batch_slices
from rarescore.inputs.spool import Chain, Spool, Stored
from rarescore.runtime import in_parallel

# Shorter batches are joined, so that a pass does not pay for each of them.
_SHORTEST_PART = 1 << 13
# Up to this many different labels, reading goes on so that an error can give their totals.
_MOST_LABELS_TOTALLED = 100


class Store:
    """Every batch has the same keys. Rows already stored never change."""

    def __init__(self, checks: Checks, spool: Spool) -> None:
        self.checks, self.spool, self.census = checks, spool, Census()
        self._parts: dict[str, _Parts] = {}

    def append(self, raw: Mapping[str, Column], private: Collection[str] = ()) -> None:
        """Check and keep one batch, all of it or none. Only `private` columns are not copied."""
        census = self.census
        pieces: list[tuple[str, Array]] = []
        for checked, found in _check_in_parallel(raw, self.checks, private):
            census += found
            if len(census.labels) > _MOST_LABELS_TOTALLED:
                self.checks.refuse_stray_labels(census)
            pieces += checked.items()
        for key, array in pieces:
            if key not in self._parts:
                self._parts[key] = _Parts(self.spool)
            self._parts[key].add(array)
        self.census = census
        for parts in self._parts.values():
            parts.keep(at_least=_SHORTEST_PART)

    def snapshot(self) -> dict[str, Stored]:
        """The columns so far, which later batches leave alone."""
        return {
            key: parts.column(narrow=role_of(key) == SCORE)
            for key, parts in self._parts.items()
            if key != COMPLETE or self.census.left_out
        }


class _Parts:
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._kept: list[Stored] = []
        self._waiting: list[Array] = []
        self._waiting_rows = 0

    def add(self, array: Array) -> None:
        self._waiting.append(array)
        self._waiting_rows += len(array)

    def keep(self, at_least: int) -> None:
        """Hand the waiting rows to the spool. If it fails, they go on waiting."""
        if self._waiting_rows < at_least:
            return
        parts = self._waiting if len(self._waiting) < 2 else _short_ones_joined(self._waiting)
        self._kept += [self._spool.keep(part) for part in parts]
        self._waiting, self._waiting_rows = [], 0

    def column(self, *, narrow: bool) -> Stored:
        self.keep(at_least=0)
        parts = [part for part in self._kept if len(part)] or self._kept[:1]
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
