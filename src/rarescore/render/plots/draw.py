"""Draw a chart on matplotlib axes, in the house style."""

from __future__ import annotations

from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.scale import FuncScale

from rarescore.render.plots.fonts import Fonts
from rarescore.report import charts
from rarescore.report.charts import GREY, GRID, INK, Axis, Chart, Line, drawable
from rarescore.report.report import Report
from rarescore.report.writer import Writer

_SMALL, _NORMAL = 8.5, 9.5
_PANEL_WIDTH, _PANEL_HEIGHT, _WIDEST = 4.2, 3.9, 14.5  # inches
_JOURNAL_SIDE = 5.2
_SHADES = LinearSegmentedColormap.from_list("shades", ["#f4f8fb", "#7db7db", "#005a8e"])
_MOST_CELLS_OUTLINED = 25
_PROBITS = (0.0001, 0.01, 0.1, 0.5, 0.9, 0.99)
_DASHES: dict[str, Any] = {
    "long": (0, (5, 1.2)),
    "dash-dot": (0, (5, 1.2, 1.2, 1.2)),
    "short": (0, (2, 1)),
    "dashed": (0, (4, 1.5)),
}
_RINGED = {"markersize": 6.5, "markeredgecolor": "white", "markeredgewidth": 0.9, "zorder": 5}
_MARKERS: dict[str, dict[str, Any]] = {
    "": {},
    "dot": {"marker": "o", "markersize": 3.5},
    "estimate": {"marker": "o", "markersize": 5.5},
    "hollow": {"marker": "o", "markersize": 5, "markerfacecolor": "white", "zorder": 4},
    "below": {"marker": "v", "markersize": 4.5, "markerfacecolor": "white"},
    "ring": {"marker": "o", "markersize": 10, "fillstyle": "none", "mew": 1.8, "zorder": 6},
    "point": {"marker": "o", **_RINGED},
    "peak": {"marker": "D", **_RINGED},
}


class Drawing:
    """One chart on one set of axes. `artists` are what it added."""

    def __init__(self, ax: Axes, chart: Chart, fonts: Fonts) -> None:
        self._ax, self._chart, self._fonts = ax, chart, fonts
        self._font: dict[str, Any] = {"fontfamily": fonts.families, "color": INK}
        self.artists: list[Any] = []
        self.entries: dict[str, Any] = {}  # of the legend, the models first
        for set_scale, scale in (ax.set_xscale, chart.x.scale), (ax.set_yscale, chart.y.scale):
            set_scale(_probit_scale() if scale == "probit" else scale)
        for mark in sorted(chart.marks, key=lambda mark: not getattr(mark, "is_series", False)):
            label = fonts.literal(getattr(mark, "label", ""))
            is_new = label not in self.entries or getattr(mark, "is_series", False)
            self.artists.append(artist := self._add(mark))
            if label and is_new:
                artist.set_label(label)
                self.entries[label] = artist
        self._frame()

    def legend(self, **placing: Any) -> None:
        """It lists whatever else is on the axes too."""
        handles, labels = self._ax.get_legend_handles_labels()
        if not labels:
            return
        size = _SMALL - (len(labels) > 6)
        if self._chart.is_full and not placing:
            floor, rows = self._ax.get_ylim()[0], (len(labels) + 1) // 2
            self._ax.set_ylim(floor, 1 + (1 - floor) * (0.06 + 0.075 * rows))
            size, placing = _SMALL - 1, {"loc": "upper center", "ncols": 2, "borderaxespad": 0}
        look = {"loc": "best", "edgecolor": GRID, "framealpha": 0.9, "labelspacing": 0.35}
        look |= {"handlelength": 1.8, "handletextpad": 0.5, "columnspacing": 1}
        font = {"family": self._fonts.families, "size": size}
        self._ax.legend(handles, labels, prop=font, **{**look, **placing})

    def _add(self, mark: Any) -> Any:
        ax = self._ax
        match mark:
            case Line(x, y, _, colour, dash, width, steps, marker, is_series):
                look = {"linestyle": _DASHES.get(dash, dash), "zorder": 2 + is_series}
                look |= {"drawstyle": f"steps-{steps}" if steps else "default", **_MARKERS[marker]}
                return ax.plot(drawable(x), y, color=colour, linewidth=width, **look)[0]
            case charts.Level(value, _, colour, is_upright):
                rule = ax.axvline if is_upright else ax.axhline
                return rule(
                    value, color=colour, linewidth=1.1, linestyle="-" if is_upright else ":"
                )
            case charts.Area(x, low, high, colour):
                return ax.fill_between(drawable(x), low, high, color=colour, alpha=0.15, lw=0)
            case charts.Ranges(places, low, high, colours, True):
                return ax.vlines(places, low, high, colours, lw=1, alpha=0.55)
            case charts.Ranges(places, low, high, colours):
                return ax.hlines(places, low, high, colours, lw=1.5)
            case charts.Bars(x, heights, width, colour):
                return ax.bar(x, heights, width, color=colour)
            case charts.Heatmap(shares) if len(shares) > _MOST_CELLS_OUTLINED:
                return ax.imshow(shares, cmap=_SHADES, vmin=0, vmax=1, aspect="auto")
            case charts.Heatmap(shares):
                edges = np.arange(len(shares) + 1) - 0.5
                look = {"cmap": _SHADES, "vmin": 0, "vmax": 1, "ec": "white", "lw": 1.5}
                return ax.pcolormesh(edges, edges, shares, **look)
        font = {**self._font, "color": mark.colour, "weight": "bold" if mark.is_bold else "normal"}
        text = self._fonts.literal(mark.text)
        return ax.text(mark.x, mark.y, text, size=mark.size, ha="center", va="center", **font)

    def _frame(self) -> None:
        ax, chart = self._ax, self._chart
        is_bare = any(isinstance(mark, charts.Heatmap) for mark in chart.marks)
        title = self._fonts.literal(chart.title)
        ax.set_title(title, y=1, fontsize=10.5, fontweight="bold", **self._font)
        ax.spines[:].set(visible=False, color=GREY)
        ax.spines[["left", "bottom"]].set_visible(not is_bare)
        ax.tick_params(labelsize=_SMALL, color=GREY, labelcolor=INK, length=0 if is_bare else 3)
        ax.grid(color=GRID, linewidth=0.6, alpha=0 if is_bare else 1)
        ax.set_axisbelow(True)
        for drawn, axis, set_limits in (
            (ax.xaxis, chart.x, ax.set_xlim),
            (ax.yaxis, chart.y, ax.set_ylim),
        ):
            self._axis(drawn, axis)
            set_limits(*axis.limits, auto=None in axis.limits)
        low, high = ax.get_xlim()
        if type(ax.xaxis.get_major_locator()) is ticker.AutoLocator and high - low < high / 100:
            # Such labels are long, and would otherwise be written as offsets from another number.
            ax.locator_params("x", nbins=3)
            ax.xaxis.set_major_formatter(lambda value, _: f"{value:.12g}")

    def _axis(self, drawn: Any, axis: Axis) -> None:
        words, literal = self._fonts.words, self._fonts.literal
        stretch = None if axis.scale == "linear" else words(f"plot.{axis.scale}_scale")
        label = literal(words.qualified(axis.label, stretch))
        drawn.set_label_text(label, fontsize=_NORMAL, **self._font)
        if stretch:
            _plain_ticks(drawn, axis)
        elif isinstance(axis.ticks, int) or axis.style == "whole":
            look: Any = {"integer": axis.style == "whole", "steps": [1, 2, 2.5, 5, 10]}
            drawn.set_major_locator(ticker.MaxNLocator(axis.ticks or 10, min_n_ticks=1, **look))
        elif axis.names:
            slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
            look = self._font | (slant if axis.is_slanted else {})
            drawn.set_ticks(axis.ticks, list(map(literal, axis.names)), **look)
        elif axis.ticks is not None:
            drawn.set_major_locator(ticker.FixedLocator(axis.ticks))
        if axis.style == "percent":
            drawn.set_major_formatter(lambda value, _: f"{100 * value:.6g}%")
        elif axis.style == "amount":
            drawn.set_major_formatter(ticker.EngFormatter(sep=""))


