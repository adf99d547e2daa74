"""Whether the scores have drifted from a reference sample. No labels are needed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.bands import MOST_GRADES
from rarescore.analysis.findings import about_dropped_rows
from rarescore.analysis.statements import Alarm, Finding, Statement, alarms, say
from rarescore.analysis.tails import Tail, about_tails, tails_of
from rarescore.errors import InputError
from rarescore.inputs.admission import Admitted, Provenance
from rarescore.inputs.sample import Sample, on_one_scale
from rarescore.measures.stability import SHIFTS, psi_shares, psi_terms
from rarescore.tally.order import cells_around
from rarescore.tally.planner import run
from rarescore.tally.quantile_bins import quantile_cuts
from rarescore.tally.sizes import sizes_of
from rarescore.tally.spread import Spread, spread_of
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.stability import psi_interval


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

    @property
    def psi(self) -> float:
        return sum(row.psi for row in self.bins)

    @property
    def shift(self) -> Any:
        size = next(name for limit, name in SHIFTS if self.psi < limit)
        return size if size == "small" or self.interval().low > 0 else "unclear"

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
        own = about_tails(self.tails)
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
        if shift in ("moderate", "large"):
            yield from (Alarm(size.code, size.values), *self._movement(), *grave)
        else:
            yield from (*grave, size)
        yield from (say("verdict.psi_range", **vars(self.interval())), say("verdict.psi_limits"))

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
    reference: Admitted, current: Admitted, bins: int, threshold: float | None, direction: str
) -> Drift:
    """Both were admitted with direction "lower", so that strictest first is lowest first."""
    samples = on_one_scale([*reference.samples, *current.samples], narrow=True)
    if not all(sizes_of(sample).totals.sum() for sample in samples):
        raise InputError("A sample has zero total weight. Give both samples some weight.")
    cuts = run(quantile_cuts(samples, bins, MOST_GRADES))
    spreads, rows, shares, counted = [], [], [], []
    for sample in samples:
        spread = run(spread_of(sample, run(cells_around(sample, cuts))))
        spreads.append(spread.merged(np.arange(0, 2 * len(cuts) + 1, 2)))
        totals = spreads[-1].totals.sum(axis=1)
        rows.append((totals.astype(int) if sample.weight is None else totals).tolist())
        shares.append(totals / totals.sum())
        counted.append(psi_shares(totals, spread.sizes.rows.sum()))
    terms = psi_terms(*counted) * (shares[0] + shares[1] > 0)
    edges = samples[0].scale.scores(cuts).tolist()
    numbers = np.array([*shares, terms]).tolist()
    columns = range(1, len(terms) + 1), [None, *edges], [*edges, None], *rows, *numbers
    provenances = [reference.provenance, current.provenance]
    return Drift(
        list(map(StabilityBin, *columns)), samples, spreads, provenances, threshold, direction
    )
