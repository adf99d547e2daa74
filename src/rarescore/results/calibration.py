"""Whether the probabilities mean what they say, and what acting on them is worth."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from rarescore.arrays import Floats, Numbers
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.sample import Sample
from rarescore.measures.calibration import NO_FIT, Fit, logistic_fit
from rarescore.measures.confusion import Confusion
from rarescore.results.bands import bands_around, bands_of, checked_thresholds, cuts_for, grade_cuts
from rarescore.results.findings import Finding, about_certainty, probability_obstacle
from rarescore.results.result import Immutable
from rarescore.results.table import Table
from rarescore.tally.counting import tally_of
from rarescore.tally.order import cells_around, extent, score_sums
from rarescore.tally.probabilities import likelihood_derivatives, loss_totals
from rarescore.tally.spread import spread_of
from rarescore.uncertainty.calibration import NAMES, calibration_interval, standard_errors
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.rates import confusion_of, figure_interval


def require_probabilities(sample: Sample, purpose: str) -> None:
    obstacle = probability_obstacle(sample)
    if obstacle == "direction_lower":
        raise InputError(
            f"{purpose} needs the probability of the positive class, which scores with "
            f"{option('direction', 'lower')} are not. Evaluate that probability instead."
        )
    if obstacle:
        lowest, highest, _ = extent(sample)
        raise InputError(
            f"{purpose} needs probabilities between 0 and 1, but the scores run from {lowest:.4g} "
            f"to {highest:.4g}. Convert them to probabilities first."
        )


class Calibration(Immutable):
    """Perfect probabilities have intercept 0, slope 1 and `in_the_large` 0.

    The three are NaN where no finite fit exists, as when the classes separate perfectly.
    """

    brier: float
    log_loss: float
    intercept: float
    """Fitted together with the slope."""
    slope: float
    in_the_large: float
    """The intercept with the slope held at 1."""
    table: Table
    """Observed against expected, lowest scores first."""
    findings: tuple[Finding, ...]

    _sample: Sample
    _fits: tuple[Fit, Fit]

    def __init__(self, sample: Sample, bins: object) -> None:
        require_probabilities(sample, "Calibration")
        tally, findings = tally_of(sample), tuple(about_certainty(sample))
        brier, log_loss = (loss_totals(sample) / (tally.positives + tally.negatives)).tolist()
        line, shift = (NO_FIT, NO_FIT) if findings else _fits(sample)
        self._set(
            brier=brier,
            log_loss=np.inf if findings else log_loss,
            intercept=float(line.parameters[0]),
            slope=float(line.parameters[1]),
            in_the_large=float(shift.parameters[0]),
            table=_reliability(sample, bins),
            findings=findings,
            _sample=sample,
            _fits=(line, shift),
        )

    def interval(self, figure: str, *, level: float = 0.95) -> Interval:
        if figure not in NAMES:
            raise InputError(
                f"Calibration has no figure {quoted(figure)}. Choose from {', '.join(NAMES)}."
            )
        value, error = getattr(self, figure), self._errors[figure]
        return calibration_interval(self._sample, figure, value, error, level)

    def to_dict(self) -> dict[str, Any]:
        from rarescore.results.document import json_ready

        figures = {name: getattr(self, name) for name in NAMES}
        intervals = {name: self.interval(name) for name in NAMES}
        return json_ready({**figures, "intervals": intervals, "table": self.table})

    @cached_property
    def _errors(self) -> dict[str, float]:
        return standard_errors(self._sample, *self._fits)

    def __repr__(self) -> str:
        figures = [f"{name:13}{self.interval(name)}" for name in NAMES]
        return "\n".join([*figures, repr(self.table), *map(repr, self.findings)])


def _fits(sample: Sample) -> tuple[Fit, Fit]:
    def derivatives(parameters: Floats) -> Floats:
        return likelihood_derivatives(sample, *parameters)

    shift = logistic_fit(derivatives, np.array([0.0, 1.0]), fit_slope=False)
    tally = tally_of(sample)
    # Where one threshold parts the classes, ties aside, the best slope is infinite.
    if shift is NO_FIT or not tally.fp_above[-1] or tally.fp[0] == tally.negatives:
        return NO_FIT, shift
    return logistic_fit(derivatives, shift.parameters, fit_slope=True), shift


def _reliability(sample: Sample, bins: object) -> Table:
    if bins is None and (grades := grade_cuts(sample)) is not None:
        bands = bands_around(sample, grades)
    else:
        bands = bands_of(sample, 10 if bins is None else bins)
    sums = np.add.reduceat(score_sums(sample, bands.cuts), bands.starts)
    rows = [
        {**outline, "expected": sums[band] / outline["rows"], "observed": bands.rate(band)}
        for band, outline in enumerate(bands.outlines)
    ]
    return Table.of_rows([{"bin": place, **row} for place, row in enumerate(reversed(rows), 1)])


def net_benefit_table(sample: Sample, thresholds: object) -> Table:
    require_probabilities(sample, "Net benefit")
    tally = tally_of(sample)
    if thresholds is None:
        # Up to well past the prevalence, where treating everyone has stopped paying.
        top = min(float(f"{max(10 * tally.prevalence, 0.02):.1g}"), 0.8)
        thresholds = np.round(np.linspace(0, top, 21)[1:], 6)
    given = checked_thresholds("thresholds", thresholds)
    if not 0 <= given.min() <= given.max() < 1:
        raise InputError("Net benefit needs thresholds from 0 up to, but not including, 1.")
    cuts = cuts_for(sample, given)
    spread = spread_of(sample, cells_around(sample, cuts))
    everyone = Confusion(tally.positives, tally.negatives, 0.0, 0.0)

    def row(threshold: float) -> dict[str, Any]:
        def benefit(totals: Floats) -> Numbers:
            return confusion_of(totals).net_benefit(threshold)

        flagged_cells = 2 * int(np.count_nonzero(cuts >= sample.scale.cut(threshold)))
        return {
            "threshold": threshold,
            "model": figure_interval(spread.merged([0, flagged_cells]), benefit, 0.95),
            "treat_all": everyone.net_benefit(threshold),
            "treat_none": 0.0,
        }

    return Table.of_rows([row(threshold) for threshold in given.astype(float).tolist()])
