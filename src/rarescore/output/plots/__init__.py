"""Figures for users. They go through pyplot, so that `plt.show()` and notebooks display them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rarescore.output.language import words_in
from rarescore.output.plots.chart import Chart
from rarescore.output.plots.lettering import Lettering
from rarescore.output.plots.panels import Panel, fill_overview
from rarescore.output.views import Report


def draw(
    kind: str,
    items: Sequence[Any],
    *,
    ax: Axes | None = None,
    lang: str = "en",
    log_fpr: bool = False,
) -> Axes:
    """Overlay the items on one chart, along with whatever earlier calls drew on `ax`."""
    lettering = Lettering(words_in(lang))
    if ax is None:
        ax = _pyplot_figure(figsize=(4.8, 4.3), layout="constrained").add_subplot()
    chart = Chart(ax, lettering, log_fpr=log_fpr)
    Panel(kind, items).paint(chart)
    chart.legend()
    return ax


def overview(report: Report, *, lang: str = "en", log_fpr: bool = False) -> Figure:
    """The main charts of a result in one figure."""
    lettering = Lettering(words_in(lang))
    figure = _pyplot_figure()
    fill_overview(figure, report, lettering, log_fpr)
    return figure


def _pyplot_figure(**options: Any) -> Figure:
    from matplotlib import pyplot  # picks a backend, which saving a file must not do

    return pyplot.figure(**options)
