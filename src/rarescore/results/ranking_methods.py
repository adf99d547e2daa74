"""What an `Evaluation` answers about the whole ranking."""

from __future__ import annotations

from typing import Any, Literal

from rarescore.analysis import roc_points
from rarescore.analysis.against import stated_test
from rarescore.analysis.corners import corners
from rarescore.analysis.model import Model
from rarescore.errors import InputError, option
from rarescore.results.keywords import Alternative, Method, RankingMetric
from rarescore.results.result import Result
from rarescore.results.table import Table
from rarescore.uncertainty.differences import Difference
from rarescore.uncertainty.interval import Interval


def _metric(name: str, doc: str) -> Any:
    return property(lambda self: self.analysis.value(name), doc=doc)


class RankingMethods(Result[Model]):
    roc_auc: float = _metric("roc_auc", "The chance that a positive outranks a negative.")
    gini: float = _metric("gini", "Twice ROC AUC, less 1.")
    average_precision: float = _metric("average_precision", "The positives' mean precision.")
    pr_auc: float = _metric("pr_auc", "The area under the interpolated precision-recall curve.")
    ks: float = _metric("ks", "The widest gap between TPR and FPR, whichever is ahead.")

    @property
    def ks_threshold(self) -> float | None:
        """The score at which `ks` is reached; None if the two rates never part."""
        return self.analysis.sample.scale.score(self.analysis.ks_cut)

    def partial_auc(self, max_fpr: float = 0.1, standardized: bool = False) -> float:
        """The area under the start of the ROC curve.

        Args:
            max_fpr: The false positive rate at which the area ends.
            standardized: Whether to rescale it by McClish's formula, so that chance is 0.5.

        Returns:
            The area.

        Examples:
            >>> round(ev.partial_auc(0.5), 3)
            0.333
        """
        return self.analysis.partial_auc(max_fpr, standardized)

    def recall_at_fpr(self, max_fpr: float, *, level: float = 0.95) -> Interval:
        """The best recall of any threshold whose FPR is at most `max_fpr`.

        With 0.1, this is the sensitivity at 90% specificity. Nothing is interpolated.

        Args:
            max_fpr: The limit, from 0 to 1.
            level: The confidence of the interval.

        Returns:
            The recall, with an interval that allows for the threshold being estimated.

        Raises:
            InputError: The limit or the level is not a share.

        Examples:
            >>> ev.recall_at_fpr(0.1).estimate
            0.5
        """
        return roc_points.recall_at_fpr(self.analysis.sample, max_fpr, level)

    def fpr_at_recall(self, min_recall: float, *, level: float = 0.95) -> Interval:
        """The least FPR of any threshold whose recall is at least `min_recall`.

        Args:
            min_recall: The limit, from 0 to 1.
            level: The confidence of the interval.

        Returns:
            The FPR, with an interval that allows for the threshold being estimated. It reaches 1
            where the positives are too few to show that any threshold has this recall.

        Raises:
            InputError: The limit or the level is not a share.

        Examples:
            >>> round(ev.fpr_at_recall(0.95).estimate, 3)
            0.333
        """
        return roc_points.fpr_at_recall(self.analysis.sample, min_recall, level)

    def equal_error_rate(self, *, level: float = 0.95) -> Interval:
        """The FPR where it equals the FNR, on the ROC curve joined by straight lines.

        Args:
            level: The confidence of the interval.

        Returns:
            The rate, with an interval that allows for the threshold being estimated.

        Raises:
            InputError: The level is not a share.

        Examples:
            >>> round(ev.equal_error_rate().estimate, 3)
            0.333
        """
        return roc_points.equal_error_rate(self.analysis.sample, level)

    def roc_curve(self) -> Table:
        """The ROC curve at every corner, from flagging nothing to flagging all.

        Returns:
            `thresholds`, `fpr` and `tpr`.

        Examples:
            >>> ev.roc_curve()["tpr"].tolist()
            [0.0, 0.5, 0.5, 1.0, 1.0]
        """
        thresholds, counts = corners(self.analysis.sample)
        return Table({"thresholds": thresholds, "fpr": counts.fpr, "tpr": counts.recall})

    def pr_curve(self) -> Table:
        """The precision-recall curve at every corner that flags anything.

        Returns:
            `thresholds`, `recall` and `precision`, strictest first.

        Examples:
            >>> ev.pr_curve()["precision"].round(2).tolist()
            [1.0, 0.5, 0.67, 0.4]
        """
        thresholds, counts = corners(self.analysis.sample)
        columns = {"thresholds": thresholds, "recall": counts.recall, "precision": counts.precision}
        return Table({name: values[1:] for name, values in columns.items()})

    def ks_curve(self) -> Table:
        """The two classes' flagged shares at the ROC curve's corners.

        Returns:
            `thresholds`, `tpr`, `fpr` and their signed `gap`, strictest first.

        Examples:
            >>> ev.ks_curve()["gap"].round(2).tolist()
            [0.0, 0.5, 0.17, 0.67, 0.0]
        """
        thresholds, counts = corners(self.analysis.sample)
        tpr, fpr = counts.recall, counts.fpr
        return Table({"thresholds": thresholds, "tpr": tpr, "fpr": fpr, "gap": tpr - fpr})

    def interval(
        self,
        figure: RankingMetric | Literal["partial_auc"] = "roc_auc",
        *,
        level: float = 0.95,
        method: Method | None = None,
        resamples: int = 1000,
        seed: int = 0,
        max_fpr: float = 0.1,
        standardized: bool = False,
    ) -> Interval:
        """The interval of a ranking metric.

        Args:
            figure: The metric's name.
            level: The confidence of the interval.
            method: The default holds from 20 positives up. The other two match other tools, and are
                too narrow when positives are few.
            resamples: How many the bootstrap draws.
            seed: The seed of the bootstrap.
            max_fpr: For "partial_auc", where the area ends.
            standardized: For "partial_auc", whether it is rescaled.

        Returns:
            The estimate and its limits.

        Raises:
            InputError: The method or another keyword does not fit the metric.

        Examples:
            >>> ev.interval("roc_auc").low < 0.5
            True
        """
        if figure != "partial_auc":
            if standardized or max_fpr != 0.1:
                raise InputError('max_fpr and standardized go with the figure "partial_auc".')
            return self.analysis.interval(figure, level, method, resamples, seed)
        if method is not None:
            raise InputError(f"Partial AUC has one kind of interval. Leave out {option('method')}.")
        return self.analysis.partial_auc_interval(max_fpr, standardized, level)

    def test(
        self,
        metric: RankingMetric = "roc_auc",
        *,
        against: float,
        alternative: Alternative = "two-sided",
        level: float = 0.95,
    ) -> Difference:
        """Test a ranking metric against a stated value, such as that at development.

        The test rejects just where the default interval leaves the value out. A one-sided test at
        5% goes with the 90% interval.

        Args:
            metric: The figure to test.
            against: Its stated value, which is taken as exact.
            alternative: "less" asks whether the true figure is below that, and "greater" above.
            level: The confidence of the limits. A one-sided test has only one.

        Returns:
            The figure minus the stated value, with its limits and p-value.

        Raises:
            InputError: The metric or the alternative is unknown, or the value is out of range.

        Examples:
            >>> ev.test("gini", against=0.8, alternative="less").p_value > 0.05
            True
        """
        return stated_test(self.analysis, metric, against, alternative, level)
