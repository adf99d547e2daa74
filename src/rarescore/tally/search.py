"""Choose between the compiled search and NumPy, and find each row's cell with either."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.sample import Sample
from rarescore.runtime import on_command_line
from rarescore.tally.ranked import Ranked
from rarescore.tally.sorting import sorted_with_order

# Numba takes from 0.3 s to load to 2 s to compile, and saves about 2 ms a million rows. A session
# that has searched this many rows is likely to go on. A command will not, and needs more.
EARNED_AFTER = 50_000_000
_IN_A_COMMAND = 6
# One search alone earns it only where it is this many times as large.
_ALONE = 5
# NumPy has to sort the rows' order too, for weights and for each row's own cell.
_WITH_ORDER = 4
# With fewer rows, setting the search up takes longer than sorting.
LEAST_ROWS = 100_000
_FEW_CUTS = 16
_SORTED_TOGETHER = 1 << 15

_searched = 0


def compiled_search(cuts: Array, rows: int, *, needs_order: bool) -> Any:
    """The compiled search of these cuts once this process has earned it, and until then None.

    The two ways differ only in the order in which they add weights.
    """
    global _searched
    work = rows * (_WITH_ORDER if needs_order else 1)
    if work < LEAST_ROWS or cuts.itemsize > 8 or len(cuts) >= 2**31:
        return None
    needed = EARNED_AFTER * (_IN_A_COMMAND if on_command_line.get() else 1)
    if _searched < needed and work < _ALONE * EARNED_AFTER:
        _searched += work
        return None
    _searched = max(_searched, needed)
    from rarescore.tally import kernels

    return None if kernels.JIT_IS_OFF else kernels.CutSearch(cuts)


def locator(sample: Sample, cuts: Array) -> Callable[[Array], Array]:
    """A function from scores to their cells among descending `cuts`, numbered as in `Cells`."""
    if len(cuts) <= _FEW_CUTS:
        return partial(_locate_by_comparing, cuts)
    if search := compiled_search(cuts, sample.rows.size, needs_order=True):
        return search.locate
    return partial(_locate_by_searching, np.ascontiguousarray(cuts[::-1]))


def _locate_by_comparing(cuts: Array, scores: Array) -> Array:
    cells = np.zeros(len(scores), np.uint8)
    for cut in cuts:
        cells += (scores < cut).view(np.uint8)
        cells += (scores <= cut).view(np.uint8)
    return cells.astype(np.intp)


def _locate_by_searching(ascending: Array, scores: Array) -> Array:
    cells = np.empty(len(scores), np.intp)
    for start in range(0, len(scores), _SORTED_TOGETHER):
        block, order = sorted_with_order(scores[start : start + _SORTED_TOGETHER])
        cells[start : start + _SORTED_TOGETHER][order] = _locate_sorted(ascending, block)
    return cells


def _locate_sorted(ascending: Array, scores: Array) -> Array:
    """Search the longer of the two arrays for the items of the shorter."""
    if 2 * len(ascending) > len(scores):
        below = ascending.searchsorted(scores)
        return 2 * (len(ascending) - below) - (ascending.take(below, mode="clip") == scores)
    bounds = Ranked(scores).cell_bounds(ascending[::-1])
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))[::-1]
