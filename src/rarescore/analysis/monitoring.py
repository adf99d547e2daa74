"""Each period held against a reference: what broke, when, and whether it still is."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.findings import about_dropped_rows
from rarescore.analysis.monitor_alarms import FALSE_ALARMS, SIGNALS, Episode, episodes
from rarescore.analysis.monitor_periods import Schedule, Timeline, timeline
from rarescore.analysis.monitor_signals import measure
from rarescore.analysis.statements import Alarm, Finding, Statement, say
from rarescore.inputs.admission import Admitted, Provenance
from rarescore.inputs.checks import BLANK, CLUSTER, COUNT, LABEL, WEIGHT
from rarescore.inputs.rows import Batch

# With fewer in the reference, only a large fall can be told from its noise.
_ENOUGH_POSITIVES, _ENOUGH_CLUSTERS = 100, 20
_MOST_NAMED = 2


class PeriodRow(NamedTuple):
    """`labels` says which rows have them: "all", the "alerts", "some" or "none". Figures that
    need more are NaN. `alarms` counts those that are on.
    """

    period: str
    labels: str
    rows: int
    n_positive: int
    prevalence: float
    roc_auc: float
    average_precision: float
    recall: float
    precision: float
    oe_ratio: float
    alert_rate: float
    tail_share: float
    psi: float
    alarms: int


class AlarmRow(NamedTuple):
    """Raised in `period`, on the `value` of all the periods from `since`."""

    period: str
    signal: str
    value: float
    expected: float
    since: str
    cleared: str | None
    active: bool


@dataclass(frozen=True, eq=False)
class Watch:
    """It holds no rows. `judged` has, for each signal, the places of the periods that were tested.

    `settings` says how the periods were cut and measured, and `names` which columns were read.
    Signals are `withheld` if they fell as they would for labels that come late.
    """

    reference: PeriodRow
    rows: list[PeriodRow]
    alarms: list[AlarmRow]
    judged: Mapping[str, list[int]]
    findings: tuple[Finding, ...]
    settings: Mapping[str, Any]
    names: Mapping[str, Any]
    provenance: Provenance
    withheld: tuple[str, ...]

    @property
    def per(self) -> str:
        return self.settings["per"]

    @property
    def active(self) -> list[AlarmRow]:
        """The gravest first."""
        return sorted((alarm for alarm in self.alarms if alarm.active), key=_gravity)

    @property
    def waiting(self) -> list[PeriodRow]:
        """The periods that lack labels, where the reference has them."""
        return [row for row in self.rows if row.labels != "all" == self.reference.labels]

    def latest(self, signal: str) -> PeriodRow | None:
        return self.rows[self.judged[signal][-1]] if self.judged[signal] else None

    def is_on(self, signal: str, period: str) -> bool:
        return any(
            alarm.signal == signal and alarm.period <= period < (alarm.cleared or "~")
            for alarm in self.alarms
        )

    def when(self, period: str) -> Statement:
        return say("when.week" if self.per == "week" else "when.other", period=period)

    def verdict(self) -> Iterator[Statement]:
        if self.reference.roc_auc < 0.5:
            yield Alarm("alarm.reversed", {"roc_auc": self.reference.roc_auc})
        for alarm in self.active[:_MOST_NAMED]:
            yield Alarm("monitor.on", {"change": self._change(alarm), **self._timing(alarm)})
        cleared = [alarm for alarm in self.alarms if not alarm.active]
        count = len({place for places in self.judged.values() for place in places})
        if self.active:
            signals = [say(f"signal.{alarm.signal}") for alarm in self.active]
            yield say("monitor.still_on", count=len(signals), signals=signals)
        elif not count:
            yield say("monitor.nothing_judged")
        else:
            yield say("monitor.none_on" if cleared or self.withheld else "monitor.steady")
        if self.withheld:
            yield say("monitor.withheld", signals=[say(f"signal.{each}") for each in self.withheld])
        if cleared and not self.active:
            # One change raises several alarms, so the gravest of the latest speaks for them.
            last = max(cleared, key=attrgetter("cleared"))
            own = [each for each in cleared if (each.cleared or "") > last.since]
            alarm = min(own, key=_gravity)
            values = {"change": self._change(alarm), "cleared": self.when(alarm.cleared or "")}
            yield say("monitor.cleared", **values, **self._timing(alarm))
        if (unnamed := len(cleared) - (not self.active)) > 0:
            yield say("monitor.more_cleared", count=unnamed)
        if count:
            days = {key: self.settings[f"reference_{key}"] for key in ("from", "until")}
            yield say("monitor.scope", count=count, first=days["from"], last=days["until"])
        if "roc_auc" not in self.judged:
            yield say("monitor.no_ranking")
        elif self.waiting:
            first = self.when(self.waiting[0].period)
            yield say("monitor.waiting", count=len(self.waiting), first=first)

    def _change(self, alarm: AlarmRow) -> Statement:
        way = "rose" if alarm.value > alarm.expected else "fell"
        return say(f"change.{alarm.signal}", way=way, value=alarm.value, expected=alarm.expected)

    def _timing(self, alarm: AlarmRow) -> dict[str, Statement]:
        span = "one" if alarm.since == alarm.period else "several"
        ends = {"since": self.when(alarm.since), "raised": self.when(alarm.period)}
        return {"span": say(f"monitor.span_{span}", **ends)}


def watch(
    admitted: Admitted,
    schedule: Schedule,
    threshold: Any,
    prevalence: Any,
    tolerances: Mapping[str, float],
) -> Watch:
    (sample,), origin = admitted.samples, admitted.provenance
    if not admitted.class_rows[1]:  # no labels were given
        sample = replace(sample, rows=sample.rows.derive(BLANK, _every_row))
    cut = None if threshold is None else sample.scale.cut(threshold)
    line = timeline(sample, schedule, cut)
    measured = measure(line, origin, prevalence, cut, has_threshold=threshold is not None)
    series = {name: measured.series[name] for name in SIGNALS if name in measured.series}
    closed = slice(1, len(line.names) - line.is_open)
    judged = {n: 1 + np.flatnonzero(s.ratios[0].bottom[closed] > 0) for n, s in series.items()}
    found = [
        each
        for n, s in series.items()
        for each in episodes(s, judged[n], schedule.per, tolerances[n])
    ]
    late = [each for each in found if _may_be_late(each, line, series[each.signal].values[0])]
    found = sorted((each for each in found if each not in late), key=attrgetter("raised"))

    columns = dict.fromkeys(SIGNALS, np.full(len(line.names), np.nan))
    columns |= {name: each.values for name, each in series.items()}
    columns |= {"average_precision": measured.average_precision, "prevalence": measured.prevalence}
    reference, *rows = (_row(line, place, columns, found) for place in range(len(line.names)))
    origin = replace(origin, n_dropped=origin.n_dropped + line.n_undated)
    findings = list(_findings(line, reference, schedule))
    withheld = tuple(each.signal for each in late if each.cleared is None)
    if sample.cluster is not None:
        units = float(series["psi"].ratios[0].of([0]).units[0])
        findings += [Finding("few_clusters", {"effective": units})] * (units < _ENOUGH_CLUSTERS)
    settings = {
        "per": schedule.per,
        "reference_from": line.reference_days[0],
        "reference_until": line.reference_days[1],
        "labels_until": line.labels_until or line.stop,
        "open_period": line.names[-1] if line.is_open else None,
        "threshold": threshold,
        "tail_edge": measured.tail_edge,
        "direction": "lower" if sample.scale.lower else "higher",
        "stated_prevalence": prevalence,
        "pos_label": origin.pos_label,
        "tolerance": {name: tolerances[name] for name in series},
        "false_alarm_chance": FALSE_ALARMS,
    }
    keys = {"label": LABEL, "score": sample.score, "weight": WEIGHT, "cluster": CLUSTER}
    names = {role: origin.names.get(key) for role, key in (keys | {"count": COUNT}).items()}
    date = schedule.date if isinstance(schedule.date, str) else None
    return Watch(
        reference,
        rows,
        [_alarm(each, line.names, reference) for each in found],
        {name: (places - 1).tolist() for name, places in judged.items()},
        (*findings, *about_dropped_rows(origin.n_dropped)),
        settings,
        {"file": origin.file, **names, "date": date},
        origin,
        withheld,
    )


def _may_be_late(episode: Episode, line: Timeline, expected: float) -> bool:
    """Positives that are yet to be reported lower these two signals, and hardly move the others."""
    has_fallen = episode.signal in ("precision", "oe_ratio") and episode.value < expected
    return has_fallen and episode.raised >= line.unsettled


def _gravity(alarm: AlarmRow) -> int:
    return list(SIGNALS).index(alarm.signal)


def _every_row(batch: Batch) -> Any:
    return np.ones(batch.size, bool)


def _row(line: Timeline, place: int, columns: Mapping[str, Any], found: list[Episode]) -> PeriodRow:
    counts = line.counts[place]
    figures: dict[str, Any] = {name: float(values[place]) for name, values in columns.items()}
    on = sum(each.raised <= place < (each.cleared or np.inf) for each in found)
    sizes = int(counts.sum()), int(counts[..., 1].sum())
    return PeriodRow(line.names[place], line.labels[place], *sizes, alarms=on, **figures)


def _alarm(episode: Episode, names: list[str], reference: PeriodRow) -> AlarmRow:
    signal, since, raised, cleared, value = episode
    ended = None if cleared is None else names[cleared]
    expected = getattr(reference, signal)
    return AlarmRow(names[raised], signal, value, expected, names[since], ended, ended is None)


def _findings(line: Timeline, reference: PeriodRow, schedule: Schedule) -> Iterator[Finding]:
    if reference.roc_auc < 0.5:
        yield Finding("reference_reversed", {"roc_auc": reference.roc_auc})
    if line.stop:
        yield Finding("labels_stop", {"day": line.stop})
    elif schedule.is_list and line.labels_until is None:
        yield Finding("labels_assumed", {})
    if reference.labels != "all" and line.counts[:, 0].any():
        share = float(line.counts[0, 1].sum() / reference.rows)
        yield Finding("reference_unlabelled", {"share": share})
    elif reference.labels == "all":
        if reference.n_positive < _ENOUGH_POSITIVES:
            yield Finding("short_reference", {"rows": reference.n_positive})
        if partly := sum(own in ("alerts", "some") for own in line.labels[1:]):
            yield Finding("partly_labelled", {"count": partly})
        whole = [own == "all" for own in line.labels]
        if blanks := int(line.counts[whole, 1].sum()):
            yield Finding("stray_blanks", {"rows": blanks})
    if line.gaps:
        yield Finding("empty_periods", {"day": line.gaps[-1], "count": len(line.gaps)})
    if line.is_open:
        yield Finding("open_period", {"period": line.names[-1]})
