"""The calibration figures, with sandwich intervals that honour weights and clusters."""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Floats
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.measures.calibration import Fit
from rarescore.tally.clusters import sizes_of
from rarescore.tally.influence import variances_of_sums
from rarescore.tally.probabilities import LogOdds, row_losses
from rarescore.uncertainty.interval import Interval, tail_of

NAMES = ("brier", "log_loss", "intercept", "slope", "in_the_large")


def standard_errors(sample: Sample, line: Fit, shift: Fit) -> dict[str, float]:
    total = sizes_of(sample).totals.sum()

    def influence(batch: Batch) -> Floats:
        odds = LogOdds.of(sample, batch)
        residuals = odds.residuals(*line.parameters)
        return np.array(
            [
                *row_losses(sample, batch) / total,
                *(residuals * (row[0] + row[1] * odds.values) for row in line.inverse_information),
                odds.residuals(*shift.parameters) * shift.inverse_information[0, 0],
            ]
        )

    return dict(zip(NAMES, np.sqrt(variances_of_sums(sample, influence)).tolist(), strict=True))


def calibration_interval(
    sample: Sample, name: str, value: float, error: float, level: float
) -> Interval:
    from scipy.special import stdtrit

    margin = -stdtrit(max(sizes_of(sample).evidence.min() - 1, 1), tail_of(level)) * error
    if name not in ("brier", "log_loss") or not value:
        return Interval.around(value, value - margin, value + margin, level, "sandwich")
    # A loss is positive and skewed, so its limits are set on the log scale.
    factor = np.exp(min(margin / value, 50))
    high = min(value * factor, 1.0) if name == "brier" else value * factor
    return Interval.around(value, value / factor, high, level, "sandwich")
