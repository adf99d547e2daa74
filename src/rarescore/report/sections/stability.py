"""How far the scores have moved, and where."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rarescore.analysis.stability import Drift, StabilityBin
from rarescore.analysis.tails import Tail
from rarescore.report.charts import COLOURS, GREY, Axis, Bars, Chart, Named, Plot
from rarescore.report.formats import formatted
from rarescore.report.report import Section
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import Writer

_MOST_BINS_NAMED = 12


def shares_chart(write: Writer, items: Named) -> Chart:
    drift, x = items[-1][1], Axis(write("column.bin"), style="whole")
    if 1 < len(drift.bins) <= _MOST_BINS_NAMED:
        edges = [formatted(row.upper, "score") for row in drift.bins[:-1]]
        ticks = np.arange(len(edges)) + 1.5
        x = Axis(write("plot.bin_edges"), ticks=ticks, names=edges, is_slanted=True)
    return paired_shares(write, write("plot.stability", psi=drift.psi), x, drift.bins)


def paired_shares(write: Writer, title: str, x: Axis, bins: Sequence[Any]) -> Chart:
    """The two samples' bars for each bin, at 1, 2 and so on."""
    places = np.arange(1, len(bins) + 1)
    shares = np.array([(row.reference_share, row.current_share) for row in bins]).T
    marks = [
        Bars(places - 0.2, shares[0], 0.4, "#b5b5b5", write("fact.reference")),
        Bars(places + 0.2, shares[1], 0.4, COLOURS[0], write("fact.current")),
    ]
    y = Axis(write("plot.share_of_rows"), (0, 1.2 * shares.max()), style="percent", ticks=5)
    return Chart(title, x, y, marks)


def contributions_chart(write: Writer, items: Named) -> Chart:
    bins = items[-1][1].bins
    bars = Bars([row.bin for row in bins], [row.psi for row in bins], 0.7, GREY)
    x, y = Axis(write("plot.lowest_bin"), style="whole"), Axis(write("column.psi"), (0, None))
    return Chart(write("plot.contributions"), x, y, [bars])


@dataclass(frozen=True)
class PsiSection(Section):
    drift: Drift

    def metrics(self) -> Mapping[str, Any]:
        return {"psi": self.drift.interval()}

    def json(self) -> Mapping[str, Any]:
        return {"psi": self.drift.psi, "intervals": self.metrics(), "shift": self.drift.shift}

    def tables(self, write: Writer) -> Iterator[Table]:
        rows = write.explained(self.metrics())
        yield write.table("psi", rows, "figure value meaning", is_cards=True)

    def methods(self, write: Writer) -> Iterator[str]:
        yield write("method.psi")

    def interval_methods(self) -> Mapping[str, str]:
        return {"psi": self.drift.interval().method}


@dataclass(frozen=True)
class StabilitySection(Section):
    name = "stability"
    drift: Drift

    def json(self) -> Mapping[str, Any]:
        return {"table": self.drift.bins, "tails": self.drift.tails}

    def lead(self, write: Writer) -> str:
        return write("lead.fixed_edges" if self.drift.has_fixed_edges else "lead.stability")

    def plots(self) -> list[Plot]:
        return [Plot(draw, [(None, self.drift)]) for draw in (shares_chart, contributions_chart)]

    def tables(self, write: Writer) -> Iterator[Table]:
        tails = [
            {
                **tail._asdict(),
                "tail": write.cell("word.tail", side=tail.side, edge=tail.edge),
                "note": Cell(write("word.changed") * tail.changed, "alarm"),
            }
            for tail in self.drift.tails
        ]
        yield write.table("tails", tails, " ".join(["tail", *Tail._fields[3:-1], "note"]))
        rows = [
            {key: Cell(None) if value is None else value for key, value in row._asdict().items()}
            for row in self.drift.bins
        ]
        yield write.table("stability", rows, " ".join(StabilityBin._fields))
