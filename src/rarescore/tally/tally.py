"""The table of counts that every ranking measure is a function of."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats, Numbers, pair


class Tally(NamedTuple):
    """Each class's weight around the cuts, strictest cut first. Every positive is at a cut.

    Bootstrap replicates run along a second axis.
    """

    cuts: Array
    positives_at_cut: Floats
    tp: Floats  # positives at or above the cut
    fp: Floats  # negatives at or above the cut
    fp_above: Floats  # negatives strictly above it
    positives: Numbers
    negatives: Numbers

    @property
    def prevalence(self) -> Numbers:
        return self.positives / (self.positives + self.negatives)

    def with_negatives_times(self, factor: Numbers) -> Tally:
        if np.ndim(factor) == 0 and factor == 1:
            return self
        return self._replace(
            fp=self.fp * factor, fp_above=self.fp_above * factor, negatives=self.negatives * factor
        )

    def index_of(self, cut: Any) -> int | None:
        index = len(self.cuts) - 1 - int(self.cuts[::-1].searchsorted(cut))
        return index if index >= 0 and self.cuts[index] == cut else None


class Cells(NamedTuple):
    """Each class's weight in the 2k + 1 cells of k cuts, strictest first.

    Cell 2i lies between cut i and the cut above it, and cell 2i + 1 is at cut i.
    """

    cuts: Array
    positives: Floats
    negatives: Floats

    @classmethod
    def of(cls, tally: Tally, kept: Array | slice = slice(None)) -> Cells:
        """The cells around the `kept` cuts."""
        tp = tally.tp[kept]
        # The running total before a cut, taken as it was summed so that empty cells are exactly 0.
        before = np.concatenate([np.zeros((1, *tp.shape[1:])), tally.tp])[:-1][kept]
        return cls(
            tally.cuts[kept],
            _cell_weights(before, tp, tally.positives),
            _cell_weights(tally.fp_above[kept], tally.fp[kept], tally.negatives),
        )

    def by_class(self) -> Floats:
        """The weights by cell and class, negatives first."""
        return pair(self.negatives, self.positives)

    def tally(self) -> Tally:
        """A tally that takes each cell as one group of ties; exact when no cut was left out."""
        tp, fp = np.cumsum(self.positives, axis=0), np.cumsum(self.negatives, axis=0)
        fp += 1e-200  # empty cells at the top then have precision 0, not 0/0
        return Tally(self.cuts, self.positives, tp, fp, fp - self.negatives, tp[-1], fp[-1])


def _cell_weights(above: Floats, at_or_above: Floats, total: float) -> Floats:
    running = np.empty((2 * len(above) + 2, *above.shape[1:]))
    running[0], running[1:-1:2], running[2:-1:2], running[-1] = 0, above, at_or_above, total
    return running[1:] - running[:-1]
