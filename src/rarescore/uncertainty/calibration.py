"""The calibration figures, with sandwich intervals that honour weights and clusters."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from rarescore.arrays import Floats, ratio
from rarescore.inputs.checks import COUNT
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.measures.calibration import CALIBRATION, Fits
from rarescore.tally.influence import SquaredInfluence, summed_squares
from rarescore.tally.planner import Plan, Question, ask, together
from rarescore.tally.probabilities import LogOdds, row_losses
from rarescore.tally.risk_grid import risk_grid
from rarescore.tally.sizes import sizes_of
from rarescore.uncertainty.interval import Interval, tail_of, widening

# The variance, in rows, whose 95% margin is the exact Poisson limit where none was seen.
_UNSEEN = (3.69 / 1.96) ** 2
ON_THE_GRID_FROM = 200_000


@dataclass(frozen=True)
class PositivesInfluence(Question[Floats]):
    """The positives' weighted sum of each metric's influence."""

    fits: Fits

    def of_batch(self, sample: Sample, batch: Batch) -> Floats:
        weights = sample.weights(batch) * sample.positives(batch)
        return np.einsum("ij,j->i", _influence(sample, self.fits, batch), weights)


@dataclass(frozen=True)
class MissedPositive(Question[Floats]):
    """Each metric's squared influence were a row positive, summed by the weight that such rows
    would add to the variance. The sum of those weights comes last."""

    fits: Fits

    def of_batch(self, sample: Sample, batch: Batch) -> Floats:
        columns = {sample.score: batch[sample.score], sample.positive: np.ones(batch.size, bool)}
        squares = _influence(sample, self.fits, Batch(columns.__getitem__, batch.size)) ** 2
        weights = sample.squared(batch, sample.weights(batch)) * batch[sample.score]
        return np.append(np.einsum("ij,j->i", squares, weights), weights.sum())


def _influence(sample: Sample, fits: Fits, batch: Batch) -> Floats:
    """By metric and row. Over all the rows, each metric's sums to zero."""
    odds = LogOdds.of(batch[sample.score], sample.positives(batch))
    residuals = odds.residuals(*fits.line.parameters)
    losses = row_losses(sample, batch) - np.nan_to_num(fits.losses, posinf=0)[:, None]
    scaled = batch[sample.score].astype(np.float64) / (fits.expected or 1.0)
    return np.array(
        [
            *losses / fits.weight,
            *(residuals * (a + b * odds.values) for a, b in fits.line.inverse_information),
            odds.residuals(*fits.shift.parameters) * fits.shift.inverse_information[0, 0],
            odds.positive / fits.observed - scaled,  # of the logarithm of observed over expected
        ]
    )


def standard_errors(sample: Sample, fits: Fits) -> Plan[dict[str, float]]:
    sizes, means = sizes_of(sample), None
    if sample.stated_prevalence is not None:  # which fixes each class's total
        positives = yield from _smooth_sum(sample, PositivesInfluence(fits))
        means = np.column_stack([-positives, positives]) / sizes.totals

    def influence(batch: Batch) -> Floats:
        values = _influence(sample, fits, batch)
        if means is not None:
            values -= means.take(sample.positives(batch).view(np.uint8), 1)
        return values

    ends = sizes.unseen_at_ends
    # The seen positives' variance already speaks for one more that weighs as they do.
    excess = 0.0 if ends is None else ends[1, 1] ** 2 - sizes.row_weights[1] ** 2
    is_heavier = excess > 1e-6 * sizes.row_weights[1] ** 2
    squares, missed = yield from together(
        _smooth_sum(sample, SquaredInfluence(influence, None))
        if sample.cluster is None
        else summed_squares(sample, influence),
        ask(sample, MissedPositive(fits)) if is_heavier else None,
    )
    variances = squares * sizes.correction
    if is_heavier:
        variances += _UNSEEN * excess * ratio(missed[:-1], missed[-1], undefined=0.0)
    return dict(zip(CALIBRATION, np.sqrt(variances).tolist(), strict=True))


def _smooth_sum(sample: Sample, question: Question[Floats]) -> Plan[Floats]:
    """Over many plain rows, the grid gives a variance to more digits than mean anything."""
    if not sample.is_plain or sample.rows.count < ON_THE_GRID_FROM:
        return (yield from ask(sample, question))
    keys = sample.score, sample.positive, COUNT
    columns = dict(zip(keys, (yield from risk_grid(sample)), strict=True))
    batch = Batch(columns.__getitem__, len(columns[COUNT]))
    return question.of_batch(replace(sample, count=COUNT), batch)


def calibration_interval(
    sample: Sample, name: str, value: float, error: float, level: float
) -> Interval:
    from scipy.special import stdtrit

    if name == "oe_ratio":
        return _ratio_interval(sample, value, error, level)
    sizes = sizes_of(sample)
    margin = -stdtrit(max(min(sizes.evidence.min() - 1, sizes.freedom), 1), tail_of(level)) * error
    least, most = CALIBRATION[name].range
    if least < 0 or not 0 < value < np.inf:
        return Interval.around(value, value - margin, value + margin, level, "sandwich")
    # A loss is positive and skewed, so its limits are set on the log scale.
    factor = np.exp(min(margin / value, 50))
    return Interval.around(value, value / factor, min(value * factor, most), level, "sandwich")


def _ratio_interval(sample: Sample, value: float, error: float, level: float) -> Interval:
    """Exact Poisson limits, for the count whose relative `error` is that of the ratio."""
    from scipy.special import gammaincinv

    if value == np.inf:
        return Interval(value, np.nan, np.nan, level, "sandwich")
    sizes, tail = sizes_of(sample), tail_of(level)
    # A sharp model may have made no mistake yet, so one more is counted.
    unseen = sizes.effective_units.min() ** -2
    count = 1 / ((error**2 + unseen) * widening(sizes.freedom, tail))
    low, high = value * gammaincinv([count, count + 1], [tail, 1 - tail]) / count
    return Interval.around(value, low, high, level, "sandwich")
