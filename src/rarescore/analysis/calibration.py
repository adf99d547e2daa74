"""Whether the probabilities mean what they say."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rarescore.analysis.bands import Banding, Bands, banding, bands_of, grade_cuts
from rarescore.analysis.calibration_grades import GradeRow, about_grades, grade_rows
from rarescore.analysis.model import Model
from rarescore.analysis.probabilities import (
    SLOPE_TAIL,
    about_probabilities,
    about_slope,
    calibration_fits,
)
from rarescore.analysis.statements import Finding, Statement, alarms, gravest_first, say
from rarescore.arrays import Floats
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.sample import Sample
from rarescore.measures.calibration import CALIBRATION, Fits
from rarescore.measures.isotonic import BrierParts, brier_parts, isotonic_cuts
from rarescore.tally.extent import extent, probability_obstacle
from rarescore.tally.order import ScoreSums
from rarescore.tally.planner import Plan, ask, known, run, together
from rarescore.uncertainty.calibration import calibration_interval, standard_errors
from rarescore.uncertainty.cell_rates import rising_band
from rarescore.uncertainty.interval import Interval


class CalibrationBin(NamedTuple):
    bin: int
    score_min: float
    score_max: float
    rows: float
    positives: float
    expected: float
    observed: Interval


class CurveStep(NamedTuple):
    score_min: float
    score_max: float
    rows: float
    positives: float
    observed: Interval


@dataclass(frozen=True, eq=False)
class Calibrated:
    """`expected` has the sum of the probabilities in each cell of the `bands`.

    `steps` are those of the isotonic fit, and `grades` is empty unless they were named.
    The fits, their standard errors and the steps take passes of their own, so they may be left
    until they are needed.
    """

    model: Model
    bands: list[Bands]
    expected: Floats
    known_fits: Fits | None
    known_errors: dict[str, float] | None
    known_steps: Bands | None
    grades: Sequence[GradeRow]

    @cached_property
    def fits(self) -> Fits:
        return self.known_fits or run(calibration_fits(self.model))

    @cached_property
    def steps(self) -> Bands:
        return self.known_steps or run(_steps(self.model))

    @cached_property
    def curve(self) -> list[CurveStep]:
        contents = self.steps.contents
        band = rising_band(
            self.steps.spread, [lowest == highest for lowest, highest, *_ in contents]
        )
        pairs = zip(contents, band, strict=True)
        return [CurveStep(*held, observed) for held, observed in pairs][::-1]

    @property
    def parts(self) -> BrierParts:
        return brier_parts(self.value("brier"), self.steps.spread.totals)

    @cached_property
    def bins(self) -> Sequence[CalibrationBin | GradeRow]:
        return self.grades or self._bins(self.bands[0])

    @cached_property
    def fine_bins(self) -> Sequence[CalibrationBin | GradeRow]:
        """The same, but that the riskiest decile is split."""
        return self.grades or self._bins(self.bands[-1])

    @property
    def top_bins(self) -> Sequence[CalibrationBin | GradeRow]:
        top = 0 if self.grades else self.bands[-1].top(self.bands[0])
        return self.fine_bins[-top:] if top > 1 else []

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        return gravest_first([*run(about_probabilities(self.model)), *self.about_fit()])

    def about_fit(self) -> Iterator[Finding]:
        """The fit sees mistakes among tiny probabilities, which plain residuals hardly weigh."""
        slope = self.interval("slope", 1 - 2 * SLOPE_TAIL)
        if slope.high < 1 or slope.low > 1:
            yield from about_slope(self.fits.observed, self.fits.expected, slope.estimate)
        yield from about_grades(self.grades)

    def value(self, metric: str) -> float:
        return float(CALIBRATION[metric].formula(self.fits))

    def interval(self, metric: str, level: float = 0.95) -> Interval:
        if metric in BrierParts._fields:
            raise InputError(
                f"The parts of the Brier score have no intervals. Read {metric} as it is, or ask "
                'for the interval of "brier".'
            )
        if metric not in CALIBRATION:
            raise InputError(
                f"Calibration has no figure {quoted(metric)}. Choose from {', '.join(CALIBRATION)}."
            )
        sample, error = self.model.sample, self._errors[metric]
        return calibration_interval(sample, metric, self.value(metric), error, level)

    def correction(self) -> tuple[float, float]:
        """The intercept and slope, where they can correct other scores."""
        intercept, slope = self.value("intercept"), self.value("slope")
        if self.value("log_loss") == np.inf:
            raise InputError(
                "There is no fit to correct with: a positive has a probability of exactly 0, or a "
                "negative of exactly 1. Clip the scores, as in np.clip(scores, 0.001, 0.999), both "
                "those that you evaluate and those that you correct."
            )
        if np.isnan(slope):
            raise InputError(
                "There is no fit to correct with: the scores between 0 and 1 are all alike, or one "
                "threshold separates the classes. Calibrate on more rows that were not trained "
                "on, or use correct_probabilities, which needs no fit."
            )
        if slope <= 0:
            raise InputError(
                f"The calibration slope is {slope:.3g}, so a correction would undo the ranking. "
                "Check that the scores are the probabilities of the positive class, and that they "
                "rank better than chance."
            )
        return intercept, slope

    def verdict(self) -> Iterator[Statement]:
        yield from (grave := alarms(self.findings))
        if not grave:
            yield say("verdict.calibrated")
        yield from self.grades_verdict()
        if all(each.values.get("slope", 1) is not None for each in grave):
            yield say("verdict.expected", expected=self.fits.expected, observed=self.fits.observed)
        if not np.isnan(self.value("slope")):
            yield say("verdict.slope", **vars(self.interval("slope")))

    def grades_verdict(self) -> Iterator[Statement]:
        """Where no grade is red. A red one is a finding, and so an alarm."""
        lights = [row.light for row in self.grades]
        if lights and "red" not in lights:
            code = "verdict.grades_amber" if "amber" in lights else "verdict.grades_green"
            yield say(code, total=len(lights), amber=lights.count("amber"))

    def _bins(self, bands: Bands) -> list[CalibrationBin]:
        sums, rates = np.add.reduceat(self.expected, bands.starts).tolist(), bands.rates()
        return [
            CalibrationBin._make([len(sums) - band, *held, sums[band] / held[2], rates[band]])
            for band, held in enumerate(bands.contents)
        ][::-1]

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


def calibrate(
    model: Model, bins: object = None, grade: object = None, *, with_errors: bool = True
) -> Plan[Calibrated]:
    sample = model.sample
    if bins is not None and grade is not None:
        raise InputError(
            f"Calibration is by {option('grade')} or by {option('bins')}. Leave out one of them."
        )
    yield from require_probabilities(sample, "Calibration")
    # Rows that are streamed are dear to pass over again, and a pickle may leave them behind.
    is_now = with_errors or sample.rows.table.streamed
    (bands, expected), (fits, errors), steps, grades = yield from together(
        _banded(sample, bins) if grade is None else known(([], np.empty(0))),
        _fitted(model, with_errors) if is_now else known((None, None)),
        _steps(model) if is_now else None,
        known([]) if grade is None else grade_rows(sample, grade),
    )
    return Calibrated(model, bands, expected, fits, errors, steps, grades)


def _steps(model: Model) -> Plan[Bands]:
    return (yield from bands_of(model.sample, Banding(isotonic_cuts(model.tally), [None])))[0]


def _fitted(model: Model, with_errors: bool) -> Plan[tuple[Fits, dict[str, float] | None]]:
    fits = yield from calibration_fits(model)
    return fits, (yield from standard_errors(model.sample, fits)) if with_errors else None


def _banded(sample: Sample, bins: object) -> Plan[tuple[list[Bands], Floats]]:
    grades = None if bins is not None else (yield from grade_cuts(sample))
    how = (yield from banding(sample, bins)) if grades is None else Banding(grades, [None])
    bands, ((positives, negatives), _) = yield from together(
        bands_of(sample, how), ask(sample, ScoreSums(how.cuts))
    )
    return bands, positives + negatives * sample.negative_factor
