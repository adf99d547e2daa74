"""Two thresholds, with a band for review between them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rarescore.analysis.review import Review
from rarescore.results.point import Point, unwrapped
from rarescore.results.result import Result
from rarescore.results.table import Table

if TYPE_CHECKING:
    from rarescore.report.report import Outline


class ReviewBand(Result[Review]):
    """The zones "block", "review" and "pass", from `Evaluation.review_band`.

    Its report is that of the blocking point, with the zones added.

    Examples:
        >>> band = ev.review_band(review=0.3, block=0.5)
        >>> band.block.recall, band.review.recall
        (0.5, 1.0)
    """

    @property
    def block(self) -> Point:
        """The point that flags what is blocked."""
        return Point(self.analysis.block)

    @property
    def review(self) -> Point:
        """The point that flags what is blocked or reviewed."""
        return Point(self.analysis.review)

    def table(self) -> Table:
        """A row for each `zone`, with its `rows`, `positives` and `negatives`.

        Returns:
            Those counts and, each with its limits, the zone's `share` of the rows, its positive
            `rate`, its `capture` of the positives and its `negative_share` of the negatives.

        Examples:
            >>> ev.review_band(0.3, 0.5).table()["positives"].tolist()
            [1, 1, 0]
        """
        return Table.of_rows(self.analysis.zones)

    def outline(self, **sections: Any) -> Outline:
        """What this result can show."""
        from rarescore.report.model_outline import model_outline

        settings = {"review": self.analysis.review, **unwrapped(sections)}
        return model_outline(self.analysis.block, "threshold", settings)
