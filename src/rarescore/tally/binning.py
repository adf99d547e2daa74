"""Further columns of a sample as codes into named bins.

A column holds numbers if its type is an integer, a float or a decimal or, in a file, if its first
values read as numbers. It holds dates if its type is a date or a time, or its text is like
2024-01-31. Anything else holds categories: text, booleans, and categoricals whatever their values.

Each category is a bin, and so is each period of dates. Numbers are cut at fixed edges or at
quantiles of the population's weight (see `quantile_bins`). The last bin is always that of the
missing values. Any bin may be empty.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, Context, Decimal
from functools import partial
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from rarescore.arrays import Array, Bools
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.kinds import Kind, Reading
from rarescore.inputs.names import natural_order, of_one_type
from rarescore.inputs.rows import Batch, Derive
from rarescore.inputs.sample import Sample, Scale
from rarescore.options import checked_count
from rarescore.tally.planner import Plan, known, run, together
from rarescore.tally.quantile_bins import quantile_cuts, ranges_in_all

MOST_BINS, MOST_CATEGORIES = 1000, 20_000
# Comparing with so few edges in turn is quicker than searching them.
_FEW_EDGES = 32

Bins = int | Sequence[float] | Array


class Bin(NamedTuple):
    """`name` is a category, a period, a lone number, a range as text, or None for the missing.

    A bin of numbers holds those above `lower`, up to and including `upper`. An open end is None.
    """

    name: Any
    lower: float | None = None
    upper: float | None = None


class Binned(NamedTuple):
    """`batch[key]` gives each row's place in `bins`. Numbers and periods are in ascending order."""

    title: Any
    key: str
    kind: Literal["number", "period", "category"]
    bins: list[Bin]


def binned(
    sample: Sample,
    columns: Mapping[Any, object],
    bins: Bins | Mapping[Any, Bins] | None = 5,
    *,
    per: str | None = "month",
    kinds: Mapping[Any, Kind] = {},
) -> tuple[Sample, list[Binned]]:
    """The sample with the columns added, all from one reading, and their bins.

    `columns` has each one's name or values, by title. `bins` is a count or the edges, for all or by
    title. Numbers without `bins` are categories, and so are dates without `per`. `kinds` overrules
    what a column seems to hold.
    """
    (sample,), found = binned_alike([sample], [columns], bins, per=per, kinds=kinds)
    return sample, found


def binned_alike(
    samples: Sequence[Sample],
    columns: Sequence[Mapping[Any, object]],
    bins: Bins | Mapping[Any, Bins] | None,
    *,
    few: int = 0,
    per: str | None = "month",
    kinds: Mapping[Any, Kind] = {},
) -> tuple[list[Sample], list[Binned]]:
    """The same for several samples, which share their bins. The first gives the quantiles.

    With at most `few` distinct numbers, or no more than there are bins, each is a bin.
    """
    given = bins if isinstance(bins, Mapping) else dict.fromkeys(columns[0], bins)
    cuts = {title: checked_bins(own) for title, own in given.items() if own is not None}
    taken = max(len(sample.rows.derived) for sample in samples)
    keys = {title: f"column {place}" for place, title in enumerate(columns[0], taken)}
    unknown = [title for title in keys if title not in kinds and (title in cuts or per)]
    seen = [
        sample.rows.table.kinds({keys[title]: own[title] for title in unknown}) if unknown else {}
        for sample, own in zip(samples, columns, strict=True)
    ]
    ways = {}
    for title, key in keys.items():
        each = {kinds.get(title) or own.get(key, "category") for own in seen}
        ways[title] = _way(title, each - {"empty"}, per, has_bins=title in cuts)
    read = [
        sample.rows.with_columns({keys[t]: way._replace(column=own[t]) for t, way in ways.items()})
        for sample, own in zip(samples, columns, strict=True)
    ]
    rows = [own for own, _ in read]
    samples = [sample.with_columns(rows=own) for sample, own in zip(samples, rows, strict=True)]
    plans = [
        known(_categories(key, [names[key] for _, names in read]))
        if ways[title].limit
        else _numbers(samples, key, np.dtype(ways[title].dtype), cuts[title], few)
        for title, key in keys.items()
    ]
    found = []
    for (title, way), (own, coders) in zip(ways.items(), run(together(*plans)), strict=True):
        key = f"binned {keys[title]}"
        rows = [each.derive(key, coder) for each, coder in zip(rows, coders, strict=True)]
        kind: Any = "period" if way.per else "category" if way.limit else "number"
        found.append(Binned(title, key, kind, [*own, Bin(None)]))
    return [replace(one, rows=own) for one, own in zip(samples, rows, strict=True)], found


