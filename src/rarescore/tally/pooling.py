"""Groups to resample in place of rows: the clusters, or else rows pooled at random."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.clusters import Groups, GroupTotals, cluster_groups
from rarescore.tally.planner import Plan, ask
from rarescore.tally.search import locator
from rarescore.tally.spread import group_totals

# The draws for one counted row, and for a batch of them.
_MOST_LOTS, _MOST_LOTS_A_BATCH = 1 << 14, 1 << 21


def resampling_totals(sample: Sample, cuts: Array, most: int, seed: int) -> Plan[Floats]:
    """Population weight by group, cell and class. A seed pools alike every sample on some rows."""
    if sample.cluster is not None:
        return (yield from group_totals(sample, cuts, cluster_groups(sample, most)))
    groups = Groups(partial(_at_random, most, seed), most)
    if sample.count is None:
        return (yield from group_totals(sample, cuts, groups))
    question = ScatteredTotals(groups, locator(sample, cuts), 2 * len(cuts) + 1)
    return (yield from ask(sample, question)) * (sample.negative_factor, 1.0)


def _at_random(most: int, seed: int, batch: Batch) -> Array:
    # NumPy ignores a seed's final zeros, so [seed, 0] would repeat the draws that resample groups.
    return np.random.default_rng([seed, batch.seed, 1]).integers(most, size=batch.size)


@dataclass(frozen=True)
class ScatteredTotals(GroupTotals):
    """The copies of a counted row are independent, so each goes to a group of its own choosing.

    Where n copies are too many, k lots of sqrt(n / k) are placed and the rest is shared evenly.
    That has the multinomial's mean and covariance, and for k = n it is the multinomial.
    """

    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        counts, weights = sample.counts(batch), sample.given_weights(batch)
        assert counts is not None
        assert weights is not None
        assert self.locate is not None
        lots = np.minimum(counts, _MOST_LOTS).astype(np.intp)
        while lots.sum() > max(_MOST_LOTS_A_BATCH, 4 * batch.size):
            lots = np.minimum(lots, lots.max() // 2)
        places, width = (
            2 * self.locate(sample.scores(batch)) + sample.positives(batch),
            2 * self.n_cells,
        )
        groups = self.groups.of(Batch(batch.__getitem__, int(lots.sum()), batch.seed))
        in_lot = (weights / np.sqrt(counts * lots)).repeat(lots)
        placed = np.bincount(groups * width + places.repeat(lots), in_lot, self.groups.size * width)
        shared = np.bincount(places, weights * (1 - np.sqrt(lots / counts)), width)
        return (placed.reshape(-1, width) + shared / self.groups.size).reshape(-1, self.n_cells, 2)
