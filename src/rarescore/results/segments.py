"""One model on each part of the rows."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from rarescore.analysis.segment_tests import segment_test
from rarescore.analysis.segments import Segmentation
from rarescore.errors import quoted
from rarescore.results.finding import Finding, worded
from rarescore.results.keywords import RankingMetric
from rarescore.results.result import Result, ResultByName, UnknownNameError
from rarescore.results.table import Table
from rarescore.uncertainty.differences import Difference

if TYPE_CHECKING:
    from rarescore.report.report import Outline

# An Evaluation, which cannot be named here because its module imports this one.
Member = TypeVar("Member", bound=Result[Any])


class Segments(ResultByName[Segmentation, Member]):
    """Evaluations by segment, from `Evaluation.by`. One of a single class is only in the table."""

    @property
    def threshold(self) -> float | None:
        """Where every segment's rates are given."""
        return self.analysis.point.threshold

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What a reader should know about the segments."""
        return worded(self.analysis.findings)

    def table(self) -> Table:
        """Each segment's metrics with intervals, and its rates at the shared threshold."""
        return Table.of_rows(self.analysis.rows)

    def test(
        self,
        first: Hashable,
        second: Hashable,
        metric: RankingMetric = "roc_auc",
        method: Literal["delong"] | None = None,
        *,
        level: float = 0.95,
    ) -> Difference:
        """The first segment's `metric` minus the second's, without correction for other tests.

        Raises:
            InputError: A segment is unknown or has one class, or `method` does not fit `metric`.
        """
        return segment_test(self[first].analysis, self[second].analysis, metric, method, level)

    def outline(self) -> Outline:
        """What this result can show."""
        from rarescore.report.outlines import segments_outline

        return segments_outline(self.analysis)

    def __getitem__(self, name: Hashable) -> Member:
        if name in self.analysis.samples and name not in self.analysis.models:
            raise UnknownNameError(
                f"Segment {quoted(name)} has only one class, so it has no ranking figures. "
                "Its counts and rates are in table()."
            )
        return super().__getitem__(name)
