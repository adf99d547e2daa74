"""The two cells of one threshold: the rows that it flags, and the rest."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.counting import tally_of
from rarescore.tally.order import cell_ranges, running_weights, scores_crossing
from rarescore.tally.planner import Plan, Question, ask
from rarescore.tally.spread import Spread, spread_of
from rarescore.tally.tally import Cells


@dataclass(frozen=True)
class Flagged(Question[Array]):
    cut: Any

    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        flagged, positive = sample.scores(batch) >= self.cut, sample.positives(batch)
        if sample.has_weights:
            places = 2 * (~flagged).view(np.uint8) + positive
            return np.bincount(places, sample.given_weights(batch), 4)
        tp, n_flagged = np.count_nonzero(flagged & positive), np.count_nonzero(flagged)
        fn = np.count_nonzero(positive) - tp
        return np.array([n_flagged - tp, tp, batch.size - n_flagged - fn, fn], np.float64)


def totals_at(sample: Sample, cut: Any) -> Plan[Floats]:
    """Weight flagged, then not, by class, negatives first. The cut None flags nothing."""
    tally = tally_of(sample)
    if cut is None:
        fp = tp = 0.0
    elif (index := tally.index_of(cut)) is not None:
        fp, tp = tally.fp[index], tally.tp[index]
    elif sample.counts_rows and sample.answers.ranked:  # whole counts, so either way is exact
        tp, fp = (each[1] for each in (yield from running_weights(sample, np.array([cut]))))
    else:
        return (yield from ask(sample, Flagged(cut))).reshape(2, 2) * (sample.negative_factor, 1.0)
    return np.array([[fp, tp], [tally.negatives - fp, tally.positives - tp]])


def loosest_within(sample: Sample, budget: float) -> Plan[Any]:
    """The lowest score that flags no more than `budget`, or None."""
    (cut,) = yield from scores_crossing(sample, np.array([budget]))
    # Judged on the very sums that the point will show, so rounding cannot pass the budget.
    while (yield from totals_at(sample, cut))[0].sum() > budget:
        occupied, lowest, _ = yield from cell_ranges(sample, np.array([cut]))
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


def spread_at(sample: Sample, cut: Any, totals: Floats) -> Plan[Spread]:
    spread = yield from spread_of(sample, cells_at(sample, cut, totals))
    if cut is not None:
        return spread.merged([0, 2])
    clusters = spread.by_cluster
    return spread._replace(
        totals=totals,
        squares=np.insert(spread.squares, 0, 0.0, axis=0),
        by_cluster=None if clusters is None else np.insert(clusters, 0, 0.0, axis=1),
    )
