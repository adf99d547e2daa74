"""Group cells into bands without splitting ties."""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Array, Floats


def bands_closing_at(weights: Floats, shares: Floats) -> Array:
    """The band that holds each cell's middle, where bands close at these shares of the weight."""
    middles = (np.cumsum(weights) - weights / 2) / weights.sum()
    # A middle exactly on a boundary goes to the earlier band, however the weights rounded.
    return np.searchsorted(shares * (1 + 1e-10), middles)


def band_starts(bands: Array, occupied: Array) -> Array:
    """The first cell of each band that holds any rows."""
    cells = np.flatnonzero(occupied)
    return cells[np.unique(bands[cells], return_index=True)[1]]
