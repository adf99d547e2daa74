"""The calibration metrics: two losses, regressions on the log-odds, and observed over expected."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rarescore.arrays import Floats
from rarescore.measures.metric import DeclaredMetric
from rarescore.tally.planner import Plan
from rarescore.tally.probabilities import LARGEST_SHIFT, LogOdds, shifted

_MOST_STEPS = 40
# Convergence is quadratic, so a step this small leaves an error near its square.
_SMALL_STEP = 1e-5


class Fit(NamedTuple):
    """(intercept, slope), and the inverse of the information; NaN where no best fit exists."""

    parameters: Floats
    inverse_information: Floats


NO_FIT = Fit(np.full(2, np.nan), np.full((2, 2), np.nan))


class Fits(NamedTuple):
    """The mean losses, the best line, the best line of slope 1, and the positives' totals."""

    losses: Floats
    line: Fit
    shift: Fit
    weight: float  # of all the rows
    observed: float
    expected: float

    @property
    def oe_ratio(self) -> float:
        return self.observed / self.expected if self.expected else np.inf


_ANY = (-np.inf, np.inf)
CALIBRATION = {
    "brier": DeclaredMetric(lambda fits: fits.losses[0], "sandwich", better="lower"),
    "log_loss": DeclaredMetric(lambda fits: fits.losses[1], "sandwich", (0.0, np.inf), "lower"),
    "intercept": DeclaredMetric(
        lambda fits: fits.line.parameters[0], "sandwich", _ANY, None, style="coefficient"
    ),
    "slope": DeclaredMetric(lambda fits: fits.line.parameters[1], "sandwich", _ANY, None),
    "in_the_large": DeclaredMetric(
        lambda fits: fits.shift.parameters[0], "sandwich", _ANY, None, style="coefficient"
    ),
    "oe_ratio": DeclaredMetric(lambda fits: fits.oe_ratio, "sandwich", (0.0, np.inf), None),
}


def prior_shift(trained_at: float, prevalence: float) -> float:
    """What a change in the share of positives adds to every row's log-odds, by Bayes' rule."""
    return float(np.log(prevalence / (1 - prevalence)) - np.log(trained_at / (1 - trained_at)))


def recalibrated(probabilities: Floats, intercept: float, slope: float) -> Floats:
    """Through a rising line in the log-odds, whose limits leave 0 and 1 where they are."""
    if slope == 1 and abs(intercept) <= LARGEST_SHIFT:
        return shifted(probabilities, intercept)
    odds = LogOdds.of(probabilities, positive=np.empty(0, bool))
    return np.where(odds.usable, odds.fitted(intercept, slope), probabilities)


def logistic_fit(
    derivatives: Callable[[float, float], Plan[Floats]], start: Floats, *, fit_slope: bool
) -> Plan[Fit]:
    """By Newton's method. `derivatives` gives the gradient and the information at some line."""
    free = slice(0, 2 if fit_slope else 1)
    parameters, step, expected_gain = start.copy(), np.zeros(2), np.inf
    for _ in range(_MOST_STEPS):
        sums = yield from derivatives(*parameters.tolist())
        gradient, information = sums[:, 0], sums[:, 1:][free, free]
        singular = not np.linalg.det(information) > 1e-13 * information.diagonal().prod()
        if singular or gradient @ step < -expected_gain / 2:
            if not step.any():
                break
            step, expected_gain = step / 2, expected_gain / 2  # far past the top: go half as far
            parameters -= step
            continue
        inverse = np.zeros((2, 2))
        inverse[free, free] = np.linalg.inv(information)
        step = inverse @ gradient
        step /= max(np.abs(step).max() / (5 + np.abs(parameters).max()), 1)
        expected_gain = float(gradient @ step)
        parameters += step
        if np.abs(step).max() < _SMALL_STEP:
            return Fit(parameters, inverse)
    return NO_FIT
