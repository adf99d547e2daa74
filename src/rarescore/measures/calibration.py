"""Regress the outcome on the log-odds of the probabilities, by Newton's method."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rarescore.arrays import Floats

_MOST_STEPS = 40
# Convergence is quadratic, so a step this small leaves an error near its square.
_SMALL_STEP = 1e-5


class Fit(NamedTuple):
    """(intercept, slope), and the inverse of the information; NaN where no best fit exists."""

    parameters: Floats
    inverse_information: Floats


NO_FIT = Fit(np.full(2, np.nan), np.full((2, 2), np.nan))


def logistic_fit(derivatives: Callable[[Floats], Floats], start: Floats, *, fit_slope: bool) -> Fit:
    """`derivatives` gives the gradient and the information at some parameters."""
    free = slice(0, 2 if fit_slope else 1)
    parameters, step, expected_gain = start.copy(), np.zeros(2), np.inf
    for _ in range(_MOST_STEPS):
        sums = derivatives(parameters)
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
