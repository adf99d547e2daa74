"""A chart as data: two axes and a list of marks. Renderers draw it without knowing its subject."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from rarescore.analysis.statements import Statement
from rarescore.arrays import Floats
from rarescore.report.formats import shortened
from rarescore.report.writer import Writer

# After Okabe and Ito: they stay distinct under the common kinds of colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c6d31")
ALARM = COLOURS[1]
INK, GREY, GRID = "#222222", "#737373", "#e7e7e7"
UNIT_RANGE = (-0.02, 1.02)
# Dashes tell the lines apart in grey print.
_DASHES = ("solid", "long", "dash-dot", "short", "solid")
_MOST_DOTS, _LONGEST_NAME = 40, 28
_SLIVER, _FEWEST_SCORES = 0.04, 20


class Axis(NamedTuple):
    """A limit of None follows the data. `names` label the `ticks`; a number of ticks is a cap.

    The scale is "linear", "log", "logit" or "probit".
    """

    label: str = ""
    limits: tuple[float | None, float | None] = (None, None)
    scale: str = "linear"
    style: Literal["", "percent", "amount", "whole"] = ""
    ticks: Any = None
    names: Sequence[str] = ()
    is_slanted: bool = False


class Line(NamedTuple):
    """`steps` is "pre" where each y holds back to the x before it, or "post"."""

    x: Any
    y: Any
    label: str = ""
    colour: str = GREY
    dash: str = "dotted"
    width: float = 1.1
    steps: str = ""
    marker: Literal["", "dot", "estimate", "hollow", "point", "peak", "below", "ring"] = ""
    is_series: bool = False


class Level(NamedTuple):
    """A reference across the whole chart."""

    value: float
    label: str = ""
    colour: str = GREY
    is_upright: bool = False


class Area(NamedTuple):
    x: Any
    low: Any
    high: Any
    colour: str
    label: str = ""


class Ranges(NamedTuple):
    places: Any
    low: Any
    high: Any
    colours: Any
    is_upright: bool = False


class Bars(NamedTuple):
    x: Any
    heights: Any
    width: float
    colour: str
    label: str = ""


class Heatmap(NamedTuple):
    shares: Floats


class Caption(NamedTuple):
    x: float
    y: float
    text: str
    size: float = 8.5
    colour: str = INK
    is_bold: bool = False


class Chart(NamedTuple):
    """A chart that `is_full` to the top needs room made for a legend inside it."""

    title: str
    x: Axis
    y: Axis
    marks: Sequence[Line | Level | Area | Ranges | Bars | Heatmap | Caption]
    is_full: bool = False


Named = Sequence[tuple[Any, Any]]


class Plot(NamedTuple):
    """A chart still to be worded: `draw` overlays the (name, values) pairs in `items`."""

    draw: Callable[[Writer, Named], Chart]
    items: Named
    title: Statement | None = None

    def chart(self, write: Writer) -> Chart:
        names = shortened([write.name(name) for name, _ in self.items], _LONGEST_NAME)
        pairs = zip(names, self.items, strict=True)
        chart = self.draw(write, [(None if n is None else text, v) for text, (n, v) in pairs])
        return chart._replace(title=write.statement(self.title)) if self.title else chart


def series(place: int, x: Any, y: Any, label: str, **look: Any) -> Line:
    """The line of the model in this place."""
    colour, dash = COLOURS[place % len(COLOURS)], _DASHES[place % len(_DASHES)]
    return Line(x, y, label, colour, dash, 1.7, is_series=True)._replace(**look)


def markers(x: Any, y: Any, label: str, colour: str, marker: Any = "point") -> Line:
    return Line(np.atleast_1d(x), np.atleast_1d(y), label, colour, "none", marker=marker)


def with_limits(
    write: Writer, items: Named, place: int, x: Any, intervals: Sequence[Any]
) -> Iterator[Line | Area]:
    """One model's line through some intervals, and their band."""
    name, (estimates, low, high) = items[place][0], limits_of(intervals)
    label = write("column.model") if name is None else write.name(name)
    line = series(place, x, estimates, label, marker="dot" * (len(x) <= _MOST_DOTS))
    yield from (line, Area(x, low, high, line.colour, write("plot.band") * (len(items) == 1)))


def limits_of(intervals: Sequence[Any]) -> Floats:
    return np.array([(each.estimate, each.low, each.high) for each in intervals]).reshape(-1, 3).T


def drawable(scores: Any) -> Floats:
    """matplotlib overflows near the largest float."""
    values = np.asarray(scores, dtype=float)
    return np.where(np.isfinite(values), values.clip(-1e150, 1e150), values)


def score_axis(label: str, scores: Floats, focus: float | None) -> Axis:
    """Stretched where the `focus` is crowded against 0 (log) or against 1 (logit)."""
    scores = drawable(scores)
    if len(scores) < _FEWEST_SCORES or focus is None or not np.isfinite(focus) or scores.min() < 0:
        return Axis(label)
    if 0 < focus < _SLIVER * scores.max():
        start = min(float(np.quantile(scores[scores > 0], 0.01)), focus / 3)
        return Axis(label, (start, float(scores.max()) * 1.1), "log")
    if scores.max() <= 1 and 0 < 1 - focus < _SLIVER * (1 - scores.min()):
        inner = scores[(scores > 0) & (scores < 1)]
        return Axis(label, (float(np.quantile(inner, 0.01)), float(inner.max())), "logit")
    return Axis(label)
