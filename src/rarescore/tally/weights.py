"""What the weights show about how the rows were sampled."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats, Numbers, at_place, larger, pair, ratio, smaller, where
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.planner import Question


class Sums(NamedTuple):
    """Of the given weights. The arrays are by cell and class."""

    totals: Floats
    squares: Floats
    rows: Floats
    positives_cubes: float
    heaviest_positive: float
    lightest_positive: float
    heaviest_negative: tuple[float, Any]  # with the highest score at that weight
    lightest_negative: tuple[float, Any]  # with the lowest score at that weight


@dataclass(frozen=True)
class WeightSums(Question[Sums]):
    locate: Callable[[Array], Array]
    n_cells: int

    def of_batch(self, sample: Sample, batch: Batch) -> Sums:
        scores, positive = sample.scores(batch), sample.positives(batch)
        weights, counts = sample.weights_of_one(batch), sample.counts(batch)
        assert weights is not None
        places, held = 2 * self.locate(scores) + positive, weights > 0
        summed = weights if counts is None else weights * counts
        copies = (None if held.all() else held) if counts is None else counts * held
        totals, squares, rows = (
            np.bincount(places, each, 2 * self.n_cells).reshape(-1, 2).astype(np.float64)
            for each in (summed, summed * weights, copies)
        )
        rows_held, kept = np.flatnonzero(positive & held), ~positive & held
        positives, extremes = weights.take(rows_held), ((0.0, 0), (np.inf, 0))
        if len(negatives := weights[kept]):
            most, least = negatives.max(), negatives.min()
            heavy = scores[kept if most == least else kept & (weights == most)]
            light = heavy if most == least else scores[kept & (weights == least)]
            extremes = (most, heavy.max()), (least, light.min())
        cubes = positives**3 if counts is None else positives**3 * counts.take(rows_held)
        of_positives = cubes.sum(), positives.max(initial=0), positives.min(initial=np.inf)
        return Sums(totals, squares, rows, *of_positives, *extremes)

    def merge(self, first: Sums, second: Sums) -> Sums:
        joins: list[Any] = [np.add] * 4 + [max, min, max, min]
        return Sums._make(join(a, b) for join, a, b in zip(joins, first, second, strict=True))


def exchange_of(sums: Sums, negative: Numbers, positive: Numbers) -> Floats:
    """Where the classes meet, their weights show whether they were sampled at different rates."""
    bands = np.arange(0, len(sums.totals), 2)
    totals, squares = (np.add.reduceat(each, bands) for each in sums[:2])
    typical = ratio(squares, totals, undefined=0.0)
    meet = typical.all(axis=-1)
    ratios = np.sort(ratio(typical[..., 1], typical[..., 0] * meet, undefined=np.inf), axis=0)
    middle = at_place(ratios, meet.sum(axis=0) // 2)
    # If they never meet, either the class or the score may have set the weights.
    to_negative = where(meet.any(axis=0), 1 / middle, negative / positive)
    to_positive = where(meet.any(axis=0), middle, 1.0)
    is_one_stratum = sums.lightest_positive == sums.lightest_negative[0]  # holding both classes
    to_positive = where(is_one_stratum, larger(to_positive, 1.0), to_positive)
    # Amounts are skewed. The next positive may be as heavy as those that make their variance,
    # and beside negatives of one weight, as the heaviest so far (Fay and Feuer).
    skewed = sums.positives_cubes / sums.squares[..., 1].sum(axis=0) / negative
    heaviest = sums.heaviest_positive / sums.heaviest_negative[0]
    return pair(to_negative, larger(to_positive, larger(skewed, heaviest)))


def chance_of_light_top(sums: Sums, top_weight: Numbers, top_rows: Numbers) -> Numbers:
    """That the top rows are so light although this score did not set the weights."""
    (heaviest, highest_heavy), (_, lowest_light) = sums.heaviest_negative, sums.lightest_negative
    excess = sums.totals[..., 0].sum(axis=0) / sums.rows[..., 0].sum(axis=0) - top_weight
    # Light rows below heavy ones show that something else did, such as another model's score.
    is_certain = (lowest_light < highest_heavy) | (excess <= 1e-9 * top_weight)
    # At least this share outweighs the top.
    heavier = where(is_certain, 0.0, smaller(ratio(excess, heaviest - top_weight, 1.0), 1.0))
    return (1 - heavier) ** top_rows
