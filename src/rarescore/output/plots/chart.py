"""One set of axes in the house style, which remembers enough to overlay cleanly."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal
from weakref import WeakSet

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogitLocator, LogLocator, NullLocator
from numpy.typing import ArrayLike

from rarescore.output.palette import COLOURS, GREY, GRID, INK
from rarescore.output.plots.lettering import Lettering, short
from rarescore.output.scales import score_scale
from rarescore.output.views import Band, Floats, Mark
from rarescore.output.wording import rule_name

# Dashes tell the lines apart in grey print.
_DASHES: tuple[Any, ...] = ("-", (0, (5, 1.2)), (0, (5, 1.2, 1.2, 1.2)), (0, (2, 1)), "-")
MOST_SERIES = len(COLOURS)
SMALL, NORMAL = 8.5, 9.5
UNIT_RANGE = (-0.02, 1.02)

_series_lines: WeakSet[Artist] = WeakSet()


def drawable(scores: ArrayLike) -> Floats:
    """matplotlib overflows near the largest float, which `nan_to_num` puts for infinity."""
    values = np.asarray(scores, dtype=float)
    return np.where(np.isfinite(values), values.clip(-1e150, 1e150), values)


class Chart:
    def __init__(self, ax: Axes, lettering: Lettering, *, log_fpr: bool = False) -> None:
        self.ax = ax
        self.lettering = lettering
        self.words = lettering.words
        self.log_fpr = log_fpr
        self.font: dict[str, Any] = {"fontfamily": lettering.families, "color": INK}
        self.is_fresh = self._series_count == 0
        self.is_full = False  # of rates up to 1, so that the legend needs room made above them

    @property
    def _series_count(self) -> int:
        return sum(line in _series_lines for line in self.ax.lines)

    def frame(self, title: str, x_label: str, y_label: str) -> None:
        """Title and label the axes, once their scales are set."""
        ax = self.ax
        self.title(title)
        for axis, label in ((ax.xaxis, x_label), (ax.yaxis, y_label)):
            if (scale := axis.get_scale()) in ("log", "logit"):
                qualifier = self.words(f"plot.{scale}_scale")
                label = self.words("join.qualified", text=label, qualifier=qualifier)
            axis.set_label_text(self.lettering.literal(label), fontsize=NORMAL, **self.font)
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set_color(GREY)
        ax.tick_params(labelsize=SMALL, color=GREY, labelcolor=INK, length=3)
        ax.grid(color=GRID, linewidth=0.6)
        ax.set_axisbelow(True)

    def title(self, text: str, qualifier: str | None = None) -> None:
        if qualifier:
            text = self.words("join.qualified", text=text, qualifier=qualifier)
        literal = self.lettering.literal(text)
        self.ax.set_title(literal, y=1, fontsize=10.5, fontweight="bold", **self.font)

    def series(self, x: ArrayLike, y: ArrayLike, label: str, **style: Any) -> Line2D:
        """A model's line, in the next colour."""
        index = self._series_count
        look = {"color": COLOURS[index % len(COLOURS)], "linestyle": _DASHES[index % len(_DASHES)]}
        line = self.line(x, y, label, **{**look, "linewidth": 1.7, "zorder": 3, **style})
        _series_lines.add(line)
        return line

    def line(self, x: ArrayLike, y: ArrayLike, label: str | None = None, **style: Any) -> Line2D:
        (line,) = self.ax.plot(drawable(x), y, label=self.lettering.literal(label or ""), **style)
        return line

    def reference(self, x: ArrayLike, y: ArrayLike, label: str | None, **style: Any) -> None:
        """A line to compare with, drawn once however often it is asked for."""
        for line in self.ax.lines:
            same = np.array_equal(line.get_xdata(), x) and np.array_equal(line.get_ydata(), y)
            if same and line not in _series_lines:
                return
        look = {"color": GREY, "linestyle": ":", "linewidth": 1.1}
        self.line(x, y, self.once(label), **{**look, **style})

    def level(self, value: float, label: str | None, **style: Any) -> None:
        """A horizontal reference across the whole axes."""
        across = self.ax.get_yaxis_transform()
        self.reference([0, 1], [value, value], label, transform=across, **style)

    def once(self, label: str | None) -> str | None:
        """The label, unless the legend has it already."""
        return None if label in self.ax.get_legend_handles_labels()[1] else label

    def band(self, band: Band, line: Line2D, *, labelled: bool = False) -> None:
        label = self.lettering.literal(self.words("plot.band")) if labelled else ""
        self.ax.fill_between(
            band.x, band.low, band.high, color=line.get_color(), alpha=0.14, lw=0, label=label
        )

    def point(self, x: float, y: float, label: str | None, colour: Any, marker: str = "o") -> None:
        look = {"markersize": 6.5, "markeredgecolor": "white", "markeredgewidth": 0.9, "zorder": 5}
        self.line([x], [y], label, marker=marker, linestyle="none", color=colour, **look)

    def mark_label(self, mark: Mark) -> str:
        rule = rule_name(mark.rule, self.words)
        if mark.threshold_text is None:
            return self.words("join.label", label=rule, text=self.words("word.flag_nothing"))
        key = "plot.plain_mark" if mark.rule in ("threshold", "default") else "plot.mark"
        return self.words(key, rule=rule, threshold=mark.threshold_text)

    def named(self, name: str | None, text: str) -> str:
        return text if name is None else self.words("join.label", label=short(name), text=text)

    def name_ticks(self, axis: Axis, places: ArrayLike, names: Sequence[str], **style: Any) -> None:
        labels = [self.lettering.literal(name) for name in names]
        axis.set_ticks(places, labels, **self.font, **style)

    def legend(self, **placing: Any) -> None:
        """List every labelled line on the axes, the models first."""
        entries = zip(*self.ax.get_legend_handles_labels(), strict=True)
        ordered = sorted(entries, key=lambda entry: entry[0] not in _series_lines)
        if not ordered:
            return
        size = SMALL - (len(ordered) > 6)
        if self.is_full and not placing:
            rows = (len(ordered) + 1) // 2
            floor = self.ax.get_ylim()[0]
            self.ax.set_ylim(floor, 1 + (1 - floor) * (0.06 + 0.075 * rows))
            size, placing = SMALL - 1, {"loc": "upper center", "ncols": 2, "borderaxespad": 0}
        look = {"loc": "best", "edgecolor": GRID, "framealpha": 0.9, "labelspacing": 0.35}
        look |= {"handlelength": 1.8, "handletextpad": 0.5, "columnspacing": 1}
        font = {"family": self.lettering.families, "size": size}
        self.ax.legend(*zip(*ordered, strict=True), prop=font, **{**look, **placing})

    def log_axis(self, name: Literal["x", "y"], low: float, high: float) -> None:
        """Make an axis logarithmic, or widen one that already is."""
        axis = getattr(self.ax, f"{name}axis")
        if axis.get_scale() == "log":
            shown = axis.get_view_interval()
            low, high = min(low, shown[0]), max(high, shown[1])
        self.ax.set(**{f"{name}scale": "log"})
        self.ax.set(**{f"{name}lim": (low, high)})
        steps = (1, 2, 5) if high / low < 150 else (1,)
        axis.set_major_locator(LogLocator(subs=steps, numticks=7))
        _plain_ticks(axis)

    def score_axis(self, scores: Floats, focus: float | None) -> None:
        scores = drawable(scores)
        scale = score_scale(scores, focus) if self.is_fresh else "linear"
        if scale == "log" and focus:
            start = min(float(np.quantile(scores[scores > 0], 0.01)), focus / 3)
            self.log_axis("x", start, float(scores.max()) * 1.1)
        elif scale == "logit":
            inner = scores[(scores > 0) & (scores < 1)]
            self.ax.set_xscale("logit", nonpositive="clip")
            self.ax.set_xlim(*np.quantile(inner, [0.01, 1]))
            self.ax.xaxis.set_major_locator(LogitLocator(nbins=5))
            _plain_ticks(self.ax.xaxis)


def _plain_ticks(axis: Axis) -> None:
    """0.001 reads better than a power of ten, and needs no slow mathematical typesetting."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.12g}".replace("e-0", "e-")))
    axis.set_minor_locator(NullLocator())
