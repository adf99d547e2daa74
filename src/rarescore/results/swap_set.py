"""What `Comparison.swap_set` returns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rarescore.analysis.swaps import Swaps
from rarescore.results.result import Result
from rarescore.results.table import Table
from rarescore.uncertainty.differences import Difference
from rarescore.uncertainty.interval import Interval

if TYPE_CHECKING:
    from rarescore.report.report import Outline


class SwapSet(Result[Swaps]):
    """Who is approved by both of two models, by one alone, or by neither.

    Examples:
        >>> models = rs.compare([0, 1, 0, 1], {"old": [1, 2, 3, 4], "new": [1, 3, 2, 4]})
        >>> swaps = models.swap_set("new", "old", approval=0.5)
        >>> swaps.difference.difference
        -1.0
    """

    def table(self) -> Table:
        """The `rows`, `share`, `positives` and `bad_rate` of each `group`.

        The groups are "both", "swap_in", which only the first model approves, "swap_out", which
        only the second does, and "neither".

        Returns:
            A row for each group, with the limits of its bad rate.

        Examples:
            >>> swaps.table()["group"].tolist()
            ['both', 'swap_in', 'swap_out', 'neither']
        """
        return Table.of_rows(self.analysis.groups)

    @property
    def approval_rates(self) -> dict[Any, float]:
        """The share that each model approves, which ties may lift above the one asked for."""
        return {side.model: side.approval_rate for side in self.analysis.sides}

    @property
    def thresholds(self) -> dict[Any, Any]:
        """The score from which each model declines, or None where it declines nothing."""
        return {side.model: side.threshold for side in self.analysis.sides}

    @property
    def bad_rates(self) -> dict[Any, Interval]:
        """The positives' share of all that each model approves."""
        return {side.model: side.bad_rate for side in self.analysis.sides}

    @property
    def difference(self) -> Difference:
        """The bad rate of the swap-ins minus that of the swap-outs; NaN if either is empty."""
        return self.analysis.difference

    def outline(self) -> Outline:
        """What this result can show."""
        from rarescore.report.comparison_outline import swaps_outline

        return swaps_outline(self.analysis)
