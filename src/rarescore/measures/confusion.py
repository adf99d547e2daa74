"""The confusion matrix and its rates, at one threshold or at an array of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats, Numbers, ratio
from rarescore.tally.tally import Tally

RATES = (
    "precision", "recall", "specificity", "fpr", "fnr", "npv", "f1", "mcc", "accuracy",
    "balanced_accuracy", "youden", "g_mean", "lift",
)  # fmt: skip


class Confusion(NamedTuple):
    tp: Numbers
    fp: Numbers
    fn: Numbers
    tn: Numbers

    @classmethod
    def of(cls, tp: Numbers, fp: Numbers, positives: Numbers, negatives: Numbers) -> Confusion:
        return cls(tp, fp, positives - tp, negatives - fp)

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

    @property
    def precision(self) -> Numbers:
        return ratio(self.tp, self.flagged)

    @property
    def recall(self) -> Numbers:
        return ratio(self.tp, self.tp + self.fn)

    @property
    def specificity(self) -> Numbers:
        return ratio(self.tn, self.tn + self.fp)

    @property
    def fpr(self) -> Numbers:
        return ratio(self.fp, self.tn + self.fp)

    @property
    def fnr(self) -> Numbers:
        return ratio(self.fn, self.tp + self.fn)

    @property
    def npv(self) -> Numbers:
        return ratio(self.tn, self.tn + self.fn)

    @property
    def accuracy(self) -> Numbers:
        return ratio(self.tp + self.tn, self.total)

    @property
    def balanced_accuracy(self) -> Numbers:
        return (self.recall + self.specificity) / 2

    @property
    def youden(self) -> Numbers:
        return self.recall - self.fpr

    @property
    def g_mean(self) -> Numbers:
        return np.sqrt(self.recall * self.specificity)

    @property
    def lift(self) -> Numbers:
        return ratio(self.precision, self.prevalence)

    @property
    def f1(self) -> Numbers:
        return self.f_beta(1.0)

    def f_beta(self, beta: float) -> Numbers:
        hits = (1 + beta**2) * self.tp
        return ratio(hits, hits + beta**2 * self.fn + self.fp)

    @property
    def mcc(self) -> Numbers:
        tp, fp, fn, tn = self
        return ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))

    def net_benefit(self, threshold: float) -> Numbers:
        """True positives a row, less false ones at the exchange rate that the threshold implies."""
        return (self.tp - self.fp * threshold / (1 - threshold)) / self.total

    def matrix(self) -> Floats:
        """True classes down, predicted across, the positive class first."""
        return np.array([[self.tp, self.fn], [self.fp, self.tn]])


def class_report(matrix: Floats, labels: Sequence[Any]) -> dict[str, Any]:
    """Each class's precision, recall, F1 and support, then their averages, as columns."""
    hits, support, predicted = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
    each = Confusion(hits, predicted - hits, support - hits, 0.0)
    report: dict[str, Any] = {"label": [*labels, "macro average", "weighted average"]}
    for rate in "precision", "recall", "f1":
        values = getattr(each, rate)
        report[rate] = [*values, values.mean(), np.average(values, weights=support)]
    return report | {"support": [*support, support.sum(), support.sum()]}
