"""The compiled search that places rows among the cuts. Only `search.py` imports this.

A grid gives the first cut of a row's bucket, and one vector comparison finds its place from there.
Rows whose bucket has too many cuts for that descend a search tree, whose nodes are one cache line
each. That takes a comparison a level and no branch, however the scores are spread.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from rarescore.arrays import Array, Bools, Floats
from rarescore.errors import UnsoundRowsError
from rarescore.tally.grid import Grid
from rarescore.tally.sorting import sort

_NODE_BYTES, _BUCKET_BYTES = 64, 32
# Rows take each step together, so that their cache misses overlap.
_BLOCK = 128
# Under NUMBA_DISABLE_JIT the vector instructions do not exist.
JIT_IS_OFF = bool(numba.config.DISABLE_JIT)  # type: ignore[attr-defined, unused-ignore]


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile through Numba's cache on disk, or without it if that cannot be read or written."""
    uncached = numba.njit(nogil=True)(function)
    try:
        chosen = numba.njit(nogil=True, cache=True)(function)
    except RuntimeError:  # neither the install nor the home folder is writable
        return uncached

    def call(*arguments: Any) -> Any:
        nonlocal chosen
        try:
            return chosen(*arguments)
        except (
            Exception
        ):  # a damaged cache can raise anything, and does so before the function runs
            failed, chosen = chosen, uncached
            with suppress(Exception):
                failed.recompile()  # which empties the cache, for the next process to fill
            return uncached(*arguments)

    return call


def _keys_that_are(relation: str, bytes_compared: int) -> Any:
    """Makes a count of the keys in this relation to a score, in so many bytes from a place."""

    @intrinsic
    def count(typing_context: Any, keys: Any, place: Any, score: Any) -> Any:
        width = bytes_compared * 8 // score.bitwidth

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            array, first, value = arguments
            word, lane, vector = ir.IntType(64), ir.IntType(32), ir.VectorType(value.type, width)
            data = context.make_array(signature.args[0])(context, builder, array).data
            address = builder.bitcast(builder.gep(data, [first]), vector.as_pointer())
            single = builder.insert_element(vector(None), value, lane(0))
            copies = builder.shuffle_vector(single, single, ir.VectorType(lane, width)(None))
            if isinstance(score, types.Float):
                compare = builder.fcmp_ordered
            else:
                compare = builder.icmp_signed if score.signed else builder.icmp_unsigned
            holds = compare(relation, builder.load(address, align=1), copies)
            bits = builder.bitcast(holds, ir.IntType(width))
            return builder.ctpop(builder.zext(bits, word) if width < 64 else bits)

        return types.uint64(keys, place, score), generate

    return count


_above_in_node = _keys_that_are(">", _NODE_BYTES)
_above_in_bucket = _keys_that_are(">", _BUCKET_BYTES)
_at_or_above_in_bucket = _keys_that_are(">=", _BUCKET_BYTES)


class _Index(NamedTuple):
    """`keys` has the tree's levels, from each of `starts`, and the cuts are the last of them.

    `firsts` has each bucket's first cut or, for a crowded bucket, a place past them all.
    The look-up `is_direct` where each cut has a bucket to itself, as few distinct scores do.
    """

    keys: Array
    starts: Array
    grid: Grid
    firsts: Array
    n_cuts: int
    is_direct: bool


@numba.njit(nogil=True)
def _bucket(scores: Array, grid: Grid, buckets: Array) -> int:
    """Returns the number of NaNs."""
    low, high, pivot, base, shift = grid
    gaps = 0
    for row in range(len(scores)):
        score: Any = np.float64(scores[row])
        gaps += score != score
        score = score if score > low else low
        score = score if score < high else high
        buckets[row] = (np.float64(abs(score - pivot)).view(np.uint64) - base) >> shift
    return gaps


