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

# Loading Numba takes about as long as NumPy needs for 60M rows. A session repeats its questions
# and earns that back sooner than a command, which asks once.
COMPILE_FROM = 4_000_000
COMPILE_FROM_IN_A_COMMAND = 60_000_000
_FEW_CUTS = 16
_SORTED_TOGETHER = 1 << 15


def is_worth_compiling(sample: Sample) -> bool:
    """Depends on the input alone: the two searches add weights in different orders."""
    if sample.scale.dtype.itemsize > 8:
        return False
    if sample.has_weights or sample.cluster is not None:
        return 4 * sample.rows.size >= COMPILE_FROM
    work = sample.rows.count + 6 * sample.n_positive
    return work >= (COMPILE_FROM_IN_A_COMMAND if on_command_line.get() else COMPILE_FROM)


def search_tree(cuts: Array) -> Any:
    from rarescore.tally.kernels import SearchTree

    return SearchTree(cuts)


def locator(sample: Sample, cuts: Array) -> Callable[[Array], Array]:
    """A function from scores to their cells among descending `cuts`, numbered as in `Cells`."""
    if len(cuts) <= _FEW_CUTS:
        return partial(_locate_by_comparing, cuts)
    if is_worth_compiling(sample):
        return search_tree(cuts).locate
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
