"""One model on each part of the rows."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from rarescore.analysis import samples
from rarescore.analysis.segment_tests import segment_test
from rarescore.analysis.segments import Segmentation
from rarescore.errors import quoted
from rarescore.results.finding import Finding, worded
from rarescore.results.keywords import Bins, RankingMetric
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

    def gains(self, bins: Bins | None = None, *, reference: Hashable = None) -> Table:
        """Each segment's gains table, on bands that all share. One of a single class has none.

        Args:
            bins: A number of equal bands of the reference, or the thresholds that close the bands.
                By default they are the grades, or the reference's deciles.
            reference: By default a segment named as development samples are, or else the first.

        Returns:
            `segment`, and the columns of `Evaluation.gains`. A segment's empty bands are left out.

        Example:
            >>> ev.by(["a", "b", "b", "a", "a"]).gains([0.3])["rows"].tolist()
            [1, 2, 2]
        """
        parts = self.analysis
        own = samples.reference_among(parts, reference)
        gains = samples.gains_by_sample(parts, own, samples.common_cuts(parts, own, bins))
        table = Table.of_rows([band for bands in gains.values() for band in bands])
        names = [name for name, bands in gains.items() for _ in bands]
        return Table({"segment": names, **{key: table[key] for key in table.columns}})

    def stability(self, reference: Hashable = None) -> Table:
        """The population stability index of each other segment's scores against the reference's.

        Args:
            reference: As in `gains`.

        Returns:
            `segment`, `reference`, `psi` with its interval, and `shift`, as `stability` gives them.

        Example:
            >>> ev.by(["test", "train", "train", "test", "test"]).stability()["segment"].tolist()
            ['test']
        """
        own = samples.reference_among(self.analysis, reference)
        return Table.of_rows(samples.shifts_of(samples.drifts_from(self.analysis, own), own))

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
