"""Rows sorted within each batch and class, once. Questions of order are then look-ups."""

from __future__ import annotations

from abc import abstractmethod
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from rarescore.arrays import Array, Bools, Floats
from rarescore.inputs.rows import Batch, Batches
from rarescore.inputs.sample import Sample
from rarescore.tally.planner import Answer, Question
from rarescore.tally.sorting import sort, sorted_with_order

# Each batch is searched for every cut, so it should hold many more rows than there are cuts.
ROWS_PER_CUT = 16
_ROWS_PER_BATCH = 1 << 20
_MANY_CUTS = 256


class Ranked(NamedTuple):
    """One class's ascending scores, and the weight of the top 0, 1, 2... of them if weighted."""

    scores: Array
    running: Floats | None = None

    @classmethod
    def of(cls, scores: Array, chosen: Bools, weights: Floats | None = None) -> Ranked:
        scores, weights = select(scores, chosen, weights)
        if weights is None:
            sort(scores)
            return cls(scores)
        scores, order = sorted_with_order(scores)
        running = np.zeros(len(scores) + 1)
        np.cumsum(weights.take(order)[::-1], out=running[1:])
        return cls(scores, running)

    def rows_around(self, cuts: Array) -> tuple[Array, Array]:
        """How many rows are above each of the descending cuts, and how many at or above it."""
        scores, ascending = self.scores, cuts[::-1]
        if len(cuts) > _MANY_CUTS + 2 * len(scores):
            return self._rows_around_many(ascending)
        below = scores.searchsorted(ascending)
        at_or_above = len(scores) - below[::-1]
        if len(cuts) <= _MANY_CUTS or not len(scores):
            return len(scores) - scores.searchsorted(ascending, "right")[::-1], at_or_above
        tied = np.flatnonzero(scores.take(below, mode="clip") == ascending)
        if not len(tied):
            return at_or_above, at_or_above
        below[tied] = scores.searchsorted(
            ascending[tied], "right"
        )  # only ties need a second search
        return len(scores) - below[::-1], at_or_above

    def _rows_around_many(self, ascending: Array) -> tuple[Array, Array]:
        """The same, by searching the cuts for the rows, which are fewer."""

        def rows_past(side: Literal["left", "right"]) -> Array:
            runs = np.diff(
                ascending.searchsorted(self.scores, side), prepend=0, append=len(ascending)
            )
            return np.repeat(np.arange(len(self.scores) + 1), runs[::-1])

        return rows_past("left"), rows_past("right")

    def weight_of_top(self, rows: Array) -> Floats:
        return rows.astype(np.float64) if self.running is None else self.running.take(rows)

    def weight_around(self, cuts: Array) -> tuple[Floats, Floats, float]:
        """The weight above each cut, at or above it, and in all."""
        above, at_or_above = self.rows_around(cuts)
        total = len(self.scores) if self.running is None else self.running[-1]
        return self.weight_of_top(above), self.weight_of_top(at_or_above), float(total)

    def cell_bounds(self, cuts: Array) -> Array:
        """Cell i holds the rows from bounds[i] up to bounds[i + 1], counted from the top."""
        bounds = np.empty(2 * len(cuts) + 2, np.intp)
        bounds[0], bounds[-1] = 0, len(self.scores)
        bounds[1:-1:2], bounds[2:-1:2] = self.rows_around(cuts)
        return bounds


def select(scores: Array, chosen: Bools, weights: Floats | None) -> tuple[Array, Floats | None]:
    """Copies of the chosen rows. One that weighs nothing is as good as absent."""
    if weights is None:
        # A mask is quickest where it seldom changes; elsewhere its branches are mispredicted.
        nearly_all = len(scores) < 2048 or np.count_nonzero(chosen) > 0.95 * len(scores)
        return scores[chosen] if nearly_all else scores.compress(chosen), None
    rows = chosen.nonzero()[0]
    weights = weights.take(rows)
    if not weights.all():
        rows, weights = rows[weights > 0], weights[weights > 0]
    return scores.take(rows), weights


class RankedQuestion(Question[Answer]):
    """Asked of the ranked batches, which the first such question makes."""

    @abstractmethod
    def of_classes(self, *classes: Ranked) -> Answer:
        """Of the positives, then the negatives."""

    def of_batch(self, sample: Sample, batch: Batch) -> Answer:
        weighted = sample.has_weights
        return self.of_classes(
            *(Ranked(batch[side], batch[f"{side} running"] if weighted else None) for side in "+-")
        )

    def batches(self, sample: Sample) -> tuple[Batches, int]:
        if sample.answers.ranked is None:
            at_least = max(
                ROWS_PER_CUT * sample.n_positive, min(sample.rows.size // 8, _ROWS_PER_BATCH)
            )
            sample.answers.ranked = sample.rows.prepared(partial(_rank, sample), at_least)
        # Those batches are already cut, so their size only says whether threads would pay.
        return sample.answers.ranked, _ROWS_PER_BATCH * (sample.rows.size > _ROWS_PER_BATCH)


def _rank(sample: Sample, batch: Batch) -> dict[str, Array]:
    scores, positive = sample.scores(batch), sample.positives(batch)
    weights = sample.given_weights(batch)
    columns = {}
    for side, chosen in ("+", positive), ("-", ~positive):
        columns[side], running = Ranked.of(scores, chosen, weights)
        if running is not None:
            columns[f"{side} running"] = running
    return columns
