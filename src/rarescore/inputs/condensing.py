"""Keep an image as a count of the pixels of each class at each score, where scores repeat."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from rarescore.arrays import Array, Bools
from rarescore.runtime import in_parallel

# Each item costs a few calls of NumPy, which fewer rows than this would not repay.
LEAST_ITEM_ROWS = 1 << 12
_SAMPLED_ROWS = 1 << 16


def scores_repeat(scores: Array, item_rows: Array) -> bool:
    """Judged on the largest item. A counted row takes about twice the room of a plain one."""
    largest = item_rows.argmax()
    item = scores[item_rows[:largest].sum() :][: item_rows[largest]]
    sample = item[:: max(len(item) // _SAMPLED_ROWS, 1)]
    return 2 * len(_counted(sample)[0]) <= len(sample)


def condensed(positive: Bools, scores: Array, item_rows: Array) -> tuple[Array, ...]:
    """The labels, scores and counts of the distinct rows in each item, and how many it has."""

    def condense(bounds: tuple[int, int]) -> list[tuple[Array, Array]]:
        chosen, own = positive[slice(*bounds)], scores[slice(*bounds)]
        return [_counted(own[~chosen]), _counted(own[chosen])]

    items = in_parallel(condense, list(pairwise([0, *item_rows.cumsum()])))
    values, counts = zip(*(each for item in items for each in item), strict=True)
    lengths = np.array(list(map(len, values)))
    labels = np.tile([False, True], len(item_rows)).repeat(lengths)
    all_counts = np.concatenate(counts)
    narrow_counts = all_counts.astype(np.min_scalar_type(all_counts.max()))
    return labels, np.concatenate(values), narrow_counts, lengths.reshape(-1, 2).sum(axis=1)


def _counted(scores: Array) -> tuple[Array, Array]:
    # NumPy sorts 32 bits with vector instructions on far more processors than it does 8 or 16.
    wide = scores.astype(np.float32) if scores.itemsize < 4 else scores
    values, counts = np.unique(wide, return_counts=True)
    return values.astype(scores.dtype), counts
