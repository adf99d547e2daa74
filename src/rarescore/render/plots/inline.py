"""Charts as SVG elements for the page: all of one width, with the legend underneath."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from itertools import count

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from rarescore.render.plots.draw import Drawing
from rarescore.render.plots.export import rendered
from rarescore.render.plots.fonts import Fonts
from rarescore.report.charts import Chart
from rarescore.report.language import Words

# In points, which are also the SVG's units. Fixed margins cost nothing and line charts up.
_WIDTH, _HEIGHT = 280, 200
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 12, 22, 40
_LEGEND_ROW, _NAMED_ROW, _SLANTED_TICKS = 12.5, 17, 18
_HALF_A_LINE = 21  # in UTF-8 bytes, which allow for the width of Chinese characters


@dataclass(frozen=True)
class InlineChart:
    """`content` goes inside an <svg> element whose viewBox is `width` by `height`."""

    title: str
    content: str
    width: float
    height: float
    ax: Axes

    def places(self, x: ArrayLike, y: ArrayLike) -> tuple[list[float], list[float]]:
        """Where data points fall in the SVG; those beyond an axis stop at its end."""
        inside = np.broadcast_arrays(
            np.clip(x, *self.ax.get_xlim()), np.clip(y, *self.ax.get_ylim())
        )
        across, up = self.ax.transData.transform(np.column_stack(inside)).T
        return across.round(1).tolist(), (self.height - up).round(1).tolist()


class InlineCharts:
    """Draws the charts of one page. Use it within `export.own_settings`."""

    def __init__(self, words: Words) -> None:
        self._fonts, self._numbers = Fonts(words, for_browser=True), count()

    def draw(self, chart: Chart, columns: int = 1) -> InlineChart:
        """As wide as so many of the page's three columns."""
        width = columns * _WIDTH
        figure = Figure(dpi=72)
        ax = figure.add_axes((0, 0, 1, 1))
        height = _lay_out(figure, ax, chart, Drawing(ax, chart, self._fonts), width)
        content = _tidied(rendered(figure, "svg").decode(), f"c{next(self._numbers)}")
        return InlineChart(chart.title, content, width, height, ax)


def _lay_out(figure: Figure, ax: Axes, chart: Chart, drawing: Drawing, width: float) -> float:
    left, bottom = float(_LEFT), _BOTTOM + _SLANTED_TICKS * chart.x.is_slanted
    top, plot_height = _TOP + 13 * chart.title.count("\n"), _HEIGHT
    if chart.y.names:
        side = ax.yaxis.get_tightbbox()
        left = max(left, min(side.width + 10, 0.6 * width)) if side else left
        plot_height = plot_height if chart.y.label else max(70, _NAMED_ROW * len(chart.y.names))
    labels = drawing.entries
    legend_columns = 2 if all(len(label.encode()) <= _HALF_A_LINE for label in labels) else 1
    below = bottom + _LEGEND_ROW * math.ceil(len(labels) / legend_columns) + 4
    height = top + plot_height + below
    figure.set_size_inches(width / 72, height / 72)
    plot_width = width - left - _RIGHT
    ax.set_position((left / width, below / height, plot_width / width, plot_height / height))
    # The title and legend stand as on the other charts, however wide the names are.
    middle = ((width + _LEFT - _RIGHT) / 2 - left) / plot_width
    ax.title.set_x(middle)
    anchor = (middle, -bottom / plot_height)
    drawing.legend(
        loc="upper center",
        bbox_to_anchor=anchor,
        ncols=legend_columns,
        borderaxespad=0,
        borderpad=0,
        frameon=False,
    )
    return height


def _shortened_polyline(path: re.Match[str]) -> str:
    """A tenth of a point is finer than a screen, and SVG assumes "L" after the first point."""
    steps = (step for step in path[0].split() if step != "L")
    return " ".join(step if step.isalpha() else f"{float(step):.1f}" for step in steps)


def _tidied(svg: str, prefix: str) -> str:
    """The drawing alone, smaller, in the page's font, and with ids that no other chart has."""
    drawing = svg[svg.index('<g id="figure_1">') : svg.rindex("</svg>")]

    def tidy(tag: re.Match[str]) -> str:
        text = re.sub(r'<g id="[^"]*"', "<g", tag[0])
        text = re.sub(r'( id="|href="#|url\(#)', rf"\1{prefix}", text)
        text = re.sub(r"font-family: [^;\"]*;? ?", "", text)
        if text.startswith("<path") and "clip-path" in text and "C " not in text:
            text = re.sub(r'(?<= d=")[^"]*', _shortened_polyline, text)
        return text

    # Only tags are edited: in the text between them, which may be a user's, "<" is escaped.
    return re.sub(r">\n\s*<", "><", re.sub(r"<[^>]+>", tidy, drawing))
