"""The sections and plots of a model watched over time."""

from __future__ import annotations

from functools import partial
from typing import Any

from rarescore.analysis.monitoring import Watch
from rarescore.report.report import Outline, Report
from rarescore.report.sections.monitoring import AlarmsSection, PeriodsSection, signal_plot
from rarescore.report.sections.source import SourceSection, selection

_CHARTS_A_ROW = 3


def monitoring_outline(watch: Watch) -> Outline:
    origin, periods = watch.provenance, PeriodsSection(watch)
    values: dict[str, Any] = {
        "n_reference": watch.reference.rows,
        "n_current": sum(row.rows for row in watch.rows),
        "n_dropped": origin.n_dropped,
        **selection(origin),
    }
    if origin.grades:
        (values["grades"],) = origin.grades.values()
    sections = [SourceSection(watch.names, values, watch.findings), AlarmsSection(watch), periods]
    plots = periods.plots()
    across = 2 if len(plots) == 4 else _CHARTS_A_ROW
    overview = [plots[start : start + across] for start in range(0, len(plots), across)]
    report = Report(
        "monitoring",
        tuple(watch.verdict()),
        sections,
        sections,
        origin.paths,
        overview,
        has_intervals=False,
    )
    each = {signal: partial(signal_plot, watch, signal) for signal in watch.judged}
    return Outline(lambda scope: report, each, origin.paths)
