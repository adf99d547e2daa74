"""With the prevalence given, the classes' sizes no longer vary, and intervals must know that."""

import numpy as np
import pytest
from oracles import scored

import rarescore as rs

Y, SCORES = scored(6000, 0.1, shift=0.8)
INTERVALS = {
    "average precision": lambda ev: ev.interval("average_precision"),
    "precision": lambda ev: ev.at(0.06).interval("precision"),
    "saving": lambda ev: ev.at(0.06, cost_fp=0, cost_fn=1 / ev.n_positive).interval("saving"),
    "brier": lambda ev: ev.calibration(1).interval("brier"),
}


def true_width(interval_of, random):
    """Resample within each class, whose sizes the prevalence fixes."""
    classes = [np.flatnonzero(side == Y) for side in (0, 1)]
    draws = (
        np.concatenate([random.choice(rows, len(rows)) for rows in classes]) for _ in range(250)
    )
    return 3.92 * np.std(
        [interval_of(rs.evaluate(Y[rows], SCORES[rows])).estimate for rows in draws]
    )


@pytest.mark.parametrize("figure", INTERVALS)
def test_widths_match_resampling_within_the_classes(figure, random):
    interval = INTERVALS[figure](rs.evaluate(Y, SCORES, prevalence=Y.mean()))
    assert interval.high - interval.low == pytest.approx(
        true_width(INTERVALS[figure], random), rel=0.15
    )


def test_stating_the_prevalence_narrows_average_precision():
    stated, free = (
        rs.evaluate(Y, SCORES, prevalence=share, sample_weight=np.ones(len(Y)))
        for share in (Y.mean(), None)
    )
    for method in None, "bootstrap":
        narrow, wide = (ev.interval("average_precision", method=method) for ev in (stated, free))
        assert narrow.high - narrow.low < 0.95 * (wide.high - wide.low)
