"""Whether the probabilities mean what they say."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from rarescore.analysis.calibration import Calibrated
from rarescore.results.finding import Finding, worded
from rarescore.results.result import Result
from rarescore.results.table import Table
from rarescore.uncertainty.interval import Interval

if TYPE_CHECKING:
    from rarescore.report.report import Outline


def _value(name: str, doc: str) -> Any:
    return property(lambda self: self.analysis.value(name), doc=doc)


class Calibration(Result[Calibrated]):
    """From `Evaluation.calibration`. Perfect probabilities have intercept 0 and slope 1.

    The fitted values are NaN where no finite fit exists, as when the classes separate perfectly.
    """

    brier: float = _value("brier", "The mean squared error of the probabilities.")
    log_loss: float = _value("log_loss", "The mean negative log probability of the true class.")
    intercept: float = _value("intercept", "Of the outcome on the log-odds, fitted with the slope.")
    slope: float = _value("slope", "Under 1, the probabilities are too extreme.")
    in_the_large: float = _value("in_the_large", "The intercept with the slope held at 1.")

    @property
    def table(self) -> Table:
        """Observed against expected, lowest scores first."""
        return Table.of_rows(self.analysis.bins)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What a reader should know about these probabilities."""
        return worded(self.analysis.findings)

    def interval(
        self,
        figure: Literal["brier", "log_loss", "intercept", "slope", "in_the_large"],
        *,
        level: float = 0.95,
    ) -> Interval:
        """The interval of one of the five metrics, at confidence `level`."""
        return self.analysis.interval(figure, level)

    def outline(self) -> Outline:
        """What this result can show."""
        from rarescore.report.outlines import calibration_outline

        return calibration_outline(self.analysis)
