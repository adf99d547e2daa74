"""`evaluate`, and the object that it returns."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rarescore.analysis import roc_points
from rarescore.analysis.calibration import calibrate
from rarescore.analysis.corners import corners, starts_curve
from rarescore.analysis.costs import costs_of
from rarescore.analysis.findings import about_model
from rarescore.analysis.gains import gains_of
from rarescore.analysis.model import Model
from rarescore.analysis.net_benefit import net_benefits
from rarescore.analysis.point import chosen_points, leading_point, point_at
from rarescore.analysis.segments import segment
from rarescore.errors import InputError, option
from rarescore.inputs.admission import admit
from rarescore.inputs.grades import score_for
from rarescore.results.calibration import Calibration
from rarescore.results.finding import Finding, worded
from rarescore.results.keywords import (
    Bins,
    Column,
    Data,
    Direction,
    Method,
    Missing,
    Order,
    OtherLabels,
    Period,
    RankingMetric,
)
from rarescore.results.point import Point, unwrapped
from rarescore.results.result import Result
from rarescore.results.segments import Segments
from rarescore.results.table import Table
from rarescore.tally.planner import run
from rarescore.uncertainty.interval import Interval

if TYPE_CHECKING:
    from rarescore.report.report import Outline, Section


def evaluate(
    y_true: Column,
    y_score: Column,
    *,
    data: Data | None = None,
    pos_label: Hashable = None,
    neg_label: Hashable = None,
    other_labels: OtherLabels = "error",
    direction: Direction = "higher",
    order: Order | None = None,
    sample_weight: Column | None = None,
    prevalence: float | None = None,
    cluster: Column | None = None,
    count: Column | None = None,
    missing: Missing = "error",
) -> Evaluation:
    """Evaluate one model's scores against the true classes.

    Args:
        y_true: Each row's true class. Like every column, it is an array, a list, a Series or,
            with `data`, a name.
        y_score: Each row's score.
        data: A path, folder, glob, `File` or `join`; a dict; a data frame or Arrow stream.
        pos_label: The class of concern. Needed unless the labels are 1/0, +1/-1, true/false,
            yes/no, y/n or 是/否.
        neg_label: The other class.
        other_labels: What a third label is: an "error", "negative", or a row to "drop".
        direction: "lower" if low scores point to the positive class, as on a scorecard.
        order: For scores that are grades, all of them, lowest score first. They become 1, 2, ...
        sample_weight: How many rows of the population each row stands for.
        prevalence: The positives' share of the population, if the negatives were sampled.
        cluster: What rows that are not independent share, such as a customer.
        count: How many identical rows each row stands for. The result is that of those rows.
        missing: "drop" to leave out rows with a missing value instead of raising.

    Returns:
        An evaluation, which keeps its answers if the input changes later.

    Raises:
        InputError: A value is missing, a class is absent, or the positive class is in doubt.

    Example:
        >>> ev = evaluate([0, 0, 1, 0, 1], [0.1, 0.4, 0.35, 0.2, 0.8])
        >>> round(ev.roc_auc, 3)
        0.833
    """
    admitted = admit(
        y_true, [y_score], data=data, pos_label=pos_label, neg_label=neg_label,
        other_labels=other_labels, direction=direction, orders=[order],
        sample_weight=sample_weight, cluster=cluster, count=count, missing=missing,
    )  # fmt: skip
    return Evaluation(Model.of(admitted.samples[0], admitted.provenance, prevalence))


def _fact(place: str, doc: str) -> Any:
    return property(attrgetter(f"analysis.{place}"), doc=doc)


def _metric(name: str, doc: str) -> Any:
    return property(lambda self: self.analysis.value(name), doc=doc)


class Evaluation(Result[Model]):
    """One model on one set of rows. Its metrics are exact, and worked out when first asked for."""

    n_positive: int = _fact("sample.n_positive", "The positive rows.")
    n_negative: int = _fact("sample.n_negative", "The negative rows.")
    n_dropped: int = _fact("provenance.n_dropped", 'The rows left out under `missing="drop"`.')
    pos_label: Hashable = _fact("provenance.pos_label", "The class of concern.")
    neg_label: Hashable = _fact("provenance.neg_label", "The other class.")
    direction: Direction = _fact("direction", "Which scores point to the positive class.")
    prevalence: float = _fact("prevalence", "The positives' share of the weight.")
    imbalance_ratio: float = _fact("imbalance_ratio", "The larger class's weight over the other's.")
    roc_auc: float = _metric("roc_auc", "The chance that a positive outranks a negative.")
    gini: float = _metric("gini", "Twice ROC AUC, less 1.")
    average_precision: float = _metric("average_precision", "The positives' mean precision.")
    pr_auc: float = _metric("pr_auc", "The area under the interpolated precision-recall curve.")
    ks: float = _metric("ks", "The widest gap between TPR and FPR, whichever is ahead.")

    @property
    def ks_threshold(self) -> float | None:
        """The score at which `ks` is reached; None if the two rates never part."""
        return self.analysis.sample.scale.score(self.analysis.ks_cut)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """What a reader should know about this model, the gravest first."""
        return worded(run(about_model(self.analysis)))

    def partial_auc(self, max_fpr: float = 0.1, standardized: bool = False) -> float:
        """The ROC area up to `max_fpr`; if `standardized`, rescaled so that chance is 0.5."""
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

        Example:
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

        Example:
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

        Example:
            >>> round(ev.equal_error_rate().estimate, 3)
            0.333
        """
        return roc_points.equal_error_rate(self.analysis.sample, level)

    def roc_curve(self) -> Table:
        """`thresholds`, `fpr` and `tpr` at every corner, from flagging nothing to flagging all."""
        thresholds, counts = corners(self.analysis.sample)
        return Table({"thresholds": thresholds, "fpr": counts.fpr, "tpr": counts.recall})

    def pr_curve(self) -> Table:
        """`thresholds`, `recall` and `precision` at every corner that flags anything."""
        thresholds, counts = corners(self.analysis.sample)
        columns = {"thresholds": thresholds, "recall": counts.recall, "precision": counts.precision}
        return Table({name: values[1:] for name, values in columns.items()})

    def ks_curve(self) -> Table:
        """`thresholds`, `tpr`, `fpr` and their signed `gap` at the ROC curve's corners."""
        thresholds, counts = corners(self.analysis.sample)
        tpr, fpr = counts.recall, counts.fpr
        return Table({"thresholds": thresholds, "tpr": tpr, "fpr": fpr, "gap": tpr - fpr})

    def with_prevalence(self, prevalence: float | None) -> Evaluation:
        """The same model where the positives are this share of the rows; None undoes it."""
        return Evaluation(Model.of(self.analysis.sample, self.analysis.provenance, prevalence))

    def at(
        self,
        threshold: float | str | None,
        *,
        cost_fp: Column | None = None,
        cost_fn: Column | None = None,
    ) -> Point:
        """The point that flags scores at or past `threshold`, priced as in `choose`.

        Raises:
            InputError: The threshold is not a number, a grade or None, which flags nothing.
        """
        costs = costs_of(self.analysis.sample, cost_fp, cost_fn)
        score = self._score_for(threshold)
        score = None if starts_curve(self.analysis.sample, score) else score
        return Point(run(point_at(self.analysis, score, costs)))

    def choose(
        self,
        maximize: Literal["f1", "f_beta", "youden", "mcc", "g_mean"] | None = None,
        *,
        beta: float | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        confidence: float | None = None,
        max_flagged: float | None = None,
        date: Column | None = None,
        per: Period | None = None,
        cost_fp: Column | None = None,
        cost_fn: Column | None = None,
    ) -> Point:
        """Choose a threshold by one rule.

        Args:
            maximize: The rate to make best; "f_beta" goes with `beta`.
            min_precision, max_fpr: The best recall within this limit.
            min_recall: The best precision within this limit.
            confidence: Meet that limit in the population with this confidence.
            max_flagged: A budget of population rows; with `date`, for each day or each `per`.
            cost_fp, cost_fn: Numbers, or one value a row. Alone they choose the least total cost;
                beside another rule they price its point.

        Returns:
            The best point; of equally good ones, the one that flags fewest.

        Raises:
            InputError: There is not just one rule, or its limit cannot be met.

        Example:
            >>> ev.choose(min_precision=0.9).threshold
            0.8
        """
        (point,) = chosen_points(
            {None: self.analysis}, maximize=maximize, beta=beta, min_precision=min_precision,
            min_recall=min_recall, max_fpr=max_fpr, confidence=confidence, max_flagged=max_flagged,
            date=date, per=per, cost_fp=cost_fp, cost_fn=cost_fn,
        ).values()  # fmt: skip
        return Point(point)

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
        """The interval of a ranking metric, at confidence `level`.

        Args:
            method: The default holds from 20 positives up. The other two match other tools, and
                are too narrow when positives are few.
            resamples, seed: For the bootstrap.
            max_fpr, standardized: For "partial_auc".

        Raises:
            InputError: The method or another keyword does not fit the metric.

        Example:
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

    def gains(self, bins: Bins = 10, *, shares: Sequence[float] | None = None) -> Table:
        """A row for each band of score, riskiest first. Ties are never split.

        Args:
            bins: A number of equal bands, or the thresholds that close the bands.
            shares: In place of `bins`, the shares of the rows at which the bands close.

        Raises:
            InputError: Both are given, or a share is not over 0 and up to 1.

        Example:
            >>> ev.gains(shares=[0.2, 0.6])["positives"].tolist()
            [1, 1, 0]
        """
        if shares is not None and not np.array_equal(bins, 10):
            raise InputError("Give the bands as either bins= or shares=, not both.")
        return Table.of_rows(run(gains_of(self.analysis, bins, shares)).bands)

    def calibration(self, bins: Bins | None = None) -> Calibration:
        """How well the scores serve as probabilities. `bins` are by default grades, or deciles.

        Raises:
            InputError: The scores are not probabilities of the positive class.

        Example:
            >>> round(ev.calibration().brier, 4)
            0.1345
        """
        return Calibration(run(calibrate(self.analysis, bins, with_errors=False)))

    def net_benefit(self, thresholds: Sequence[float] | None = None) -> Table:
        """Acting on the model at each risk threshold, beside treating everyone and no one.

        Raises:
            InputError: The scores are not probabilities of the positive class.
        """
        return Table.of_rows(run(net_benefits(self.analysis, thresholds)))

    def by(
        self, column: Column, *, per: Period | None = None, threshold: float | Point | None = None
    ) -> Segments[Evaluation]:
        """Evaluate each part of the rows.

        Args:
            column: Each row's segment or, with `per`, its date.
            threshold: Where every segment's rates are given; by default the whole's K-S point.

        Raises:
            InputError: There are over 20,000 segments, or the data has changed since.

        Example:
            >>> ev.by(["a", "b", "b", "a", "a"])["a"].roc_auc
            1.0
        """
        point = leading_point(self.analysis, self._score_for(threshold))
        return Segments(segment(point, column, per), Evaluation)

    def outline(self, threshold: object = None, **sections: Any) -> Outline:
        """What this result can show."""
        from rarescore.report.model_outline import model_outline

        point = leading_point(self.analysis, self._score_for(threshold))
        return model_outline(point, "evaluation", unwrapped(sections))

    def _measured(self) -> Sequence[Section]:
        """No thresholds are chosen and no findings sought, as a training loop asks each epoch."""
        from rarescore.report.sections.headline import HeadlineSection
        from rarescore.report.sections.source import SourceSection

        return [SourceSection.of(self.analysis), HeadlineSection(self.analysis)]

    def _score_for(self, threshold: object) -> Any:
        model = self.analysis
        if isinstance(threshold, Point):
            return threshold.analysis
        return score_for(threshold, model.provenance.grades.get(model.sample.score))
