"""Swap sets: who changes sides when one model replaces another."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rarescore.analysis.evaluation import flagged_scores
from rarescore.analysis.standings import MOST_NAMES
from rarescore.analysis.swaps import Swaps
from rarescore.report.charts import Chart, Named, Plot, limits_of
from rarescore.report.formats import shortened
from rarescore.report.interval_charts import forest
from rarescore.report.report import Section
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import Writer
from rarescore.tally.planner import run
from rarescore.uncertainty.interval import Interval


def swaps_chart(write: Writer, items: Named) -> Chart:
    swaps = items[-1][1]
    names = [write(f"swap.{row.group}") for row in swaps.groups]
    limits = limits_of([row.bad_rate for row in swaps.groups])
    label = write("plot.with_interval", metric=write("column.swap_rate"))
    return forest(_replacing(write, swaps), label, names, limits, np.zeros(4, bool), "")


def _replacing(write: Writer, swaps: Swaps) -> str:
    first, second = shortened(swaps.names, 24)
    return write("swap.replacing", first=first, second=second)


def _share(interval: Interval) -> Cell:
    return Cell(interval.estimate, "share", (interval.low, interval.high))


@dataclass(frozen=True)
class SwapsSection(Section):
    name = "swaps"
    pairs: Sequence[Swaps]
    is_subject: bool = False

    def json(self) -> Mapping[str, Any]:
        entries = [
            {
                "first": each.names[0],
                "second": each.names[1],
                "approval": each.approval,
                "sides": each.sides,
                "groups": each.groups,
                "difference": vars(each.difference),
            }
            for each in self.pairs
        ]
        return entries[0] if self.is_subject else {"swap_sets": entries}

    def metrics(self) -> Mapping[str, Any]:
        return {"bad_rate.difference": self.pairs[0].difference.interval} if self.is_subject else {}

    def metrics_of_each(self) -> Mapping[Any, Mapping[str, Any]]:
        if not self.is_subject:
            return {}
        keys = ("rows", "positives", "bad_rate")
        return {row.group: {key: getattr(row, key) for key in keys} for row in self.pairs[0].groups}

    def plots(self) -> list[Plot]:
        return [Plot(swaps_chart, [(None, each)]) for each in self.pairs[:MOST_NAMES]]

    def tables(self, write: Writer) -> Iterator[Table]:
        sides = {
            side.model: {
                "model": side.model,
                "swap_declines": Cell(
                    write.statement(flagged_scores(point.model, run(point.text())))
                ),
                "swap_approved": Cell(side.approval_rate, "share"),
                "swap_approved_rate": _share(side.bad_rate),
            }
            for each in self.pairs
            for side, point in zip(each.sides, each.points, strict=True)
        }
        rows, note = list(sides.values()), write("note.swap_ties", approval=self.pairs[0].approval)
        yield write.table("swap_sides", rows, " ".join(rows[0]), note)
        rows = [
            {
                "swap_pair": Cell(_replacing(write, each)),
                "swap_group": write.cell(f"swap.{row.group}"),
                "rows": row.rows,
                "swap_share": Cell(row.share, "share"),
                "positives": row.positives,
                "swap_rate": _share(row.bad_rate),
            }
            for each in self.pairs
            for row in each.groups
        ]
        if is_grouped := len(self.pairs) > 1:
            columns, note = list(rows[0]), write("note.swap_pairs")
        else:
            first, second = self.pairs[0].names
            columns, note = list(rows[0])[1:], write("note.swap_pair", first=first, second=second)
        yield write.table("swap_groups", rows, " ".join(columns), note, is_grouped=is_grouped)

    def paper(self, write: Writer) -> Iterator[str]:
        yield write("paper.swap_set", approval=self.pairs[0].approval)
