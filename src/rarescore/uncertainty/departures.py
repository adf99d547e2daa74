"""Whether a ratio of two sums, over some periods, departs from that of a reference.

Both sides are samples, so the reference's own noise is allowed for. Each is reduced to the number
of independent rows that it is worth, and the test is the root of the likelihood ratio, which stays
accurate far out in the tail, where a normal approximation to rare events does not.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np

from rarescore.arrays import Floats, ratio

# "share": of rows, which are in or out. "mean": of values from 0 to 1. "rate": of events.
Family = Literal["share", "mean", "rate"]

# So few clusters cannot show their own spread, so they are measured from the common value.
_FEW_CLUSTERS = 5


class Sums(NamedTuple):
    """Each row adds to the `top` and the `bottom` of a ratio. Periods run along the first axis.

    `squares` ends with the rows' top squared, top times bottom, and bottom squared. `groups` ends
    with the groups of clusters, of which there may be none, and their top and bottom.
    """

    top: Floats
    bottom: Floats
    squares: Floats
    groups: Floats

    @property
    def value(self) -> Floats:
        return ratio(self.top, self.bottom)

    def of(self, periods: Any) -> Sums:
        return Sums(*(each[periods] for each in self))

    def between_rows(self, centre: Floats) -> Floats:
        tops, products, bottoms = self.squares.T
        return np.maximum(tops - 2 * centre * products + centre**2 * bottoms, 0)

    def between_clusters(self, common: Floats) -> Floats:
        units = self.units
        is_few = units < _FEW_CLUSTERS
        centre = np.where(is_few, common, self.value)[:, None]
        spread = ((self.groups[..., 0] - centre * self.groups[..., 1]) ** 2).sum(axis=1)
        return spread * np.where(is_few, 1, units / np.maximum(units - 1, 1))

    @property
    def units(self) -> Floats:
        """How many equal rows, or clusters, the bottom is worth."""
        by_cluster = (self.groups[..., 1] ** 2).sum(axis=1)
        return self.bottom**2 / np.maximum(self.squares[:, 2], by_cluster)


def strength(reference: Sums, later: Sums, family: Family, chance: float) -> Floats:
    """Each departure, either way, in units of the limit that noise passes with this chance on one
    side. The reference has one period, and no bottom is zero.
    """
    from scipy.special import stdtrit

    with np.errstate(divide="ignore", invalid="ignore"):
        root = _root(reference, later, "rate" if family == "rate" else "share")
        if family == "mean":  # its skew lies between that of a share and that of a gamma variable
            root = np.fmin(root, _root(reference, later, "mean"))
        limit = -stdtrit(np.maximum(reference.units + later.units - 2, 0.5), chance)
    return np.nan_to_num(root / limit)


def _root(reference: Sums, later: Sums, family: Family) -> Floats:
    from scipy.special import kl_div

    first, second = _worth(reference, later, family)
    before, after = reference.value, later.value
    common = (first * before + second * after) / (first + second)
    deviance: Any
    if family == "mean":
        deviance = first * np.log(common / before) + second * np.log(common / after)
    else:
        # Half a row moves across, as events come whole.
        moved = np.clip(second * (after - common), -0.5, 0.5)
        sides = (first, before + moved / first), (second, after - moved / second)
        deviance = sum(rows * kl_div(value.clip(0), common) for rows, value in sides)
        if family == "share":
            deviance += sum(rows * kl_div((1 - value).clip(0), 1 - common) for rows, value in sides)
    return np.sqrt(2 * np.maximum(deviance, 0))


def _worth(reference: Sums, later: Sums, family: Family) -> list[Floats]:
    """The independent rows that each side is worth: by its own spread or, if that is more, by the
    spread of both together.
    """
    sides = reference, later
    common = (reference.top + later.top) / (reference.bottom + later.bottom)

    def ideal(side: Sums, value: Floats) -> Floats:
        size = side.bottom if family == "rate" else side.squares[:, 2]
        return _variance_of_one(family, value) * size

    def seen(side: Sums, value: Floats) -> Floats:
        return np.maximum(side.between_rows(value), side.squares[:, 0] * (family == "rate"))

    shared = sum(seen(side, common) for side in sides) / sum(ideal(side, common) for side in sides)
    own = [seen(side, side.value) for side in sides]
    if reference.groups.shape[1]:
        rows = sum(own)
        own = [np.maximum(s.between_clusters(common), o) for s, o in zip(sides, own, strict=True)]
        # Where no row differs from its neighbours, each cluster counts as one.
        sizes = np.maximum(*(side.bottom**2 / side.squares[:, 2] / side.units for side in sides))
        shared = shared * np.where(rows > 0, sum(own) / rows, sizes)
    worth = []
    for side, spread in zip(sides, own, strict=True):
        # At 0 or 1 a side has no spread of its own, but for rounding.
        usual = ideal(side, side.value)
        effect = np.where(usual > 1e-9 * ideal(side, common), spread / usual, 0)
        variance = np.maximum(shared, effect) * ideal(side, common) / side.bottom**2
        worth.append(_variance_of_one(family, common) / variance)
    return worth


def _variance_of_one(family: Family, mean: Floats) -> Floats:
    """Of a Poisson, an exponential or a Bernoulli variable."""
    return mean if family == "rate" else mean**2 if family == "mean" else mean * (1 - mean)
