"""`evaluate_multiclass`, and the object that it returns."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import ArrayLike

from rarescore.analysis.classes import Classes
from rarescore.arrays import Array
from rarescore.inputs.classes import admit_classes
from rarescore.measures.confusion import class_report
from rarescore.results.evaluation import Evaluation
from rarescore.results.finding import Finding, worded
from rarescore.results.keywords import Column, Data, Direction, Missing
from rarescore.results.result import ResultByName
from rarescore.results.table import Table
from rarescore.uncertainty.interval import Interval

if TYPE_CHECKING:
    from rarescore.report.report import Outline

Average = Literal["macro", "weighted", "micro"] | None


def evaluate_multiclass(
    y_true: Column,
    y_scores: ArrayLike | Mapping[Any, Column] | Sequence[str],
    labels: Sequence[Hashable] | None = None,
    *,
    data: Data | None = None,
    other_labels: Literal["error", "drop"] = "error",
    direction: Direction = "higher",
    sample_weight: Column | None = None,
    prevalence: Mapping[Any, float] | None = None,
    cluster: Column | None = None,
    count: Column | None = None,
    missing: Missing = "error",
) -> Multiclass:
    """Evaluate one score a class.

    Args:
        y_true: Each row's true class.
        y_scores: A 2-D array, a frame, a dict of scores by class or, with `data`, their names.
        labels: Each column's class: by default the columns' names or, for an array, the sorted
            labels, as scikit-learn orders `predict_proba`.
        data: The table in which columns are named, as in `evaluate`.
        other_labels: "drop" leaves out the rows of a class that has no score column.
        direction: "lower" if low scores point to a column's class.
        sample_weight: How many rows of the population each row stands for.
        prevalence: Each class's share of the real population.
        cluster: What rows that are not independent share, such as a customer.
        count: How many identical rows each row stands for.
        missing: "drop" to leave out rows with a missing value instead of raising.

    Returns:
        Each class's evaluation against the rest, and the averages over them.

    Raises:
        InputError: The classes and the columns do not match, or as in `evaluate`.

    Examples:
        >>> evaluate_multiclass(list("abc"), [[3, 1, 2], [1, 3, 2], [1, 2, 3]]).accuracy
        1.0
    """
    admitted, labels = admit_classes(
        y_true, y_scores, labels, data=data, direction=direction, sample_weight=sample_weight,
        cluster=cluster, count=count, missing=missing, other_labels=other_labels,
    )  # fmt: skip
    return Multiclass(Classes.of(admitted, labels, prevalence), Evaluation)


class Multiclass(ResultByName[Classes, Evaluation]):
    """Each class's evaluation against the rest, by label, and the averages over them.

    Examples:
        >>> scores = [[3, 1, 2], [1, 3, 2], [1, 2, 3], [1, 3, 2]]
        >>> multi = rs.evaluate_multiclass(["a", "b", "c", "c"], scores)
        >>> multi["c"].roc_auc
        0.75
    """

    @property
    def labels(self) -> tuple[Hashable, ...]:
        """The classes, in the order of their score columns."""
        return tuple(self)

    @property
    def confusion(self) -> Array:
        """True classes down and the best-scoring class across, in the order of `labels`."""
        return self.analysis.confusion

    @property
    def accuracy(self) -> float:
        """How often the best-scoring class is the true one."""
        return self.analysis.accuracy

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What a reader should know about the classes."""
        return worded(self.analysis.findings)

    def roc_auc(
        self, multi_class: Literal["ovr", "ovo"] = "ovr", average: Average = "macro"
    ) -> Any:
        """The classes' ROC AUC.

        Args:
            multi_class: "ovr" for one against the rest, or "ovo" for Hand and Till's one against
                one.
            average: "macro" counts each class equally, "weighted" counts it by its rows, and
                "micro" ranks the scores of all classes together. None keeps them apart.

        Returns:
            A number or, where `average` is None, an array of each class's own.

        Raises:
            InputError: "ovo" comes with an average other than "macro" or "weighted".

        Examples:
            >>> multi.roc_auc(average=None).round(2).tolist()
            [1.0, 0.83, 0.75]
        """
        return self.analysis.roc_auc(multi_class, average)

    def average_precision(self, average: Average = "macro") -> Any:
        """The average precision of each class against the rest.

        Args:
            average: As in `roc_auc`.

        Returns:
            A number or, where `average` is None, an array of each class's own.

        Examples:
            >>> multi.average_precision(None).tolist()
            [1.0, 0.5, 0.75]
        """
        return self.analysis.averaged("average_precision", average)

    def report(self) -> Table:
        """Each class's precision, recall, F1 and support, and their averages.

        Returns:
            A row for each `label` and each average, for predicting the best-scoring class.

        Examples:
            >>> multi.report()["recall"][:3].tolist()
            [1.0, 1.0, 0.5]
        """
        return Table.of_rows(class_report(self.confusion, self.labels))

    def table(self) -> Table:
        """Each class against the rest, with intervals.

        Returns:
            `label`, `n_positive`, `prevalence`, `roc_auc`, `average_precision` and `ks`.

        Examples:
            >>> multi.table()["n_positive"].tolist()
            [1, 1, 2]
        """
        return Table.of_rows(self.analysis.rows)

    def interval(
        self,
        figure: Literal["roc_auc", "average_precision", "accuracy"] = "roc_auc",
        *,
        level: float = 0.95,
    ) -> Interval:
        """The interval of accuracy, or of a macro average of each class against the rest.

        Args:
            figure: The metric's name.
            level: The confidence of the interval.

        Returns:
            The estimate and its limits.

        Examples:
            >>> multi.interval("accuracy").estimate
            0.75
        """
        return self.analysis.interval(figure, level)

    def outline(self) -> Outline:
        """What this result can show."""
        from rarescore.report.outlines import classes_outline

        return classes_outline(self.analysis)
