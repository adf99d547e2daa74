"""`from_counts` and `from_confusion`: results from numbers of rows."""

from __future__ import annotations

from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from rarescore.analysis.model import Model
from rarescore.analysis.point import point_at
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.counted import admit_counts
from rarescore.results.evaluation import Evaluation
from rarescore.results.keywords import Column, Data, Direction, Missing, Order
from rarescore.results.point import Point
from rarescore.tally.planner import run

if TYPE_CHECKING:
    from rarescore.report.report import Outline


def from_counts(
    y_score: Column,
    *,
    positives: Column,
    negatives: Column | None = None,
    count: Column | None = None,
    data: Data | None = None,
    direction: Direction = "higher",
    order: Order | None = None,
    sample_weight: Column | None = None,
    prevalence: float | None = None,
    cluster: Column | None = None,
    missing: Missing = "error",
) -> Evaluation:
    """Evaluate a table of counts by score.

    Args:
        y_score: Each row's score. A score may be on several rows, such as one for each country.
        positives: How many positives have that score.
        negatives: How many negatives have it. Give this or `count`.
        count: How many rows have it in all.
        data: The table in which columns are named, as in `evaluate`.
        direction: "lower" if low scores point to the positive class.
        order: For scores that are grades, all of them, lowest score first.
        sample_weight: How many rows of the population each row stands for.
        prevalence: The positives' share of the population, if the negatives were sampled.
        cluster: What rows that are not independent share, such as a customer.
        missing: "drop" to leave out rows with a missing value instead of raising.

    Returns:
        The evaluation of the rows that were counted, with the labels 1 and 0. Segments and costs
        take one value for each row of the table.

    Raises:
        InputError: A count is negative or not whole, the positives exceed their count, or as in
            `evaluate`.

    Examples:
        >>> from_counts([0.01, 0.2], positives=[1, 9], count=[81, 29]).roc_auc
        0.85
    """
    admitted = admit_counts(
        y_score, positives, negatives, count, missing, data=data, direction=direction,
        orders=[order], sample_weight=sample_weight, cluster=cluster,
    )  # fmt: skip
    return Evaluation(Model.of(admitted.samples[0], admitted.provenance, prevalence))


def from_confusion(*, tp: int, fp: int, fn: int, tn: int, prevalence: float | None = None) -> Point:
    """The rates of a bare confusion matrix, with their intervals.

    Args:
        tp: The positives flagged.
        fp: The negatives flagged.
        fn: The positives missed.
        tn: The negatives left alone.
        prevalence: The positives' share of the population, if the classes were sampled apart.

    Returns:
        A point whose `threshold` is None, as there are no scores.

    Raises:
        InputError: A cell is negative or not whole, or a class is absent.

    Examples:
        >>> round(from_confusion(tp=17, fp=1, fn=81, tn=900).precision, 3)
        0.944
    """
    cells: dict[str, Any] = {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
    for name, rows in cells.items():
        if not (isinstance(rows, Real) and 0 <= float(rows) < np.inf and rows % 1 == 0):
            raise InputError(
                f"{option(name)} is {quoted(rows)}; give a whole number of rows, zero or more."
            )
    positives, negatives = np.array([[tp, fn], [fp, tn]], np.float64)
    flagged = from_counts([1, 0], positives=positives, negatives=negatives, prevalence=prevalence)
    # NaN is refused as a threshold, so this point cannot be applied to another model's scores.
    return BarePoint(replace(run(point_at(flagged.analysis, 1)), threshold=np.nan))


class BarePoint(Point):
    """A point with no scores behind it."""

    @property
    def threshold(self) -> None:
        """There is none."""

    @property
    def threshold_text(self) -> None:
        """There is none."""

    @property
    def rule(self) -> str:
        """Always "confusion"."""
        return "confusion"

    def outline(self, **sections: Any) -> Outline:
        """What this result can show."""
        from rarescore.report.counts_outline import confusion_outline

        if asked := [
            name for name, each in sections.items() if each is not None and each is not False
        ]:
            raise InputError(
                f"A confusion matrix has no scores or rows, so leave out {option(asked[0])}."
            )
        return confusion_outline(self.analysis)
