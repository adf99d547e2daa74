"""One model on each part of the rows."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from rarescore.analysis import samples
from rarescore.analysis.division import crossed_name
from rarescore.analysis.model import Model
from rarescore.analysis.segment_tests import rate_test, segment_test
from rarescore.analysis.segments import Segmentation
from rarescore.errors import quoted
from rarescore.measures.confusion import RATES
from rarescore.measures.ranking import HEADLINE
from rarescore.options import check_choice
from rarescore.results.finding import Finding, worded
from rarescore.results.keywords import Bins, RankingMetric
from rarescore.results.result import Result, ResultByName, UnknownNameError, name_among
from rarescore.results.table import Table
from rarescore.uncertainty.differences import Difference

if TYPE_CHECKING:
    from rarescore.report.report import Outline

# An Evaluation, which cannot be named here because its module imports this one.
Member = TypeVar("Member", bound=Result[Any])


class Segments(ResultByName[Segmentation, Member]):
    """Evaluations by segment, from `Evaluation.by`. One of a single class is only in the table.

    Examples:
        >>> shops = ev.by(["a", "b", "b", "a", "a"])
        >>> shops["b"].roc_auc
        0.0
    """

    _evaluation: Callable[[Model], Member]

    def __init__(self, analysis: Segmentation, evaluation: Callable[[Model], Member]) -> None:
        vars(self).update(analysis=analysis, _evaluation=evaluation)

    @cached_property
    def _members(self) -> dict[Any, Member]:  # type: ignore[override]
        """Made when first asked for, since a table of many segments needs none."""
        return {name: self._evaluation(model) for name, model in self.analysis.models.items()}

    @property
    def threshold(self) -> float | None:
        """Where every segment's rates are given."""
        return self.analysis.point.threshold

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What a reader should know about the segments."""
        return worded(self.analysis.findings)

    def table(self) -> Table:
        """Each segment's metrics with intervals, and its rates at the shared threshold.

        Returns:
            A row for each `segment`, with its `rank` by ROC AUC, or a `note` if it is too small for
            one.

        Examples:
            >>> shops.table()["n_negative"].tolist()
            [2, 1]
        """
        flat = {}
        for name, column in self.analysis.columns.items():
            if getattr(column, "ndim", 1) == 1:
                flat[name] = column
            else:
                flat |= zip([name, f"{name}_low", f"{name}_high"], column.T, strict=True)
        return Table(flat)

    def gains(self, bins: Bins | None = None, *, reference: Hashable = None) -> Table:
        """Each segment's gains table, on bands that all share. One of a single class has none.

        Args:
            bins: A number of equal bands of the reference, or the thresholds that close the bands.
                By default they are the grades, or the reference's deciles.
            reference: By default a segment named as development samples are, or else the first.

        Returns:
            `segment`, and the columns of `Evaluation.gains`. A segment's empty bands are left out.

        Examples:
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

        Examples:
            >>> ev.by(["test", "train", "train", "test", "test"]).stability()["segment"].tolist()
            ['test']
        """
        own = samples.reference_among(self.analysis, reference)
        return Table.of_rows(samples.shifts_of(samples.drifts_from(self.analysis, own), own))

    def test(
        self,
        first: Hashable,
        second: Hashable,
        metric: RankingMetric | str = "roc_auc",
        method: Literal["delong"] | None = None,
        *,
        level: float = 0.95,
    ) -> Difference:
        """The first segment's `metric` minus the second's, without correction for other tests.

        Args:
            first: A segment's name. That of a crossed segment may be a tuple.
            second: The name of the segment that it is held against.
            metric: A ranking metric, or any rate of a `Point`, such as "recall" or "f1". Rates are
                taken at the shared `threshold`.
            method: "delong" in place of the default test, to match another tool.
            level: The confidence of the interval.

        Returns:
            The difference, with an interval and a test that allow for clusters in both segments.

        Raises:
            InputError: A segment is unknown, `metric` is undefined in it, or `method` does not fit.

        Examples:
            >>> ev.by(["a", "b", "b", "a", "a"], threshold=0.5).test("a", "b", "recall").difference
            1.0
        """
        check_choice("metric", metric, (*HEADLINE, *RATES))
        if metric not in RATES:
            return segment_test(self[first].analysis, self[second].analysis, metric, method, level)
        parts = self.analysis
        named = [(name, parts.samples[name]) for name in map(self._name, (first, second))]
        return rate_test(named, parts.point.choice.cut, metric, method, level)

    def outline(self) -> Outline:
        """What this result can show."""
        from rarescore.report.outlines import segments_outline

        return segments_outline(self.analysis)

    def _name(self, name: Hashable) -> Any:
        names = self.analysis.division.codes
        is_crossed = isinstance(name, tuple) and name not in names
        return name_among(crossed_name(name) if is_crossed else name, names)

    def __getitem__(self, name: Hashable) -> Member:
        if (name := self._name(name)) not in self.analysis.models:
            raise UnknownNameError(
                f"Segment {quoted(name)} has only one class, so it has no ranking figures. "
                "Its counts and rates are in table()."
            )
        return super().__getitem__(name)
