"""How the classes overlap: their distributions, gains and lift."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rarescore.analysis.gains import Gains, GainsBand, gains_of
from rarescore.analysis.point import OperatingPoint
from rarescore.errors import InputError
from rarescore.inputs.grades import Grades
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
from rarescore.report.formats import shortened
from rarescore.report.sections.optional import OptionalSection
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import Writer
from rarescore.tally.planner import Plan
from rarescore.uncertainty.interval import Interval

# With this much in the first band, a linear axis would hide the range in which people act.
_CROWDED = 0.5


def gains_chart(write: Writer, items: Named) -> Chart:
    is_log = any(each.top and each.bands[0].capture.estimate >= _CROWDED for _, each in items)
    x = _share_axis(write, items, is_log=is_log)
    marks: list[Any] = []
    for place, (_, gains) in enumerate(items):
        shares = [0, *(band.cumulative_share for band in gains.fine)]
        caught = [Interval(0, 0, 0, 0.95, ""), *(band.capture for band in gains.fine)]
        marks += with_limits(write, items, place, shares[is_log:], caught[is_log:])
    y = Axis(write("plot.positives_caught"), UNIT_RANGE, style="percent")
    chance = np.geomspace(1e-7, 1, 120)
    return Chart(write("plot.gains"), x, y, [*marks, Line(chance, chance, write("plot.chance"))])


def lift_chart(write: Writer, items: Named) -> Chart:
    marks: list[Any] = []
    for place, (_, gains) in enumerate(items):
        shares = [band.cumulative_share for band in gains.fine]
        marks += with_limits(write, items, place, shares, [band.lift for band in gains.fine])
    is_log = any(gains.fine[0].cumulative_share < 0.02 for _, gains in items)
    x, y = _share_axis(write, items, is_log=is_log), Axis(write("column.lift"), (0, None))
    return Chart(write("plot.lift"), x, y, [*marks, Level(1, write("plot.chance"))])


def _share_axis(write: Writer, items: Named, *, is_log: bool) -> Axis:
    axis = Axis(write("plot.rows_flagged"), UNIT_RANGE, style="percent")
    least = min(gains.fine[0].cumulative_share for _, gains in items)
    return axis._replace(limits=(0.8 * least, 1.15), scale="log") if is_log else axis


def distribution_chart(write: Writer, items: Named) -> Chart:
    marks: list[Any] = []
    for place, (name, (edges, *classes, labels)) in enumerate(items):
        outline = np.repeat(edges, 2)
        positives, negatives = (np.r_[0, np.repeat(shares, 2), 0] for shares in classes)
        positive, negative = (
            write.named(name, write(f"plot.{side}_class", label=label))
            for side, label in zip(("positive", "negative"), shortened(labels, 24), strict=True)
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
    values: Gains
    distribution: Plot | None = None

    @staticmethod
    def analyse(point: OperatingPoint, setting: Any) -> Plan[Any]:
        if not isinstance(setting, Mapping):
            return gains_of(point.model, setting)
        if setting.keys() != {"shares"}:
            raise InputError('gains= takes True, the bins, or {"shares": [0.01, 0.05]}.')
        return gains_of(point.model, shares=setting["shares"])

    def json(self) -> Mapping[str, Any]:
        return {"gains": self.values.bands, "gains_top": self.values.top}

    def plots(self) -> list[Plot]:
        return [*filter(None, [self.distribution]), *super().plots()]

    def tables(self, write: Writer) -> Iterator[Table]:
        bands, _, top, grades = self.values
        columns = "cumulative_share capture cumulative_lift score_min score_max rows positives rate"
        rows = [band_cells(write, band, grades) for band in top]
        yield write.table("top", rows, columns, write("note.top"))
        has_break = any(band.rank_break for band in bands)
        columns = " ".join(GainsBand._fields[: None if has_break else -1])
        rows = [band_cells(write, band, grades) for band in bands]
        yield write.table("gains", rows, columns, rank_note(write, bands))


def score_cell(score: Any, grades: Grades) -> Cell:
    """A grade goes by its name, and an open end is blank."""
    if score is None:
        return Cell(None)
    is_grade = score in range(1, len(grades) + 1)
    return Cell(grades[int(score) - 1]) if is_grade else Cell(score, "score")


def band_cells(write: Writer, band: GainsBand, grades: Grades) -> dict[str, Any]:
    scores = {end: score_cell(getattr(band, end), grades) for end in ("score_min", "score_max")}
    mark = write.cell("word.yes") if band.rank_break else Cell(None)
    return {**band._asdict(), **scores, "rank_break": mark}


def rank_note(write: Writer, bands: list[GainsBand]) -> str:
    has_break = any(band.rank_break for band in bands)
    return write("note.rank_break" if has_break else "note.no_rank_break")
