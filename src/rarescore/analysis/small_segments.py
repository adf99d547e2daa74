"""The figures of many small segments at once, by the formulas that serve one.

Segments with about as many cuts lie side by side along a second axis, as bootstrap replicates do.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from rarescore.analysis.division import Division
from rarescore.arrays import Array, Floats, ratio
from rarescore.inputs.remote import RemoteTable
from rarescore.measures.confusion import RATES, Confusion
from rarescore.measures.ranking import COMPARED
from rarescore.tally.groups import FlaggedRowsByGroup, all_rows
from rarescore.tally.planner import ask, run
from rarescore.tally.side_by_side import side_by_side
from rarescore.tally.sizes import Sizes
from rarescore.tally.within_groups import tallies_side_by_side, tally_within_groups
from rarescore.uncertainty import ranking
from rarescore.uncertainty.many_rankings import designed_estimates, plain_estimates
from rarescore.uncertainty.rates import cells_of_share, lower_share, shares_with_limits

# Beyond these, the work on each segment's rows outweighs that of taking the segments in turn.
_FEWEST_SEGMENTS, _MOST_ROWS_EACH = 6, 20_000
_MOST_CLUSTERED_ROWS_EACH = 1000
_MOST_STREAMED_ROWS = 1 << 22


def are_small(division: Division) -> bool:
    rows, count = division.whole.rows, len(division.codes)
    fits = not rows.table.streamed or rows.size <= _MOST_STREAMED_ROWS
    is_here = fits and not isinstance(rows.table, RemoteTable)
    most_each = _MOST_ROWS_EACH if division.whole.cluster is None else _MOST_CLUSTERED_ROWS_EACH
    is_many = count >= max(_FEWEST_SEGMENTS, rows.size / most_each)
    return is_here and is_many


def ranking_limits(division: Division, tail: float) -> Iterator[tuple[Array, Floats]]:
    """Some segments' codes, and their figures by segment, metric, and estimate, low and high.

    Segments with one class are left out, and so are those with so many cuts that they are thinned.
    """
    whole, counts = division.whole, division.counts
    rows = run(all_rows(whole, division.key))
    columns = whole.positives(rows), whole.scores(rows), whole.given_weights(rows)
    grouped = tally_within_groups(rows[division.key], len(counts), *columns)
    for own, tally in tallies_side_by_side(grouped, ranking.MOST_CUTS):
        yield own, _limits(plain_estimates(tally, whole.negative_factor, COMPARED), tail)


def designed_limits(
    division: Division, cut: Any, rates: tuple[str, ...], tail: float
) -> Iterator[tuple[Array, Floats, Sizes]]:
    """The same under weights or clusters, with the rates after the metrics, and the sizes.

    A segment with one class has the rates alone.
    """
    whole, key = division.whole, division.key
    rows = run(all_rows(whole, key))
    for each in side_by_side(whole, rows, key, division.counts, ranking.MOST_CUTS):
        spread, cells = each.spread_at(cut), map(cells_of_share, rates)
        shares = [shares_with_limits(spread, a[:, None], b[:, None], tail) for a, b in cells]
        limits = np.stack(shares, axis=1)
        if each.n_cuts[0]:
            limits = np.hstack([_limits(designed_estimates(each, COMPARED), tail), limits])
        yield each.codes, limits, each.sizes


def _limits(estimates: dict[str, ranking.Estimate], tail: float) -> Floats:
    limits = [(each.value, *each.limits(tail)) for each in estimates.values()]
    return np.moveaxis(np.array(limits), -1, 0)


def rate_limits(division: Division, cut: Any, rates: tuple[str, ...], tail: float) -> Floats:
    """By code, rate, and estimate, low and high."""
    whole, counts = division.whole, division.counts
    fp, tp = run(ask(whole, FlaggedRowsByGroup(division.key, len(counts), cut))).T
    rows = Confusion.of(tp, fp, counts[:, 1], counts[:, 0])._asdict()
    negative = np.where(counts[:, 0], whole.negative_factor, 1.0)
    units = dict.fromkeys(["fp", "tn"], negative) | dict.fromkeys(["tp", "fn"], 1.0)
    found = []
    for rate in rates:
        part, rest = ((rows[cell] * units[cell], units[cell]) for cell in RATES[rate].share or ())
        share = ratio(part[0], part[0] + rest[0])
        low, high = lower_share(*part, *rest, tail), 1 - lower_share(*rest, *part, tail)
        found.append((share, np.minimum(low, share), np.maximum(high, share)))
    return np.moveaxis(np.array(found), -1, 0)
