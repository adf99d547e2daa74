"""Write thresholds with as few digits as keep their counts."""

from __future__ import annotations

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Any

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.sample import Sample, Scale
from rarescore.tally.order import cell_ranges
from rarescore.tally.planner import Plan

_LEAST_DIGITS = 4
_SHORT_ENOUGH = 6


def threshold_texts(sample: Sample, cuts: Array) -> Plan[list[str]]:
    """For descending cuts. Each text flags just the rows that its cut does."""
    scale = sample.scale
    scores = scale.scores(cuts)
    # In the scores' own type, whose shortest spelling of 0.3 is "0.3".
    texts = [
        str(score) for score in (scores.astype(scale.dtype) if scale.dtype.kind == "f" else scores)
    ]
    long = [place for place, text in enumerate(texts) if _is_long(text, scale)]
    if long:
        occupied, _, highest = yield from cell_ranges(sample, cuts)
        held = np.flatnonzero(occupied)
        for place in long:
            below = held[held.searchsorted(2 * place + 2) :]
            next_cut = highest[below[0]] if len(below) else -np.inf
            texts[place] = _shortened(texts[place], scale, cuts[place], next_cut)
    return list(map(_written_out, texts))


def _written_out(text: str) -> str:
    """Python turns to an exponent one place sooner than the other scores in a report do."""
    return f"{Decimal(text):f}" if text.endswith("e-05") else text


def _is_long(text: str, scale: Scale) -> bool:
    is_finite = scale.dtype.kind == "f" and math.isfinite(float(text))
    return is_finite and len(Decimal(text).normalize().as_tuple().digits) > _SHORT_ENOUGH


def _shortened(text: str, scale: Scale, cut: Any, next_cut: Any) -> str:
    """Round towards the next score that is not flagged, stopping short of it."""
    looser = ROUND_CEILING if scale.lower else ROUND_FLOOR
    for digits in range(_LEAST_DIGITS, 17):
        rounded = float(Context(prec=digits, rounding=looser).create_decimal(text))
        if next_cut < scale.cut(rounded) <= cut:
            return repr(rounded)
    return text
