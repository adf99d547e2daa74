"""The population stability index."""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Floats

SHIFTS = ((0.1, "small"), (0.25, "moderate"), (np.inf, "large"))


def psi_shares(totals: Floats, rows: float) -> Floats:
    """Each bin's share of a sample. An empty bin would make the index infinite, so it counts as
    half a row."""
    return np.where(totals > 0, totals / totals.sum(), 0.5 / rows)


def psi_terms(reference: Floats, current: Floats) -> Floats:
    """Each bin's part of the index, from the two samples' shares."""
    return (current - reference) * np.log(current / reference)
