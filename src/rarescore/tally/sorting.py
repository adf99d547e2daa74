"""Sorting, with the short cuts that NumPy does not take."""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Array
from rarescore.runtime import in_parallel, thread_count

_SHORT = 1 << 12
_IN_HALVES_FROM = 1 << 18
_LARGEST = np.finfo(np.float64).max


def sort(values: Array) -> None:
    """In place. Exports often come ordered by score, one way or the other."""
    if len(values) < _SHORT:
        values.sort()
    elif _ascends(values):
        return
    elif _ascends(values[::-1]):
        values[:] = values[::-1]
    elif len(values) < _IN_HALVES_FROM or thread_count() == 1:
        values.sort()
    else:
        middle = len(values) // 2
        values.partition(middle)
        list(in_parallel(np.ndarray.sort, [values[:middle], values[middle:]]))


def sorted_with_order(values: Array) -> tuple[Array, Array]:
    """The ascending values, and where each came from.

    NumPy sorts numbers several times faster than it sorts their indexes, so each index rides in
    the last bits of a float. Values too close to be told apart that way are put right afterwards.
    """
    if len(values) < _SHORT:
        order = values.argsort(kind="stable")
        return values.take(order), order
    index_bits = (1 << len(values).bit_length()) - 1
    keys = values.astype(np.float64)
    order = keys.clip(-_LARGEST, _LARGEST, out=keys).view(np.int64)
    order &= ~index_bits
    order |= np.arange(len(values))
    keys.sort()
    order &= index_bits
    values = values.take(order)
    if _ascends(values):
        return values, order
    correction = values.argsort(kind="stable")  # quick on what is nearly in order
    return values.take(correction), order.take(correction)


def _ascends(values: Array) -> bool:
    glance = values[:: len(values) // 8]
    return all(bool((each[1:] >= each[:-1]).all()) for each in (glance, values))
