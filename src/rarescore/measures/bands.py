"""Group cells into bands without splitting ties."""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Array, Floats


def equal_bands(weights: Floats, bins: int) -> Array:
    """Each cell's band among `bins` of equal weight: the one that holds its middle."""
    middles = (np.cumsum(weights) - weights / 2) / weights.sum()
    # A middle exactly on a boundary goes to the earlier band, however the weights rounded.
    return np.ceil(middles * bins - 1e-9).clip(1, bins).astype(int)


def band_starts(bands: Array, occupied: Array) -> Array:
    """The first cell of each band that holds any rows."""
    cells = np.flatnonzero(occupied)
    return cells[np.unique(bands[cells], return_index=True)[1]]
