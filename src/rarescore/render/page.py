"""The report as one offline HTML file."""

from __future__ import annotations

import math
from itertools import takewhile
from typing import Any

from rarescore import __version__
from rarescore.analysis.statements import Alarm
from rarescore.render.markup import templates
from rarescore.render.plots.export import own_settings
from rarescore.render.plots.inline import InlineChart, InlineCharts
from rarescore.report.report import Controls, Report, Section
from rarescore.report.writer import Writer

_MOST_ROWS, _MOST_UNFOLDED = 200, 20
_MOST_BESIDE = 8  # columns of a table that leaves room for a chart


def render(report: Report, lang: str, log_fpr: bool) -> bytes:
    write = Writer(lang, report.field, _MOST_ROWS, log_fpr=log_fpr)
    with own_settings():
        inline = InlineCharts(write)
        parts = [_part(section, write, inline) for section in report.every_section]
    facts = report.facts(write)
    page = templates.get_template("page.html").render(
        words=write,
        report=report,
        facts=facts,
        subject=" · ".join(facts[key] for key in ("file", "current", "score") if key in facts),
        opening=[table for part in parts if not part["name"] for table in part["tables"]],
        parts=[part for part in parts if part["name"]],
        alarms=list(takewhile(lambda each: isinstance(each, Alarm), report.verdict)),
        most_unfolded=_MOST_UNFOLDED,
        version=__version__,
    )
    return page.encode()


def _part(section: Section, write: Writer, inline: InlineCharts) -> dict[str, Any]:
    """Controls stand in for the tables of their section."""
    controls = section.controls(write)
    tables = [] if controls else [table for table in section.tables(write) if table.rows]
    charts = [plot.chart(write) for plot in section.plots()]
    is_beside = len(charts) == 1 and all(len(each.headings) <= _MOST_BESIDE for each in tables)
    return {
        "name": section.name,
        "lead": section.name and section.lead(write),
        "tables": tables,
        "charts": list(map(inline.draw, charts)),
        "is_beside": is_beside,
        # A lone chart above wide tables spans the page, but a phone needs the narrow one.
        "spanning": len(charts) == 1 and not is_beside and inline.draw(charts[0], columns=3),
        "controls": controls and _placed(controls, inline),
    }


def _placed(controls: Controls, inline: InlineCharts) -> dict[str, Any]:
    charts = {name: inline.draw(chart) for name, (chart, _) in controls.charts.items()}
    markers = {
        marker: _places(charts[name], *xy)
        for name, (_, own) in controls.charts.items()
        for marker, xy in own.items()
    }
    ax = charts["pr"].ax  # precision follows the prevalence, so the script places it
    precision = {
        "limits": ax.get_ylim(),
        "places": charts["pr"].places(0, ax.get_ylim())[1],
        "isLog": ax.get_yscale() == "log",
    }
    data = {**controls.data, "markers": markers, "precisionAxis": precision}
    return {"charts": charts, "readouts": controls.readouts, "data": data}


def _places(chart: InlineChart, x: Any, y: Any) -> list[tuple[float, float] | None]:
    """A marker's place at each stop, or None where it has none, as for an undefined precision."""
    places = zip(*chart.places(x, y), strict=True)
    return [None if math.isnan(across + down) else (across, down) for across, down in places]
