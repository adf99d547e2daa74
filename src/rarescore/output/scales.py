"""When a score axis needs stretching, because the action lies in a sliver at one end."""

from __future__ import annotations

import numpy as np

from rarescore.output.views import Floats

_SLIVER = 0.04
_FEWEST_SCORES = 20


def score_scale(scores: Floats, focus: float | None) -> str:
    """The axis for scores whose `focus` may be crowded against 0 (log) or against 1 (logit)."""
    if len(scores) < _FEWEST_SCORES or focus is None or not np.isfinite(focus) or scores.min() < 0:
        return "linear"
    if 0 < focus < _SLIVER * scores.max():
        return "log"
    is_near_one = scores.max() <= 1 and 0 < 1 - focus < _SLIVER * (1 - scores.min())
    return "logit" if is_near_one else "linear"
