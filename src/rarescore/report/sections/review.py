"""A review band below the leading point, which blocks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from rarescore.analysis.evaluation import flagged_scores
from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.review import Review, placed, review_between
from rarescore.analysis.statements import Statement, say
from rarescore.report.sections.optional import OptionalSection
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import Writer
from rarescore.tally.planner import Plan


class ReviewSection(OptionalSection):
    name = "review"
    values: Review

    @staticmethod
    def analyse(point: OperatingPoint, setting: Any) -> Plan[Any]:
        return review_between(placed(point.model, setting), point)

    def content(self) -> Any:
        review, block, *_, zones = self.values
        edges = {"review_threshold": review.threshold, "block_threshold": block.threshold}
        return {**edges, "zones": zones}

    def metrics(self) -> Mapping[str, Any]:
        return {
            f"{zone.zone}_{name}": value
            for zone in self.values.zones
            for name, value in zone._asdict().items()
            if name != "zone"
        }

    def conclusions(self) -> Iterator[Statement]:
        _, band, passed = self.values.zones
        scores = flagged_scores(self.values.review.model, self.values.review_text)
        shares = {"capture": band.capture.estimate, "passed": passed.capture.estimate}
        code = "verdict.review" if band.rows else "verdict.review_empty"
        yield say(code, scores=scores, rows=band.rows, **shares)

    def tables(self, write: Writer) -> Iterator[Table]:
        texts = self.values.block_text, self.values.review_text
        edges = [*map(write.threshold, texts), Cell(None)]
        rows = [
            {
                **zone._asdict(),
                "zone": write.cell(f"zone.{zone.zone}"),
                "threshold": edge,
                **{
                    f"zone_{name}": Cell(each.estimate, "share", (each.low, each.high))
                    for name in ("share", "capture", "negative_share")
                    for each in [getattr(zone, name)]
                },
            }
            for zone, edge in zip(self.values.zones, edges, strict=True)
        ]
        counts = write.table("review", rows, "zone threshold rows positives zone_share")
        yield write.signed(counts, self.values.block.model.direction)
        yield write.table("review_rates", rows, "zone rate zone_capture zone_negative_share")
