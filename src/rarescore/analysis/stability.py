"""Whether the scores have drifted from a reference sample. No labels are needed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.bands import MOST_GRADES, cuts_for
from rarescore.analysis.features import MOVED, Features, compared_bins, measure_features, shift_of
from rarescore.analysis.findings import about_dropped_rows
from rarescore.analysis.statements import Alarm, Finding, Statement, alarms, say
from rarescore.analysis.tails import Tail, about_tails, tails_of
from rarescore.arrays import Array
from rarescore.errors import InputError
from rarescore.inputs.admission import Admitted, Provenance
from rarescore.inputs.sample import Sample, on_one_scale
from rarescore.tally.order import cells_around
from rarescore.tally.planner import run
from rarescore.tally.quantile_bins import quantile_cuts
from rarescore.tally.sizes import sizes_of
from rarescore.tally.spread import Spread, spread_of
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.stability import psi_interval

USUAL_BINS = 10
_MOST_NAMED = 3


class StabilityBin(NamedTuple):
    """The scores above `lower`, up to and including `upper`. An open end is None."""

    bin: int
    lower: Any
    upper: Any
    reference_rows: float
    current_rows: float
    reference_share: float
    current_share: float
    psi: float


@dataclass(frozen=True, eq=False)
class Drift:
    """Each list of two holds the reference's value, then the current sample's."""

    bins: list[StabilityBin]
    samples: list[Sample]
    spreads: list[Spread]
    provenances: list[Provenance]
    threshold: float | None
    direction: str
    has_fixed_edges: bool
    features: Features

    @property
    def psi(self) -> float:
        return sum(row.psi for row in self.bins)

    @property
    def shift(self) -> Any:
        return shift_of(self.psi, is_clear=self.interval().low > 0)

    @cached_property
    def tails(self) -> list[Tail]:
        return tails_of(self.samples, self.threshold, self.direction)

    @property
    def n_dropped(self) -> int:
        return sum(provenance.n_dropped for provenance in self.provenances)

    def interval(self, level: float = 0.95) -> Interval:
        return psi_interval(self.psi, self.spreads[0], self.spreads[1], level)

    @property
    def findings(self) -> tuple[Finding, ...]:
        is_empty = np.array([spread.totals.sum(axis=1) == 0 for spread in self.spreads])
        is_empty &= ~is_empty.all(axis=0)
        own = [*about_tails(self.tails), *self.features.findings()]
        if is_empty.any():
            rows = np.array([spread.sizes.rows.sum() for spread in self.spreads])
            floor = float(0.5 / rows[is_empty.any(axis=1)].min())
            own.append(Finding("empty_bins", {"count": int(is_empty.sum()), "floor": floor}))
        return (*own, *about_dropped_rows(self.n_dropped))

    def verdict(self) -> Iterator[Statement]:
        grave, shift = alarms(self.findings), self.shift
        size = say(
            f"verdict.shift_{'elsewhere' if grave and shift == 'small' else shift}", psi=self.psi
        )
        if shift in MOVED:
            yield from (Alarm(size.code, size.values), *self._movement(), *grave, *self._moved())
        else:
            yield from (*grave, *self._moved(), size)
        yield say("verdict.psi_range", **vars(self.interval()))
        if (shifts := self.features.shifts) and not self.features.moved:
            unclear = sum(each.shift == "unclear" for each in shifts)
            yield say("features.steady", count=len(shifts))
            yield from [say("features.unclear", count=unclear)] * bool(unclear)
        yield say("features.limits" if shifts else "verdict.psi_limits")

    def _moved(self) -> Iterator[Statement]:
        moved = [
            say("features.named", feature=each.feature, psi=each.psi.estimate)
            for each in self.features.moved
        ]
        if moved:
            counts = {"count": len(moved), "total": len(self.features.shifts)}
            code = "features.alarm" if len(moved) <= _MOST_NAMED else "features.alarm_many"
            yield Alarm(code, {**counts, "moved": moved[:_MOST_NAMED]})

    def _movement(self) -> Iterator[Statement]:
        """Which way, if one, told at the edge where the running shares are furthest apart."""
        before, after = np.cumsum(
            [(row.reference_share, row.current_share) for row in self.bins], 0
        ).T
        gaps = after - before
        place = int(np.abs(gaps).argmax())
        is_one_way = (gaps * np.sign(gaps[place])).min() > -abs(gaps[place]) / 2
        way = "both_ways" if not is_one_way else "down" if gaps[place] > 0 else "up"
        shares = {"before": 1 - before[place], "after": max(1 - after[place], 0)}
        yield say(f"verdict.moved_{way}", edge=self.bins[place].upper, **shares)


def measure_drift(
    reference: Admitted,
    current: Admitted,
    bins: int | Array,
    threshold: float | None,
    direction: str,
    features: Sequence[Mapping[Any, object]] = (),
    categorical: Sequence[Any] = (),
) -> Drift:
    """Both were admitted with direction "lower", so that strictest first is lowest first.

    `bins` is a count or the scores' edges. `features` has each sample's further columns, by title.
    """
    samples = on_one_scale([*reference.samples, *current.samples], narrow=True)
    if not all(sizes_of(sample).totals.sum() for sample in samples):
        raise InputError("A sample has zero total weight. Give both samples some weight.")
    if isinstance(bins, int):
        count, cuts = bins, run(quantile_cuts(samples, bins, MOST_GRADES))
    else:
        count, cuts = USUAL_BINS, cuts_for(samples[0], bins)
    starts = np.arange(0, 2 * len(cuts) + 1, 2)
    spreads = [run(spread_of(own, run(cells_around(own, cuts)))).merged(starts) for own in samples]
    edges = samples[0].scale.scores(cuts).tolist()
    columns = range(1, len(starts) + 1), [None, *edges], [*edges, None]
    rows = list(map(StabilityBin, *columns, *compared_bins(samples, spreads)))
    moved = measure_features(samples, features, count, categorical) if features else Features()
    provenances, is_fixed = [reference.provenance, current.provenance], not isinstance(bins, int)
    return Drift(rows, samples, spreads, provenances, threshold, direction, is_fixed, moved)
