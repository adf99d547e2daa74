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
from numba.core import cgutils
from numba.extending import intrinsic

from rarescore.arrays import Array, Bools, Floats
from rarescore.tally.grid import Grid

_NODE_BYTES = 64
# Rows descend together, a level at a time, so that their cache misses overlap.
_BLOCK = 256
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


@intrinsic
def _past_those_above(typing_context: Any, level: Any, start: Any, score: Any) -> Any:
    """`start` plus the number of keys, in a node's length from there, that are above the score."""
    width = _NODE_BYTES * 8 // score.bitwidth

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, first, value = arguments
        word, vector = ir.IntType(64), ir.VectorType(value.type, width)
        data = context.make_array(signature.args[0])(context, builder, array).data
        keys = builder.load(
            builder.bitcast(builder.gep(data, [first]), vector.as_pointer()), align=1
        )
        single = builder.insert_element(vector(None), value, ir.IntType(32)(0))
        copies = builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), width)(None))
        if isinstance(score, types.Float):
            above = builder.fcmp_ordered(">", keys, copies)
        else:
            compare = builder.icmp_signed if score.signed else builder.icmp_unsigned
            above = compare(">", keys, copies)
        bits = builder.bitcast(above, ir.IntType(width))
        return builder.add(first, builder.ctpop(builder.zext(bits, word) if width < 64 else bits))

    return types.uint64(level, start, score), generate


@intrinsic
def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start loading an item that will be wanted soon. Past the array's end this does nothing."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        flag = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        prefetch = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(prefetch, [address, flag(0), flag(3), flag(1)])  # read, keep close, data
        return context.get_dummy_value()

    return types.none(array, index), generate


class _Index(NamedTuple):
    """`keys` has the tree's levels, from each of `starts`, and the cuts are the last of them.

    `firsts` has each bucket's first cut or, for a crowded bucket, a place past them all.
    """

    keys: Array
    starts: Array
    grid: Grid
    firsts: Array
    n_cuts: int


@numba.njit(nogil=True)
def _bucket(scores: Array, grid: Grid, buckets: Array) -> None:
    low, high, pivot, base, shift = grid
    for row in range(len(scores)):
        score: Any = np.float64(scores[row])
        score = score if score > low else low
        score = score if score < high else high
        buckets[row] = (np.float64(abs(score - pivot)).view(np.uint64) - base) >> shift


@numba.njit(nogil=True, inline="always")
def _cell(cuts: Array, first: Any, score: Any) -> Any:
    above = _past_those_above(cuts, first, score)
    return above + above + np.uint64(cuts[above] == score)


@numba.njit(nogil=True)
def _place(scores: Array, index: _Index, cells: Array, crowded: Array) -> None:
    keys, starts, grid, firsts, n_cuts = index
    cuts, last_cell, furthest = keys[starts[-1] :], np.uint64(2 * n_cuts + 1), np.uint64(0)
    _bucket(scores, grid, cells)
    for row in range(len(scores)):
        cells[row] = firsts[cells[row]]
    for row in range(len(scores)):
        cells[row] = _cell(cuts, cells[row], scores[row])
        _prefetch(scores, row + 2 * _BLOCK)
    for row in range(len(scores)):
        furthest = max(furthest, cells[row])
    if furthest <= last_cell:
        return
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
            cells[own] = _past_those_above(level, cells[own], scores[own]) * width
    for each in range(count):
        own = crowded[each]
        cells[own] = _cell(cuts, cells[own], scores[own])


@_compiled
def _fill_firsts(cuts: Array, grid: Grid, descends: bool, firsts: Array) -> None:
    buckets, above, width = np.empty(_BLOCK, np.uint64), 0, _NODE_BYTES // cuts.itemsize
    for start in range(0, len(cuts), _BLOCK):
        block = cuts[start : start + _BLOCK]
        _bucket(block, grid, buckets)
        for cut in range(len(block)):
            firsts[buckets[cut]] += np.uint32(1)
    for step in range(len(firsts)):
        bucket = np.uint64(step if descends else len(firsts) - 1 - step)
        inside = firsts[bucket]
        firsts[bucket] = above if inside <= width else len(cuts) + 1
        above += inside


@_compiled
def _locate(scores: Array, index: _Index, cells: Array) -> None:
    crowded = np.empty(_BLOCK, np.uint64)
    for start in range(0, len(scores), _BLOCK):
        _place(scores[start : start + _BLOCK], index, cells[start : start + _BLOCK], crowded)


@_compiled
def _count(
    scores: Array, skip: Bools, weights: Floats | None, index: _Index, totals: Array
) -> None:
    cells, crowded = np.empty(_BLOCK, np.uint64), np.empty(_BLOCK, np.uint64)
    for start in range(0, len(scores), _BLOCK):
        skipped = skip[start : start + _BLOCK]
        _place(scores[start : start + _BLOCK], index, cells, crowded)
        if weights is None:
            for row in range(len(skipped)):
                totals[cells[row]] += np.uint32(not skipped[row])
        else:
            block = weights[start : start + _BLOCK]
            for row in range(len(skipped)):
                totals[cells[row]] += block[row] * (not skipped[row])
                _prefetch(block, row + _BLOCK)


@_compiled
def _accumulate(totals: Array, above: Floats, at_or_above: Floats) -> float:
    running = 0.0
    for cut in range(len(above)):
        running += float(totals[2 * cut])
        above[cut] = running
        running += float(totals[2 * cut + 1])
        at_or_above[cut] = running
    return running + totals[-2] + totals[-1]


class CutSearch:
    """Built from cuts in descending order."""

    def __init__(self, cuts: Array) -> None:
        self._n_cuts = len(cuts)
        grid, n_buckets = Grid.over(cuts)
        firsts = np.zeros(n_buckets, np.uint32)
        keys, starts = _tree(cuts)
        _fill_firsts(keys[starts[-1] :][: len(cuts)], grid, grid.descends, firsts)
        self._index = _Index(keys, starts, grid, firsts, len(cuts))

    def locate(self, scores: Array) -> Array:
        cells = np.empty(len(scores), np.uint64)
        _locate(_plain(scores), self._index, cells)
        # The lowest possible score equals the padding, and lands one cell too far.
        return np.minimum(cells, 2 * self._n_cuts, out=cells).view(np.int64)

    def count(self, scores: Array, skip: Bools, weights: Floats | None, dtype: Any) -> Array:
        """Cell totals of the rows not skipped, for `accumulate`. Those of batches add."""
        totals = np.zeros(2 * self._n_cuts + 2, dtype)
        weights = None if weights is None else _plain(weights)
        _count(_plain(scores), _plain(skip), weights, self._index, totals)
        return totals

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


def _plain(array: Array) -> Array:
    """Contiguous, aligned and read-only, so that one compiled version serves every input."""
    view = np.require(array, requirements=["C", "A"]).view()
    view.flags.writeable = False
    return view
