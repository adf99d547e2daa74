"""The gains table."""

from __future__ import annotations

import operator
from functools import partial

import numpy as np

from rarescore.inputs.sample import Sample
from rarescore.measures.confusion import Confusion
from rarescore.results.bands import Bands, bands_of
from rarescore.results.table import Table

# The chance of marking any break in a table whose true rates never rise.
_FALSE_BREAKS = 0.05


def gains_table(sample: Sample, bins: object) -> Table:
    bands = bands_of(sample, bins)
    running = np.cumsum(bands.spread.totals, axis=0)
    total = running[-1].sum()
    every_positive = np.s_[:, 1]
    rows = []
    for band, (outline, (fp, tp)) in enumerate(zip(bands.outlines, running, strict=True)):
        down_to_here = Confusion.of(tp, fp, *running[-1, ::-1])
        found, share = bands.share((band, 1), every_positive), outline["rows"] / total
        rows.append(
            {
                "band": band + 1,
                **outline,
                "rate": bands.rate(band),
                "cumulative_share": down_to_here.flagged / total,
                "capture": bands.share(np.s_[: band + 1, 1], every_positive),
                "lift": found.rescaled(partial(operator.mul, 1 / share)),
                "cumulative_lift": down_to_here.lift,
                "ks": abs(down_to_here.youden),
                "rank_break": _breaks_rank_order(bands, band),
            }
        )
    return Table.of_rows(rows)


def _breaks_rank_order(bands: Bands, band: int) -> bool:
    """Whether this band's rate is above that of the riskier one before it, beyond noise."""
    if not band:
        return False
    (negatives_before, positives_before), (negatives, positives) = bands.spread.totals[band - 1 :][
        :2
    ]
    if positives * negatives_before <= positives_before * negatives:
        return False
    tail = _FALSE_BREAKS / (len(bands.starts) - 1)
    own, before = bands.rate(band, tail), bands.rate(band - 1, tail)
    margin = np.hypot(own.estimate - own.low, before.high - before.estimate)
    return bool(own.estimate - before.estimate > margin)
