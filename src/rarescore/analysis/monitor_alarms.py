"""The signals that are watched, and when each one's alarm goes on and off.

Whatever is decided in a period depends on the reference and the periods up to it, so later rows
cannot undo it.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.errors import InputError, option
from rarescore.measures.stability import SHIFTS, psi_shares, psi_terms
from rarescore.options import check_choice, checked_amount
from rarescore.uncertainty.departures import Family, Sums, strength

# The chance of any alarm in a year in which nothing changes.
FALSE_ALARMS = 0.05
# Each period is tested alone and pooled with those before it, in runs of these lengths.
RUNS = (1, 2, 3, 5, 8, 13)
# Runs overlap and share one reference, so a period adds fewer tests than it has runs. The
# simulation shows this number to be on the safe side.
_TESTS_A_PERIOD = 2
_PERIODS_A_YEAR = {"day": 366, "week": 53}
# An alarm clears once this little is left of its departure, or of the tolerance...
_LEFT_OF_DEPARTURE, _LEFT_OF_TOLERANCE = 0.25, 0.75
# ... in enough rows that the departure would have shown this strongly.
_CLEARING_STRENGTH = 1.2


class Signal(NamedTuple):
    """`budget` is its share of the false alarms, and `tolerance` the least departure that matters.

    A departure is a "fall", a "relative fall", a "factor" either way, or an "index".
    """

    family: Family
    budget: float
    departure: str
    tolerance: float


# The gravest first. The last two never go together, so the budgets add up to 1.
SIGNALS = {
    "roc_auc": Signal("mean", 0.45, "fall", 0.02),
    "recall": Signal("share", 0.15, "relative fall", 0.1),
    "precision": Signal("share", 0.15, "relative fall", 0.2),
    "oe_ratio": Signal("rate", 0.1, "factor", 1.25),
    "alert_rate": Signal("share", 0.1, "factor", 1.25),
    "tail_share": Signal("share", 0.1, "factor", 1.5),
    "psi": Signal("share", 0.05, "index", SHIFTS[0][0]),
}


class Series(NamedTuple):
    """A signal's sums in the reference and each period: one ratio, or one for each bin of PSI.

    That of ROC AUC is of the pairs in the wrong order. `rows` counts each period's rows.
    """

    signal: str
    ratios: Sequence[Sums]
    rows: Array

    @property
    def values(self) -> Floats:
        if self.signal != "psi":
            value = self.ratios[0].value
            return 1 - value if self.signal == "roc_auc" else value
        totals = np.column_stack([each.top for each in self.ratios])
        with np.errstate(invalid="ignore"):
            shares = np.array(list(map(psi_shares, totals, self.rows)))
        terms = psi_terms(shares[0], shares) * (totals[0] + totals > 0)
        return np.where(totals.any(axis=1), terms.sum(axis=1), np.nan)


class Episode(NamedTuple):
    """Places among the periods. The evidence runs from `since` up to `raised`."""

    signal: str
    since: int
    raised: int
    cleared: int | None
    value: float


def tolerances(given: Mapping[str, object]) -> dict[str, float]:
    """Every signal's, with the given ones in place of the usual."""
    if not isinstance(given, Mapping):
        raise InputError(f'{option("tolerance")} takes a dict, such as {{"roc_auc": 0.05}}.')
    found = {name: signal.tolerance for name, signal in SIGNALS.items()}
    for name, size in given.items():
        check_choice("tolerance", name, tuple(SIGNALS))
        found[name] = checked_amount("tolerance", size)
        if (found[name] <= 1) if SIGNALS[name].departure == "factor" else not found[name]:
            raise InputError(
                f"The tolerance of {name} is {size}. Give a factor over 1 for oe_ratio, "
                "alert_rate and tail_share, and a size over 0 for the others."
            )
    return found


