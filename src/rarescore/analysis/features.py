"""How far further columns have moved between two samples, with one error rate for them all."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.bands import MOST_GRADES
from rarescore.analysis.pairs import SIGNIFICANT
from rarescore.analysis.statements import Finding
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.sample import Sample
from rarescore.measures.stability import SHIFTS, psi_shares, psi_terms
from rarescore.tally.binning import MOST_BINS, Binned, binned_alike
from rarescore.tally.grades import by_grade
from rarescore.tally.planner import run, together
from rarescore.tally.spread import Spread
from rarescore.uncertainty.differences import holm
from rarescore.uncertainty.homogeneity import p_of_no_change
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.stability import psi_interval

MOVED = ("moderate", "large")
# A pass holds up to 16 MB of clusters' totals for each column that shares it.
_MOST_CLUSTERED_AT_ONCE = 16


class FeatureBin(NamedTuple):
    """`bin` is None for the missing values. Numbers are above `lower`, up to `upper`."""

    feature: Any
    bin: Any
    lower: float | None
    upper: float | None
    reference_rows: float
    current_rows: float
    reference_share: float
    current_share: float
    psi: float


class FeatureShift(NamedTuple):
    """The shares are those of `bin`, which adds most to the index among those that grew."""

    feature: Any
    kind: str
    psi: Interval
    p_value: float
    p_adjusted: float
    shift: str
    bin: Any
    reference_share: float
    current_share: float


class Features(NamedTuple):
    """The furthest moved first."""

    shifts: Sequence[FeatureShift] = ()
    bins: Mapping[Any, list[FeatureBin]] = {}

    @property
    def moved(self) -> list[FeatureShift]:
        return [each for each in self.shifts if each.shift in MOVED]

    @property
    def every_bin(self) -> list[FeatureBin]:
        return [row for rows in self.bins.values() for row in rows]

    def findings(self) -> list[Finding]:
        shown = ("feature", "bin", "reference_share", "current_share", "p_adjusted")
        return [
            Finding(
                "feature_shift",
                {"psi": each.psi.estimate, **{key: getattr(each, key) for key in shown}},
                "missing" * (each.bin is None),
            )
            for each in self.moved
        ]


def shift_of(psi: float, *, is_clear: bool) -> str:
    """Its customary size, which past the first limit needs a rejected test of no change."""
    size = next(name for limit, name in SHIFTS if psi < limit)
    return size if size == "small" or is_clear else "unclear"


def compared_bins(samples: Sequence[Sample], spreads: Sequence[Spread]) -> list[list[Any]]:
    """Columns of the two samples' rows, their shares, and each bin's part of the index."""
    rows, shares, counted = [], [], []
    for sample, spread in zip(samples, spreads, strict=True):
        totals = spread.totals.sum(axis=1)
        rows.append((totals.astype(int) if sample.weight is None else totals).tolist())
        shares.append(totals / totals.sum())
        counted.append(psi_shares(totals, spread.sizes.rows.sum()))
    terms = psi_terms(*counted) * (shares[0] + shares[1] > 0)
    return [*rows, *np.array([*shares, terms]).tolist()]


def measure_features(
    samples: Sequence[Sample],
    columns: Sequence[Mapping[Any, object]],
    bins: int,
    categorical: Sequence[Any],
) -> Features:
    kinds: Any = dict.fromkeys(categorical, "category")
    coded, found = binned_alike(samples, columns, bins, few=MOST_GRADES, kinds=kinds)
    for column in found:
        if len(column.bins) > MOST_BINS + 1:
            raise InputError(
                f"{quoted(column.title)} has more than {MOST_BINS:,} categories, too many for a "
                f"stability index. Group them, or leave it out of {option('features')}."
            )
    spreads = _spreads(samples, coded, found)
    p_values = [p_of_no_change(*both) for both in spreads]
    shifts, tables = [], {}
    for column, both, p, adjusted in zip(found, spreads, p_values, holm(p_values), strict=True):
        every = zip(column.bins, *compared_bins(samples, both), strict=True)
        rows = [FeatureBin(column.title, *own, *figures) for own, *figures in every]
        tables[column.title] = [row for row in rows if row.reference_rows or row.current_rows]
        shifts.append(_shift(column, tables[column.title], both, p, float(adjusted)))
    shifts.sort(key=lambda each: -each.psi.estimate)
    return Features(shifts, {each.feature: tables[each.feature] for each in shifts})


def _spreads(
    samples: Sequence[Sample], coded: Sequence[Sample], columns: Sequence[Binned]
) -> list[list[Spread]]:
    at_once = len(columns) if samples[0].cluster is None else _MOST_CLUSTERED_AT_ONCE
    plans = [
        together(
            *(by_grade(*own, each.key, len(each.bins)) for own in zip(samples, coded, strict=True))
        )
        for each in columns
    ]
    rounds = (plans[start : start + at_once] for start in range(0, len(plans), at_once))
    return [both for own in rounds for both in run(together(*own))]


def _shift(
    column: Binned, rows: list[FeatureBin], spreads: list[Spread], p: float, adjusted: float
) -> FeatureShift:
    psi = sum(row.psi for row in rows)
    interval = psi_interval(psi, spreads[0], spreads[1], 0.95)
    if p >= SIGNIFICANT:  # rare categories raise the index by more than its interval allows for
        interval = Interval(psi, 0.0, interval.high, interval.level, interval.method)
    most = max(rows, key=lambda row: (row.current_share > row.reference_share, row.psi))
    shift = shift_of(psi, is_clear=adjusted < SIGNIFICANT)
    shares = most.reference_share, most.current_share
    return FeatureShift(column.title, column.kind, interval, p, adjusted, shift, most.bin, *shares)
