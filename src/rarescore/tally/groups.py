"""Counts by segment or period."""

from __future__ import annotations

from typing import Any

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample


def rows_by_group(sample: Sample, key: str, n_groups: int) -> Array:
    """Rows by group and class, negatives first."""

    def of_batch(batch: Batch) -> Array:
        places = 2 * batch[key].astype(np.intp) + sample.positives(batch)
        return np.bincount(places, minlength=2 * n_groups)

    return sample.rows.reduce(of_batch).reshape(-1, 2)


def weighty_rows_by_group(sample: Sample, key: str, n_groups: int) -> Array:
    """The rows of each group that carry any weight."""

    def of_batch(batch: Batch) -> Array:
        groups = batch[key] if sample.weight is None else batch[key][batch[sample.weight] > 0]
        return np.bincount(groups, minlength=n_groups)

    return sample.rows.reduce(of_batch)


def flagged_by_group(sample: Sample, key: str, n_groups: int, cut: Any) -> Floats:
    """The population weight at or above the cut in each group."""

    def of_batch(batch: Batch) -> Array:
        flagged = np.flatnonzero(sample.scores(batch) >= cut)
        return np.bincount(batch[key].take(flagged), sample.weights(batch).take(flagged), n_groups)

    return np.zeros(n_groups) if cut is None else sample.rows.reduce(of_batch)
