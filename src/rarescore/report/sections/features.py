"""How far each further column has moved."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rarescore.analysis.features import MOVED, FeatureBin, Features
from rarescore.measures.stability import SHIFTS
from rarescore.report.charts import ALARM, Axis, Chart, Level, Named, Plot, limits_of, markers
from rarescore.report.formats import shortened
from rarescore.report.interval_charts import MOST_ROWS, forest, titled
from rarescore.report.report import Section
from rarescore.report.sections.stability import paired_shares
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import Writer

_MOST_DRAWN, _MOST_BINS_DRAWN = 3, 12
_SHARES = "reference_share current_share"


def ranking_chart(write: Writer, items: Named) -> Chart:
    every = items[-1][1].shifts
    rows = every[:MOST_ROWS]
    limits, names = limits_of([row.psi for row in rows]), [row.feature for row in rows]
    moved = np.flatnonzero([row.shift in MOVED for row in rows])
    marks = [markers(limits[0][moved], moved, write("features.moved"), ALARM, "ring")]
    return forest(
        titled(write, write("features.ranking"), "first", len(rows), len(every)),
        write("plot.with_interval", metric=write("column.psi")),
        shortened(names, 20),
        limits,
        np.array([row.shift == "unclear" for row in rows]),
        write("shift_size.unclear"),
        Level(SHIFTS[0][0], write("features.limit"), is_upright=True),
        *marks * bool(len(moved)),
    )


def bins_chart(feature: Any, write: Writer, items: Named) -> Chart:
    every = items[-1][1].bins[feature]
    places = sorted(sorted(range(len(every)), key=lambda i: -every[i].psi)[:_MOST_BINS_DRAWN])
    rows = [every[place] for place in places]
    names = shortened([_bin_cell(write, row.bin).text for row in rows], 18)
    x = Axis(ticks=np.arange(1, len(rows) + 1), names=names, is_slanted=True)
    title = write(
        "features.shares", feature=shortened([feature], 24)[0], psi=sum(r.psi for r in every)
    )
    if len(rows) < len(every):
        title += "\n" + write("features.most_moved", shown=len(rows), total=len(every))
    return paired_shares(write, title, x, rows)


def _bin_cell(write: Writer, name: Any) -> Cell:
    return write.cell("features.missing") if name is None else Cell(name)


@dataclass(frozen=True)
class FeaturesSection(Section):
    name = "features"
    features: Features

    def json(self) -> Mapping[str, Any]:
        return {"features": self.features.shifts, "feature_bins": self.features.every_bin}

    def metrics(self) -> Mapping[str, Any]:
        moved = len(self.features.moved)
        return {"feature_psi": self.features.shifts[0].psi, "features_moved": moved}

    def metrics_of_each(self) -> Mapping[Any, Mapping[str, Any]]:
        return {each.feature: {"psi": each.psi} for each in self.features.shifts}

    def plots(self) -> list[Plot]:
        """The ranking, then the columns that moved or, if none did, the first."""
        drawn = self.features.moved[:_MOST_DRAWN] or self.features.shifts[:1]
        charts = [ranking_chart, *(partial(bins_chart, each.feature) for each in drawn)]
        return [Plot(draw, [(None, self.features)]) for draw in charts]  # type: ignore[arg-type]

    def tables(self, write: Writer) -> Iterator[Table]:
        rows = [
            {
                **each._asdict(),
                "feature": Cell(each.feature),
                "grown_bin": _bin_cell(write, each.bin),
                "shift_size": Cell(
                    write(f"shift_size.{each.shift}"), "alarm" if each.shift in MOVED else "text"
                ),
            }
            for each in self.features.shifts
        ]
        columns = f"feature psi p_adjusted shift_size grown_bin {_SHARES}"
        yield write.table("features", rows, columns, write("features.error_rate"))
        rows = [
            {**row._asdict(), "feature": Cell(row.feature), "bin": _bin_cell(write, row.bin)}
            for row in self.features.every_bin
        ]
        columns = " ".join(key for key in FeatureBin._fields if key not in ("lower", "upper"))
        look = {"is_detail": True, "is_folded": True, "is_grouped": True}
        yield write.table("feature_bins", rows, columns, **look)

    def methods(self, write: Writer) -> Iterator[str]:
        yield write("method.features")
