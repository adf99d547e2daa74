"""A confusion matrix as a chart, as a table, and as each class's rates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.curves import Mark, marked
from rarescore.analysis.model import Model
from rarescore.analysis.point import OperatingPoint
from rarescore.arrays import Array, ratio
from rarescore.measures.confusion import ClassRates
from rarescore.report.charts import INK, Axis, Caption, Chart, Heatmap, Named
from rarescore.report.curve_charts import mark_label
from rarescore.report.formats import formatted, shortened
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import Writer
from rarescore.tally.planner import Plan

_MOST_COUNTED, _MOST_LISTED, _MOST_NAMED = 10, 15, 25


class Matrix(NamedTuple):
    """Rows are the true classes, and columns the predicted. Of two, the positive comes first."""

    labels: Sequence[Any]
    counts: Array
    mark: Mark | None = None


def matrix_at(point: OperatingPoint) -> Plan[Matrix]:
    labels = point.model.provenance.pos_label, point.model.provenance.neg_label
    return Matrix(labels, point.counts.matrix(), (yield from marked(point)))


def confusion_chart(write: Writer, items: Named) -> Chart:
    """Shaded by share of the true class, or the rare class would always be blank."""
    name, (labels, counts, mark) = items[-1]
    size, shares = len(labels), ratio(counts, counts.sum(axis=1, keepdims=True), 0.0)
    marks: list[Any] = [Heatmap(shares)]
    for (row, column), count in np.ndenumerate(counts if size <= _MOST_COUNTED else []):
        text, colour = formatted(count, "count"), "white" if shares[row, column] > 0.65 else INK
        if size > 2:
            marks.append(Caption(column, row, text, min(8.5, 290 / size / len(text)), colour))
        else:
            share = write("plot.of_class", share=shares[row, column])
            marks.append(Caption(column, row - 0.06, text, 13, colour, is_bold=True))
            marks.append(Caption(column, row + 0.12, share, colour=colour))
    names = shortened(labels, 14) if size <= _MOST_NAMED else []
    y = Axis(write("plot.true_class"), (size - 0.5, -0.5), ticks=range(size) if names else 6)
    x = y._replace(
        label=write.qualified(write("plot.predicted_class"), mark and mark_label(write, mark)),
        limits=(-0.5, size - 0.5),
        is_slanted=max(map(len, names), default=0) * size > 32,
    )
    title = write.qualified(write("plot.confusion"), name)
    return Chart(title, x._replace(names=names), y._replace(names=names), marks)


def confusion_table(write: Writer, matrix: Matrix) -> Table:
    """Where there is no room for all, of the classes with the most mistakes for their size."""
    counts, size = matrix.counts, len(matrix.labels)
    recalls = ratio(counts.diagonal(), counts.sum(axis=1))
    worst = recalls.argsort(kind="stable").tolist()
    taken_for = (counts - np.diag(counts.diagonal())).argmax(axis=1)[worst].tolist()
    urgent = dict.fromkeys(place for pair in zip(worst, taken_for, strict=True) for place in pair)
    shown = sorted(list(urgent)[: _MOST_LISTED if write.most_rows else None])
    labels = [matrix.labels[place] for place in shown]
    rows = [
        [Cell(label), *(Cell(count, "count") for count in row)]
        for label, row in zip(labels, counts[np.ix_(shown, shown)].tolist(), strict=True)
    ]
    headings = [write("column.true_by_predicted"), *map(str, labels)]
    cut = [write("note.cut_classes", shown=len(shown), total=size)] * (len(shown) < size)
    return Table(write("table.confusion"), headings, rows, cut)


def class_table(
    write: Writer, rates: Sequence[ClassRates], model: Model, *notes: str, **look: bool
) -> Table:
    *classes, macro, weighted = rates
    averages = (
        macro._replace(label=write("word.macro")),
        weighted._replace(label=write("word.weighted")),
    )
    columns = " ".join(ClassRates._fields)
    table = write.table("class_report", classes, columns, *notes, **look)
    support = write("column.support" if model.sample.counts_rows else "column.weighted_support")
    rows = [*table.rows, *write.table("class_report", averages, columns).rows]
    return replace(table, headings=[*table.headings[:-1], support], rows=rows)
