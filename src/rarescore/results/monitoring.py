"""`monitor`, and the object that it returns."""

from __future__ import annotations

import datetime
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

from rarescore.analysis.carried import check_scale
from rarescore.analysis.model import Model
from rarescore.analysis.monitor_alarms import tolerances
from rarescore.analysis.monitor_periods import Schedule
from rarescore.analysis.monitoring import AlarmRow, Watch, watch
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.admission import Admitted, admit
from rarescore.inputs.categories import PERIODS
from rarescore.inputs.grades import score_for
from rarescore.options import check_choice, checked_share
from rarescore.results.finding import Finding, worded
from rarescore.results.keywords import Column, Data, Direction, Missing, Order, OtherLabels, Period
from rarescore.results.point import Point
from rarescore.results.result import Result
from rarescore.results.table import Table

if TYPE_CHECKING:
    from rarescore.report.report import Outline


def monitor(
    y_true: Column | None,
    y_score: Column,
    *,
    date: Column,
    reference_until: str | datetime.date,
    data: Data | None = None,
    per: Period = "week",
    threshold: float | str | Point | None = None,
    labels_until: str | datetime.date | None = None,
    tolerance: Mapping[str, float] | None = None,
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
) -> Monitoring:
    """Hold each period against a reference, and raise an alarm where the model has changed.

    Args:
        y_true: Each row's true class, missing where it has not arrived; None for scores alone.
        y_score: Each row's score.
        date: The day on which each row was scored.
        reference_until: The last day of the reference. Every later period is held against it.
        data: The table in which columns are named, as in `evaluate`.
        per: The length of a period.
        threshold: A number, a grade or a point, at which recall, precision and the alert rate are
            watched.
        labels_until: The last day whose labels are complete. Later ones are not used.
        tolerance: The least change worth an alarm, by signal, such as `{"roc_auc": 0.05}`.
        pos_label: The class of concern, as in `evaluate`.
        neg_label: The other class.
        other_labels: With "drop", a third label, such as "pending", is one that has not arrived.
        direction: "lower" if low scores point to the positive class.
        order: For scores that are grades, all of them, lowest score first.
        sample_weight: How many rows of the population each row stands for.
        prevalence: The positives' share of the population in the reference, if the negatives were
            sampled. Later periods are taken to be sampled at the same rate.
        cluster: What rows that are not independent share, such as a customer.
        count: How many identical rows each row stands for.
        missing: "drop" to leave out rows with a missing value instead of raising.

    Returns:
        The figures of each period, and the alarms.

    Raises:
        InputError: A score or date is missing, or no rows lie on one side of `reference_until`.

    Examples:
        >>> days = ["2026-03-02"] * 400 + ["2026-03-09"] * 400
        >>> scores = [0.1, 0.9] * 200 + [0.1] * 400
        >>> seen = monitor(None, scores, date=days, reference_until="2026-03-08", threshold=0.5)
        >>> seen.alarms.signal.tolist()
        ['alert_rate', 'psi']
    """
    check_choice("per", per, PERIODS)
    least = tolerances({} if tolerance is None else tolerance)
    prevalence = None if prevalence is None else checked_share("prevalence", prevalence)
    admitted = admit(
        y_true, [y_score], data=data, pos_label=pos_label, neg_label=neg_label,
        other_labels=other_labels, direction=direction, orders=[order],
        sample_weight=sample_weight, cluster=cluster, count=count, missing=missing,
        labelled=y_true is not None, awaits_labels=True,
    )  # fmt: skip
    is_list = getattr(data, "absent_are_negative", False)
    schedule = Schedule(date, per, reference_until, labels_until, is_list, missing == "drop")
    score = _score(threshold, admitted, direction)
    return Monitoring(watch(admitted, schedule, score, prevalence, least))


def _score(threshold: Any, admitted: Admitted, direction: str) -> Any:
    if isinstance(threshold, Point):
        if threshold.threshold is None:
            raise InputError("This point has no threshold to watch. Give a number instead.")
        if (own := threshold.analysis.model.direction) != direction:
            raise InputError(f"The point is of another direction. Add {option('direction', own)}.")
        check_scale(threshold.analysis, Model(admitted.samples[0], admitted.provenance))
        threshold = threshold.threshold
    score = score_for(threshold, admitted.provenance.grades.get(admitted.samples[0].score))
    if score is not None and not (isinstance(score, Real) and score == score):
        raise InputError(f"The threshold is {quoted(threshold)}; give a number.")
    return score


class Monitoring(Result[Watch]):
    """Each period's figures beside those of the reference, and the alarms that they raised.

    Examples:
        >>> days = ["2026-03-02"] * 400 + ["2026-03-09"] * 400
        >>> scores = [0.1, 0.9] * 200 + [0.1] * 400
        >>> seen = rs.monitor(None, scores, date=days, reference_until="2026-03-08", threshold=0.5)
        >>> seen.reference["alert_rate"]
        0.5
    """

    def table(self) -> Table:
        """A row for each period after the reference. A figure is NaN until its labels arrive.

        Returns:
            `period`, the state of its `labels`, its `rows`, each signal, and how many `alarms` are
            on.

        Examples:
            >>> seen.table()["alert_rate"].tolist()
            [0.0]
        """
        return Table.of_rows(self.analysis.rows)

    @property
    def reference(self) -> dict[str, Any]:
        """The same figures for the reference as a whole."""
        return self.analysis.reference._asdict()

    @property
    def alarms(self) -> Table:
        """Every alarm raised: its `period`, `signal`, `value` and `expected` value.

        The value is that of the periods from `since`. An alarm is `active` until it is `cleared`.
        """
        rows = self.analysis.alarms
        return Table.of_rows(rows) if rows else Table({name: [] for name in AlarmRow._fields})

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What a reader should know about the labels and the reference."""
        return worded(self.analysis.findings)

    def outline(self) -> Outline:
        """What this result can show."""
        from rarescore.report.monitoring_outline import monitoring_outline

        return monitoring_outline(self.analysis)
