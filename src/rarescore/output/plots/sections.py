"""Charts of a document's sections: gains, lift, reliability, net benefit and stability."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rarescore.output.formats import spell, to_float
from rarescore.output.palette import COLOURS, GREY
from rarescore.output.plots.chart import UNIT_RANGE, Chart
from rarescore.output.plots.lettering import short
from rarescore.output.views import Band, Document, Floats

Named = Sequence[tuple[str | None, Any]]
_MOST_DOTS = 40
_MOST_BINS_NAMED = 12


def column(rows: Sequence[Document], key: str) -> Floats:
    return np.array([to_float(row[key]) for row in rows])


def dots(count: int) -> dict[str, Any]:
    """Line style that shows each row of a short table."""
    return {"marker": "o" if count <= _MOST_DOTS else "", "markersize": 3.5}


def _label(chart: Chart, name: str | None) -> str:
    return chart.words("column.model") if name is None else short(name)


def _band(x: Floats, rows: Sequence[Document], key: str) -> Band:
    return Band(x, column(rows, f"{key}_low"), column(rows, f"{key}_high"))


def gains(chart: Chart, items: Named) -> None:
    words = chart.words
    start = dict.fromkeys(["cumulative_share", "capture", "capture_low", "capture_high"], 0)
    for name, bands in items:
        rows = [start, *bands]
        share = column(rows, "cumulative_share")
        line = chart.series(share, column(rows, "capture"), _label(chart, name), **dots(len(rows)))
        chart.band(_band(share, rows, "capture"), line, labelled=chart.is_fresh and len(items) == 1)
    chart.reference([0, 1], [0, 1], words("plot.chance"))
    chart.ax.set(xlim=UNIT_RANGE, ylim=UNIT_RANGE)
    for axis in (chart.ax.xaxis, chart.ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    chart.frame(words("plot.gains"), words("plot.rows_flagged"), words("plot.positives_caught"))


def lift(chart: Chart, items: Named) -> None:
    words = chart.words
    for name, rows in items:
        band = np.arange(1.0, len(rows) + 1)
        line = chart.series(band, column(rows, "lift"), _label(chart, name), **dots(len(rows)))
        chart.band(_band(band, rows, "lift"), line, labelled=chart.is_fresh and len(items) == 1)
    chart.level(1, words("plot.chance"))
    chart.ax.set_ylim(bottom=0, auto=None)
    chart.ax.xaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
    chart.frame(words("plot.lift"), words("plot.riskiest_band"), words("column.lift"))


def reliability(chart: Chart, items: Named) -> None:
    """Where most probabilities are small, both axes are logarithmic."""
    words, ax = chart.words, chart.ax
    rows = [row for _, section in items for row in section["table"]]
    expected = column(rows, "expected")
    values = np.r_[expected, column(rows, "observed"), column(rows, "observed_high")]
    top = float(np.nanmax(values))
    is_log = ax.get_xscale() == "log" or (chart.is_fresh and np.median(expected) < 0.1 * top)
    if is_log:
        floor = max(float(values[values > 0].min()) / 2, top * 1e-7)
        chart.log_axis("x", floor, top * 1.5)
        chart.log_axis("y", floor, top * 1.5)
    else:
        top = max(top * 1.04, 0 if chart.is_fresh else ax.get_xlim()[1])
        ax.set(xlim=(-0.02 * top, top), ylim=(-0.02 * top, top))
    # Zero has no place on a log axis, so it is drawn at the edge.
    edge = ax.get_ylim()[0] * 1.25 if is_log else 0
    for name, section in items:
        table = section["table"]
        x, observed = np.maximum(column(table, "expected"), edge), column(table, "observed")
        is_empty = (observed == 0) & is_log
        shown = np.where(is_empty, np.nan, observed)
        line = chart.series(x, shown, _label(chart, name), marker="o", markersize=4, linewidth=1.3)
        limits = _band(x, table, "observed")
        ax.vlines(x, np.maximum(limits.low, edge), limits.high, line.get_color(), lw=1, alpha=0.55)
        if is_empty.any():
            look = {"marker": "v", "markersize": 4.5, "linestyle": "none", "mfc": "white"}
            label = chart.once(words("plot.none_observed"))
            chart.line(x[is_empty], [edge] * is_empty.sum(), label, color=line.get_color(), **look)
    chart.reference([1e-300, 1], [1e-300, 1], words("plot.perfect"))
    chart.frame(
        words("plot.calibration"), words("plot.predicted_risk"), words("plot.observed_rate")
    )


def net_benefit(chart: Chart, items: Named) -> None:
    words = chart.words
    top = 0 if chart.is_fresh else chart.ax.get_ylim()[1]
    for name, rows in items:
        risk = column(rows, "threshold")
        line = chart.series(risk, column(rows, "model"), _label(chart, name), **dots(len(rows)))
        band, treat_all = _band(risk, rows, "model"), column(rows, "treat_all")
        chart.band(band, line, labelled=chart.is_fresh and len(items) == 1)
        chart.reference(risk, treat_all, words("column.treat_all"), linestyle=(0, (4, 1.5)))
        top = max(top, 1.1 * np.nanmax(np.r_[band.high, treat_all, 0]))
        if chart.is_fresh and risk.min() > 0 and np.median(risk) < 0.15 * risk.max():
            chart.log_axis("x", risk.min() / 1.2, risk.max() * 1.2)
    if chart.ax.get_xscale() == "linear":
        chart.ax.locator_params("x", nbins=5)
    chart.level(0, words("column.treat_none"))
    # Treating all plunges far below zero, where nothing is of interest.
    if top > 0:
        chart.ax.set_ylim(-0.25 * top, top)
    chart.frame(words("plot.net_benefit"), words("column.risk_threshold"), words("plot.benefit"))


def stability(chart: Chart, documents: Sequence[Document]) -> None:
    document, words, ax = documents[0], chart.words, chart.ax
    rows = document["table"]
    places = np.arange(1, len(rows) + 1)
    for side, shift, colour in (("reference", -0.2, "#b5b5b5"), ("current", 0.2, COLOURS[0])):
        label = chart.lettering.literal(words(f"fact.{side}"))
        ax.bar(places + shift, column(rows, f"{side}_share"), 0.4, color=colour, label=label)
    x_label = words("column.bin")
    if 1 < len(rows) <= _MOST_BINS_NAMED:
        edges = [spell(row["upper"], "score") for row in rows[:-1]]
        slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        chart.name_ticks(ax.xaxis, places[:-1] + 0.5, edges, **slant)
        x_label = words("plot.bin_edges")
    ax.margins(y=0.2)
    ax.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    chart.frame(words("plot.stability", psi=document["psi"]), x_label, words("plot.share_of_rows"))


def contributions(chart: Chart, documents: Sequence[Document]) -> None:
    rows, words = documents[0]["table"], chart.words
    chart.ax.bar(np.arange(1, len(rows) + 1), column(rows, "psi"), 0.7, color=GREY)
    chart.ax.xaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
    chart.frame(words("plot.contributions"), words("plot.lowest_bin"), words("column.psi"))
