"""What an `Evaluation` answers about bands of score."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rarescore.analysis.gains import gains_of
from rarescore.analysis.model import Model
from rarescore.analysis.strategy import strategy_of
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

        Returns:
            Each `band`'s `rows`, `positives`, `rate`, `capture`, `lift` and `ks`, and whether it is
            a `rank_break`.

        Raises:
            InputError: Both are given, or a share is not over 0 and up to 1.

        Examples:
            >>> ev.gains(shares=[0.2, 0.6])["positives"].tolist()
            [1, 1, 0]
        """
        if shares is not None and not np.array_equal(bins, 10):
            raise InputError("Give the bands as either bins= or shares=, not both.")
        return Table.of_rows(run(gains_of(self.analysis, bins, shares)).bands)

    def strategy(
        self, bins: Bins | Sequence[str] | None = None, *, approval: Sequence[float] | None = None
    ) -> Table:
        """A row for each cut-off, strictest first. Ties are never split.

        A cut-off declines the rows that `at(threshold)` flags, and approves the rest. By default
        there is one at each grade or, with over 25 distinct scores, at every 5% of the rows.

        Args:
            bins: A number of equal steps, or the cut-offs themselves.
            approval: In place of `bins`, the approval rates to come closest to.

        Returns:
            `threshold`, `approval_rate`, the `bad_rate` among the approved and other rates, with
            intervals. The last row approves everything, and its threshold is infinite.

        Raises:
            InputError: Both are given, or an approval rate is not over 0 and up to 1.

        Examples:
            >>> ev.strategy(approval=[0.8])["bad_rate"].tolist()
            [0.25, 0.4]
        """
        return Table.of_rows(run(strategy_of(self.analysis, bins, approval)).cut_offs)
