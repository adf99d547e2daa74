"""`evaluate`, and the object that it returns."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from rarescore.analysis.calibration import calibrate
from rarescore.analysis.findings import about_model
from rarescore.analysis.model import Model
from rarescore.analysis.net_benefit import net_benefits
from rarescore.analysis.point import leading_point
from rarescore.analysis.segments import segment
from rarescore.inputs.admission import admit
from rarescore.results.band_methods import BandMethods
from rarescore.results.calibration import Calibration
from rarescore.results.finding import Finding, worded
from rarescore.results.keywords import (
    Bins,
    Column,
    Data,
    Direction,
    Missing,
    Order,
    OtherLabels,
    Period,
)
from rarescore.results.point import Point, unwrapped
from rarescore.results.ranking_methods import RankingMethods
from rarescore.results.segments import Segments
from rarescore.results.slices import SliceMethods
from rarescore.results.table import Table
from rarescore.tally.planner import run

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

    Examples:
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


class Evaluation(RankingMethods, SliceMethods, BandMethods):
    """One model on one set of rows. Its metrics are exact, and worked out when first asked for.

    The examples of its methods, and of the results that they return, go on from this one.

    Examples:
        >>> ev = rs.evaluate([0, 0, 1, 0, 1], [0.1, 0.4, 0.35, 0.2, 0.8])
        >>> ev.n_positive, round(ev.average_precision, 3)
        (2, 0.833)
    """

    n_positive: int = _fact("sample.n_positive", "The positive rows.")
    n_negative: int = _fact("sample.n_negative", "The negative rows.")
    n_dropped: int = _fact("provenance.n_dropped", 'The rows left out under `missing="drop"`.')
    pos_label: Hashable = _fact("provenance.pos_label", "The class of concern.")
    neg_label: Hashable = _fact("provenance.neg_label", "The other class.")
    direction: Direction = _fact("direction", "Which scores point to the positive class.")
    prevalence: float = _fact("prevalence", "The positives' share of the weight.")
    imbalance_ratio: float = _fact("imbalance_ratio", "The larger class's weight over the other's.")

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """What a reader should know about this model, the gravest first."""
        return worded(run(about_model(self.analysis)))

    def with_prevalence(self, prevalence: float | None) -> Evaluation:
        """The same model in a population with another share of positives.

        Args:
            prevalence: That share, or None for the rows as they were given.

        Returns:
            Another evaluation. ROC AUC, K-S and recall stay, and precision and costs move.

        Examples:
            >>> round(ev.with_prevalence(0.01).average_precision, 3)
            0.515
        """
        return Evaluation(Model.of(self.analysis.sample, self.analysis.provenance, prevalence))

    def calibration(self, bins: Bins | None = None, *, grade: Column | None = None) -> Calibration:
        """How well the scores serve as probabilities.

        Args:
            bins: The table's bands: a number, or their thresholds. By default they are deciles,
                or each score if there are at most 25.
            grade: Each row's rating grade, in place of `bins`. Each grade is then tested for a
                probability that is too low. With weights or clusters it counts as fewer rows.

        Returns:
            The figures, the isotonic `curve` and the `table`.

        Raises:
            InputError: The scores are not probabilities of the positive class, or there are over
                1,000 grades.

        Examples:
            >>> round(ev.calibration().brier, 4)
            0.1345
        """
        return Calibration(run(calibrate(self.analysis, bins, grade, with_errors=False)))

    def net_benefit(self, thresholds: Sequence[float] | None = None) -> Table:
        """Acting on the model at each risk threshold, beside treating everyone and no one.

        Args:
            thresholds: The risks from which one would act, between 0 and 1. By default, a range of
                them.

        Returns:
            `threshold`, `model` with its limits, `treat_all` and `treat_none`. Net benefit is the
            true positives less the false ones at the threshold's odds, for each row.

        Raises:
            InputError: The scores are not probabilities of the positive class.

        Examples:
            >>> ev.net_benefit([0.5])["model"].tolist()
            [0.2]
        """
        return Table.of_rows(run(net_benefits(self.analysis, thresholds)))

    def by(
        self,
        column: Column | list[Column] | Mapping[str, Column],
        *,
        bins: Bins | Mapping[str, Bins] | None = None,
        per: Period | None = None,
        threshold: float | Point | None = None,
    ) -> Segments[Evaluation]:
        """Evaluate each part of the rows.

        Args:
            column: Each row's segment. A list or dict of columns gives a segment for each
                combination that occurs, with a name such as "FR / web".
            bins: For columns of numbers: how many quantile bins, or the edges that close them. A
                dict gives them by column.
            per: For columns of dates: the period.
            threshold: Where every segment's rates are given; by default the whole's K-S point.

        Returns:
            Each segment's evaluation by name, with a table of them all and tests between them.

        Raises:
            InputError: There are over 20,000 segments, or the data has changed since.

        Examples:
            >>> ev.by(["a", "b", "b", "a", "a"])["a"].roc_auc
            1.0
        """
        point = leading_point(self.analysis, self._score_for(threshold))
        return Segments(segment(point, column, per, bins), Evaluation)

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
