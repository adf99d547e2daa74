"""The compiled search that places rows among the cuts. Only large inputs import this.

The cuts form a search tree whose nodes are one cache line each. A row descends a level with one
vector comparison and no branch, so the cost does not depend on how the scores are spread.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from rarescore.arrays import Array, Bools, Floats

_NODE_BYTES = 64
# Rows descend together, a level at a time, so that their cache misses overlap.
_BLOCK = 256
# Under NUMBA_DISABLE_JIT the vector instructions do not exist, so NumPy searches instead.
_JIT_IS_OFF = bool(numba.config.DISABLE_JIT)  # type: ignore[attr-defined, unused-ignore]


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
def _descend(typing_context: Any, level: Any, node: Any, score: Any) -> Any:
    """The node's first index plus the number of its keys that are above the score."""
    width = _NODE_BYTES * 8 // score.bitwidth

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, index, value = arguments
        word, vector = ir.IntType(64), ir.VectorType(value.type, width)
        first = builder.mul(index, word(width))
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

    return types.uint64(level, node, score), generate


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


@numba.njit(nogil=True)
def _place(scores: Array, keys: Array, starts: Array, cells: Array) -> None:
    for row in range(len(scores)):
        cells[row] = _descend(keys, np.uint64(0), scores[row])
    for depth in range(1, len(starts) - 1):
        level = keys[starts[depth] :]
        for row in range(len(scores)):
            cells[row] = _descend(level, cells[row], scores[row])
    leaves = keys[starts[-1] :]
    for row in range(len(scores)):
        above = _descend(leaves, cells[row], scores[row])
        cells[row] = above + above + np.uint64(leaves[above] == scores[row])
        _prefetch(scores, row + _BLOCK)


@_compiled
def _locate(scores: Array, keys: Array, starts: Array, cells: Array) -> None:
    for start in range(0, len(scores), _BLOCK):
        _place(scores[start : start + _BLOCK], keys, starts, cells[start : start + _BLOCK])


@_compiled
def _count(
    scores: Array, skip: Bools, weights: Floats | None, keys: Array, starts: Array, totals: Array
) -> None:
    cells = np.empty(_BLOCK, np.uint64)
    for start in range(0, len(scores), _BLOCK):
        skipped = skip[start : start + _BLOCK]
        _place(scores[start : start + _BLOCK], keys, starts, cells)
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


class SearchTree:
    """Built from cuts in descending order."""

    def __init__(self, cuts: Array) -> None:
        self._cuts, self._n_cuts = cuts, len(cuts)
        width = _NODE_BYTES // cuts.itemsize
        levels = [cuts]
        while len(levels) < 2 or len(levels[0]) >= width:
            levels.insert(0, levels[0][width - 1 :: width])
        # Each level ends in padding that is above no score, so every descent stays inside it.
        sizes = [(len(level) // width + 1) * width for level in levels]
        self._starts = np.cumsum([0, *sizes[:-1]])
        spare = np.empty(sum(sizes) + width, cuts.dtype)
        self._keys = spare[-spare.ctypes.data % _NODE_BYTES // cuts.itemsize :][: sum(sizes)]
        lowest = -np.inf if cuts.dtype.kind == "f" else np.iinfo(cuts.dtype).min
        for level, start, size in zip(levels, self._starts, sizes, strict=True):
            self._keys[start : start + len(level)] = level
            self._keys[start + len(level) : start + size] = lowest

    def locate(self, scores: Array) -> Array:
        if _JIT_IS_OFF:
            ascending = self._cuts[::-1]
            sides = ascending.searchsorted(scores) + ascending.searchsorted(scores, "right")
            return 2 * self._n_cuts - sides
        cells = np.empty(len(scores), np.uint64)
        _locate(_plain(scores), self._keys, self._starts, cells)
        # The lowest possible score equals the padding, and lands one cell too far.
        return np.minimum(cells, 2 * self._n_cuts, out=cells).view(np.int64)

    def count(self, scores: Array, skip: Bools, weights: Floats | None, dtype: Any) -> Array:
        """Cell totals of the rows not skipped, for `accumulate`. Those of batches add."""
        totals = np.zeros(2 * self._n_cuts + 2, dtype)
        if _JIT_IS_OFF:
            np.add.at(totals, self.locate(scores[~skip]), 1 if weights is None else weights[~skip])
            return totals
        weights = None if weights is None else _plain(weights)
        _count(_plain(scores), _plain(skip), weights, self._keys, self._starts, totals)
        return totals

    def accumulate(self, totals: Array) -> tuple[Floats, Floats, float]:
        """The weight above each cut, at or above it, and in all."""
        above, at_or_above = np.empty(self._n_cuts), np.empty(self._n_cuts)
        return above, at_or_above, _accumulate(totals, above, at_or_above)


def _plain(array: Array) -> Array:
    """Contiguous, aligned and read-only, so that one compiled version serves every input."""
    view = np.require(array, requirements=["C", "A"]).view()
    view.flags.writeable = False
    return view
