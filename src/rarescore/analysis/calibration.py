"""Whether the probabilities mean what they say."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rarescore.analysis.bands import band_cuts, bands_around, grade_cuts
from rarescore.analysis.findings import about_certainty
from rarescore.analysis.model import Model
from rarescore.analysis.statements import Finding, Verdict, say
from rarescore.arrays import Floats
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.sample import Sample
from rarescore.measures.calibration import CALIBRATION, NO_FIT, Fit, Fits, logistic_fit
from rarescore.tally.extent import extent, probability_obstacle
from rarescore.tally.order import ScoreSums, landmarks, running_weights
from rarescore.tally.planner import Plan, ask, known, run, together
from rarescore.tally.probabilities import LikelihoodDerivatives, LogOdds, LossTotals
from rarescore.uncertainty.calibration import calibration_interval, standard_errors
from rarescore.uncertainty.interval import Interval


class CalibrationBin(NamedTuple):
    bin: int
    score_min: float
    score_max: float
    rows: float
    positives: float
    expected: float
    observed: Interval


@dataclass(frozen=True, eq=False)
class Calibrated:
    """The standard errors take a further pass, so they may be left until they are needed."""

    model: Model
    bins: list[CalibrationBin]
    fits: Fits
    known_errors: dict[str, float] | None
    findings: tuple[Finding, ...]

    def value(self, metric: str) -> float:
        return float(CALIBRATION[metric].formula(self.fits))

    def interval(self, metric: str, level: float = 0.95) -> Interval:
        if metric not in CALIBRATION:
            raise InputError(
                f"Calibration has no figure {quoted(metric)}. Choose from {', '.join(CALIBRATION)}."
            )
        sample, error = self.model.sample, self._errors[metric]
        return calibration_interval(sample, metric, self.value(metric), error, level)

    @property
    def verdict(self) -> Verdict:
        expected = sum(row.expected * row.rows for row in self.bins)
        return (say("verdict.expected", expected=expected, observed=self.model.tally.positives),)

    @cached_property
    def _errors(self) -> dict[str, float]:
        return self.known_errors or run(standard_errors(self.model.sample, self.fits))


def require_probabilities(sample: Sample, purpose: str) -> Plan[None]:
    obstacle = yield from probability_obstacle(sample)
    if obstacle == "direction_lower":
        raise InputError(
            f"{purpose} needs the probability of the positive class, which scores with "
            f"{option('direction', 'lower')} are not. Evaluate that probability instead."
        )
    if obstacle:
        scores = yield from extent(sample)
        raise InputError(
            f"{purpose} needs probabilities between 0 and 1, but the scores run from "
            f"{scores.lowest:.4g} to {scores.highest:.4g}. Convert them to probabilities first."
        )


def calibrate(model: Model, bins: object = None, *, with_errors: bool = True) -> Plan[Calibrated]:
    sample = model.sample
    yield from require_probabilities(sample, "Calibration")
    findings = tuple(about_certainty((yield from extent(sample))))
    rows, fits = yield from together(_bins(sample, bins), _fits(model, bool(findings)))
    errors = (yield from standard_errors(sample, fits)) if with_errors else None
    return Calibrated(model, rows, fits, errors, findings)


def _fits(model: Model, has_certain_mistakes: bool) -> Plan[Fits]:
    sample, tally = model.sample, model.tally
    # Where one threshold parts the classes, ties aside, the best slope is infinite.
    is_parted = not tally.fp_above[-1] or tally.fp[0] == tally.negatives
    yield from running_weights(sample)  # for the fits, so that the losses share their first pass
    totals, shift, line = yield from together(
        ask(sample, LossTotals(sample.negative_factor)),
        known(NO_FIT) if has_certain_mistakes else _fit(sample, fit_slope=False),
        known(NO_FIT) if has_certain_mistakes or is_parted else _fit(sample, fit_slope=True),
    )
    losses = totals / (tally.positives + tally.negatives)
    losses[1] = np.inf if has_certain_mistakes else losses[1]
    return Fits(losses, NO_FIT if shift is NO_FIT else line, shift)


def _fit(sample: Sample, *, fit_slope: bool) -> Plan[Fit]:
    """A fit to the cells around the landmarks is so close that two passes over the rows end it."""
    marks = (yield from landmarks(sample)).astype(np.float64)
    weights = np.diff((yield from running_weights(sample)), prepend=0.0)
    scores = np.interp(np.arange(weights.shape[1]), np.arange(1, 2 * len(marks), 2), marks)
    odds = LogOdds.of(np.tile(scores, 2), np.repeat([True, False], len(scores)))

    def of_cells(*line: float) -> Plan[Floats]:
        return known(odds.derivatives(weights.ravel(), *line))

    def of_rows(*line: float) -> Plan[Floats]:
        return ask(sample, LikelihoodDerivatives(sample.negative_factor, *line))

    start = np.array([0.0, 1.0])
    for frees_slope in sorted({False, fit_slope}):  # the intercept first
        rough = yield from logistic_fit(of_cells, start, fit_slope=frees_slope)
        start = start if rough is NO_FIT else rough.parameters
    return (yield from logistic_fit(of_rows, start, fit_slope=fit_slope))


def _bins(sample: Sample, bins: object) -> Plan[list[CalibrationBin]]:
    cuts, count = None if bins is not None else (yield from grade_cuts(sample)), 0
    if cuts is None:
        cuts, count = yield from band_cuts(sample, 10 if bins is None else bins)
    bands, (positives, negatives) = yield from together(
        bands_around(sample, cuts, count), ask(sample, ScoreSums(cuts))
    )
    sums = np.add.reduceat(positives + negatives * sample.negative_factor, bands.starts).tolist()
    return [
        CalibrationBin._make([len(sums) - band, *held, sums[band] / held[2], bands.rate(band)])
        for band, held in enumerate(bands.contents)
    ][::-1]