def _probit_scale() -> FuncScale:
    from scipy.special import ndtr, ndtri

    return FuncScale(None, (lambda share: ndtri(np.clip(share, 1e-12, 1 - 1e-12)), ndtr))


def _plain_ticks(drawn: Any, axis: Any) -> None:
    """0.001 reads better than a power of ten, and needs no slow mathematical typesetting."""
    low, high = axis.limits
    if axis.scale == "log":
        steps = (1, 2, 5) if low > 0.002 and high < 150 * low else (1,)
        drawn.set_major_locator(ticker.LogLocator(subs=steps, numticks=7))
    else:
        is_probit = axis.scale == "probit"
        drawn.set_major_locator(ticker.FixedLocator(_PROBITS if is_probit else _logits(low, high)))
    drawn.set_major_formatter(
        lambda value, _: f"{value:{'.0e' if value < 9e-4 else '.12g'}}".replace("e-0", "e-")
    )
    drawn.set_minor_locator(ticker.NullLocator())


def _logits(low: float, high: float) -> list[float]:
    """At most four, since a label such as 0.999999 is wide."""
    tails = [10.0**-power for power in range(12, 0, -1)]
    ticks = [t for t in (*tails, 0.5, *(1 - tail for tail in tails[::-1])) if low <= t <= high]
    return ticks[:: -(-len(ticks) // 4) or 1]


def fill_overview(figure: Figure, report: Report, write: Writer, fonts: Fonts) -> None:
    if left_out := report.left_out(write):
        look = {"fontsize": _SMALL, "color": GREY, "wrap": True}
        figure.supxlabel(fonts.literal(left_out), fontfamily=fonts.families, **look)
    rows = [[plot.chart(write) for plot in row] for row in report.overview if row]
    widest = max(map(len, rows))
    figure.set_size_inches(min(_PANEL_WIDTH * widest, _WIDEST), _PANEL_HEIGHT * len(rows))
    if report.overview[0] is report.journal:  # its caption is its title
        letters = ascii_uppercase if widest > 1 else [""]
        rows = [[chart._replace(title=letters[place]) for place, chart in enumerate(rows[0])]]
        figure.set_size_inches(_JOURNAL_SIDE * widest, _JOURNAL_SIDE)
    figure.set_layout_engine("constrained", w_pad=0.1, h_pad=0.1)
    # One grid lines the charts up, but a row of long names would squeeze the row above it.
    names = [name for row in rows for chart in row for name in chart.y.names]
    is_grid = all(len(row) == widest for row in rows) and max(map(len, names), default=0) < 12
    grid = figure.add_gridspec(len(rows), widest if is_grid else 1)
    for index, row in enumerate(rows):
        if is_grid:
            axes = [figure.add_subplot(grid[index, place]) for place in range(widest)]
        else:
            axes = list(figure.add_subfigure(grid[index]).subplots(1, len(row), squeeze=False)[0])
        for chart, ax in zip(row, axes, strict=True):
            Drawing(ax, chart, fonts).legend()
