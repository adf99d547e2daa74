"""The object that `compare_classifiers` returns."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from rarescore.analysis.folds import FoldRivals
from rarescore.analysis.model import check_method
from rarescore.results.evaluation import Evaluation
from rarescore.results.finding import Finding, worded
from rarescore.results.keywords import RankingMetric
from rarescore.results.result import ResultByName, name_among
from rarescore.results.table import Table
from rarescore.uncertainty.differences import Difference

if TYPE_CHECKING:
    from rarescore.report.report import Outline


class FoldComparison(ResultByName[FoldRivals, Evaluation]):
    """Classifiers' figures on the same folds, and tests between them.

    By name, it gives each one's pooled out-of-fold `Evaluation`, for thresholds and calibration.

    Examples:
        >>> from sklearn.dummy import DummyClassifier
        >>> from sklearn.linear_model import LogisticRegression
        >>> X, y = [[n] for n in range(40)], [0] * 30 + [1] * 10
        >>> models = {"guess": DummyClassifier(), "line": LogisticRegression()}
        >>> found = rs.compare_classifiers(models, X, y, cv=2)
        >>> list(found)
        ['guess', 'line']
    """

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What a reader should know about the comparison."""
        return worded(self.analysis.findings)

    def table(self) -> Table:
        """Each classifier's means over the folds, with intervals, the best first.

        Returns:
            `model`, and `roc_auc`, `average_precision` and `ks` with their limits.

        Examples:
            >>> found.table()["roc_auc"].tolist()
            [1.0, 0.5]
        """
        return Table.of_rows(self.analysis.rows)

    def folds(self) -> Table:
        """Each classifier's figures in each fold that has both classes, numbered from 1.

        Returns:
            A row for each `model` and `fold`.

        Examples:
            >>> found.folds()["fold"].tolist()
            [1, 2, 1, 2]
        """
        return Table.of_rows(self.analysis.fold_rows())

    def test(
        self,
        first: Hashable,
        second: Hashable,
        metric: RankingMetric | None = None,
        *,
        level: float = 0.95,
    ) -> Difference:
        """The mean difference over the folds, first minus second, uncorrected for other tests.

        Args:
            first: A model's name.
            second: The name of the model that it is held against.
            metric: By default the comparison's own or, if it has none, "roc_auc".
            level: The confidence of the limits.

        Returns:
            The difference, with an interval and a test that allow for the folds' overlap.

        Raises:
            InputError: A classifier or the metric is unknown.

        Examples:
            >>> found.test("line", "guess").difference
            0.5
        """
        name = metric or self.analysis.metric or "roc_auc"
        check_method(name, None)
        one, other = (name_among(each, self.analysis.models) for each in (first, second))
        return self.analysis.test(one, other, name, level)

    def tests(self) -> Table:
        """The tests behind the verdict, with Holm's correction.

        They are of `metric`, or else of ROC AUC, average precision and K-S; and against `baseline`,
        or else between all pairs.

        Returns:
            A row for each test, as in `Comparison.tests`.

        Examples:
            >>> found.tests()["metric"].tolist()
            ['roc_auc', 'average_precision', 'ks']
        """
        return Table.of_rows(self.analysis.tests)

    def outline(self) -> Outline:
        """What this result can show."""
        from rarescore.report.folds_outline import folds_outline

        return folds_outline(self.analysis)
