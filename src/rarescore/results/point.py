"""One threshold, and what happens there."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rarescore.errors import InputError, option, quoted
from rarescore.measures.confusion import RATES, Confusion, class_report
from rarescore.results.choosing import Choice
from rarescore.results.costs import Costs
from rarescore.results.result import Result
from rarescore.results.spelling import threshold_texts
from rarescore.results.table import Table
from rarescore.tally.flagging import spread_at, totals_at
from rarescore.tally.spread import Spread
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.rates import confusion_of, figure_interval, rate_interval

if TYPE_CHECKING:
    from rarescore.output.views import Document, Report
    from rarescore.results.evaluation import Evaluation

_MONEY = ("cost", "saving")
_COUNTS = (*Confusion._fields, "flagged")


def _count(name: str, doc: str) -> Any:
    def get(point: Point) -> float:
        value = float(getattr(point._counts, name))
        return int(value) if point._evaluation._sample.counts_rows else value

    return property(get, doc=doc)


def _rate(name: str, doc: str) -> Any:
    return property(lambda point: float(getattr(point._counts, name)), doc=doc)


class Point(Result):
    """A confusion matrix and its rates. A ratio with nothing under the line is NaN."""

    threshold: Any
    """Rows at or past it are flagged. None flags nothing."""

    _evaluation: Evaluation
    _choice: Choice
    _costs: Costs | None
    _totals: Any

    tp: float = _count("tp", "Positives flagged.")
    fp: float = _count("fp", "Negatives flagged.")
    fn: float = _count("fn", "Positives missed.")
    tn: float = _count("tn", "Negatives left alone.")
    flagged: float = _count("flagged", "All that is flagged.")
    precision: float = _rate("precision", "The share of what is flagged that is positive.")
    recall: float = _rate("recall", "The share of positives flagged: sensitivity, or TPR.")
    specificity: float = _rate("specificity", "The share of negatives left alone.")
    fpr: float = _rate("fpr", "The share of negatives flagged.")
    fnr: float = _rate("fnr", "The share of positives missed.")
    npv: float = _rate("npv", "The share of what is left alone that is negative.")
    f1: float = _rate("f1", "The harmonic mean of precision and recall.")
    mcc: float = _rate("mcc", "Matthews' correlation between flag and class.")
    accuracy: float = _rate("accuracy", "The share of rows on the right side.")
    balanced_accuracy: float = _rate("balanced_accuracy", "The mean of recall and specificity.")
    youden: float = _rate("youden", "Recall minus FPR.")
    g_mean: float = _rate("g_mean", "The geometric mean of recall and specificity.")
    lift: float = _rate("lift", "Precision over prevalence.")

    def __init__(
        self, evaluation: Evaluation, choice: Choice, costs: Costs | None, threshold: Any = None
    ) -> None:
        sample = evaluation._sample
        if threshold is None and choice.cut is not None:
            threshold = sample.scale.score(choice.cut)
        totals = totals_at(sample, choice.cut)
        self._set(
            threshold=threshold,
            _evaluation=evaluation,
            _choice=choice,
            _costs=costs,
            _totals=totals,
        )

    @property
    def rule(self) -> str:
        """What set the threshold, such as "f1" or "max_flagged"; "threshold" if it was given."""
        return self._choice.rule

    @cached_property
    def threshold_text(self) -> str | None:
        """The threshold in as few digits as keep these counts."""
        if self.rule in ("threshold", "default") or self.threshold is None:
            return None if self.threshold is None else repr(self.threshold)
        return threshold_texts(self._evaluation._sample, np.array([self._choice.cut]))[0]

    @property
    def cost(self) -> float | None:
        """The total over all rows, or None if no costs were given."""
        return self._costs and float(self._costs.prices.cost(confusion_of(self._priced_totals)))

    @property
    def saving(self) -> float | None:
        """How much less this costs than flagging nothing."""
        return self._costs and float(self._costs.prices.saving(confusion_of(self._priced_totals)))

    @property
    def periods(self) -> dict[str, Any] | None:
        """For a budget per period: their count, the mean and most flagged, the share over it."""
        return None if self._choice.periods is None else dict(self._choice.periods)

    @property
    def validation(self) -> dict[str, Any] | None:
        """For a threshold that the labels chose: its 95% range, and cross-validated figures."""
        if self._validation is None:
            return None
        loosest, strictest, counts, priced_counts = self._validation
        scale, cut = self._evaluation._sample.scale, self._choice.cut
        # None, flagging nothing, lies beyond the strictest score.
        ends = sorted([loosest, strictest, cut], key=lambda end: (end is None, end or 0))[::2]
        scores = [None if end is None else scale.score(end) for end in ends]
        low, high = scores[::-1] if scale.lower else scores
        figures = {
            rate: float(getattr(counts, rate)) for rate in ("precision", "recall", "fpr", "f1")
        }
        cost = (
            self._costs.prices.cost(priced_counts) if self._costs and self.rule == "cost" else None
        )
        return {
            "threshold_low": low,
            "threshold_high": high,
            "out_of_sample": figures | {"cost": cost},
        }

    def f_beta(self, beta: float) -> float:
        """The F score that counts recall `beta` times as much as precision."""
        return float(self._counts.f_beta(beta))

    def report(self) -> Table:
        """Each class's precision, recall, F1 and support, and their macro and weighted averages."""
        labels = self._evaluation.pos_label, self._evaluation.neg_label
        columns = class_report(self._counts.matrix(), labels)
        if self._evaluation._sample.counts_rows:
            columns["support"] = [int(support) for support in columns["support"]]
        return Table(columns)

    def interval(self, figure: str, *, level: float = 0.95) -> Interval:
        """For a rate, "cost" or "saving", with the threshold taken as fixed."""
        if figure in RATES:
            return rate_interval(self._spread, figure, level)
        if figure not in _MONEY:
            names = ", ".join((*RATES, *_MONEY))
            raise InputError(f"A point has no figure {quoted(figure)}. Choose from {names}.")
        if self._costs is None:
            raise InputError(
                f"This point has no costs. Give {option('cost_fp')} and {option('cost_fn')}."
            )
        amount = getattr(self._costs.prices, figure)
        bounds = (0.0 if figure == "cost" else -np.inf, np.inf)
        return figure_interval(
            self._priced_spread, lambda totals: amount(confusion_of(totals)), level, bounds
        )

    def to_dict(self, *, lang: str = "en", **contents: Any) -> Document:
        return self._as_own(self._evaluation.to_dict(lang=lang, threshold=self, **contents))

    def _as_own(self, evaluation: Document) -> Document:
        own = evaluation["operating_points"][0]
        intervals = evaluation["intervals"] | own["intervals"]
        return (
            evaluation
            | own
            | {"kind": "threshold", "intervals": intervals, "operating_points": [own]}
        )

    def _entry(self) -> dict[str, Any]:
        """This point as an item of a document's `operating_points`."""
        settings = {**self._choice.settings, **(self._costs.settings if self._costs else {})}
        plain = ("threshold", "threshold_text", *_COUNTS, *RATES, *_MONEY, "validation", "periods")
        with_limits = (*RATES, *(_MONEY if self._costs else ()))
        return {
            "rule": self.rule,
            "settings": settings,
            **{name: getattr(self, name) for name in plain},
            "intervals": {name: self.interval(name) for name in with_limits},
            "report": self.report(),
        }

    def _report(self, *, lang: str = "en", full: bool = True, **contents: Any) -> Report:
        report = self._evaluation._report(lang=lang, full=full, threshold=self, **contents)
        return replace(report, document=self._as_own(report.document))

    def _charts(self, **contents: Any) -> Mapping[str, Callable[[], list[Any]]]:
        return self._evaluation._charts(threshold=self, **contents)

    @property
    def _inputs(self) -> tuple[Path, ...]:
        return self._evaluation._inputs

    @property
    def _counts(self) -> Confusion:
        return confusion_of(self._totals)

    @cached_property
    def _spread(self) -> Spread:
        return spread_at(self._evaluation._sample, self._choice.cut, self._totals)

    @cached_property
    def _priced_totals(self) -> Any:
        assert self._costs is not None
        return totals_at(self._costs.sample, self._choice.cut)

    @cached_property
    def _priced_spread(self) -> Spread:
        assert self._costs is not None
        return spread_at(self._costs.sample, self._choice.cut, self._priced_totals)

    @cached_property
    def _validation(self) -> Any:
        from rarescore.uncertainty.validation import validate

        sample, merits = self._evaluation._sample, self._choice.merits
        priced = self._costs.sample if self._costs and self.rule == "cost" else sample
        return merits and validate(sample, priced, merits)
