"""Test every slice of one crossing of columns against the other cells of that crossing.

Each positive has a loss: for ROC AUC, the share of its own cell's negatives that outrank it, and
for recall, whether it is missed. A cell's prevalence, and a shift of all its scores, leave that
loss alone. A slice is weak where its positives lose more than a random draw of them would.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rarescore.arrays import Array, Bools, Floats, pair, ratio

# Of each class that the metric needs, in a slice and outside it, after weighting.
LEAST_ROWS = 5
_LOSS_LEVELS = 24
# The true tail is heavier than the normal one, so nothing below this could pass.
_LEAST_Z = 1.5
# A second condition is idle if the rows that it leaves out have this much of the excess loss too.
_IDLE = 2 / 3


class Suspects(NamedTuple):
    """Slices worth a test. `conditions` has each one's number on each axis, and `cells` its cells.

    `inside` and `outside` are the effective positives at each level of loss in `values`.
    """

    conditions: Array
    cells: Bools
    values: Floats
    inside: Floats
    outside: Floats
    peers: Floats


@dataclass(frozen=True)
class Losses:
    """`totals` is one answer of `CrossedTotals`. With `is_recall`, band 1 is what is missed.

    `conditions` has, for each axis, a row for each condition with 1 in the cells that meet it.
    """

    totals: Floats
    conditions: Sequence[Floats]
    is_recall: bool

    @cached_property
    def _sums(self) -> Floats:
        """By power of the weights, class, flattened cell and band, in the usable cells."""
        used = np.zeros(self.totals.shape[1:-2], bool)
        used[(slice(-1),) * used.ndim] = True
        used &= self.totals[0].sum(-2)[..., int(self.is_recall) :].all(-1)
        sums = (self.totals * used[..., None, None]).reshape(len(self.totals), used.size, -1, 2)
        return np.broadcast_to(np.moveaxis(sums, -1, 1), (3, 2, *sums.shape[1:3]))

    @cached_property
    def _loss(self) -> Floats:
        """Of a positive, by cell and band."""
        negatives = self._sums[1, 0]
        if self.is_recall:
            return np.broadcast_to([0.0, 1.0], negatives.shape)
        return _share_before(negatives)

    @cached_property
    def influence(self) -> Floats:
        """On the positives' total excess loss, of a unit of weight, by cell, band and class."""
        negatives, positives = self._sums[1]
        held, lost = positives.sum(1, keepdims=True), (positives * self._loss).sum(1, keepdims=True)
        excess = (self._loss - ratio(lost.sum(), held.sum(), 0.0)) * (held > 0)
        outranked = held * (1 - _share_before(positives)) - lost
        return pair(ratio(outranked, negatives.sum(1, keepdims=True), 0.0), excess)

    @cached_property
    def _cell_variances(self) -> Floats:
        """Of each cell's total excess loss, were the rows independent: by class and cell."""
        return np.einsum("kcb,cbk->kc", self._sums[2], self.influence**2)

    @cached_property
    def _positives(self) -> Floats:
        return self._sums[1, 1].sum(1)

    @cached_property
    def is_testable(self) -> Bools:
        """By condition on each axis. It depends on the sizes of the cells, and on no score."""
        weights, squares = self._sides(self._sums[1:, int(self.is_recall) :].sum(-1)).swapaxes(0, 1)
        return (ratio(weights**2, squares, 0.0) > LEAST_ROWS - 1e-6).all(axis=(0, 1))

    def suspects(self, min_gap: float) -> Suspects | None:
        scatter = (self._sums[1, 1] * self.influence[..., 1] ** 2).sum(1)
        if not scatter.any() or not self.is_testable.any():
            return None
        variance = scatter.sum() / self._positives.sum()
        by_cell = np.array([self._positives, (self._sums[1, 1] * self._loss).sum(1)])
        weight, lost = self._sides(by_cell).swapaxes(0, 1)
        unit = self._weight_of_one(scatter) + ratio(self._sides(self._shared(variance)), weight)
        loss = ratio(lost, weight)
        gap, error = loss[0] - loss[1], np.sqrt(variance * np.abs(ratio(unit, weight).sum(0)))
        is_suspect = self.is_testable & (gap >= min_gap - 1e-12) & (gap > _LEAST_Z * error)
        is_suspect &= ~self._is_idle(by_cell, weight[0], lost[0])
        if not is_suspect.any():
            return None
        cells = self._cells(conditions := np.argwhere(is_suspect))
        values, by_level = self._by_level()
        inside, outside = np.array([cells, ~cells]) @ by_level / unit[:, is_suspect, None]
        values = np.broadcast_to(values, inside.shape)
        return Suspects(conditions, cells, values, inside, outside, 1 - loss[1][is_suspect])

    def _weight_of_one(self, scatter: Floats) -> Floats:
        """How much weight counts as one independent positive, on each side of every slice.

        One heavy row that loses much is one row's evidence. The other side may lack such rows by
        luck alone, so both take the larger design effect, each times its own mean weight.
        """
        by_cell = np.array([*self._sums[:, 1].sum(-1), scatter, self._cell_variances[1]])
        rows, weight, square, plain, weighted = self._sides(by_cell).swapaxes(0, 1)
        unit, mean = (
            np.maximum(ratio(square, weight), ratio(weighted, plain, 0.0)),
            ratio(weight, rows),
        )
        return mean * ratio(unit, mean).max(0)

    def _shared(self, variance: float) -> Floats:
        """The noise that each cell's positives share through its negatives, in units of `variance`.

        A few negatives may happen to agree, or to be light. So they count as varying at least as
        positives do, and as differing in weight at least as all the negatives do.
        """
        rows, weight, square = self._sums[:, 0].sum(-1)
        effect = ratio(square.sum() * rows.sum(), weight.sum() ** 2, 0.0)
        usual = np.maximum(ratio(square, weight**2, 0.0), ratio(effect, rows, 0.0))
        return np.maximum(self._cell_variances[0] / variance, usual * self._positives**2)

    def design_effects(self, cells: Bools, by_cluster: Floats) -> Floats:
        """How many times as variable each slice's gap is between clusters as between rows.

        Sums are taken around the mean loss of all, so a gap that rests on a few clusters counts as
        a few clusters' evidence, however many rows they hold.
        """
        inside, outside = (side / (side @ self._positives)[:, None] for side in (cells, ~cells))
        contrast = inside - outside
        between = ((contrast @ (by_cluster.T @ by_cluster)) * contrast).sum(1)
        return np.maximum(ratio(between, contrast**2 @ self._cell_variances.sum(0), 1.0), 1)

    def _sides(self, by_cell: Floats) -> Floats:
        """Sums inside every slice, and outside it. The last axis becomes one for each column."""
        inside = by_cell.reshape(*by_cell.shape[:-1], *self.totals.shape[1:-2])
        inside = inside @ self.conditions[-1].T
        if len(self.conditions) == 2:
            inside = self.conditions[0] @ inside
        whole = by_cell.sum(-1)[(..., *[None] * len(self.conditions))]
        outside = whole - inside
        return np.array([inside, np.where(outside > 1e-12 * whole, outside, 0.0)])

    def _is_idle(self, weight_and_lost: Floats, weight: Floats, lost: Floats) -> Bools:
        """Pairs that one of their conditions explains alone."""
        is_idle = np.zeros(weight.shape, bool)
        if len(self.conditions) == 1:
            return is_idle
        grid = weight_and_lost.reshape(2, *self.totals.shape[1:-2])
        first, second = grid.sum(2) @ self.conditions[0].T, grid.sum(1) @ self.conditions[1].T
        all_weight, all_lost = weight_and_lost.sum(1)
        for its_weight, its_lost in first[:, :, None], second[:, None, :]:
            beyond = ratio(all_lost - its_lost, all_weight - its_weight)
            left_out = ratio(its_lost - lost, its_weight - weight)
            is_idle |= left_out - beyond >= _IDLE * (ratio(lost, weight) - beyond)
            is_idle |= np.isclose(its_weight, weight, rtol=1e-9, atol=0)
        return is_idle

    def _cells(self, conditions: Array) -> Bools:
        first, *others = (
            own[at] > 0 for own, at in zip(self.conditions, conditions.T, strict=True)
        )
        for second in others:
            first = (first[:, :, None] & second[:, None, :]).reshape(len(first), -1)
        return first

    def _by_level(self) -> tuple[Floats, Array]:
        """A few levels of loss, finest near none, and the positives by cell and level."""
        positives = self._sums[1, 1]
        # The offset keeps simple fractions off the edges, where rounding would decide their level.
        levels = (np.sqrt(self._loss) * (_LOSS_LEVELS - 1) + 0.618).astype(np.intp)
        places = np.arange(len(levels))[:, None] * _LOSS_LEVELS + levels
        held = np.bincount(places.ravel(), positives.ravel(), len(levels) * _LOSS_LEVELS)
        by_level = held.reshape(-1, _LOSS_LEVELS)
        lost = np.bincount(levels.ravel(), (positives * self._loss).ravel(), _LOSS_LEVELS)
        return ratio(lost, by_level.sum(0), 0.0), by_level


def _share_before(weights: Floats) -> Floats:
    """Each cell's share of its weight in stricter bands, and half of that in the band itself."""
    return ratio(weights.cumsum(1) - weights / 2, weights.sum(1, keepdims=True), 0.0).clip(0, 1)
