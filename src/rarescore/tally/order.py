"""Questions about all the scores in order: quantiles, and what lies around any cuts."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.inputs.sample import Sample
from rarescore.tally.distinct import ValueCounts, distinct
from rarescore.tally.planner import Plan, ask
from rarescore.tally.ranked import Ranked, RankedQuestion
from rarescore.tally.tally import Cells

_LANDMARKS_PER_BATCH = 256
_MOST_LANDMARKS = 1 << 16


@dataclass(frozen=True)
class RunningWeights(RankedQuestion[Floats]):
    """The positives' and the negatives' given weight down to the end of each cell."""

    cuts: Array = field(compare=False)

    def of_classes(self, *classes: Ranked) -> Floats:
        return np.array([each.weight_of_top(each.cell_bounds(self.cuts)[1:]) for each in classes])


class WeightsAtLandmarks(RunningWeights):
    is_kept = True


def running_weights(sample: Sample, cuts: Array | None = None) -> Plan[tuple[Floats, Floats]]:
    """The same in population weight, by default around the landmarks."""
    if cuts is None:
        question: RunningWeights = WeightsAtLandmarks((yield from landmarks(sample)))
    else:
        question = RunningWeights(cuts)
    positives, negatives = yield from ask(sample, question)
    return positives, negatives * sample.negative_factor


def cells_around(sample: Sample, cuts: Array) -> Plan[Cells]:
    both = yield from running_weights(sample, cuts)
    return Cells(cuts, *(np.diff(running, prepend=0.0) for running in both))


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


@dataclass(frozen=True)
class RangesAround(RankedQuestion[CellRanges]):
    cuts: Array

    def of_classes(self, *classes: Ranked) -> CellRanges:
        return self.merge(*map(self._of_class, classes))

    def merge(self, first: CellRanges, second: CellRanges) -> CellRanges:
        return first | second

    def _of_class(self, ranked: Ranked) -> CellRanges:
        bounds = len(ranked.scores) - ranked.cell_bounds(self.cuts)
        scores = ranked.scores if len(ranked.scores) else np.zeros(1, self.cuts.dtype)
        return CellRanges(
            bounds[:-1] > bounds[1:],
            scores.take(bounds[1:], mode="clip"),
            scores.take(bounds[:-1] - 1, mode="clip"),
        )


def cell_ranges(sample: Sample, cuts: Array) -> Plan[CellRanges]:
    return ask(sample, RangesAround(cuts))


@dataclass(frozen=True)
class ScoreSums(RankedQuestion[Floats]):
    """Each class's sum of score times given weight in each cell, then its given weight there.

    The positives come first.
    """

    cuts: Array

    def of_classes(self, *classes: Ranked) -> Floats:
        sums, weights = both = np.zeros((2, 2, 2 * len(self.cuts) + 1))
        for side, ranked in enumerate(classes):
            terms = ranked.scores[::-1].astype(np.float64, copy=False)
            if ranked.running is not None:
                terms = terms * np.diff(ranked.running)
            bounds = ranked.cell_bounds(self.cuts)
            occupied = bounds[1:] > bounds[:-1]
            sums[side, occupied] = np.add.reduceat(terms, bounds[:-1][occupied])
            weights[side] = np.diff(ranked.weight_of_top(bounds))
        return both


@dataclass(frozen=True)
class Landmarks(RankedQuestion[Array]):
    """Ascending observed scores, spread evenly through each class's ranks."""

    is_kept = True

    def of_classes(self, *classes: Ranked) -> Array:
        picks = [each.scores[:: len(each.scores) // _LANDMARKS_PER_BATCH + 1] for each in classes]
        return np.unique(np.concatenate(picks + [each.scores[-1:] for each in classes]))

    def merge(self, first: Array, second: Array) -> Array:
        merged = np.union1d(first, second)
        return merged if len(merged) <= _MOST_LANDMARKS else np.union1d(merged[::2], merged[-1:])


def landmarks(sample: Sample) -> Plan[Array]:
    """As descending cuts."""
    return (yield from ask(sample, Landmarks()))[::-1]


def few_scores(sample: Sample, most: int) -> Plan[Array | None]:
    """A cut at every distinct score, unless there are more than `most`."""
    cuts = yield from landmarks(sample)
    while len(cuts) <= most:
        occupied, _, highest = yield from cell_ranges(sample, cuts)
        if not occupied[::2].any():
            return cuts
        cuts = highest[occupied]
    return None


@dataclass(frozen=True)
class ScoresAbove(RankedQuestion[ValueCounts]):
    """The scores in the cell above each of the `chosen` cuts, with their population weight."""

    cuts: Array
    chosen: Array
    negative_factor: float

    def of_classes(self, *classes: Ranked) -> ValueCounts:
        scores, weights = [], []
        for ranked, factor in zip(classes, (1.0, self.negative_factor), strict=True):
            starts = ranked.rows_around(self.cuts[np.maximum(self.chosen - 1, 0)])[1]
            stops = ranked.rows_around(self.cuts[self.chosen])[0]
            rows = np.concatenate(list(map(np.arange, starts * (self.chosen > 0), stops)))
            scores.append(ranked.scores[::-1][rows])
            weights.append((ranked.weight_of_top(rows + 1) - ranked.weight_of_top(rows)) * factor)
        return ValueCounts(*distinct(np.concatenate(scores), np.concatenate(weights)))


def scores_crossing(sample: Sample, targets: Floats, *, of_total: bool = False) -> Plan[Array]:
    """For each target, the score at which the weight flagged first exceeds it, or the lowest.

    Landmarks narrow each target to one cell, whose few scores are then fetched.
    """
    marks = yield from landmarks(sample)
    running = np.add(*(yield from running_weights(sample)))
    targets = targets * running[-1] if of_total else targets
    # The first mark that is past each target. The crossing is at it, or in the cell above it.
    past = np.minimum(running[1::2].searchsorted(targets, "right"), len(marks) - 1)
    inside = yield from ask(sample, ScoresAbove(marks, np.unique(past), sample.negative_factor))
    ascending, weights = inside.distinct()
    scores = np.concatenate([ascending[::-1], marks[-1:]])
    down_to = np.concatenate([[0.0], np.cumsum(weights[::-1])])
    start, stop = (
        len(ascending) - ascending.searchsorted(marks[place], "right")
        for place in (np.maximum(past - 1, 0), past)
    )
    left = targets - np.concatenate([[0.0], running])[2 * past]
    found = np.maximum(down_to.searchsorted(down_to[start] + left, "right") - 1, start)
    return np.where(found < stop, scores[np.minimum(found, stop)], marks[past])
