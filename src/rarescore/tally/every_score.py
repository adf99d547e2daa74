"""Running counts at every distinct score of either class, as scikit-learn's curves list them."""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Array, Bools, Floats
from rarescore.inputs.rows import Batch, Batches
from rarescore.inputs.sample import Sample
from rarescore.tally.counting import positive_scores
from rarescore.tally.distinct import distinct
from rarescore.tally.planner import Question, ask, run
from rarescore.tally.sorting import sorted_with_order


class WholeColumns(Question[list[list[Array]]]):
    """Each batch's scores and, if it has weights, those and its labels."""

    def of_batch(self, sample: Sample, batch: Batch) -> list[list[Array]]:
        weights = sample.given_weights(batch)
        others = [] if weights is None else [sample.positives(batch), weights]
        return [[batch[sample.score], *others]]

    def batches(self, sample: Sample) -> tuple[Batches, int]:
        return sample.rows, 1 << 23


def whole_columns(sample: Sample) -> list[Array]:
    return list(map(np.concatenate, zip(*run(ask(sample, WholeColumns())), strict=True)))


def counts_at_every_score(sample: Sample) -> tuple[Array, Floats, Floats]:
    """The descending scores, and the positives and negatives at or above each."""
    scores, *others = whole_columns(sample)
    if others:
        return _weighted(others[0], scores, others[1])
    cuts, at_cut = positive_scores(sample)
    ascending, rows = distinct(scores)
    runs = np.diff(ascending.searchsorted(cuts), prepend=-1, append=len(ascending) - 1)
    tp = np.repeat(np.concatenate([[0.0], np.cumsum(at_cut[::-1])]), runs[::-1])
    has_ties = len(ascending) < len(scores)
    fp = np.cumsum(rows[::-1]) if has_ties else np.arange(1.0, len(scores) + 1)
    fp -= tp
    return ascending[::-1], tp, fp


def _weighted(positive: Bools, scores: Array, weights: Floats) -> tuple[Array, Floats, Floats]:
    if not weights.all():
        counts = weights > 0
        positive, scores, weights = positive[counts], scores[counts], weights[counts]
    scores, order = (each[::-1] for each in sorted_with_order(scores))
    weights = weights.take(order)
    of_positives = weights * positive.take(order)
    last_of_ties = np.append(scores[1:] != scores[:-1], True)
    columns = scores, np.cumsum(of_positives), np.cumsum(weights - of_positives)
    scores, tp, fp = (column[last_of_ties] for column in columns)
    return scores, tp, fp
