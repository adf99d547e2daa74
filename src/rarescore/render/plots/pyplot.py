"""Figures for users. They go through pyplot, so that `plt.show()` and notebooks display them."""

from __future__ import annotations

from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rarescore.render.plots.draw import Drawing, fill_overview
from rarescore.render.plots.fonts import Fonts
from rarescore.report.charts import Plot
from rarescore.report.report import Report
from rarescore.report.writer import Writer

# What was last drawn on each set of axes. The artists are held weakly, as they hold their axes.
_drawn: WeakKeyDictionary[Axes, tuple[Plot, bool, WeakSet[Any]]] = WeakKeyDictionary()


def draw(plot: Plot, ax: Axes | None, label: str | None, write: Writer) -> Axes:
    """A chart of the same kind that is on `ax` already is drawn again, with these items added."""
    if label is not None:
        items = [(write.named(label, write.name(n)) if n else label, v) for n, v in plot.items]
        plot = plot._replace(items=items)
    if ax is None:
        ax = _figure(figsize=(4.8, 4.3), layout="constrained").add_subplot()
    earlier, was_log, artists = _drawn.get(ax, (plot, False, WeakSet()))
    if earlier.draw is plot.draw and (shown := [a for a in ax.get_children() if a in artists]):
        for artist in shown:
            artist.remove()
        plot = plot._replace(items=[*earlier.items, *plot.items])
        write.log_fpr |= was_log
    drawing = Drawing(ax, plot.chart(write), Fonts(write))
    drawing.legend()
    own = WeakSet(each for each in drawing.artists if not isinstance(each, tuple))
    _drawn[ax] = plot, write.log_fpr, own
    return ax


def overview(report: Report, label: str | None, lang: str, log_fpr: bool) -> Figure:
    write, figure = Writer(lang, report.field, log_fpr=log_fpr), _figure()
    fill_overview(figure, report, write, fonts := Fonts(write))
    if label is not None:
        figure.suptitle(fonts.literal(label), fontfamily=fonts.families)
    return figure


def _figure(**options: Any) -> Figure:
    from matplotlib import pyplot  # picks a backend, which drawing on given axes must not do

    return pyplot.figure(**options)
