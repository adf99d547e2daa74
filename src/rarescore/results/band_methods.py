"""What an `Evaluation` answers about bands of score."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rarescore.analysis.gains import gains_of
from rarescore.analysis.model import Model
from rarescore.errors import InputError
from rarescore.results.keywords import Bins
from rarescore.results.result import Result
from rarescore.results.table import Table
from rarescore.tally.planner import run


class BandMethods(Result[Model]):
    def gains(self, bins: Bins = 10, *, shares: Sequence[float] | None = None) -> Table:
        """A row for each band of score, riskiest first. Ties are never split.

        Args:
            bins: A number of equal bands, or the thresholds that close the bands.
            shares: In place of `bins`, the shares of the rows at which the bands close.

        Raises:
            InputError: Both are given, or a share is not over 0 and up to 1.

        Example:
            >>> ev.gains(shares=[0.2, 0.6])["positives"].tolist()
            [1, 1, 0]
        """
        if shares is not None and not np.array_equal(bins, 10):
            raise InputError("Give the bands as either bins= or shares=, not both.")
        return Table.of_rows(run(gains_of(self.analysis, bins, shares)).bands)