@numba.njit(nogil=True, inline="always")
def _place(scores: Array, index: _Index, cuts: Array, cells: Array, crowded: Array) -> int:
    """Fills in each row's cell, and returns the number of NaNs."""
    gaps, firsts = _bucket(scores, index.grid, cells), index.firsts
    last_cell = np.uint64(2 * index.n_cuts)
    if index.is_direct:
        for row in range(len(scores)):
            first, score = np.uint64(firsts[cells[row]]), scores[row]
            passed = np.uint64(cuts[first] > score) + np.uint64(cuts[first] >= score)
            cells[row] = min(first + first + passed, last_cell)
        return gaps
    for row in range(len(scores)):
        cells[row] = firsts[cells[row]]
    for row in range(len(scores)):
        first, score = cells[row], scores[row]
        passed = _above_in_bucket(cuts, first, score) + _at_or_above_in_bucket(cuts, first, score)
        cells[row] = first + first + passed
    furthest = np.uint64(0)
    for row in range(len(scores)):
        furthest = max(furthest, cells[row])
    if furthest > last_cell:
        _descend(scores, index.keys, index.starts, last_cell, cells, crowded)
    return gaps


@numba.njit(nogil=True)
def _descend(
    scores: Array, keys: Array, starts: Array, last_cell: Any, cells: Array, crowded: Array
) -> None:
    """Place by the tree the rows that the grid sent past the last cell."""
    count, width = np.uint64(0), np.uint64(_NODE_BYTES // keys.itemsize)
    for row in range(len(scores)):
        crowded[count] = row
        count += np.uint64(cells[row] > last_cell)
    for each in range(count):
        cells[crowded[each]] = 0
    for depth in range(len(starts) - 1):
        level = keys[starts[depth] :]
        for each in range(count):
            own = crowded[each]
            cells[own] = (cells[own] + _above_in_node(level, cells[own], scores[own])) * width
    cuts = keys[starts[-1] :]
    for each in range(count):
        own = crowded[each]
        above = cells[own] + _above_in_node(cuts, cells[own], scores[own])
        # The lowest possible score equals the padding, which is no cut.
        cells[own] = min(above + above + np.uint64(cuts[above] == scores[own]), last_cell)


@_compiled
def _fill_firsts(cuts: Array, padding: Any, grid: Grid, descends: bool, firsts: Array) -> int:
    """Returns the most cuts that share a bucket."""
    buckets, above, width = np.empty(_BLOCK, np.uint64), 0, _BUCKET_BYTES // cuts.itemsize
    for start in range(0, len(cuts), _BLOCK):
        block = cuts[start : start + _BLOCK]
        _bucket(block, grid, buckets)
        for cut in range(len(block)):
            firsts[buckets[cut]] += np.uint32(1)
    most = firsts.max()
    for step in range(len(firsts)):
        bucket = np.uint64(step if descends else len(firsts) - 1 - step)
        inside = firsts[bucket]
        meets_padding = inside > 0 and cuts[above + inside - 1] == padding
        firsts[bucket] = len(cuts) + 1 if inside > width or meets_padding else above
        above += inside
    return most


@intrinsic
def _lent(typing_context: Any, array: Any) -> Any:
    """A view that counts no references, which each block's slices would do with locks.

    Only for an argument of the outermost function, whose caller keeps it alive.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.meminfo = view.meminfo.type(None)
        return view._getvalue()  # noqa: SLF001 - as Numba's guide to extending it does

    return array(array), generate


@numba.njit(nogil=True)
def _lent_index(index: _Index) -> _Index:
    keys, starts, grid, firsts, n_cuts, is_direct = index
    return _Index(_lent(keys), _lent(starts), grid, _lent(firsts), n_cuts, is_direct)


@_compiled
def _locate(all_scores: Array, own: _Index, all_cells: Array, scratch: Array) -> None:
    scores, index, cells = _lent(all_scores), _lent_index(own), _lent(all_cells)
    cuts, crowded = index.keys[index.starts[-1] :], _lent(scratch)
    for start in range(0, len(scores), _BLOCK):
        _place(scores[start : start + _BLOCK], index, cuts, cells[start : start + _BLOCK], crowded)


@_compiled
def _count(
    all_scores: Array, mask: Bools, weights: Any, own: _Index, totals: Array, scratch: Array
) -> int:
    """Returns the number of scores and weights that are at fault."""
    scores, skip, index = _lent(all_scores), _lent(mask), _lent_index(own)
    cells, crowded = _lent(scratch)[:_BLOCK], _lent(scratch)[_BLOCK:]
    cuts, faults = index.keys[index.starts[-1] :], 0
    for start in range(0, len(scores), _BLOCK):
        skipped = skip[start : start + _BLOCK]
        faults += _place(scores[start : start + _BLOCK], index, cuts, cells, crowded)
        if weights is None:
            for row in range(len(skipped)):
                totals[cells[row]] += np.uint32(not skipped[row])
        else:
            block = _lent(weights)[start : start + _BLOCK]
            for row in range(len(block)):
                faults += not ((block[row] >= 0) & (block[row] < np.inf))
            for row in range(len(skipped)):
                totals[cells[row]] += block[row] * (not skipped[row])
    return faults


@_compiled
def _keep(scores: Array, skip: Bools, kept: Array) -> int:
    count = np.uint64(0)
    for row in range(len(scores)):
        kept[count] = scores[row]
        count += np.uint64(not skip[row])
    return int(count)


@_compiled
def _accumulate(totals: Array, above: Floats, at_or_above: Floats) -> float:
    running = 0.0
    for cut in range(len(above)):
        running += float(totals[2 * cut])
        above[cut] = running
        running += float(totals[2 * cut + 1])
        at_or_above[cut] = running
    return running + totals[-1]


class CutSearch:
    """Built from cuts in descending order."""

    def __init__(self, cuts: Array) -> None:
        self._n_cuts = len(cuts)
        grid, n_buckets = Grid.over(cuts)
        firsts = np.zeros(n_buckets, np.uint32)
        keys, starts = _tree(cuts)
        most = _fill_firsts(keys[starts[-1] :][: len(cuts)], keys[-1], grid, grid.descends, firsts)
        is_direct = most == 1 and cuts[-1] != keys[-1]
        self._index = _Index(keys, starts, grid, firsts, len(cuts), bool(is_direct))

    def locate(self, scores: Array) -> Array:
        cells = np.empty(len(scores), np.uint64)
        _locate(_plain(scores), self._index, cells, _scratch())
        return cells.view(np.int64)

    def count(self, scores: Array, skip: Bools, weights: Floats | None, dtype: Any) -> Array:
        """Cell totals of the rows not skipped, for `accumulate`. Those of batches add."""
        totals = np.zeros(2 * self._n_cuts + 1, dtype)
        weights = None if weights is None else _plain(weights)
        if _count(_plain(scores), _plain(skip), weights, self._index, totals, _scratch()):
            raise UnsoundRowsError
        return totals

    def count_in_order(self, scores: Array, skip: Bools, dtype: Any) -> Array:
        """The same without weights, for more cuts than the cache holds: the rows are sorted."""
        kept = np.empty(len(scores) - np.count_nonzero(skip) + 1, scores.dtype)
        kept = kept[: _keep(_plain(scores), _plain(skip), kept)]
        sort(kept)
        return self.count(kept, np.zeros(len(kept), bool), None, dtype)

    def accumulate(self, totals: Array) -> tuple[Floats, Floats, float]:
        """The weight above each cut, at or above it, and in all."""
        above, at_or_above = np.empty(self._n_cuts), np.empty(self._n_cuts)
        return above, at_or_above, _accumulate(totals, above, at_or_above)


def _tree(cuts: Array) -> tuple[Array, Array]:
    """The keys of all levels, aligned to cache lines, and where each level starts."""
    width = _NODE_BYTES // cuts.itemsize
    levels = [cuts]
    while len(levels[0]) >= width:
        levels.insert(0, levels[0][width - 1 :: width])
    # Each level ends in padding that is above no score, so every comparison stays inside it.
    sizes = [(len(level) // width + 2) * width for level in levels]
    starts = np.cumsum([0, *sizes[:-1]])
    spare = np.empty(sum(sizes) + width, cuts.dtype)
    keys = spare[-spare.ctypes.data % _NODE_BYTES // cuts.itemsize :][: sum(sizes)]
    lowest = -np.inf if cuts.dtype.kind == "f" else np.iinfo(cuts.dtype).min
    for level, start, size in zip(levels, starts, sizes, strict=True):
        keys[start : start + len(level)] = level
        keys[start + len(level) : start + size] = lowest
    return keys, starts


def _scratch() -> Array:
    return np.empty(2 * _BLOCK, np.uint64)


def _plain(array: Array) -> Array:
    """Contiguous, aligned and read-only, so that one compiled version serves every input."""
    view = np.require(array, requirements=["C", "A"]).view()
    view.flags.writeable = False
    return view
