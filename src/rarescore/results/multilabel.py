"""`evaluate_multilabel`, and the object that it returns."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol

from numpy.typing import ArrayLike

from rarescore.analysis.multilabel import Labels
from rarescore.errors import quoted
from rarescore.inputs.multilabel import admit_labels
from rarescore.results.evaluation import Evaluation
from rarescore.results.finding import Finding, worded
from rarescore.results.keywords import Column, Data, DataFrame, Direction, Missing
from rarescore.results.multiclass import Average
from rarescore.results.result import ResultByName, UnknownNameError
from rarescore.results.table import Table
from rarescore.uncertainty.interval import Interval

if TYPE_CHECKING:
    from rarescore.report.report import Outline


class Sparse(Protocol):
    """A SciPy sparse matrix or array."""

    def tocsc(self) -> object: ...


def evaluate_multilabel(
    y_true: ArrayLike | Sparse | DataFrame | Mapping[Any, Column] | Sequence[str],
    y_scores: ArrayLike | Sparse | DataFrame | Mapping[Any, Column] | Sequence[str],
    labels: Sequence[Hashable] | None = None,
    *,
    data: Data | None = None,
    direction: Direction = "higher",
    sample_weight: Column | None = None,
    cluster: Column | None = None,
    count: Column | None = None,
    missing: Missing = "error",
) -> Multilabel:
    """Evaluate one score a label, where a row may have any number of labels.

    Weights, clusters, counts and missing values apply to whole rows.

    Args:
        y_true: A column of 1 and 0 for each label: a 2-D array, tensor or sparse matrix, a frame, a
            dict of columns or, with `data`, their names.
        y_scores: A column of scores for each label, in any of those forms. Columns pair by name
            where both have the same names, and otherwise by position.
        labels: The columns' names, in order. By default their own, or else their numbers.
        data: The table in which columns are named, as in `evaluate`.
        direction: "lower" if low scores point to having a label.
        sample_weight: How many rows of the population each row stands for.
        cluster: What rows that are not independent share, such as a customer.
        count: How many identical rows each row stands for.
        missing: "drop" to leave out rows with a missing value instead of raising.

    Returns:
        Each label's evaluation, and the averages over them. Labels with only one class are listed
        in `left_out`, and are in no average.

    Raises:
        InputError: The columns do not pair up, a label holds another value than 1 or 0, no label
            has both classes, or as in `evaluate`.

    Examples:
        >>> truth = [[1, 0, 0], [0, 1, 0], [1, 1, 0], [0, 0, 0]]
        >>> scores = [[9, 4, 1], [2, 8, 1], [7, 3, 2], [1, 1, 1]]
        >>> tags = evaluate_multilabel(truth, scores, ["cat", "dog", "yak"])
        >>> tags.roc_auc(), tags["dog"].roc_auc, tags.left_out
        (0.875, 0.75, ('yak',))
    """
    admitted, names = admit_labels(
        y_true, y_scores, labels, data, direction=direction, sample_weight=sample_weight,
        cluster=cluster, count=count, missing=missing,
    )  # fmt: skip
    return Multilabel(Labels.of(admitted, names), Evaluation)


class Multilabel(ResultByName[Labels, Evaluation]):
    """The evaluation of each label that has both classes, by name, and the averages over them.

    Examples:
        >>> truth, scores = [[1, 0], [0, 1], [1, 1], [0, 0]], [[9, 4], [2, 8], [7, 3], [1, 1]]
        >>> tags = rs.evaluate_multilabel(truth, scores, ["cat", "dog"])
        >>> tags["dog"].roc_auc
        0.75
    """

    @property
    def labels(self) -> tuple[Hashable, ...]:
        """Every label, in the order of the columns, with those that are left out."""
        return tuple(self.analysis.every)

    @property
    def left_out(self) -> tuple[Hashable, ...]:
        """The labels that no row has, or that every row has. They are in no average."""
        return tuple(self.analysis.left_out)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What a reader should know about the labels."""
        return worded(self.analysis.findings)

    def roc_auc(self, average: Average = "macro") -> Any:
        """The labels' ROC AUC.

        Args:
            average: "macro" counts each label equally, "weighted" counts it by its positives, and
                "micro" ranks the scores of all labels together. None keeps them apart.

        Returns:
            A number or, for None, an array in the order of `labels`, with NaN for those left out.

        Raises:
            InputError: There is no such average.

        Examples:
            >>> tags.roc_auc(None).tolist()
            [1.0, 0.75]
        """
        return self.analysis.averaged("roc_auc", average)

    def average_precision(self, average: Average = "macro") -> Any:
        """The labels' average precision. Its macro average is the mAP.

        Args:
            average: As in `roc_auc`.

        Returns:
            A number or an array, as from `roc_auc`.

        Examples:
            >>> round(tags.average_precision(), 3)
            0.917
        """
        return self.analysis.averaged("average_precision", average)

    def table(self) -> Table:
        """A row for each of `labels`, with intervals, and a note where something is amiss.

        Returns:
            `label`, `n_positive`, `prevalence`, `roc_auc`, `average_precision`, `ks` and `note`.

        Examples:
            >>> tags.table()["note"].tolist()
            ['few_positives', 'few_positives']
        """
        return Table.of_rows(self.analysis.rows)

    def interval(
        self, figure: Literal["roc_auc", "average_precision"] = "roc_auc", *, level: float = 0.95
    ) -> Interval:
        """The interval of a macro average, for these labels on other rows.

        Args:
            figure: The metric's name.
            level: The confidence of the interval.

        Returns:
            The estimate and its limits.

        Examples:
            >>> tags.interval("roc_auc").estimate
            0.875
        """
        return self.analysis.interval(figure, level)

    def outline(self) -> Outline:
        """What this result can show."""
        from rarescore.report.multilabel_outline import multilabel_outline

        return multilabel_outline(self.analysis)

    def __getitem__(self, name: Hashable) -> Evaluation:
        if name in self.analysis.every and name not in self.analysis.models:
            raise UnknownNameError(
                f"Label {quoted(name)} has only one class in these rows, so it has no evaluation."
            )
        return super().__getitem__(name)
