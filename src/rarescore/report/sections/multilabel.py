"""Many labels: the averages, and each label, worst first."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rarescore.analysis.classes import AVERAGED, AVERAGES
from rarescore.analysis.multilabel import FAULTS, LabelRow, Labels
from rarescore.report.charts import (
    ALARM,
    COLOURS,
    UNIT_RANGE,
    Axis,
    Chart,
    Level,
    Named,
    Plot,
    limits_of,
    markers,
)
from rarescore.report.formats import shortened
from rarescore.report.interval_charts import MOST_ROWS, forest, titled
from rarescore.report.report import Section
from rarescore.report.tables import Cell, Table, metrics_by_row
from rarescore.report.writer import SUMMARY_ROWS, Writer
from rarescore.uncertainty.interval import Interval


@dataclass(frozen=True)
class LabelAveragesSection(Section):
    labels: Labels

    @property
    def intervals(self) -> dict[str, Interval]:
        return {name: self.labels.interval(name) for name in AVERAGED}

    def json(self) -> Mapping[str, Any]:
        averages = {name: self.labels.averages(name) for name in AVERAGED}
        counts = {"n_labels": len(self.labels.models), "labels_left_out": self.labels.left_out}
        return {**counts, **averages, "intervals": self.intervals}

    def metrics(self) -> Mapping[str, Any]:
        others = {
            f"{name}_{average}": self.labels.averaged(name, average)
            for name in AVERAGED
            for average in AVERAGES[1:]
        }
        counts = {"n_labels": len(self.labels.models), "n_left_out": len(self.labels.left_out)}
        return {**self.intervals, **others, **counts}

    def tables(self, write: Writer) -> Iterator[Table]:
        rows = [
            {"figure": write.cell(f"column.{name}"), **self.labels.averages(name), "macro": macro}
            for name, macro in self.intervals.items()
        ]
        columns = " ".join(["figure", *AVERAGES])
        yield write.table("label_averages", rows, columns, write("note.label_averages"))

    def interval_methods(self) -> Mapping[str, str]:
        return {name: interval.method for name, interval in self.intervals.items()}


@dataclass(frozen=True)
class LabelsSection(Section):
    name = "labels"
    labels: Labels

    @property
    def ranked(self) -> list[LabelRow]:
        return self.labels.worst_first[: len(self.labels.models)]

    def json(self) -> Mapping[str, Any]:
        return {"table": self.labels.rows}

    def metrics_of_each(self) -> Mapping[Any, Mapping[str, Any]]:
        return metrics_by_row(self.labels.rows, "label")

    def plots(self) -> list[Plot]:
        auc, area = (partial(_weakest_chart, metric) for metric in AVERAGED)
        return [Plot(draw, [(None, self.ranked)]) for draw in (auc, _every_label_chart, area)]

    def tables(self, write: Writer) -> Iterator[Table]:
        rows = [{**row._asdict(), "note": _note(write, row)} for row in self.labels.worst_first]
        keys = " ".join(LabelRow._fields)
        if write.most_rows == SUMMARY_ROWS:  # so that a label's figures fit on one line
            keys = "label n_positive roc_auc average_precision note"
            rows = [row | {"average_precision": row["average_precision"].estimate} for row in rows]
        table = write.table("labels", rows, keys, write("note.label_order"))
        yield replace(table, headings=[write("word.label_heading"), *table.headings[1:]])


def _note(write: Writer, row: LabelRow) -> Cell:
    if row.note in FAULTS:
        return Cell(write(f"word.label_{row.note}"), "alarm")
    return write.cell(f"word.{row.note}") if row.note else Cell("")


def _rings(write: Writer, rows: Sequence[LabelRow], x: Any, y: Any) -> list[Any]:
    faulty = np.array([row.note in FAULTS for row in rows])
    return [markers(x[faulty], y[faulty], write("plot.faulty_label"), ALARM, "ring")] * any(faulty)


def _weakest_chart(metric: str, write: Writer, items: Named) -> Chart:
    every, name = items[-1][1], write(f"column.{metric}")
    rows = every[:MOST_ROWS]
    title = titled(write, write("plot.each_label", metric=name), "worst", len(rows), len(every))
    limits = limits_of([getattr(row, metric) for row in rows])
    return forest(
        title,
        write("plot.with_interval", metric=name),
        shortened([row.label for row in rows], 20),
        limits,
        np.array([row.note not in (None, *FAULTS) for row in rows]),
        write("plot.rough_label"),
        *_rings(write, rows, limits[0], np.arange(len(rows))),
    )


def _every_label_chart(write: Writer, items: Named) -> Chart:
    """Rare labels scatter widely by luck alone, so sound ones form a funnel."""
    rows = items[-1][1]
    x, y = np.array([(row.n_positive, row.roc_auc.estimate) for row in rows]).T
    marks: list[Any] = [
        markers(x, y, "", COLOURS[0], "dot"),
        Level(0.5, write("plot.chance")),
        *_rings(write, rows, x, y),
    ]
    across = Axis(write("column.n_positive"), (x.min() / 1.5, x.max() * 1.5), "log")
    return Chart(
        write("plot.every_label"), across, Axis(write("column.roc_auc"), UNIT_RANGE), marks
    )
