"""The exact curves, with an observed score for every corner."""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.sample import Sample, Scale
from rarescore.measures.confusion import RATES, Confusion
from rarescore.tally.counting import tally_of
from rarescore.tally.order import cell_ranges, landmarks
from rarescore.tally.planner import run


def corners(sample: Sample) -> tuple[Array, Confusion]:
    """Flagging nothing, then flagging down to the end of each cell that holds rows."""
    tally = tally_of(sample)
    occupied, lowest, highest = run(cell_ranges(sample, tally.cuts))
    tp, fp = np.zeros((2, len(occupied) + 1))
    tp[2::2] = tp[3::2] = tally.tp
    fp[1:-1:2], fp[2::2], fp[-1] = tally.fp_above, tally.fp, tally.negatives
    kept = np.flatnonzero(np.concatenate([[True], occupied]))
    counts = Confusion.of(tp.take(kept), fp.take(kept), tally.positives, tally.negatives)
    top = highest[occupied.argmax()]
    return _after_flagging_nothing(sample.scale, lowest.compress(occupied), top), counts


def every_rate(sample: Sample) -> dict[str, Array]:
    """The threshold, the counts and each rate, at every corner."""
    thresholds, counts = corners(sample)
    kind = np.int64 if sample.counts_rows else np.float64
    cells = {name: getattr(counts, name).astype(kind) for name in (*counts._fields, "flagged")}
    return {"threshold": thresholds, **cells, **{name: getattr(counts, name) for name in RATES}}


def _after_flagging_nothing(scale: Scale, cuts: Array, top: float) -> Array:
    """The cuts as scores, led by infinity, or by NaN where infinity is itself a score."""
    scores = scale.scores(cuts)
    nothing = np.nan if top == np.inf else -np.inf if scale.lower else np.inf
    loses_digits = scores.dtype.kind != "f" and max(map(abs, scores[[0, -1]].tolist())) > 2**53
    return np.concatenate([[nothing], scores], dtype=object if loses_digits else None)


def starts_curve(sample: Sample, threshold: object) -> bool:
    """Whether this is the NaN that leads the corners where infinity is a score."""
    is_nan = isinstance(threshold, float | np.floating) and np.isnan(threshold)
    return bool(is_nan and run(landmarks(sample))[0] == np.inf)
