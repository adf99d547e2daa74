"""The default intervals of the ranking figures, for many samples that lie side by side."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rarescore.arrays import pair
from rarescore.measures.ranking import RANKING
from rarescore.tally.influence import between_rows, correction
from rarescore.tally.side_by_side import SideBySide
from rarescore.tally.sizes import Sizes
from rarescore.tally.tally import Cells, Tally
from rarescore.uncertainty.ranking import Estimate, estimates_from


def plain_estimates(
    given: Tally, negative_factor: float, names: Sequence[str]
) -> dict[str, Estimate]:
    """From the tallies of unweighted, independent rows."""
    tally, factors = given.with_negatives_times(negative_factor), (negative_factor, 1.0)
    rows, cells = pair(given.negatives, given.positives), Cells.of(tally)
    steps = cells.tally()
    tables = np.array([RANKING[name].influence(cells, steps) for name in names])
    spreads = between_rows(tables, cells.by_class() * factors, rows)
    values = {name: RANKING[name].formula(tally) for name in names}
    return estimates_from(
        values, spreads, steps, Sizes(rows * factors, rows, rows, rows, rows), 0.0
    )


def designed_estimates(groups: SideBySide, names: Sequence[str]) -> dict[str, Estimate]:
    """From rows with weights or clusters."""
    cells, sizes = groups.cells, groups.sizes
    steps = cells.tally()
    tables = np.array([RANKING[name].influence(cells, steps) for name in names])
    spreads = groups.summed_squares(tables * np.sqrt(correction(sizes.units)))
    values = {name: RANKING[name].formula(steps) for name in names}
    return estimates_from(values, spreads, steps, sizes, 0.0)
