"""How the classes overlap: their distributions, gains and lift."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rarescore.analysis.gains import GainsBand, gains_bands
from rarescore.analysis.point import OperatingPoint
from rarescore.report.charts import (
    GREY,
    UNIT_RANGE,
    Area,
    Axis,
    Chart,
    Level,
    Line,
    Named,
    Plot,
    series,
    with_limits,
)
from rarescore.report.sections.optional import OptionalSection
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import Writer
from rarescore.tally.planner import Plan
from rarescore.uncertainty.interval import Interval


def gains_chart(write: Writer, items: Named) -> Chart:
    marks: list[Any] = []
    for place, (_, bands) in enumerate(items):
        shares = [0, *(band.cumulative_share for band in bands)]
        caught = [Interval(0, 0, 0, 0.95, ""), *(band.capture for band in bands)]
        marks += with_limits(write, items, place, shares, caught)
    keys = "plot.rows_flagged", "plot.positives_caught"
    x, y = (Axis(write(key), UNIT_RANGE, style="percent") for key in keys)
    return Chart(write("plot.gains"), x, y, [*marks, Line([0, 1], [0, 1], write("plot.chance"))])


def lift_chart(write: Writer, items: Named) -> Chart:
    marks: list[Any] = []
    for place, (_, bands) in enumerate(items):
        numbers, lifts = [band.band for band in bands], [band.lift for band in bands]
        marks += with_limits(write, items, place, numbers, lifts)
    x, y = Axis(write("plot.riskiest_band"), style="whole"), Axis(write("column.lift"), (0, None))
    return Chart(write("plot.lift"), x, y, [*marks, Level(1, write("plot.chance"))])


def distribution_chart(write: Writer, items: Named) -> Chart:
    marks: list[Any] = []
    for place, (name, (edges, *classes, labels)) in enumerate(items):
        outline = np.repeat(edges, 2)
        positives, negatives = (np.r_[0, np.repeat(shares, 2), 0] for shares in classes)
        positive, negative = (
            write.named(name, write(f"plot.{side}_class", label=write.name(label)))
            for side, label in zip(("positive", "negative"), labels, strict=True)
        )
        line = series(place, outline, positives, positive, dash="solid", width=1.3)
        colour = line.colour if len(items) > 1 else GREY
        marks += [line, Line(outline, negatives, negative, colour, "dashed", 1.3)]
        if len(items) == 1:
            marks += [Area(outline, 0, positives, line.colour), Area(outline, 0, negatives, GREY)]
    shares = np.concatenate([np.r_[each.positives, each.negatives] for _, each in items])
    y = Axis(write("plot.share_of_class"), (0, 1.08 * shares.max()), style="percent")
    # When one bin holds nearly a whole class, only a log axis shows the tail that gets flagged.
    if shares.max() > 0.6:
        y = Axis(y.label, (float(np.clip(shares[shares > 0].min() / 2, 1e-6, 0.005)), 1.3), "log")
    return Chart(write("plot.distribution"), Axis(write("plot.score")), y, marks)


@dataclass(frozen=True)
class GainsSection(OptionalSection):
    name = "gains"
    is_on_every_page = True
    charts: ClassVar = {"gains": gains_chart, "lift": lift_chart}
    values: list[GainsBand]
    distribution: Plot | None = None

    @staticmethod
    def analyse(point: OperatingPoint, setting: Any) -> Plan[Any]:
        return gains_bands(point.model, setting)

    def plots(self) -> list[Plot]:
        return [*filter(None, [self.distribution]), *super().plots()]

    def tables(self, write: Writer) -> Iterator[Table]:
        marks = Cell(None), write.cell("word.yes")
        rows = [{**band._asdict(), "rank_break": marks[band.rank_break]} for band in self.values]
        has_break = any(band.rank_break for band in self.values)
        columns = " ".join(GainsBand._fields[: None if has_break else -1])
        note = write("note.rank_break" if has_break else "note.no_rank_break")
        yield write.table("gains", rows, columns, note)
