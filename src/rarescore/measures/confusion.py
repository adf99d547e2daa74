"""The confusion matrix and its rates, at one threshold or at an array of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats, Numbers, ratio
from rarescore.measures.metric import DeclaredMetric
from rarescore.tally.tally import Tally


@dataclass(frozen=True, kw_only=True)
class Rate(DeclaredMetric):
    """A rate that is one cell's share of two names them, and so gets an exact interval.

    A `quotient` of two such rates names those, and gets its interval from theirs.
    """

    share: tuple[str, str] | None = None
    quotient: tuple[str, str] | None = None


RATES: dict[str, Rate] = {}


def _rate(share: tuple[str, str] | None = None, **facts: Any) -> Callable[[Any], Any]:
    """Declare the formula below as a rate, which every point and report then gives."""

    def declare(formula: Callable[[Confusion], Numbers]) -> Any:
        interval: Any = "share" if share or "quotient" in facts else "counts"
        RATES[formula.__name__] = Rate(formula, interval, share=share, **facts)
        return property(formula)

    return declare


class Confusion(NamedTuple):
    tp: Numbers
    fp: Numbers
    fn: Numbers
    tn: Numbers

    @classmethod
    def of(cls, tp: Numbers, fp: Numbers, positives: Numbers, negatives: Numbers) -> Confusion:
        return cls(tp, fp, positives - tp, negatives - fp)

    @classmethod
    def of_totals(cls, totals: Floats) -> Confusion:
        """From the weight flagged, then not, by class, negatives first."""
        (fp, tp), (tn, fn) = totals
        return cls(tp, fp, fn, tn)

    @classmethod
    def at_cuts(cls, tally: Tally, cuts: Array | slice = slice(None)) -> Confusion:
        return cls.of(tally.tp[cuts], tally.fp[cuts], tally.positives, tally.negatives)

    @classmethod
    def candidates(cls, tally: Tally, cuts: slice = slice(None)) -> Confusion:
        """Flagging nothing, then flagging down to each cut."""
        tp, fp = (np.insert(running[cuts], 0, 0.0, axis=0) for running in (tally.tp, tally.fp))
        return cls.of(tp, fp, tally.positives, tally.negatives)

    @property
    def flagged(self) -> Numbers:
        return self.tp + self.fp

    @property
    def total(self) -> Numbers:
        return self.tp + self.fp + self.fn + self.tn

    @property
    def prevalence(self) -> Numbers:
        return ratio(self.tp + self.fn, self.total)

    @_rate(("tp", "fp"))
    def precision(self) -> Numbers:
        """The share of what is flagged that is positive."""
        return ratio(self.tp, self.flagged)

    @_rate(("tp", "fn"))
    def recall(self) -> Numbers:
        """The share of positives flagged: sensitivity, or TPR."""
        return ratio(self.tp, self.tp + self.fn)

    @_rate(("tn", "fp"))
    def specificity(self) -> Numbers:
        """The share of negatives left alone."""
        return ratio(self.tn, self.tn + self.fp)

    @_rate(("fp", "tn"), better="lower")
    def fpr(self) -> Numbers:
        """The share of negatives flagged."""
        return ratio(self.fp, self.tn + self.fp)

    @_rate(("fn", "tp"), better="lower")
    def fnr(self) -> Numbers:
        """The share of positives missed."""
        return ratio(self.fn, self.tp + self.fn)

    @_rate(("tn", "fn"))
    def npv(self) -> Numbers:
        """The share of what is left alone that is negative."""
        return ratio(self.tn, self.tn + self.fn)

    @_rate()
    def f1(self) -> Numbers:
        """The harmonic mean of precision and recall."""
        return self.f_beta(1.0)

    @_rate(range=(-1.0, 1.0))
    def mcc(self) -> Numbers:
        """Matthews' correlation between flag and class."""
        tp, fp, fn, tn = self
        return ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))

    @_rate()
    def accuracy(self) -> Numbers:
        """The share of rows on the right side."""
        return ratio(self.tp + self.tn, self.total)

    @_rate()
    def balanced_accuracy(self) -> Numbers:
        """The mean of recall and specificity."""
        return (self.recall + self.specificity) / 2

    @_rate(range=(-1.0, 1.0))
    def youden(self) -> Numbers:
        """Recall minus FPR."""
        return self.recall - self.fpr

    @_rate()
    def g_mean(self) -> Numbers:
        """The geometric mean of recall and specificity."""
        return np.sqrt(self.recall * self.specificity)

    @_rate(range=(0.0, np.inf), style="ratio")
    def lift(self) -> Numbers:
        """Precision over prevalence."""
        return ratio(self.precision, self.prevalence)

    @_rate(quotient=("recall", "fpr"), range=(0.0, np.inf), style="ratio")
    def lr_positive(self) -> Numbers:
        """Recall over FPR: what a flag multiplies the odds by. Infinite with no false alarm."""
        with np.errstate(all="ignore"):
            return np.divide(self.recall, self.fpr)

    @_rate(quotient=("fnr", "specificity"), range=(0.0, np.inf), better="lower")
    def lr_negative(self) -> Numbers:
        """FNR over specificity: what the lack of a flag multiplies the odds by."""
        with np.errstate(all="ignore"):
            return np.divide(self.fnr, self.specificity)

    def f_beta(self, beta: float) -> Numbers:
        hits = (1 + beta**2) * self.tp
        return ratio(hits, hits + beta**2 * self.fn + self.fp)

    def net_benefit(self, threshold: Numbers) -> Numbers:
        """True positives a row, less false ones at the exchange rate that the threshold implies."""
        return (self.tp - self.fp * threshold / (1 - threshold)) / self.total

    def matrix(self) -> Floats:
        """True classes down, predicted across, the positive class first."""
        return np.array([[self.tp, self.fn], [self.fp, self.tn]])


class ClassRates(NamedTuple):
    label: Any
    precision: float
    recall: float
    f1: float
    support: float


def class_report(matrix: Array, labels: Sequence[Any]) -> list[ClassRates]:
    """A row for each class, then their macro and weighted averages."""
    hits, support, predicted = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
    each = Confusion(hits, predicted - hits, support - hits, 0.0)
    rates = (
        [*values.tolist(), float(values.mean()), float(np.average(values, weights=support))]
        for values in (each.precision, each.recall, each.f1)
    )
    names, total = [*labels, "macro average", "weighted average"], support.sum().item()
    return list(map(ClassRates, names, *rates, [*support.tolist(), total, total]))
