"""How the totals of a few cells vary from sample to sample, under weights and clusters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats, Numbers, larger, ratio
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.clusters import MOST_GROUPS, Groups, GroupTotals, cluster_groups
from rarescore.tally.planner import Plan, Question, ask, together
from rarescore.tally.search import locator
from rarescore.tally.sizes import Sizes, sizes_of
from rarescore.tally.tally import Cells

_MOST_ENTRIES = 1 << 21


class Spread(NamedTuple):
    """Arrays are indexed by cell and class, negatives first.

    Many spreads may lie side by side, along an axis between those two.
    """

    totals: Floats
    squares: Floats  # the sum of the rows' squared weights
    by_cluster: Floats | None  # the totals of each cluster, along a first axis
    sizes: Sizes
    classes_fixed: bool  # by a stated prevalence

    @property
    def row_weights(self) -> Floats:
        """The typical weight of a row in each cell; in an empty one, its class's."""
        return np.where(self.totals > 0, ratio(self.squares, self.totals), self.sizes.row_weights)

    @property
    def unseen_weights(self) -> Floats:
        """What a row that was not drawn may weigh in each cell."""
        return self.sizes.unseen_weights(self.totals, self.squares)

    def variance(self, influence: Floats) -> Numbers:
        """Of the sum of `influence` times the totals."""
        if self.classes_fixed:
            means = ratio((influence * self.totals).sum(axis=0), self.totals.sum(axis=0), 0.0)
            influence = influence - means
        if self.by_cluster is None:
            total, rows = over_cells(influence * self.totals), self.sizes.effective_rows.sum(-1)
            return larger(over_cells(influence**2 * self.squares) - total**2 / rows, 0.0)
        sums = np.einsum("gc...s,c...s->g...", self.by_cluster, influence)
        return ((sums - sums.mean(axis=0)) ** 2).sum(axis=0) * self.sizes.correction

    def for_many(self) -> Spread:
        """With that axis, so that it serves many figures at once."""
        clusters = None if self.by_cluster is None else self.by_cluster[:, :, None]
        return Spread(self.totals[:, None], self.squares[:, None], clusters, *self[3:])

    def parted_at(self, places: Array) -> Spread:
        """Side by side, for each of these inner places: the cells before it, then the rest."""

        def parted(sums: Floats) -> Floats:
            before, rest = sums.cumsum(-2), np.flip(np.flip(sums, -2).cumsum(-2), -2)
            return np.stack([before.take(places - 1, -2), rest.take(places, -2)], -3)

        clusters = None if self.by_cluster is None else parted(self.by_cluster)
        return Spread(parted(self.totals), parted(self.squares), clusters, *self[3:])

    def merged(self, starts: Sequence[int] | Array) -> Spread:
        """Join the cells from each start up to the next."""
        return self._replace(
            totals=np.add.reduceat(self.totals, starts),
            squares=np.add.reduceat(self.squares, starts),
            by_cluster=None
            if self.by_cluster is None
            else np.add.reduceat(self.by_cluster, starts, 1),
        )


def over_cells(values: Floats) -> Numbers:
    """The sum over the cells and classes."""
    return np.add.reduce(values, (0, -1))


def spread_of(sample: Sample, cells: Cells) -> Plan[Spread]:
    totals, clusters = cells.by_class(), None
    if sample.cluster is not None:
        groups = cluster_groups(sample, max(min(MOST_GROUPS, _MOST_ENTRIES // totals.size), 64))
        clusters = group_totals(sample, cells.cuts, groups)
    squares, by_cluster = yield from together(squared_weights(sample, cells), clusters)
    fixed = sample.stated_prevalence is not None
    return Spread(totals, squares, by_cluster, sizes_of(sample), fixed)


@dataclass(frozen=True)
class SquaredWeights(Question[Array]):
    locate: Callable[[Array], Array]
    n_cells: int

    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        places = 2 * self.locate(sample.scores(batch)) + sample.positives(batch)
        return np.bincount(places, sample.squared(batch, sample.weights(batch)), 2 * self.n_cells)


def squared_weights(sample: Sample, cells: Cells) -> Plan[Floats]:
    """The sum of the rows' squared population weights, by cell and class."""
    if sample.weight is None:
        return cells.by_class() * (sample.negative_factor, 1.0)
    question = SquaredWeights(locator(sample, cells.cuts), len(cells.positives))
    return (yield from ask(sample, question)).reshape(-1, 2)


def group_totals(sample: Sample, cuts: Array, groups: Groups) -> Plan[Floats]:
    """Population weight by group, cell and class."""
    question = GroupTotals(groups, locator(sample, cuts), 2 * len(cuts) + 1)
    return (yield from ask(sample, question)) * (sample.negative_factor, 1.0)
