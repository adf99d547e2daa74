"""The population stability index."""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Floats

# An empty bin would make the index infinite.
LEAST_SHARE = 0.0001
SHIFTS = ((0.1, "small"), (0.25, "moderate"), (np.inf, "large"))


def psi_terms(reference: Floats, current: Floats) -> Floats:
    """Each bin's part of the index, from the two samples' shares."""
    reference, current = np.maximum(reference, LEAST_SHARE), np.maximum(current, LEAST_SHARE)
    return (current - reference) * np.log(current / reference)
