"""Intervals for figures that are functions of a few cells' totals."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from rarescore.arrays import Array, Floats, Numbers, larger, ratio, where
from rarescore.measures.confusion import RATES, Confusion
from rarescore.tally.spread import Spread, over_cells
from rarescore.uncertainty.interval import Interval, beta_quantile, tail_of, widening

# A threshold's spread has two cells, flagged then not, so its totals flatten to this order.
FP, TP, TN, FN = np.eye(4, dtype=bool).reshape(4, 2, 2)
COUNTS_METHOD = "poisson-mover"
_CELLS = {"fp": FP, "tp": TP, "tn": TN, "fn": FN}


def cells_of_share(rate: str) -> list[Array]:
    """The cell that the rate counts, and the other one under its line."""
    return [_CELLS[cell] for cell in RATES[rate].share or ()]


def rate_interval(spread: Spread, rate: str, level: float) -> Interval:
    def formula(totals: Floats) -> Numbers:
        return RATES[rate].formula(Confusion.of_totals(totals))

    if quotient := RATES[rate].quotient:
        return quotient_interval(*(rate_interval(spread, name, level) for name in quotient))
    if RATES[rate].interval == "counts":
        return counts_interval(spread, formula, level, RATES[rate].range)
    part, rest = cells_of_share(rate)
    return share_interval(spread, part, rest, level)


def share_of(totals: Floats, part: Array, rest: Array) -> float:
    inside = float(totals[part].sum())
    return ratio(inside, inside + float(totals[rest].sum()))


def share_interval(spread: Spread, part: Array, rest: Array, level: float) -> Interval:
    limits = share_limits(spread, part, rest, tail_of(level))
    return Interval.around(share_of(spread.totals, part, rest), *limits, level, "clopper-pearson")


def quotient_interval(top: Interval, bottom: Interval) -> Interval:
    """Donner and Zou's limits for one share over another: the ratios r at which a limit of
    `top - r * bottom` is zero. They need no logarithm, so an empty cell needs no correction."""

    def lower(over: Interval, under: Interval) -> Any:
        product = over.estimate * under.estimate
        own = over.low * (2 * over.estimate - over.low)
        other = under.high * (2 * under.estimate - under.high)
        return own and own / (product + np.sqrt(max(product**2 - own * other, 0.0)))

    with np.errstate(all="ignore"):
        estimate = np.divide(top.estimate, bottom.estimate)
        low, high = lower(top, bottom), np.divide(1.0, lower(bottom, top))
    method = top.method.replace("clopper-pearson", "mover-ratio")
    return Interval.around(estimate, low, high, top.level, method)


def design_effect(spread: Spread, influence: Floats) -> Numbers:
    """The variance over what independent rows would give.

    Where few clusters reach the deciding cell this cannot be measured, so one more cluster of
    identical rows is counted in it.
    """
    rows = spread.sizes.rows_per_unit
    one_row = np.max((influence * spread.row_weights) ** 2, axis=(0, -1))
    independent = over_cells(influence**2 * spread.squares) + rows * one_row
    effect = ratio(spread.variance(influence) + rows**2 * one_row, independent)
    return where(one_row > 0, effect, 1.0)


def share_design_effect(spread: Spread, part: Array, rest: Array) -> Numbers:
    if spread.by_cluster is None and not spread.classes_fixed:
        return 1.0
    inside, outside = (over_cells(spread.totals * each)[..., None] for each in (part, rest))
    return design_effect(spread, part * outside - rest * inside)


def shares_with_limits(spread: Spread, part: Array, rest: Array, tail: float) -> Floats:
    """Many shares at once: each one's estimate, low and high, which are NaN if it is undefined."""
    inside, outside = (over_cells(spread.totals * each) for each in (part, rest))
    share = ratio(inside, inside + outside)
    with np.errstate(divide="ignore", invalid="ignore"):  # where a side has no cells
        low, high = share_limits(spread, part, rest, tail)
    is_open = part.any(axis=(0, -1)) & rest.any(axis=(0, -1))
    low, high = np.where(is_open, low, share), np.where(is_open, high, share)
    return np.column_stack([share, np.minimum(low, share), np.maximum(high, share)])


