"""`evaluate`, and the object that it returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rarescore.errors import InputError, option, quoted
from rarescore.inputs.gate import Provenance, admit
from rarescore.inputs.sample import Sample
from rarescore.measures import roc
from rarescore.measures.ks import ks, ks_peak
from rarescore.measures.precision_recall import average_precision, pr_auc
from rarescore.options import checked_max_fpr, checked_share
from rarescore.results import curves, intervals
from rarescore.results.calibration import Calibration, net_benefit_table
from rarescore.results.choosing import Choice, choose
from rarescore.results.costs import costs_of
from rarescore.results.findings import Finding, about_evaluation
from rarescore.results.gains import gains_table
from rarescore.results.point import Point
from rarescore.results.result import Result
from rarescore.results.table import Table
from rarescore.tally.counting import check_class_totals, checked_totals, given_tally, tally_of
from rarescore.tally.order import cell_ranges
from rarescore.tally.tally import Tally
from rarescore.uncertainty import figures
from rarescore.uncertainty.interval import Interval

if TYPE_CHECKING:
    from rarescore.output.views import Document, Report
    from rarescore.results.segments import Segments


def evaluate(
    y_true: Any,
    y_score: Any,
    *,
    data: Any = None,
    pos_label: Any = None,
    direction: str = "higher",
    sample_weight: Any = None,
    prevalence: float | None = None,
    cluster: Any = None,
    missing: str = "error",
) -> Evaluation:
    """Evaluate one model's scores against the true classes.

    Each column is an array, list or Series or, with `data`, the name of a column in that path,
    glob, or pandas, Polars, Arrow or Spark frame.

    Args:
        pos_label: The class of concern. Needed unless the labels are 1/0, +1/-1, true/false,
            yes/no, y/n or 是/否.
        direction: "lower" if low scores point to the positive class, as on a scorecard.
        sample_weight: How many rows of the population each row stands for.
        prevalence: The positives' share of the population, if the negatives were sampled.
        cluster: What rows that are not independent share, such as a customer.
        missing: "drop" to leave out rows with a missing value instead of raising.

    >>> ev = evaluate([0, 0, 1, 0, 1], [0.1, 0.4, 0.35, 0.2, 0.8])
    >>> round(ev.roc_auc, 3), ev.choose(maximize="f1").threshold
    (0.833, 0.35)
    """
    admitted = admit(
        y_true,
        [y_score],
        data=data,
        pos_label=pos_label,
        direction=direction,
        sample_weight=sample_weight,
        cluster=cluster,
        missing=missing,
    )
    return Evaluation(at_prevalence(admitted.samples[0], prevalence), admitted.provenance)


def at_prevalence(sample: Sample, prevalence: float | None) -> Sample:
    tally = checked_totals(given_tally(sample))
    if prevalence is None:
        return replace(sample, negative_factor=1.0, stated_prevalence=None)
    share = checked_share("prevalence", prevalence)
    factor = tally.positives / tally.negatives * (1 - share) / share
    check_class_totals(tally.positives, tally.negatives * factor)
    return replace(sample, negative_factor=factor, stated_prevalence=share)


class Evaluation(Result):
    """One model on one set of rows. Figures are exact, and worked out when first asked for."""

    _sample: Sample
    _provenance: Provenance
    _tally: Tally

    def __init__(self, sample: Sample, provenance: Provenance) -> None:
        self._set(_sample=sample, _provenance=provenance, _tally=tally_of(sample))

    @property
    def n_positive(self) -> int:
        return self._sample.n_positive

    @property
    def n_negative(self) -> int:
        return self._sample.n_negative

    @property
    def n_dropped(self) -> int:
        """Rows left out under `missing="drop"`."""
        return self._provenance.n_dropped

    @property
    def pos_label(self) -> Any:
        return self._provenance.pos_label

    @property
    def neg_label(self) -> Any:
        return self._provenance.neg_label

    @property
    def direction(self) -> str:
        return "lower" if self._sample.scale.lower else "higher"

    @property
    def prevalence(self) -> float:
        """The positives' share of the weight, which is average precision's chance level."""
        return self._sample.stated_prevalence or float(self._tally.prevalence)

    @property
    def imbalance_ratio(self) -> float:
        """The larger class's weight over the smaller's."""
        smaller, larger = sorted([self._tally.positives, self._tally.negatives])
        return float(larger / smaller)

    @cached_property
    def roc_auc(self) -> float:
        """The chance that a random positive outranks a random negative."""
        return float(roc.roc_auc(self._tally))

    @property
    def gini(self) -> float:
        return roc.gini(self.roc_auc)

    @cached_property
    def average_precision(self) -> float:
        """The step-wise area under the precision-recall curve, as scikit-learn defines it."""
        return float(average_precision(self._tally))

    @cached_property
    def pr_auc(self) -> float:
        """The area under the properly interpolated precision-recall curve."""
        return float(pr_auc(self._tally))

    @cached_property
    def ks(self) -> float:
        """The widest gap between TPR and FPR, whichever is ahead."""
        return float(ks(self._tally))

    @cached_property
    def ks_threshold(self) -> Any:
        """The score at which `ks` is reached; None if the two rates never part."""
        if not self.ks:
            return None
        index, backwards = ks_peak(self._tally)
        cut = self._tally.cuts[index]
        if backwards:
            cut = cell_ranges(self._sample, np.array([cut])).lowest[0]
        return self._sample.scale.score(cut)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """What a reader should know about these figures, the gravest first."""
        return tuple(about_evaluation(self, self._sample))

    def partial_auc(self, max_fpr: float = 0.1, standardized: bool = False) -> float:
        """The ROC area up to `max_fpr`; if `standardized`, rescaled so that chance is 0.5."""
        area = float(roc.partial_auc(self._tally, checked_max_fpr(max_fpr)))
        return roc.standardized_partial_auc(area, max_fpr) if standardized else area

    def roc_curve(self) -> Table:
        """`thresholds`, `fpr` and `tpr` at every corner, from flagging nothing to flagging all."""
        return curves.roc_curve(self._sample)

    def pr_curve(self) -> Table:
        """`thresholds`, `recall` and `precision` at every corner, strictest first."""
        return curves.pr_curve(self._sample)

    def ks_curve(self) -> Table:
        """`thresholds`, `tpr`, `fpr` and their signed `gap` at the ROC curve's corners."""
        return curves.ks_curve(self._sample)

    def with_prevalence(self, prevalence: float | None) -> Evaluation:
        """The same model where the positives are this share of the rows; None undoes it."""
        return Evaluation(at_prevalence(self._sample, prevalence), self._provenance)

    def at(self, threshold: float | None, *, cost_fp: Any = None, cost_fn: Any = None) -> Point:
        """The point that flags scores at or past `threshold`; None flags nothing."""
        if isinstance(threshold, np.generic):
            threshold = threshold.item()
        if threshold is not None and (not isinstance(threshold, Real) or threshold != threshold):
            raise InputError(
                f"The threshold is {quoted(threshold)}; give a number, or None to flag nothing."
            )
        cut = None if threshold is None else self._sample.scale.cut(threshold)
        costs = costs_of(self._sample, cost_fp, cost_fn)
        return Point(self, Choice("threshold", cut), costs, threshold)

    def choose(
        self,
        maximize: str | None = None,
        *,
        beta: float | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        confidence: float | None = None,
        max_flagged: float | None = None,
        date: Any = None,
        per: str | None = None,
        cost_fp: Any = None,
        cost_fn: Any = None,
    ) -> Point:
        """The best point under one rule; of equally good ones, the one that flags fewest.

        Args:
            maximize: "f1", "youden", "mcc", "g_mean", or "f_beta" with `beta`.
            min_precision, max_fpr: The best recall within this limit.
            min_recall: The best precision within this limit.
            confidence: Meet the limit in the population with this confidence.
            max_flagged: A budget of population rows; with `date`, for each day, or `per` "week"
                or "month".
            cost_fp, cost_fn: Numbers, or one value a row. Alone they choose the least total cost;
                beside another rule they price its point.
        """
        given = {
            "maximize": maximize, "beta": beta, "min_precision": min_precision,
            "min_recall": min_recall, "max_fpr": max_fpr, "confidence": confidence,
            "max_flagged": max_flagged, "date": date, "per": per,
        }  # fmt: skip
        costs = costs_of(self._sample, cost_fp, cost_fn)
        rule = {keyword: value for keyword, value in given.items() if value is not None}
        return Point(self, choose(self._sample, costs, rule), costs)

    def interval(
        self,
        figure: str = "roc_auc",
        *,
        level: float = 0.95,
        method: str | None = None,
        resamples: int = 1000,
        seed: int = 0,
        max_fpr: float = 0.1,
        standardized: bool = False,
    ) -> Interval:
        """For "roc_auc", "gini", "average_precision", "pr_auc", "ks" or "partial_auc".

        The default method holds from 20 positives up. "delong" and "bootstrap" match other tools,
        and are too narrow when positives are few.
        """
        if figure == "partial_auc":
            if method is not None:
                raise InputError(
                    f"Partial AUC has one kind of interval. Leave out {option('method')}."
                )
            return intervals.of_partial_auc(self._sample, max_fpr, standardized, level)
        return intervals.of_figure(self, figure, level, method, resamples, seed)

    def gains(self, bins: int | Sequence[float] = 10) -> Table:
        """Equal bands of rows, riskiest first, or the bands that these thresholds close."""
        return gains_table(self._sample, bins)

    def calibration(self, bins: int | Sequence[float] | None = None) -> Calibration:
        """Its table has `bins` as in `gains`: by default each grade, or else deciles."""
        return self._calibration if bins is None else Calibration(self._sample, bins)

    def net_benefit(self, thresholds: Sequence[float] | None = None) -> Table:
        """Acting on the model at each risk threshold, beside treating everyone and no one."""
        return net_benefit_table(self._sample, thresholds)

    def by(self, column: Any, *, per: str | None = None, threshold: Any = None) -> Segments:
        """An evaluation for each value of `column`, or for each "day", "week" or "month" of it.

        Rates are given at one shared `threshold`, by default the whole data's K-S point.
        """
        from rarescore.results.segments import Segments

        return Segments(self, column, per, threshold)

    def to_dict(self, *, lang: str = "en", **contents: Any) -> Document:
        """The document that `--json` prints.

        Args:
            threshold: A number or a chosen point, to lead the operating points.
            by: A column, or the result of `by`.
            gains, calibration, net_benefit: True, or that method's argument.
            partial_auc: The `max_fpr` to give it at.
        """
        from rarescore.results.contents import Contents

        return Contents(self, **contents).document(lang)

    def _report(self, *, lang: str = "en", full: bool = True, **contents: Any) -> Report:
        from rarescore.results.contents import EVERY_SECTION, Contents

        return Contents(self, **(EVERY_SECTION if full else {}) | contents).report(lang, full)

    def _charts(self, **contents: Any) -> Mapping[str, Callable[[], list[Any]]]:
        from rarescore.results.contents import Contents

        return Contents(self, **contents).charts()

    @property
    def _inputs(self) -> tuple[Path, ...]:
        return self._provenance.paths

    @cached_property
    def _estimates(self) -> dict[str, figures.Estimate]:
        return figures.estimates(
            self._sample, {name: getattr(self, name) for name in figures.FIGURES}
        )

    @cached_property
    def _calibration(self) -> Calibration:
        return Calibration(self._sample, None)