def checked_bins(bins: Any, keyword: str = "bins") -> int | Array:
    """A count of bins, or their ascending edges."""
    if isinstance(bins, Real):
        return checked_count(keyword, bins, 2, MOST_BINS)
    is_nested = isinstance(bins, list | tuple) and any(map(np.ndim, bins))
    edges = np.asarray(None if is_nested else bins)
    is_usable = edges.dtype.kind in "fiu" and edges.ndim == 1 and len(edges) < MOST_BINS
    if not is_usable or np.isnan(edges).any() or not np.isfinite(edges).any():
        raise InputError(
            f"{option(keyword)} must be a count, or a list of 1 to {MOST_BINS - 1:,} edges."
        )
    return np.unique(edges[np.isfinite(edges)])


def range_name(lower: float | None, upper: float | None) -> str:
    """Such as "<= 10", "(10, 20]" or "> 20"."""
    low, high = (repr(end).removesuffix(".0") for end in (lower, upper))
    return f"<= {high}" if lower is None else f"> {low}" if upper is None else f"({low}, {high}]"


def _way(title: Any, kinds: set[Kind], per: str | None, *, has_bins: bool) -> Reading:
    """How to read a column that is of these kinds in the several samples."""
    what = title if title == "segments" else f"values of {quoted(title)}"
    if has_bins and kinds <= {"float32", "float64"}:
        return Reading(None, what, dtype=min(kinds, default="float64"))
    return Reading(None, what, MOST_CATEGORIES, per if kinds == {"date"} else None)


def _categories(key: str, each_names: list[list[Any]]) -> tuple[list[Bin], list[Derive]]:
    typed = iter(of_one_type([name for names in each_names for name in names]))
    each_names = [[next(typed) for _ in names] for names in each_names]
    every = list(dict.fromkeys(name for own in each_names for name in own if name is not None))
    # Each sample's names are in order already: the natural one, or one that the user stated.
    if len(each_names) > 1 and all(own == sorted(own, key=natural_order) for own in each_names):
        every.sort(key=natural_order)
    place = {name: code for code, name in enumerate([*every, None])}
    kind = np.min_scalar_type(len(every))
    codes = [np.array([place[name] for name in names], kind) for names in each_names]
    return list(map(Bin, every)), [partial(_recoded, key, own) for own in codes]


def _recoded(key: str, codes: Array, batch: Batch) -> Array:
    return codes.take(batch[key])


def _numbers(
    samples: Sequence[Sample], key: str, dtype: np.dtype[Any], bins: int | Array, few: int
) -> Plan[tuple[list[Bin], list[Derive]]]:
    lone: dict[int, Any] = {}
    if isinstance(bins, int):
        scale, is_known = Scale(dtype, lower=True), partial(_is_known, key)
        own = [
            sample.with_columns(rows=sample.rows.where(is_known), score=key, scale=scale)
            for sample in samples
        ]
        edges, lone = yield from _quantile_edges(own, bins, max(few, bins))
    else:
        edges = bins.tolist()
    ends = enumerate(zip([None, *edges], [*edges, None], strict=True))
    found = [Bin(lone.get(place, range_name(*both)), *both) for place, both in ends]
    with np.errstate(over="ignore"):
        return found, [partial(_placed, key, np.array(edges, dtype))] * len(samples)


def _quantile_edges(
    samples: Sequence[Sample], bins: int, few: int
) -> Plan[tuple[list[float], dict[int, Any]]]:
    """The edges, in as few digits as part the same rows, and the value of each bin that has one."""
    cuts = yield from quantile_cuts(samples, bins, few)
    occupied, *ends = yield from ranges_in_all(samples, cuts)
    highest, lowest = (samples[0].scale.scores(each)[occupied] for each in ends)
    _, starts = np.unique(np.flatnonzero(occupied) // 2, return_index=True)
    if not len(starts):
        return [], {}
    lowest, highest = np.minimum.reduceat(lowest, starts), np.maximum.reduceat(highest, starts)
    lone = {place: _plain(lowest[place]) for place in np.flatnonzero(lowest == highest).tolist()}
    edges = list(map(_shortest_between, highest[:-1], lowest[1:]))
    return edges, lone if edges or lone else {0: f"[{_plain(lowest[0])}, {_plain(highest[0])}]"}


def _shortest_between(least: Any, beyond: Any) -> float:
    """The number with the fewest digits from `least` up to, but short of, `beyond`."""
    for digits in range(1, 17):
        edge = float(Context(digits, ROUND_CEILING).plus(Decimal(str(least))))
        with np.errstate(over="ignore"):
            if least <= type(least)(edge) < beyond:
                return edge
    return float(least)


def _plain(value: Any) -> float:
    number = float(str(value))  # 0.1, and not a float32's 0.10000000149
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _is_known(key: str, batch: Batch) -> Bools:
    return ~np.isnan(batch[key])


def _placed(key: str, edges: Array, batch: Batch) -> Array:
    values = batch[key]
    if len(edges) > _FEW_EDGES:
        codes = edges.searchsorted(values).astype(np.uint16)
    else:
        codes = np.zeros(len(values), np.uint8)
        for edge in edges:
            codes += (values > edge).view(np.uint8)
    codes[np.isnan(values)] = len(edges) + 1
    return codes
