"""What broke and when, and each signal period by period."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rarescore.analysis.monitor_alarms import FALSE_ALARMS, RUNS
from rarescore.analysis.monitoring import PeriodRow, Watch
from rarescore.report.charts import ALARM, Axis, Chart, Level, Named, Plot, markers, series
from rarescore.report.formats import formatted
from rarescore.report.report import Section
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import SUMMARY_ROWS, Writer

_SHARES = ("recall", "precision", "alert_rate", "tail_share")
_MOST_TICKS, _MOST_DOTS = 7, 60
# A summary lists only the latest periods.
_LATEST = 8


def _cell(signal: str, value: float) -> Cell:
    return Cell(value, "share" if signal in _SHARES else "figure")


def signal_plot(watch: Watch, signal: str) -> Plot:
    return Plot(partial(_signal_chart, signal), [(None, watch)])


def _signal_chart(signal: str, write: Writer, items: Named) -> Chart:
    watch = items[-1][1]
    periods = [row.period for row in watch.rows]
    x, y = np.arange(len(periods)), np.array([getattr(row, signal) for row in watch.rows])
    is_on = np.array([watch.is_on(signal, period) for period in periods])
    raised = [periods.index(alarm.period) for alarm in watch.alarms if alarm.signal == signal]
    is_psi = signal == "psi"
    level = watch.settings["tolerance"][signal] if is_psi else getattr(watch.reference, signal)
    marks: list[Any] = [
        series(0, x, y, "", marker="dot" * (len(x) <= _MOST_DOTS), width=1.2),
        Level(level, write("plot.psi_limit" if is_psi else "fact.reference")),
    ]
    if watch.settings["open_period"] and np.isfinite(y[-1]):
        marks.append(markers(x[-1], y[-1], write("plot.open_period"), marks[0].colour, "hollow"))
    if raised:
        marks.append(markers(x[is_on], y[is_on], write("plot.alarm_on"), ALARM))
        marks.append(markers(x[raised], y[raised], write("plot.alarm_raised"), ALARM, "ring"))
    ticks = x[:: -(-len(x) // _MOST_TICKS)]
    names, room = [periods[tick] for tick in ticks], max(0.5, len(x) / 40)
    across = Axis("", (-room, x[-1] + room), ticks=ticks, names=names, is_slanted=True)
    # From 0, or over a fixed span, so that noise does not look like a cliff.
    low, high = np.nanmin(np.r_[y, level]), np.nanmax(np.r_[y, level])
    limits: tuple[Any, Any] = (0, 1.15 * high or None)
    if signal == "roc_auc":
        limits = (min(low - 0.03, level - 0.15), min(high + 0.05, 1.01))
    up = Axis("", limits, style="percent" if signal in _SHARES else "")
    return Chart(write(f"column.{signal}"), across, up, marks)


@dataclass(frozen=True)
class AlarmsSection(Section):
    watch: Watch

    def metrics(self) -> Mapping[str, Any]:
        watch = self.watch
        counts = {"alarms": len(watch.active), "alarms_raised": len(watch.alarms)}
        counts |= {"periods": len(watch.rows), "periods_waiting": len(watch.waiting)}
        return counts | {name: getattr(watch.latest(name), name, np.nan) for name in watch.judged}

    def json(self) -> Mapping[str, Any]:
        watch = self.watch
        return {**watch.settings, "alarms": watch.alarms, "n_active_alarms": len(watch.active)}

    def facts(self, write: Writer) -> Mapping[str, str]:
        own = self.watch.settings
        days = {"first": own["reference_from"], "last": own["reference_until"]}
        facts = {"reference": write("word.days", **days), "per": write(f"period.{own['per']}")}
        if own["threshold"] is not None:
            edge = formatted(own["threshold"], "score")
            facts["threshold"] = write(f"word.from_{own['direction']}", threshold=edge)
        if own["labels_until"]:
            facts["labels_until"] = own["labels_until"]
        if own["stated_prevalence"]:
            facts["stated_prevalence"] = formatted(own["stated_prevalence"], "share")
        return facts

    def tables(self, write: Writer) -> Iterator[Table]:
        watch = self.watch
        alarms = [
            {
                "signal": write.cell(f"column.{alarm.signal}"),
                "raised": Cell(alarm.period),
                "since": Cell(alarm.since),
                "estimate": _cell(alarm.signal, alarm.value),
                "reference_value": _cell(alarm.signal, alarm.expected),
                "state": Cell(write("word.alarm_on"), "alarm")
                if alarm.active
                else write.cell("word.alarm_cleared", period=alarm.cleared),
            }
            for alarm in sorted(watch.alarms, key=lambda alarm: not alarm.active)
        ]
        yield write.table("alarms", alarms, "signal raised since estimate reference_value state")
        signals = [self._signal(write, name) for name in watch.judged]
        yield write.table("signals", signals, "signal reference_value latest per state")

    def _signal(self, write: Writer, name: str) -> dict[str, Cell]:
        watch, latest = self.watch, self.watch.latest(name)
        state = write.cell("word.no_alarm" if latest else "word.not_judged")
        if any(alarm.signal == name for alarm in watch.active):
            state = Cell(write("word.alarm_on"), "alarm")
        return {
            "signal": write.cell(f"column.{name}"),
            "reference_value": _cell(name, getattr(watch.reference, name)),
            "latest": _cell(name, getattr(latest, name, np.nan)),
            "per": Cell(latest and latest.period),
            "state": state,
        }

    def methods(self, write: Writer) -> Iterator[str]:
        yield write("method.monitoring", longest=RUNS[-1], chance=FALSE_ALARMS)
        tolerances = self.watch.settings["tolerance"].items()
        least = [write(f"tolerance.{name}", least=size) for name, size in tolerances]
        yield write("method.tolerances", changes=write("join.clauses").join(least))
        yield write("method.clearing")
        if (edge := self.watch.settings["tail_edge"]) is not None:
            scores = f"word.from_{self.watch.settings['direction']}"
            yield write("method.tail", scores=write(scores, threshold=formatted(edge, "score")))

    def paper(self, write: Writer) -> Iterator[str]:
        yield from self.methods(write)


@dataclass(frozen=True)
class PeriodsSection(Section):
    name = "monitoring"
    watch: Watch

    def json(self) -> Mapping[str, Any]:
        return {"reference": self.watch.reference, "periods": self.watch.rows}

    def plots(self) -> list[Plot]:
        return [signal_plot(self.watch, signal) for signal in self.watch.judged]

    def tables(self, write: Writer) -> Iterator[Table]:
        watch = self.watch
        is_summary = write.most_rows == SUMMARY_ROWS
        room = _LATEST if is_summary else (write.most_rows or len(watch.rows) + 1) - 1
        shown = watch.rows[-room:]
        rows = [self._cells(write, row) for row in (watch.reference, *shown)]
        labels = "labels n_positive" * (watch.reference.labels != "none")
        table = write.table("by_period", rows, f"per rows {labels} {' '.join(watch.judged)} alarms")
        if len(shown) < len(watch.rows):
            note = write("note.latest_periods", shown=len(shown), total=len(watch.rows))
            table = replace(table, notes=[note])
        yield table

    def _cells(self, write: Writer, row: PeriodRow) -> dict[str, Any]:
        is_reference = row is self.watch.reference
        return {
            **row._asdict(),
            **{name: _cell(name, getattr(row, name)) for name in self.watch.judged},
            "per": write.cell("fact.reference") if is_reference else Cell(row.period),
            "n_positive": Cell(None) if row.labels == "none" else row.n_positive,
            "labels": write.cell(f"labels.{row.labels}"),
            "alarms": Cell(row.alarms or None, "alarm"),
        }
