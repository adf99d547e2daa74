"""Charts of the classes themselves: the confusion matrix and the scores of each."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import PercentFormatter

from rarescore.output.formats import spell
from rarescore.output.palette import GREY, INK
from rarescore.output.plots.chart import SMALL, Chart, drawable
from rarescore.output.plots.lettering import short
from rarescore.output.views import ConfusionView, DistributionView

_SHADES = LinearSegmentedColormap.from_list("shades", ["#f4f8fb", "#7db7db", "#005a8e"])
_MOST_CLASSES_COUNTED = 10
_MOST_CLASSES_NAMED = 25


def confusion(chart: Chart, views: Sequence[ConfusionView]) -> None:
    """Matrices cannot be overlaid, so this draws the first. Shading is by share of the true
    class, or the rare class would always be blank."""
    view, words, ax = views[0], chart.words, chart.ax
    size = len(view.labels)
    totals = view.matrix.sum(axis=1, keepdims=True)
    shares = view.matrix / np.where(totals > 0, totals, 1)
    if size > _MOST_CLASSES_NAMED:
        ax.imshow(shares, cmap=_SHADES, vmin=0, vmax=1, aspect="auto")
    else:
        edges = np.arange(size + 1) - 0.5
        ax.pcolormesh(edges, edges, shares, cmap=_SHADES, vmin=0, vmax=1, ec="white", lw=1.5)
        ax.set_ylim(size - 0.5, -0.5)
        names = [short(label, 14) for label in view.labels]
        is_crowded = max(map(len, names)) * size > 32
        slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        chart.name_ticks(ax.xaxis, range(size), names, **slant)
        chart.name_ticks(ax.yaxis, range(size), names)
    if size <= _MOST_CLASSES_COUNTED:
        for (row, column), count in np.ndenumerate(view.matrix):
            share = shares[row, column]
            font = {**chart.font, "color": "white" if share > 0.65 else INK}
            font |= {"ha": "center", "va": "center"}
            text = spell(count, "count")
            if size > 2:
                ax.text(column, row, text, fontsize=min(SMALL, 290 / size / len(text)), **font)
                continue
            ax.text(column, row - 0.06, text, fontsize=13, fontweight="bold", **font)
            part = chart.lettering.literal(words("plot.of_class", share=share))
            ax.text(column, row + 0.12, part, fontsize=SMALL, **font)
    x_label = words("plot.predicted_class")
    if view.mark:
        x_label = words("join.qualified", text=x_label, qualifier=chart.mark_label(view.mark))
    chart.frame(words("plot.confusion"), x_label, words("plot.true_class"))
    chart.title(words("plot.confusion"), view.name and short(view.name, 20))
    ax.grid(False)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)


def distribution(chart: Chart, views: Sequence[DistributionView]) -> None:
    words, ax = chart.words, chart.ax
    is_alone = chart.is_fresh and len(views) == 1
    for view in views:
        outline = np.repeat(drawable(view.edges), 2)
        positives, negatives = (
            np.r_[0, np.repeat(shares, 2), 0] for shares in (view.positives, view.negatives)
        )
        positive, negative = (
            chart.named(view.name, words(f"plot.{side}_class", label=short(label)))
            for side, label in zip(("positive", "negative"), view.labels, strict=True)
        )
        line = chart.series(outline, positives, positive, linestyle="-", linewidth=1.3)
        colour = GREY if is_alone else line.get_color()
        chart.line(outline, negatives, negative, color=colour, linestyle=(0, (4, 1.5)), lw=1.3)
        if is_alone:
            ax.fill(outline, positives, color=line.get_color(), alpha=0.2, lw=0)
            ax.fill(outline, negatives, color=GREY, alpha=0.2, lw=0)
    # When one bin holds nearly a whole class, only a log axis shows the tail that gets flagged.
    tallest = max(max(view.negatives.max(), view.positives.max()) for view in views)
    if tallest > 0.6 or ax.get_yscale() == "log":
        shares = np.concatenate([np.r_[view.negatives, view.positives] for view in views])
        chart.log_axis("y", float(np.clip(shares[shares > 0].min() / 2, 1e-6, 0.005)), 1.3)
    else:
        ax.set_ylim(0, max(1.08 * tallest, 0 if chart.is_fresh else ax.get_ylim()[1]))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    chart.frame(words("plot.distribution"), words("plot.score"), words("plot.share_of_class"))
