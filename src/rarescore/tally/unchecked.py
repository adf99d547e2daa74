"""Tally plain arrays, and check them on the way, so that each is read from memory once."""

from __future__ import annotations

from functools import reduce
from operator import add
from typing import Any

import numpy as np

from rarescore.arrays import Array, Bools, Floats
from rarescore.errors import UnsoundRowsError
from rarescore.inputs.numbers import are_weights, has_nan
from rarescore.inputs.rows import batch_slices
from rarescore.runtime import in_parallel
from rarescore.tally.counting import NegativesSorted, assemble, searching
from rarescore.tally.distinct import ValueCounts, distinct
from rarescore.tally.ranked import select
from rarescore.tally.tally import Tally


def tally_if_clean(labels: Array, scores: Array, weights: Floats | None = None) -> Tally | None:
    """None unless the labels are 0 and 1, both present, and the scores and weights are sound."""
    try:
        positive, (ascending, at_cut) = _positives(labels, scores, weights)
        if not len(ascending):
            return None
        tally = assemble(ascending, at_cut, _negatives(ascending[::-1], positive, scores, weights))
    except UnsoundRowsError:
        return None
    return tally if tally.negatives else None


def _positives(
    labels: Array, scores: Array, weights: Floats | None
) -> tuple[Bools, tuple[Array, Floats]]:
    is_mask = labels.dtype.kind == "b"
    positive = labels if is_mask else np.empty(len(labels), bool)

    def gather(rows: slice) -> tuple[Array, Floats | None]:
        own = labels[rows]
        found = (own if is_mask else np.not_equal(own, 0, out=positive[rows])).nonzero()[0]
        if not is_mask and np.count_nonzero(own.take(found) != 1):
            raise UnsoundRowsError
        values = scores[rows].take(found)
        weighing = None if weights is None else weights[rows].take(found)
        _check(values, weighing)
        return (values, None) if weighing is None else select(values, weighing > 0, weighing)

    parts = list(in_parallel(gather, batch_slices(len(labels), 1 << 20)))
    if len(parts) == 1:
        return positive, distinct(*parts[0])
    return positive, reduce(add, (ValueCounts(*part) for part in parts)).distinct()


def _negatives(cuts: Array, positive: Bools, scores: Array, weights: Floats | None) -> Any:
    question = searching(cuts, len(scores), is_weighted=weights is not None)
    counter = question or NegativesSorted(cuts)

    def count(rows: slice) -> Any:
        own = None if weights is None else weights[rows]
        if question is None:  # the compiled search checks as it counts
            _check(scores[rows], own)
        return counter.of_arrays(scores[rows], positive[rows], own)

    slices = batch_slices(len(scores), counter.least_rows)
    return counter.around(reduce(counter.merge, in_parallel(count, slices)))


def _check(scores: Array, weights: Floats | None) -> None:
    if has_nan(scores) or (weights is not None and not are_weights(weights)):
        raise UnsoundRowsError
