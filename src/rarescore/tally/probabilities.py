"""Sums over rows whose scores are probabilities: losses, and the logistic fits' derivatives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Bools, Floats, dot
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.clusters import Groups
from rarescore.tally.planner import Question


def row_losses(sample: Sample, batch: Batch) -> Floats:
    """Each row's squared error, then its log loss, which is left at 0 where it is infinite."""
    probability, positive = batch[sample.score].astype(np.float64), sample.positives(batch)
    losses = np.empty((2, batch.size))
    np.square(probability - positive, out=losses[0])
    with np.errstate(divide="ignore", invalid="ignore"):
        np.log1p(-probability, out=losses[1])
        losses[1, positive] = np.log(probability[positive])
    losses[1, ~np.isfinite(losses[1])] = 0
    losses[1] *= -1
    return losses


@dataclass(frozen=True)
class LossTotals(Question[Floats]):
    """The weighted sums of the two losses, and of the probabilities."""

    is_kept = True
    negative_factor: float  # so that each prevalence keeps its own answer

    def of_batch(self, sample: Sample, batch: Batch) -> Floats:
        weights = sample.weights(batch)
        expected = np.einsum("j,j->", batch[sample.score].astype(np.float64, copy=False), weights)
        return np.append(np.einsum("ij,j->i", row_losses(sample, batch), weights), expected)


@dataclass(frozen=True)
class Residuals(Question[Floats]):
    """Of outcome less probability, and of that times the probability, which the top rows decide.

    For each: its sum, the variance that the probabilities imply, its sum of squares, and then its
    sum in each group.
    """

    groups: Groups | None

    def of_batch(self, sample: Sample, batch: Batch) -> Floats:
        risks = batch[sample.score].clip(0, 1).astype(np.float64, copy=False)
        plain, implied = sample.positives(batch) - risks, risks * (1 - risks)
        if sample.has_weights or not sample.counts_rows:
            weights, given = sample.weights(batch), sample.weights_of_one(batch)
            plain *= weights
            implied *= weights if given is None else weights * given
        variances = implied.sum(), np.einsum("i,i,i->", implied, risks, risks)
        group: Any = self.groups and self.groups.of(batch)
        sums = []
        for values, variance in zip((plain, plain * risks), variances, strict=True):
            by_group: Any = np.bincount(group, values, self.groups.size) if self.groups else ()
            squares = sample.sum_of_squares(batch, values)
            sums.append(np.r_[values.sum(), variance, squares, by_group])
        return np.array(sums)


class LogOdds(NamedTuple):
    """Rows at exactly 0 or 1 are not `usable`: no finite intercept or slope can move them."""

    values: Floats
    usable: Bools
    positive: Bools

    @classmethod
    def of(cls, scores: Array, positive: Bools) -> LogOdds:
        probability = scores.astype(np.float64)
        usable = (probability > 0) & (probability < 1)
        probability[~usable] = 0.5
        return cls(np.log(probability / (1 - probability)), usable, positive)

    def fitted(self, intercept: float, slope: float) -> Floats:
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(self.values * -slope - intercept))

    def residuals(self, intercept: float, slope: float) -> Floats:
        return (self.positive - self.fitted(intercept, slope)) * self.usable

    def derivatives(self, weights: Floats, intercept: float, slope: float) -> Floats:
        """The gradient of the log likelihood beside the information matrix: 2 by 3."""
        weights, fitted = weights * self.usable, self.fitted(intercept, slope)
        residuals, variances = (self.positive - fitted) * weights, fitted * (1 - fitted) * weights
        cross = variances * self.values
        return np.array(
            [
                [residuals.sum(), variances.sum(), cross.sum()],
                [dot(residuals, self.values), cross.sum(), dot(cross, self.values)],
            ]
        )


@dataclass(frozen=True)
class LikelihoodDerivatives(LossTotals):
    intercept: float
    slope: float

    def of_batch(self, sample: Sample, batch: Batch) -> Floats:
        odds = LogOdds.of(batch[sample.score], sample.positives(batch))
        return odds.derivatives(sample.weights(batch), self.intercept, self.slope)
