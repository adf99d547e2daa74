"""Pair a second reading of a source with the rows that were stored from the first.

Rows that agree in every stored column are interchangeable: whichever of them a new value goes to,
every figure comes out the same. So a reading in any order can be paired by its contents.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.checks import COMPLETE
from rarescore.inputs.clusters import mixed
from rarescore.inputs.spool import Stored


class Pairing:
    def __init__(self, stored: Mapping[str, Stored], count: int) -> None:
        self._stored, self._count = stored, count
        self._in_place = 0
        self._keys: list[str] = []
        self._marks: list[Array] = []

    @property
    def is_in_order(self) -> bool:
        return not self._marks

    def add(self, again: Mapping[str, Array]) -> bool:
        """Take the next batch of checked columns, and tell whether all so far are in place."""
        self._keys = [key for key in again if key != COMPLETE]
        with np.errstate(all="ignore"):
            found = [self._in_stored_type(key, again[key]) for key in self._keys]
        rows = slice(self._in_place, self._in_place + len(again[COMPLETE]))
        if self.is_in_order and rows.stop <= self._count:
            same = again[COMPLETE].copy()
            for key, values in zip(self._keys, found, strict=True):
                same &= _bits(values) == _bits(self._stored[key][rows])
            kept = self._complete(rows)
            # With every column read again, a dropped row's place must hold a dropped row.
            dropped = ~kept & ~again[COMPLETE] if {*self._stored} <= {*again} else ~kept
            if ((same & kept) | dropped).all():
                self._in_place = rows.stop
                return True
        self._marks.append(_marks(found, again[COMPLETE]))
        return False

    def in_stored_order(self, values: Array) -> Array | None:
        """The second reading's `values` beside their rows, or None if it had other rows."""
        rest = slice(self._in_place, self._count)
        wanted = _marks([self._stored[key][rest] for key in self._keys], self._complete(rest))
        found = np.concatenate(self._marks)
        places, rows = np.argsort(wanted), np.argsort(found)
        if not np.array_equal(wanted[places], found[rows]):
            return None
        moved = values.copy()
        moved[rest][places] = values[rest][rows]
        return moved

    def _in_stored_type(self, key: str, values: Array) -> Array:
        return values.astype(self._stored[key].dtype, copy=False)

    def _complete(self, rows: slice) -> Array:
        if COMPLETE in self._stored:
            return self._stored[COMPLETE][rows]
        return np.ones(rows.stop - rows.start, bool)


def _bits(values: Array) -> Array:
    """Unlike the values, these are equal where both are NaN."""
    values = values.astype(np.float64) if values.itemsize > 8 else values
    return values.view(f"u{values.itemsize}")


def _marks(columns: list[Array], complete: Array) -> Array:
    """A hash of each row. Dropped rows all get one, since nothing reads them."""
    marks = np.ones(len(complete), np.uint64)
    for values in columns:
        marks = mixed(mixed(marks) + _bits(values))
    return np.where(complete, marks, np.uint64(0))
