"""Screen every single condition and pair for weakness, with a bound on any false alarm."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations, groupby
from math import prod
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.slice_columns import Condition, Feature, Searched
from rarescore.arrays import Array, Bools
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.clusters import cluster_groups
from rarescore.tally.crossing import CrossedInfluence, CrossedTotals, Layout
from rarescore.tally.planner import ask, run
from rarescore.tally.search import locator
from rarescore.uncertainty.permutation import log_p_of_higher_mean
from rarescore.uncertainty.ranking import coarse_cells
from rarescore.uncertainty.slices import Losses, Suspects

FALSE_ALARMS = 0.05
_BANDS = 80
# These hold a pass to some 100 MB for each batch.
_MOST_CELLS_AT_ONCE, _MOST_CLUSTER_SUMS, _MOST_CLUSTER_GROUPS = 40_000, 1 << 23, 1 << 12


class Candidate(NamedTuple):
    """`looks` is the factor on its p-value. `strength` orders candidates, the lowest first.

    That is `log_p` as if rows were independent: clusters would cap it alike for all clear cases.
    """

    conditions: tuple[Condition, ...]
    log_p: float
    strength: float
    looks: float
    peers: float

    def holds(self, batch: Batch) -> Bools:
        return np.logical_and.reduce([each.holds(batch) for each in self.conditions])


class Screened(NamedTuple):
    """`passed` is by the crossing's number, followed by that of each condition."""

    passed: dict[tuple[int, ...], Candidate]
    n_tested: int


def ranking_layout(sample: Sample) -> Layout:
    """Bands that are narrow for both classes, and narrowest at the ends of each."""
    cells = coarse_cells(sample)
    weights = cells.by_class()
    middles = (weights.cumsum(0) - weights / 2) / weights.sum(0)
    angles = np.arcsin(np.sqrt(middles.clip(0, 1))).sum(1) / np.pi
    _, bands = np.unique((angles * _BANDS + 0.618).astype(int), return_inverse=True)
    return Layout(partial(_band_of, locator(sample, cells.cuts), bands), int(bands[-1]) + 1)


def _band_of(locate: Callable[[Array], Array], bands: Array, scores: Array) -> Array:
    return bands.take(locate(scores))


def recall_layout(sample: Sample, cut: Any) -> Layout:
    return Layout(partial(_is_missed, cut), 2, sample.positives)


def _is_missed(cut: Any, scores: Array) -> Array:
    return np.ones(len(scores), np.intp) if cut is None else (scores < cut).astype(np.intp)


@dataclass(frozen=True)
class Search:
    """The allowance for false alarms is shared out: half to single columns and half to pairs, then
    equally among those, and equally among each one's slices. So a column of many categories costs
    the others nothing, and a pair needs more evidence than a single condition.
    """

    sample: Sample
    features: Sequence[Feature]
    layout: Layout
    is_recall: bool
    min_gap: float
    has_pairs: bool

    @cached_property
    def crossings(self) -> list[tuple[Searched, ...]]:
        paired = [
            each.paired for each in self.features if self.has_pairs and each.paired.conditions
        ]
        return [*((each.alone,) for each in self.features), *combinations(paired, 2)]

    def screen(
        self, numbers: Collection[int] | None = None, without: Sequence[Candidate] = ()
    ) -> Screened:
        """Of the crossings with these numbers, or all, on the rows outside some slices."""
        layout = self.layout
        if without:
            layout = layout._replace(kept=partial(_is_outside, without, layout.kept))
        passed: dict[tuple[int, ...], Candidate] = {}
        n_tested = 0
        for some in self._in_rounds(range(len(self.crossings)) if numbers is None else numbers):
            tables = run(ask(self.sample, CrossedTotals(layout, self._axes(some))))
            tests = []
            for number, totals in zip(some, tables, strict=True):
                members = [each.members for each in self.crossings[number]]
                losses = Losses(totals, members, self.is_recall)
                n_tested += (count := int(losses.is_testable.sum()))
                if suspects := losses.suspects(self.min_gap):
                    tests.append(_Test(number, losses, suspects, count * self._shares(number)))
            tests = [test for test in tests if test.is_passed.any()]
            for test in self._between_clusters(tests, layout):
                passed.update(test.candidates(self.crossings[test.number]))
        return Screened(passed, n_tested)

    def _shares(self, number: int) -> int:
        singles, pairs = len(self.features), len(self.crossings) - len(self.features)
        return (singles if number < singles else pairs) * (2 if pairs else 1)

    def _axes(self, numbers: Sequence[int]) -> list[Any]:
        return [tuple(each.axis for each in self.crossings[number]) for number in numbers]

    def _sizes(self, numbers: Sequence[int]) -> list[int]:
        return [prod(axis.size for axis in axes) for axes in self._axes(numbers)]

    def _in_rounds(self, numbers: Collection[int]) -> Iterator[list[int]]:
        ordered = sorted(numbers)
        rounds = np.cumsum(self._sizes(ordered)) // _MOST_CELLS_AT_ONCE
        for _, own in groupby(zip(rounds, ordered, strict=True), lambda pair: pair[0]):
            yield [number for _, number in own]

    def _between_clusters(self, tests: list[_Test], layout: Layout) -> list[_Test]:
        if self.sample.cluster is None or not tests:
            return tests
        numbers = [test.number for test in tests]
        most = min(_MOST_CLUSTER_SUMS // sum(self._sizes(numbers)), _MOST_CLUSTER_GROUPS)
        influences = [test.losses.influence for test in tests]
        groups = cluster_groups(self.sample, most)
        question = CrossedInfluence(layout, self._axes(numbers), influences, groups)
        return [
            replace(test, effects=test.losses.design_effects(test.suspects.cells, sums)[:, None])
            for test, sums in zip(tests, run(ask(self.sample, question)), strict=True)
        ]


@dataclass(frozen=True)
class _Test:
    """The suspects of one crossing. Their rows count for less by their design `effects`."""

    number: int
    losses: Losses
    suspects: Suspects
    looks: int
    effects: Any = None

    def _log_p(self, effects: Any) -> Array:
        each = self.suspects
        log_p = log_p_of_higher_mean(each.values, each.inside / effects, each.outside / effects)
        # Doubled, as for a two-sided test, which is what a 95% interval's upper limit answers to.
        return log_p + np.log(2 * self.looks)

    @cached_property
    def strength(self) -> Array:
        return self._log_p(1.0)

    @cached_property
    def log_p(self) -> Array:
        if self.effects is None:
            return self.strength
        return np.maximum(self.strength, self._log_p(self.effects))

    @property
    def is_passed(self) -> Bools:
        return self.log_p < np.log(FALSE_ALARMS)

    def candidates(self, crossing: Sequence[Searched]) -> Iterator[tuple[Any, Candidate]]:
        for at in np.flatnonzero(self.is_passed):
            places = self.suspects.conditions[at].tolist()
            conditions = tuple(own.conditions[i] for own, i in zip(crossing, places, strict=True))
            figures = self.log_p[at], self.strength[at], self.looks, self.suspects.peers[at]
            yield (self.number, *places), Candidate(conditions, *map(float, figures))


def _is_outside(
    slices: Sequence[Candidate], kept: Callable[[Batch], Bools] | None, batch: Batch
) -> Bools:
    outside = ~np.logical_or.reduce([each.holds(batch) for each in slices])
    return outside & kept(batch) if kept else outside