def episodes(series: Series, judged: Array, per: str, least: float) -> Iterator[Episode]:
    """`judged` has the places of the periods that can be held against the reference."""
    tolerance = _as_departure(SIGNALS[series.signal], least)
    values, sizes, departures, strengths = _evidence(series, judged, per, tolerance)
    starts = np.arange(len(judged))[:, None] + 1 - np.array(RUNS)
    earliest, alarm = 0, None
    for now in range(len(judged)):
        if alarm:
            level = max(_LEFT_OF_DEPARTURE * departures[alarm], _LEFT_OF_TOLERANCE * tolerance)
            needed = sizes[alarm] * (_CLEARING_STRENGTH / strengths[alarm]) ** 2
            is_enough = (sizes[now] >= needed) | (np.array(RUNS) == RUNS[-1])
            is_quiet = np.maximum.accumulate(strengths[now]) <= 1
            is_back = (starts[now] > alarm[0]) & (departures[now] < level) & is_enough & is_quiet
            if is_back.any():
                yield _episode(series, judged, starts, values, alarm, int(judged[now]))
                earliest, alarm = starts[now, is_back.argmax()], None
        elif (found := strengths[now] * (starts[now] >= earliest)).max() > 1:
            alarm = now, int(found.argmax())
    if alarm:
        yield _episode(series, judged, starts, values, alarm, None)


def _episode(
    series: Series,
    judged: Array,
    starts: Array,
    values: Floats,
    alarm: tuple[int, int],
    cleared: int | None,
) -> Episode:
    since, raised = judged[[starts[alarm], alarm[0]]].tolist()
    return Episode(series.signal, since, raised, cleared, float(values[alarm]))


def _evidence(series: Series, judged: Array, per: str, tolerance: float) -> list[Floats]:
    """By last period and length of run: the value, its size, its departure, and the strength of
    the evidence, which is 0 within the tolerance.
    """
    signal = SIGNALS[series.signal]
    ratios = [Sums(*(_runs(each, judged) for each in sums)) for sums in series.ratios]
    values = series._replace(ratios=ratios, rows=_runs(series.rows, judged)).values
    departures = _departures(signal, values[1:], values[0])
    sides = 1 if signal.departure.endswith("fall") else 2
    tests = _PERIODS_A_YEAR.get(per, 12) * _TESTS_A_PERIOD * sides * len(ratios)
    chance = FALSE_ALARMS * signal.budget / tests
    strengths = np.zeros(len(departures))
    if len(past := np.flatnonzero(departures >= tolerance)):
        found = [
            strength(each.of([0]), each.of(past + 1), signal.family, chance) for each in ratios
        ]
        strengths[past] = np.max(found, axis=0)
    tables = values[1:], ratios[0].bottom[1:], departures, strengths
    return [each.reshape(len(RUNS), -1).T for each in tables]


def _runs(sums: Array, judged: Array) -> Array:
    """The reference's sums, then those of every run of each length, by its last period."""
    own = sums[judged]
    running, found = own.copy(), [sums[:1]]
    for length in range(1, RUNS[-1] + 1):
        if length in RUNS:
            found.append(running.copy())
        running[length:] += own[:-length]
    return np.concatenate(found)


def _departures(signal: Signal, values: Floats, expected: float) -> Floats:
    """On a scale on which noise shrinks with the root of the number of rows."""
    if signal.departure == "index":
        return np.sqrt(values)
    if signal.departure == "fall":
        return expected - values
    if signal.departure == "relative fall":
        return 1 - values / expected if expected else np.zeros(len(values))
    return _gap(values, expected)


def _as_departure(signal: Signal, tolerance: float) -> float:
    if signal.departure == "factor":
        return float(_gap(np.array(tolerance), 1.0))
    return tolerance**0.5 if signal.departure == "index" else tolerance


def _gap(values: Floats, expected: float) -> Floats:
    """Like the size of the ratio's logarithm, but finite at 0."""
    return np.abs(values - expected) / np.maximum(values + expected, np.finfo(float).tiny)
