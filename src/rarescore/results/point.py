"""One threshold, and what happens there."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from rarescore.analysis.carried import promise_of
from rarescore.analysis.caught import cases_caught, value_caught
from rarescore.analysis.point import OperatingPoint
from rarescore.errors import InputError, quoted
from rarescore.measures.confusion import RATES
from rarescore.measures.thresholds import MONEY
from rarescore.results.keywords import Column
from rarescore.results.result import Result
from rarescore.results.table import Table
from rarescore.tally.planner import run
from rarescore.tally.spread import Spread
from rarescore.uncertainty.interval import Interval

if TYPE_CHECKING:
    from rarescore.report.report import Outline


def _value(name: str, doc: str | None = None) -> Any:
    return property(lambda self: self.analysis.value(name), doc=doc or RATES[name].formula.__doc__)


class Point(Result[OperatingPoint]):
    """A confusion matrix and its rates, from `Evaluation.at` or `Evaluation.choose`.

    A ratio with nothing under the line is NaN, but a likelihood ratio may be infinite.

    Examples:
        >>> point = ev.at(0.35)
        >>> point.tp, point.fp, point.recall
        (2, 1, 1.0)
    """

    tp: float = _value("tp", "Positives flagged.")
    fp: float = _value("fp", "Negatives flagged.")
    fn: float = _value("fn", "Positives missed.")
    tn: float = _value("tn", "Negatives left alone.")
    flagged: float = _value("flagged", "All that is flagged.")
    cost: float | None = _value("cost", "The total over all rows, or None if no costs were given.")
    saving: float | None = _value("saving", "How much less this costs than flagging nothing.")
    precision: float = _value("precision")
    recall: float = _value("recall")
    specificity: float = _value("specificity")
    fpr: float = _value("fpr")
    fnr: float = _value("fnr")
    npv: float = _value("npv")
    f1: float = _value("f1")
    mcc: float = _value("mcc")
    accuracy: float = _value("accuracy")
    balanced_accuracy: float = _value("balanced_accuracy")
    youden: float = _value("youden")
    g_mean: float = _value("g_mean")
    lift: float = _value("lift")
    lr_positive: float = _value("lr_positive")
    lr_negative: float = _value("lr_negative")

    @property
    def threshold(self) -> float | None:
        """Rows at or past it are flagged. None flags nothing."""
        return self.analysis.threshold

    @cached_property
    def threshold_text(self) -> str | None:
        """The threshold in as few digits as keep these counts."""
        return run(self.analysis.text())

    @property
    def rule(self) -> str:
        """What set the threshold, such as "f1" or "max_flagged"; "threshold" if it was given."""
        return self.analysis.origin.rule

    @property
    def periods(self) -> dict[str, Any] | None:
        """For a budget per period: their count, the mean and most flagged, the share over it."""
        periods = self.analysis.choice.periods
        return periods._asdict() if periods else None

    @property
    def validation(self) -> dict[str, Any] | None:
        """For a threshold that the labels chose: its 95% range, and cross-validated rates."""
        found = self.analysis.validation
        return found._asdict() | {"out_of_sample": found.out_of_sample._asdict()} if found else None

    @property
    def promise(self) -> dict[str, Any] | None:
        """For a point from `ev.at(point)`: the limit or budget that it was chosen to keep.

        It has the `figure`, its `target`, its `value` here as an interval, and a `status`: "holds",
        "broken" by more than noise, or "unclear". It is None where there is nothing to check.
        """
        found = self.analysis.earlier and promise_of(self.analysis, self._spread)
        return found._asdict() if found else None

    def value_recall(self, amount: Column, *, level: float = 0.95) -> Interval:
        """The share of the positives' total amount that is flagged.

        Args:
            amount: Each row's amount, or their column's name. Only positives need one.
            level: The confidence of the interval.

        Returns:
            The share. Its interval allows for large amounts that this sample happens to lack, and
            for the labels having chosen the threshold.

        Raises:
            InputError: A positive's amount is missing, negative or infinite, or all are 0.

        Examples:
            >>> ev.at(0.5).value_recall([5, 5, 100, 5, 300]).estimate
            0.75
        """
        return value_caught(self.analysis, amount, level).recall

    def case_recall(self, case: Column, *, level: float = 0.95) -> Interval:
        """Of the cases that have a positive, the share in which a positive is flagged.

        Args:
            case: What the rows of one case share, such as a customer. Only positives need one.
                With weights, a case has the mean weight of its positives.
            level: The confidence of the interval.

        Returns:
            The share. Its interval allows for the labels having chosen the threshold.

        Raises:
            InputError: A positive's case is missing.

        Examples:
            >>> ev.at(0.5).case_recall(["a", "b", "c", "d", "c"]).estimate
            1.0
        """
        return cases_caught(self.analysis, case, level).recall

    def f_beta(self, beta: float) -> float:
        """The F score with another balance than F1's.

        Args:
            beta: How many times as much recall counts as precision.

        Returns:
            The score, from 0 to 1.

        Examples:
            >>> round(ev.at(0.35).f_beta(2), 3)
            0.909
        """
        return float(self.analysis.counts.f_beta(beta))

    def report(self) -> Table:
        """Each class's precision, recall, F1 and support, and their macro and weighted averages.

        Returns:
            A row for each `label`: the positive class, the negative, and the two averages.

        Examples:
            >>> ev.at(0.35).report()["support"].tolist()
            [2, 3, 5, 5]
        """
        return Table.of_rows(self.analysis.class_report())

    def interval(self, figure: str, *, level: float = 0.95) -> Interval:
        """The interval of a rate, of the cost or of the saving.

        It is for the population at this threshold, and allows for the labels having chosen it. A
        rate that a limit leaves free, such as recall under `max_fpr`, also holds the model's rate
        at that limit.

        Args:
            figure: A rate's name, such as "recall", or "cost" or "saving".
            level: The confidence of the interval.

        Returns:
            The estimate and its limits.

        Raises:
            InputError: There is no such rate, or the point has no costs.

        Examples:
            >>> round(ev.at(0.35).interval("recall").low, 3)
            0.158
        """
        if figure not in RATES and figure not in MONEY:
            names = ", ".join([*RATES, *MONEY])
            raise InputError(f"A point has no figure {quoted(figure)}. Choose from {names}.")
        spread = self._spread if figure in RATES else self._priced_spread
        return self.analysis.interval(figure, spread, level)

    def outline(self, **sections: Any) -> Outline:
        """What this result can show."""
        from rarescore.report.model_outline import model_outline

        return model_outline(self.analysis, "threshold", unwrapped(sections))

    @cached_property
    def _spread(self) -> Spread:
        return run(self.analysis.spread())

    @cached_property
    def _priced_spread(self) -> Spread:
        return run(self.analysis.spread(priced=True))


def unwrapped(keywords: dict[str, Any]) -> dict[str, Any]:
    """With each result among them replaced by its analysis."""
    return {key: v.analysis if isinstance(v, Result) else v for key, v in keywords.items()}
