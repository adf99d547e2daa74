"""The reliability chart: the isotonic fit with its band, and the bins or grades as points."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from rarescore.analysis.calibration import Calibrated
from rarescore.report.charts import (
    INK,
    Area,
    Axis,
    Chart,
    Line,
    Named,
    Ranges,
    limits_of,
    markers,
    series,
)
from rarescore.report.writer import Writer


def reliability_chart(write: Writer, items: Named) -> Chart:
    """Where most probabilities are small, both axes are logarithmic."""
    rows = [row for _, fit in items for row in fit.fine_bins]
    expected = np.array([row.expected for row in rows])
    values = np.r_[expected, limits_of([row.observed for row in rows])[::2].ravel()]
    top, highest = float(np.nanmax(values)), max(row.score_max for row in rows)
    small = 0.02 if write.field.publishes else 0.1  # journals expect plain axes
    is_log, top = np.median(expected) < small * top, max(top, highest)
    x, edge = Axis(write("plot.predicted_risk"), (-0.02 * top, 1.04 * top)), 0.0
    if is_log:
        floor = max(float(values[values > 0].min()) / 2, top * 1e-7)
        # Zero has no place on a log axis, so it is drawn at the edge.
        x, edge = Axis(x.label, (floor, top * 1.5), "log"), floor * 1.25
    marks: list[Any] = []
    for place, (name, fit) in enumerate(items):
        label = write("plot.isotonic") if name is None else write.name(name)
        scores = np.maximum([step[:2] for step in fit.curve], edge).ravel()
        steps = limits_of([step.observed for step in fit.curve]).repeat(2, axis=1)
        fitted, low, high = np.maximum(steps, edge)
        marks.append(line := series(place, scores, fitted, label))
        marks.append(Area(scores, low, high, line.colour, write("plot.band") * (len(items) == 1)))
        if len(items) == 1:  # several models' points would hide their curves
            marks += _points(write, fit, edge, INK if name is None else line.colour)
    marks.append(Line([1e-300, 1], [1e-300, 1], write("plot.perfect")))
    return Chart(write("plot.calibration"), x, x._replace(label=write("plot.observed_rate")), marks)


def _points(write: Writer, fit: Calibrated, edge: float, colour: str) -> Iterator[Line | Ranges]:
    risks = np.maximum([row.expected for row in fit.fine_bins], edge)
    observed, low, high = limits_of([row.observed for row in fit.fine_bins])
    is_empty = observed < min(edge, 1e-300)
    label = write("plot.grades" if fit.grades else "plot.bins")
    yield markers(risks, np.where(is_empty, np.nan, observed), label, colour, "dot")
    yield Ranges(risks, np.maximum(low, edge), high, colour, is_upright=True)
    if is_empty.any():
        at = risks[is_empty]
        yield markers(at, np.full(len(at), edge), write("plot.none_observed"), colour, "below")
