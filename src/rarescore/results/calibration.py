"""Whether the probabilities mean what they say, and how to make them."""

from __future__ import annotations

import sys
from numbers import Real
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from rarescore.analysis.calibration import Calibrated
from rarescore.arrays import Floats
from rarescore.errors import InputError, counted_rows
from rarescore.inputs.containers import as_array, as_column, library_of
from rarescore.inputs.numbers import as_floats
from rarescore.measures.calibration import prior_shift, recalibrated
from rarescore.options import checked_share
from rarescore.results.finding import Finding, worded
from rarescore.results.result import Result
from rarescore.results.table import Table
from rarescore.uncertainty.interval import Interval

if TYPE_CHECKING:
    from rarescore.report.report import Outline


def _value(name: str, doc: str) -> Any:
    return property(lambda self: self.analysis.value(name), doc=doc)


def _part(name: str, doc: str) -> Any:
    return property(attrgetter(f"analysis.parts.{name}"), doc=doc)


class Calibration(Result[Calibrated]):
    """From `Evaluation.calibration`. Perfect probabilities have intercept 0 and slope 1.

    The fitted values are NaN where no finite fit exists, as when the classes separate perfectly.
    `brier` is `miscalibration - discrimination + uncertainty`.

    Examples:
        >>> cal = ev.calibration()
        >>> round(cal.oe_ratio, 2)
        1.08
    """

    brier: float = _value("brier", "The mean squared error of the probabilities.")
    log_loss: float = _value("log_loss", "The mean negative log probability of the true class.")
    intercept: float = _value("intercept", "Of the outcome on the log-odds, fitted with the slope.")
    slope: float = _value("slope", "Under 1, the probabilities are too extreme.")
    in_the_large: float = _value("in_the_large", "The intercept with the slope held at 1.")
    oe_ratio: float = _value("oe_ratio", "The positives observed, over the probabilities' sum.")
    miscalibration: float = _part("miscalibration", "What `curve` takes off the Brier score.")
    discrimination: float = _part("discrimination", "How far `curve` beats one rate for all.")
    uncertainty: float = _part("uncertainty", "The Brier score of the prevalence for every row.")

    @property
    def curve(self) -> Table:
        """Calibration without bins: the steps of the isotonic fit, lowest scores first.

        Each has `score_min`, `score_max`, `rows`, `positives` and the rate `observed`.
        `observed_low` and `observed_high` are a pointwise 95% band for the true rate at a score.

        Examples:
            >>> ev.calibration().curve["observed"].tolist()
            [0.0, 0.5, 1.0]
        """
        return Table.of_rows(self.analysis.curve)

    @property
    def table(self) -> Table:
        """Observed against expected, lowest scores first.

        By grade, it adds `grade`, `expected_positives`, the one-sided `p_binomial` and
        `p_jeffreys`, `p_adjusted` (the first of those, by Holm's method) and `light`. That is "red"
        if `p_adjusted` is under 0.05, "amber" if only `p_binomial` is, and else "green".
        """
        return Table.of_rows(self.analysis.bins)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What a reader should know about these probabilities."""
        return worded(self.analysis.findings)

    def interval(
        self,
        figure: Literal["brier", "log_loss", "intercept", "slope", "in_the_large", "oe_ratio"],
        *,
        level: float = 0.95,
    ) -> Interval:
        """The interval of a calibration metric.

        Args:
            figure: The metric's name.
            level: The confidence of the interval.

        Returns:
            The estimate and its limits.

        Examples:
            >>> cal.interval("oe_ratio").low < 1
            True
        """
        return self.analysis.interval(figure, level)

    def correct(self, scores: ArrayLike) -> Any:
        """Recalibrate the same model's probabilities, through `intercept` and `slope`.

        Calibrate on rows that were neither trained on nor resampled. It then does not matter how
        the model was trained. The order of the scores is kept, and so are 0 and 1.

        Args:
            scores: The positive class's probabilities: a column, or one number.

        Returns:
            A Series for a pandas or Polars Series, a float for a number, and else an array.

        Raises:
            InputError: A score is missing or no probability, or no rising fit exists.

        Examples:
            >>> held_out = rs.evaluate([1] + [0] * 9 + [1, 0], [0.5] * 10 + [0.9] * 2)
            >>> held_out.calibration().correct([0.5, 0.9]).round(3).tolist()
            [0.1, 0.5]
        """
        return _corrected(scores, *self.analysis.correction())

    def outline(self) -> Outline:
        """What this result can show."""
        from rarescore.report.outlines import calibration_outline

        return calibration_outline(self.analysis)


def correct_probabilities(scores: ArrayLike, *, trained_at: float, prevalence: float) -> Any:
    """Move probabilities from the share of positives in training to the real one.

    This undoes random undersampling, and needs no labels. It is not valid after SMOTE, which
    changes what positives look like, nor for trees grown on repeated or weighted positives: there,
    use `Calibration.correct`. The order of the scores is kept, and so are 0 and 1.

    Args:
        scores: The positive class's probabilities: a column, or one number.
        trained_at: The positives' share of the training rows, or of their weight. It is 0.5 for
            balanced classes.
        prevalence: The positives' share where the model is used.

    Returns:
        A Series for a pandas or Polars Series, a float for a number, and else an array.

    Raises:
        InputError: A score is missing or no probability, or a share is not between 0 and 1.

    Examples:
        >>> correct_probabilities([0.5, 0.9, 1], trained_at=0.5, prevalence=0.1).round(3).tolist()
        [0.1, 0.5, 1.0]
    """
    shares = checked_share("trained_at", trained_at), checked_share("prevalence", prevalence)
    return _corrected(scores, prior_shift(*shares), 1.0)


def _corrected(scores: Any, intercept: float, slope: float) -> Any:
    if isinstance(scores, Real) or getattr(scores, "ndim", None) == 0:
        return float(_corrected([scores], intercept, slope)[0])
    corrected = recalibrated(_checked_probabilities(scores), intercept, slope)
    library, is_series = library_of(scores), hasattr(scores, "to_frame")
    if library == "pandas" and hasattr(scores, "iloc"):  # so that they go back to their own rows
        name = scores.name if is_series else scores.columns[0]
        return sys.modules["pandas"].Series(corrected, scores.index, name=name)
    if library == "polars" and is_series:
        return sys.modules["polars"].Series(scores.name, corrected)
    return corrected


def _checked_probabilities(scores: Any) -> Floats:
    scores = as_array(scores, "probabilities") if isinstance(scores, list | tuple) else scores
    if tuple(getattr(scores, "shape", ()))[1:] == (2,):
        raise InputError(
            "The probabilities have two columns, and either may be the positive class's. Pass that "
            "one alone: predict_proba(X)[:, 1] if it is the second in the model's classes_."
        )
    values = as_floats(as_column(scores, "probabilities"), "probabilities")
    if (missing := np.isnan(values)).any():
        raise InputError(
            f"The probability is missing in {counted_rows(int(missing.sum()))}, the first at "
            f"position {missing.argmax()}. Fill them in, or leave those rows out."
        )
    if len(values) and not 0 <= values.min() <= values.max() <= 1:
        raise InputError(
            f"A correction needs probabilities between 0 and 1, but the scores run from "
            f"{values.min()} to {values.max()}. Convert them to probabilities first."
        )
    return values
