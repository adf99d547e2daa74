"""The two cells of one threshold: the rows that it flags, and the rest."""

from __future__ import annotations

from typing import Any

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.counting import tally_of
from rarescore.tally.order import cell_ranges, scores_crossing
from rarescore.tally.spread import Spread, spread_of
from rarescore.tally.tally import Cells


def totals_at(sample: Sample, cut: Any) -> Floats:
    """Weight flagged, then not, by class, negatives first. The cut None flags nothing."""
    tally = tally_of(sample)
    if cut is None:
        return np.array([[0.0, 0.0], [tally.negatives, tally.positives]])
    if (index := tally.index_of(cut)) is not None:
        fp, tp = tally.fp[index], tally.tp[index]
        return np.array([[fp, tp], [tally.negatives - fp, tally.positives - tp]])

    def of_batch(batch: Batch) -> Array:
        flagged, positive = sample.scores(batch) >= cut, sample.positives(batch)
        if sample.weight is not None:
            places = 2 * (~flagged).view(np.uint8) + positive
            return np.bincount(places, sample.given_weights(batch), 4)
        tp, n_flagged = np.count_nonzero(flagged & positive), np.count_nonzero(flagged)
        fn = np.count_nonzero(positive) - tp
        return np.array([n_flagged - tp, tp, batch.size - n_flagged - fn, fn], np.float64)

    return sample.rows.reduce(of_batch).reshape(2, 2) * (sample.negative_factor, 1.0)


def loosest_within(sample: Sample, budget: float) -> Any:
    """The lowest score that flags no more than `budget`, or None."""
    (cut,) = scores_crossing(sample, np.array([budget]))
    # Judged on the very sums that the point will show, so rounding cannot pass the budget.
    while totals_at(sample, cut)[0].sum() > budget:
        occupied, lowest, _ = cell_ranges(sample, np.array([cut]))
        if not occupied[0]:
            return None
        cut = lowest[0]
    return cut


def cells_at(sample: Sample, cut: Any, totals: Floats) -> Cells:
    """The same totals as cells around the cut. What is flagged is put in the first two."""
    if cut is None:
        return Cells(tally_of(sample).cuts[:0], totals[1:, 1], totals[1:, 0])
    negatives, positives = np.array([totals[0], (0, 0), totals[1]]).T
    return Cells(np.array([cut]), positives, negatives)


def spread_at(sample: Sample, cut: Any, totals: Floats) -> Spread:
    spread = spread_of(sample, cells_at(sample, cut, totals))
    if cut is not None:
        return spread.merged([0, 2])
    clusters = spread.by_cluster
    return spread._replace(
        totals=totals,
        squares=np.insert(spread.squares, 0, 0.0, axis=0),
        by_cluster=None if clusters is None else np.insert(clusters, 0, 0.0, axis=1),
    )
