"""Numbers of rows by segment or period, where a row may stand for many."""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.groups import RowsByGroup


class CopiesByGroup(RowsByGroup):
    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        if (counts := sample.counts(batch)) is None:
            return super().of_batch(sample, batch)
        if self.weighty and sample.weight is not None:
            counts = counts * (batch[sample.weight] > 0)
        places = 2 * batch[self.key].astype(np.intp) + sample.positives(batch)
        return np.bincount(places, counts, 2 * self.size).astype(np.int64).reshape(-1, 2)
