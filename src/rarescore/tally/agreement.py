"""The four cells of two models at their thresholds: flagged by both, one alone or neither."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample, Scale
from rarescore.tally.clusters import Groups, cluster_groups
from rarescore.tally.planner import Plan, Question, ask
from rarescore.tally.sizes import sizes_of
from rarescore.tally.spread import Spread

BOTH, FIRST_ONLY, SECOND_ONLY, NEITHER = range(4)


@dataclass(frozen=True)
class JointTotals(Question[Array]):
    """By cell and class: the squared given weight, then the given weight of each group.

    Each of the two `sides` is a score's column, its scale and a cut, where None flags nothing.
    """

    sides: tuple[tuple[str, Scale, Any], ...]
    groups: Groups | None

    def of_batch(self, sample: Sample, batch: Batch) -> Floats:
        places = sample.positives(batch).astype(np.uint8)
        for step, (column, scale, cut) in zip((4, 2), self.sides, strict=True):
            passed = True if cut is None else scale.oriented(batch[column]) < cut
            places += np.uint8(step) * passed
        weights = sample.given_weights(batch)
        squares = totals = np.bincount(places, weights, 8)
        if weights is not None:
            squares = np.bincount(places, sample.squared(batch, weights), 8)
        if self.groups:
            totals = np.bincount(8 * self.groups.of(batch) + places, weights, 8 * self.groups.size)
        return np.concatenate([squares, totals], dtype=np.float64).reshape(-1, 4, 2)


def joint_spread(first: Sample, first_cut: Any, second: Sample, second_cut: Any) -> Plan[Spread]:
    """Of two samples that share their rows."""
    groups = None if first.cluster is None else cluster_groups(first)
    sides = (first.score, first.scale, first_cut), (second.score, second.scale, second_cut)
    found = yield from ask(first, JointTotals(sides, groups))
    factors = np.array([first.negative_factor, 1.0])
    by_group = found[1:] * factors
    return Spread(
        by_group.sum(axis=0),
        found[0] * factors**2,
        by_group if groups else None,
        sizes_of(first),
        first.stated_prevalence is not None,
    )
