"""Sums over rows whose scores are probabilities: losses, and the logistic fits' derivatives."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rarescore.arrays import Bools, Floats, dot
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample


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


def loss_totals(sample: Sample) -> Floats:
    return sample.rows.reduce(
        lambda batch: np.einsum("ij,j->i", row_losses(sample, batch), sample.weights(batch))
    )


def certain_mistakes(sample: Sample) -> int:
    """The rows whose own class was given a probability of exactly 0."""

    def of_batch(batch: Batch) -> int:
        wrong, weights = (
            batch[sample.score] == ~sample.positives(batch),
            sample.given_weights(batch),
        )
        return int(np.count_nonzero(wrong if weights is None else wrong & (weights > 0)))

    return sample.rows.reduce(of_batch)


class LogOdds(NamedTuple):
    """Rows at exactly 0 or 1 are not `usable`: no finite intercept or slope can move them."""

    values: Floats
    usable: Bools
    positive: Bools

    @classmethod
    def of(cls, sample: Sample, batch: Batch) -> LogOdds:
        probability = batch[sample.score].astype(np.float64)
        usable = (probability > 0) & (probability < 1)
        probability[~usable] = 0.5
        return cls(np.log(probability / (1 - probability)), usable, sample.positives(batch))

    def fitted(self, intercept: float, slope: float) -> Floats:
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(self.values * -slope - intercept))

    def residuals(self, intercept: float, slope: float) -> Floats:
        return (self.positive - self.fitted(intercept, slope)) * self.usable


def likelihood_derivatives(sample: Sample, intercept: float, slope: float) -> Floats:
    """The gradient of the log likelihood beside the information matrix: 2 by 3."""

    def of_batch(batch: Batch) -> Floats:
        odds = LogOdds.of(sample, batch)
        weights, fitted = sample.weights(batch) * odds.usable, odds.fitted(intercept, slope)
        residuals, variances = (odds.positive - fitted) * weights, fitted * (1 - fitted) * weights
        cross = variances * odds.values
        return np.array(
            [
                [residuals.sum(), variances.sum(), cross.sum()],
                [dot(residuals, odds.values), cross.sum(), dot(cross, odds.values)],
            ]
        )

    return sample.rows.reduce(of_batch)
