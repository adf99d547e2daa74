"""Sums over rows whose scores are probabilities: losses, and the logistic fits' derivatives."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Bools, Floats, dot
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.blocks import block_for, summed_by_block
from rarescore.tally.clusters import Groups
from rarescore.tally.planner import Question

LARGEST_SHIFT = 700  # whose exponential is still a float


def row_losses(sample: Sample, batch: Batch) -> Floats:
    """Each row's squared error, then its log loss, which is left at 0 where it is infinite."""
    probability = batch[sample.score].astype(np.float64, copy=False)
    positives = sample.positives(batch).nonzero()[0]
    squared, logarithmic = losses = np.empty((2, batch.size))
    np.square(probability, out=squared)
    squared[positives] = (1 - probability[positives]) ** 2
    with np.errstate(divide="ignore", invalid="ignore"):
        np.log1p(np.negative(probability, out=logarithmic), out=logarithmic)
        logarithmic[positives] = np.log(probability[positives])
    if not np.isfinite(logarithmic.min(initial=0)):
        logarithmic[~np.isfinite(logarithmic)] = 0
    logarithmic *= -1
    return losses


def _weights_unless_ones(sample: Sample, batch: Batch) -> Floats | None:
    return sample.weights(batch) if sample.needs_weighing else None


@dataclass(frozen=True)
class LossTotals(Question[Floats]):
    """The weighted sums of the two losses, and of the probabilities."""

    is_kept = True
    negative_factor: float  # so that each prevalence keeps its own answer

    def of_batch(self, sample: Sample, batch: Batch) -> Floats:
        return summed_by_block(partial(self.of_block, sample), batch)

    def of_block(self, sample: Sample, batch: Batch) -> Floats:
        weights = _weights_unless_ones(sample, batch)
        terms = *row_losses(sample, batch), batch[sample.score].astype(np.float64, copy=False)
        return np.array([each.sum() if weights is None else dot(each, weights) for each in terms])


@dataclass(frozen=True)
class Residuals(Question[Floats]):
    """Of outcome less probability, and of that times the probability, which the top rows decide.

    For each: its sum, the variance that the probabilities imply, its sum of squares, and then its
    sum in each group.
    """

    groups: Groups | None

    def of_batch(self, sample: Sample, batch: Batch) -> Floats:
        return summed_by_block(partial(self._of_block, sample), batch, block_for(self.groups))

    def _of_block(self, sample: Sample, batch: Batch) -> Floats:
        risks = batch[sample.score].clip(0, 1).astype(np.float64, copy=False)
        plain, implied = sample.positives(batch) - risks, risks * (1 - risks)
        if sample.needs_weighing:
            weights, given = sample.weights(batch), sample.weights_of_one(batch)
            plain *= weights
            implied *= weights if given is None else weights * given
        variances = implied.sum(), np.einsum("i,i,i->", implied, risks, risks)
        group: Any = self.groups and self.groups.of(batch)
        sums = []
        for values, variance in zip((plain, plain * risks), variances, strict=True):
            by_group: Any = np.bincount(group, values, self.groups.size) if self.groups else ()
            squares = sample.sum_of_squares(batch, values)
            sums.append(np.concatenate([[values.sum(), variance, squares], by_group]))
        return np.array(sums)


class LogOdds(NamedTuple):
    """Rows at exactly 0 or 1 are not `usable`: no finite intercept or slope can move them."""

    values: Floats
    usable: Bools | bool
    positive: Bools

    @classmethod
    def of(cls, scores: Array, positive: Bools) -> LogOdds:
        probability = scores.astype(np.float64, copy=False)
        usable: Bools | bool = True
        if not 0 < probability.min(initial=0.5) <= probability.max(initial=0.5) < 1:
            usable = (probability > 0) & (probability < 1)
            probability = np.where(usable, probability, 0.5)
        odds = 1 - probability
        return cls(np.log(np.divide(probability, odds, out=odds), out=odds), usable, positive)

    def fitted(self, intercept: float, slope: float) -> Floats:
        against = self.values * -slope
        against -= intercept
        with np.errstate(over="ignore"):
            np.exp(against, out=against)
        against += 1
        return np.reciprocal(against, out=against)

    def residuals(self, intercept: float, slope: float) -> Floats:
        return (self.positive - self.fitted(intercept, slope)) * self.usable

    def derivatives(self, weights: Floats | None, intercept: float, slope: float) -> Floats:
        """The gradient of the log likelihood beside the information matrix: 2 by 3."""
        fitted = self.fitted(intercept, slope)
        residuals, variances = self.positive - fitted, 1 - fitted
        variances *= fitted
        for factor in weights, self.usable:
            if isinstance(factor, np.ndarray):
                residuals *= factor
                variances *= factor
        cross = np.multiply(variances, self.values, out=fitted)
        total = cross.sum()
        return np.array(
            [
                [residuals.sum(), variances.sum(), total],
                [dot(residuals, self.values), total, dot(cross, self.values)],
            ]
        )


@dataclass(frozen=True)
class LikelihoodDerivatives(LossTotals):
    intercept: float
    slope: float

    def of_block(self, sample: Sample, batch: Batch) -> Floats:
        odds = LogOdds.of(batch[sample.score], sample.positives(batch))
        return odds.derivatives(_weights_unless_ones(sample, batch), self.intercept, self.slope)


def shifted(probabilities: Floats, intercept: float) -> Floats:
    """With this added to their log-odds. Multiplying the odds takes no logarithm."""
    against = 1 - probabilities
    with np.errstate(divide="ignore", over="ignore"):
        against /= probabilities
        against *= np.exp(-intercept)
    against += 1
    return np.reciprocal(against, out=against)


class InterceptDerivatives(LikelihoodDerivatives):
    """With the slope held at 1, only the intercept's are needed. The others are left at 0."""

    def of_block(self, sample: Sample, batch: Batch) -> Floats:
        if abs(self.intercept) > LARGEST_SHIFT:
            return super().of_block(sample, batch)
        risks = batch[sample.score].astype(np.float64, copy=False)
        if (weights := _weights_unless_ones(sample, batch)) is not None:
            risks = risks.clip(0, 1)  # a row that weighs nothing may have any score
        fitted = shifted(risks, self.intercept)
        residuals, rest = sample.positives(batch) - fitted, 1 - fitted
        if weights is not None:
            residuals *= weights
            rest *= weights
        return np.array([[residuals.sum(), dot(fitted, rest), 0], [0, 0, 0]])