def share_limits(spread: Spread, part: Array, rest: Array, tail: float) -> tuple[Numbers, Numbers]:
    """Limits of the weight in the `part` cells, as a share of that in `part` and `rest`."""
    if not rest.any():
        return 1.0, 1.0
    effect = share_design_effect(spread, part, rest) * widening(spread.sizes.freedom, tail)
    unseen_weights = spread.unseen_weights

    def total_and_units(cells: Array) -> tuple[Numbers, Numbers, Numbers]:
        total, squares = over_cells(spread.totals * cells), over_cells(spread.squares * cells)
        unit, unseen = (
            ratio(squares, total, 0.0),
            np.maximum.reduce(unseen_weights * cells, (0, -1)),
        )
        return total, effect * where(unit > 0, unit, unseen), effect * unseen

    def lower(own: tuple[Numbers, ...], other: tuple[Numbers, ...]) -> Numbers:
        return lower_share(own[0], own[1], other[0], other[1], tail, unseen=other[2])

    inside, outside = total_and_units(part), total_and_units(rest)
    return lower(inside, outside), 1 - lower(outside, inside)


def with_unseen_row(total: Numbers, unit: Numbers, unseen: Numbers) -> tuple[Numbers, Numbers]:
    """The shape and scale of the gamma distribution from which a total's upper limit is read.

    This is Fay and Feuer's limit, which for equal weights is the exact Poisson one.
    """
    scale = unit + (unseen - unit) * unseen / (total + unseen)
    return (total + unseen) / scale, scale


def lower_share(
    part: Numbers,
    part_unit: Numbers,
    rest: Numbers,
    rest_unit: Numbers,
    tail: float,
    unseen: Numbers = None,
) -> Numbers:
    """Clopper and Pearson's lower limit, where rows come in units of unequal weight.

    It counts one more row in `rest`, which weighs `unseen`, or else as the others there do.
    """
    rest_rows = rest / rest_unit + 1
    if unseen is not None:
        rest_rows, rest_unit = with_unseen_row(rest, rest_unit, unseen)
    # An empty part has the limit 0, so its shapes need only be quick to work out.
    a, b = (where(part > 0, each, 1.0) for each in (larger(part / part_unit, 1e-9), rest_rows))
    rows = beta_quantile(a, b, tail) * (part > 0)
    return rows * part_unit / (rows * part_unit + (1 - rows) * rest_unit)


def counts_interval(
    spread: Spread,
    formula: Callable[[Floats], Numbers],
    level: float,
    bounds: tuple[float, float] = (-np.inf, np.inf),
) -> Interval:
    estimate, low, high = counts_limits(spread, formula, tail_of(level))
    low, high = max(low, bounds[0]), min(high, bounds[1])
    return Interval.around(estimate, low, high, level, COUNTS_METHOD)


def counts_limits(
    spread: Spread, formula: Callable[[Floats], Numbers], tail: float
) -> tuple[Numbers, Numbers, Numbers]:
    """Move each cell's total to its exact Poisson limits in turn, and add the figure's moves in
    quadrature. Of many spreads, `formula` gets the totals side by side along its last axis."""
    from scipy.special import gammaincinv

    totals, units = spread.totals, spread.row_weights
    given = totals.swapaxes(1, -1)
    estimate, n_totals = formula(given), 2 * len(totals)
    one_each = np.eye(n_totals).reshape(-1, 2, n_totals, *[1] * (totals.ndim - 2))

    def moves(changes: Floats) -> Floats:
        moved = formula(given[:, :, None] + one_each * changes.swapaxes(1, -1)[:, :, None])
        return np.nan_to_num(moved - estimate).reshape(given.shape).swapaxes(1, -1)

    effect = widening(spread.sizes.freedom, tail)
    if spread.by_cluster is not None or spread.classes_fixed:
        effect = np.expand_dims(effect * design_effect(spread, moves(units / 1000) / units), -1)
    units = units * effect
    shape, scale = with_unseen_row(totals, units, effect * spread.unseen_weights)
    least = units * gammaincinv(np.maximum(totals / units, 1e-9), tail)
    most = scale * gammaincinv(shape, 1 - tail)
    both = np.array([moves(limit - totals) for limit in (least, most)])
    down, up = (
        over_cells(worst(both, axis=0, initial=0) ** 2) ** 0.5 for worst in (np.min, np.max)
    )
    return estimate, estimate - down, estimate + up
