"""The calibration fits, and the finding that the probabilities are wrong."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from rarescore.analysis.model import Model
from rarescore.analysis.statements import Finding
from rarescore.arrays import Floats
from rarescore.inputs.sample import Sample
from rarescore.measures.calibration import NO_FIT, Fit, Fits, logistic_fit
from rarescore.tally.clusters import cluster_groups
from rarescore.tally.extent import extent, probability_obstacle
from rarescore.tally.planner import Plan, ask, known, together
from rarescore.tally.probabilities import (
    InterceptDerivatives,
    LikelihoodDerivatives,
    LogOdds,
    LossTotals,
    Residuals,
)
from rarescore.tally.risk_grid import risk_grid

# A finding needs an error that is both clear and large enough to matter.
_LEVEL_TAIL, SLOPE_TAIL = 0.005, 0.002
_LEVEL_FACTOR, _SLOPE_FACTOR = 1.2, 1.3


def calibration_fits(model: Model) -> Plan[Fits]:
    sample, tally = model.sample, model.tally
    has_no_fit = bool((yield from extent(sample)).certain_mistakes)
    # Where one threshold parts the classes, ties aside, the best slope is infinite.
    is_parted = not tally.fp_above[-1] or tally.fp[0] == tally.negatives
    yield from risk_grid(sample)  # for the fits, so that the losses share their first pass
    totals, shift, line = yield from together(
        ask(sample, LossTotals(sample.negative_factor)),
        known(NO_FIT) if has_no_fit else _fit(sample, fit_slope=False),
        known(NO_FIT) if has_no_fit or is_parted else _fit(sample, fit_slope=True),
    )
    weight = float(tally.positives + tally.negatives)
    losses = totals[:2] / weight
    losses[1] = np.inf if has_no_fit else losses[1]
    line = NO_FIT if shift is NO_FIT else line
    return Fits(losses, line, shift, weight, float(tally.positives), float(totals[2]))


def _fit(sample: Sample, *, fit_slope: bool) -> Plan[Fit]:
    """A fit to the grid is so close that one pass over the rows usually ends it."""
    grid = yield from risk_grid(sample)
    odds = LogOdds.of(grid.probabilities, grid.positive)
    weights = grid.given_weights * np.where(grid.positive, 1.0, sample.negative_factor)

    def of_cells(*line: float) -> Plan[Floats]:
        return known(odds.derivatives(weights, *line))

    def of_rows(*line: float) -> Plan[Floats]:
        question = LikelihoodDerivatives if fit_slope else InterceptDerivatives
        return ask(sample, question(sample.negative_factor, *line))

    start = np.array([0.0, 1.0])
    for frees_slope in sorted({False, fit_slope}):  # the intercept first
        rough = yield from logistic_fit(of_cells, start, fit_slope=frees_slope)
        start = start if rough is NO_FIT else rough.parameters
    return (yield from logistic_fit(of_rows, start, fit_slope=fit_slope))


def about_probabilities(model: Model) -> Plan[list[Finding]]:
    sample, cuts = model.sample, model.tally.cuts
    if sample.scale.lower or not 0 <= cuts[-1] <= cuts[0] <= 1:
        return []
    groups = None if sample.cluster is None else cluster_groups(sample)
    obstacle, residuals = yield from together(
        probability_obstacle(sample), ask(sample, Residuals(groups))
    )
    if obstacle:
        return []
    scores = yield from extent(sample)
    found = [Finding("infinite_log_loss", {"rows": n}) for n in [scores.certain_mistakes] if n]
    if scores.only_zero_and_one:
        return found
    (level, _), (is_off_level, is_off_slope) = residuals[:, 0], _are_clear(sample, residuals)
    observed = float(model.tally.positives)
    expected = max(observed - float(level), 0.0)
    values, ratio = {"observed": observed, "expected": expected, "slope": None}, expected / observed
    if is_off_level and not 1 / _LEVEL_FACTOR < ratio < _LEVEL_FACTOR:
        return [Finding("miscalibrated", values, "low" if ratio < 1 else "high"), *found]
    slope = float((yield from calibration_fits(model)).line.parameters[1]) if is_off_slope else 1.0
    return [*about_slope(observed, expected, slope), *found]


def about_slope(observed: float, expected: float, slope: float) -> Iterator[Finding]:
    """For a slope that is clearly not 1."""
    if slope < 1 / _SLOPE_FACTOR or slope > _SLOPE_FACTOR:
        values = {"observed": observed, "expected": expected, "slope": slope}
        yield Finding("miscalibrated", values, "extreme" if slope < 1 else "timid")


def _are_clear(sample: Sample, residuals: Floats) -> Iterator[bool]:
    """Whether each sum is beyond both the noise seen and the noise that the probabilities imply."""
    from scipy.special import stdtrit

    for sums, tail in zip(residuals, (_LEVEL_TAIL, SLOPE_TAIL), strict=True):
        total, implied, squares, *by_cluster = sums.tolist()
        units = len(by_cluster) or sample.rows.count
        seen = (np.square(by_cluster).sum() if by_cluster else squares) - total**2 / units
        variance = max(seen * units / max(units - 1, 1), implied)
        yield abs(total) > -stdtrit(max(units - 1, 1), tail) * variance**0.5
