"""Questions about all the scores in order: extremes, quantiles, and what lies around any cuts."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.inputs.rows import Batch, add_each
from rarescore.inputs.sample import Sample
from rarescore.tally.distinct import Bag
from rarescore.tally.ranked import Ranked, reduce_ranked
from rarescore.tally.tally import Cells

_LANDMARKS_PER_BATCH = 256
_MOST_LANDMARKS = 1 << 16


class Extent(NamedTuple):
    """Of the scores on the user's scale that carry weight."""

    lowest: Any
    highest: Any
    only_zero_and_one: bool


def extent(sample: Sample) -> Extent:
    def of_batch(batch: Batch) -> list[Extent]:
        scores, weights = batch[sample.score], sample.given_weights(batch)
        if weights is not None and not weights.all():
            scores = scores[weights > 0]
        if not len(scores):
            return []
        low, high = scores.min().item(), scores.max().item()
        hard = {low, high} <= {0, 1} and np.count_nonzero(scores) == np.count_nonzero(scores == 1)
        return [Extent(low, high, bool(hard))]

    if "extent" not in sample.memo:
        lows, highs, hard = zip(*sample.rows.reduce(of_batch), strict=True)
        sample.memo["extent"] = Extent(min(lows), max(highs), all(hard))
    return sample.memo["extent"]


def running_weights(sample: Sample, cuts: Array) -> tuple[Floats, Floats]:
    """The positives' and the negatives' population weight down to the end of each cell."""

    def of_class(ranked: Ranked) -> Array:
        ends = ranked.cell_bounds(cuts)[1:]
        return ends if ranked.running is None else ranked.running.take(ends)

    positives, negatives = reduce_ranked(
        sample, lambda *classes: tuple(map(of_class, classes)), add_each, len(cuts)
    )
    return positives.astype(np.float64), negatives * sample.negative_factor


def cells_around(sample: Sample, cuts: Array) -> Cells:
    return Cells(
        cuts, *(np.diff(running, prepend=0.0) for running in running_weights(sample, cuts))
    )


class CellRanges(NamedTuple):
    """The lowest and highest score in each cell; meaningless where it is not `occupied`."""

    occupied: Array
    lowest: Array
    highest: Array

    def __or__(self, other: CellRanges) -> CellRanges:
        both = self.occupied & other.occupied
        return CellRanges(
            self.occupied | other.occupied,
            *(
                np.where(both, pick(mine, theirs), np.where(self.occupied, mine, theirs))
                for pick, mine, theirs in (
                    (np.minimum, self.lowest, other.lowest),
                    (np.maximum, self.highest, other.highest),
                )
            ),
        )


def cell_ranges(sample: Sample, cuts: Array) -> CellRanges:
    def of_class(ranked: Ranked) -> CellRanges:
        bounds = len(ranked.scores) - ranked.cell_bounds(cuts)
        scores = ranked.scores if len(ranked.scores) else np.zeros(1, cuts.dtype)
        return CellRanges(
            bounds[:-1] > bounds[1:],
            scores.take(bounds[1:], mode="clip"),
            scores.take(bounds[:-1] - 1, mode="clip"),
        )

    return reduce_ranked(
        sample,
        lambda first, second: of_class(first) | of_class(second),
        CellRanges.__or__,
        len(cuts),
    )


def score_sums(sample: Sample, cuts: Array) -> Floats:
    """The sum of score times population weight in each cell."""

    def of_class(ranked: Ranked) -> Floats:
        terms = ranked.scores[::-1].astype(np.float64)
        if ranked.running is not None:
            terms *= np.diff(ranked.running)
        bounds = ranked.cell_bounds(cuts)
        sums, occupied = np.zeros(len(bounds) - 1), bounds[1:] > bounds[:-1]
        sums[occupied] = np.add.reduceat(terms, bounds[:-1][occupied])
        return sums

    return reduce_ranked(
        sample,
        lambda positives, negatives: (
            of_class(positives) + of_class(negatives) * sample.negative_factor
        ),
    )


def landmarks(sample: Sample) -> Array:
    """Descending observed scores, spread evenly through each class's ranks."""

    def of_batch(*classes: Ranked) -> Array:
        picks = [
            ranked.scores[:: len(ranked.scores) // _LANDMARKS_PER_BATCH + 1] for ranked in classes
        ]
        return np.unique(np.concatenate(picks + [ranked.scores[-1:] for ranked in classes]))

    def merge(first: Array, second: Array) -> Array:
        merged = np.union1d(first, second)
        return merged if len(merged) <= _MOST_LANDMARKS else np.union1d(merged[::2], merged[-1:])

    if "landmarks" not in sample.memo:
        sample.memo["landmarks"] = reduce_ranked(sample, of_batch, merge)[::-1]
    return sample.memo["landmarks"]


def scores_crossing(sample: Sample, targets: Floats, *, of_total: bool = False) -> Array:
    """For each target, the score at which the weight flagged first exceeds it, or the lowest.

    Landmarks narrow each target to one cell, whose few scores then become cuts themselves.
    """
    marks = landmarks(sample)
    running = np.add(*running_weights(sample, marks))
    targets = targets * running[-1] if of_total else targets
    # The cell above the crossing mark, since the crossing is in it or at the mark.
    hit = np.unique(np.minimum(running[1::2].searchsorted(targets, "right"), len(marks) - 1))

    def inside(*classes: Ranked) -> Bag:
        pieces = [marks[hit]]
        for ranked in classes:
            bounds, descending = ranked.cell_bounds(marks), ranked.scores[::-1]
            pieces += [descending[bounds[2 * mark] : bounds[2 * mark + 1]] for mark in hit]
        return Bag(np.unique(np.concatenate(pieces)))

    cuts = reduce_ranked(sample, inside).distinct()[0][::-1]
    flagged = np.add(*running_weights(sample, cuts))[1::2]
    return cuts[np.minimum(flagged.searchsorted(targets, "right"), len(cuts) - 1)]
