"""Curves in scikit-learn's order and shape."""

from __future__ import annotations

from typing import Any

import numpy as np

from rarescore.arrays import Array, Bools, Floats
from rarescore.inputs.containers import as_column, common_index, pandas_index
from rarescore.inputs.labels import LabelRule
from rarescore.metrics.binary import borrowed
from rarescore.tally.counting import check_class_totals
from rarescore.tally.every_score import counts_at_every_score


def roc_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = True,
) -> tuple[Floats, Floats, Floats]:
    """FPR, TPR and decreasing thresholds, from an infinite threshold that flags nothing."""
    scores, tp, fp = _running_counts(y_true, y_score, sample_weight, pos_label)
    if drop_intermediate and len(scores) > 2:
        scores, tp, fp = _with_ends(_bends(tp) | _bends(fp), scores, tp, fp)
    return _rate_from_zero(fp), _rate_from_zero(tp), np.concatenate([[np.inf], scores], dtype=float)


def precision_recall_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Array]:
    """Precision, recall and increasing thresholds. The last point, (1, 0), has no threshold."""
    scores, tp, fp = _running_counts(y_true, y_score, sample_weight, pos_label)
    if drop_intermediate and len(scores) > 2:
        rises = tp[1:] != tp[:-1]
        scores, tp, fp = _with_ends(rises[1:] | rises[:-1], scores, tp, fp)
    precision = np.ones(len(tp) + 1)
    fp += tp
    np.divide(tp, fp, out=precision[-2::-1])
    return precision, _rate_from_zero(tp)[::-1], scores[::-1]


def _running_counts(
    y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any
) -> tuple[Array, Floats, Floats]:
    if pos_label is not None:  # which may then stand against several other classes
        common_index(*map(pandas_index, (y_true, y_score, sample_weight)))
        positive, missing, counts = LabelRule(pos_label).read(as_column(y_true, "labels"))
        is_classes = not any(isinstance(label, float) and label % 1 for label in counts)
        if len(counts) > 2 and is_classes and missing is None and positive.any():
            y_true, pos_label = positive, None
    sample = borrowed(y_true, y_score, sample_weight, pos_label)
    scores, tp, fp = counts_at_every_score(sample)
    check_class_totals(tp[-1:].sum(), fp[-1:].sum())
    return scores, tp, fp


def _bends(running: Floats) -> Bools:
    steps = running[1:] - running[:-1]
    return steps[1:] != steps[:-1]


def _with_ends(inner: Bools, *columns: Array) -> list[Array]:
    kept = np.flatnonzero(np.concatenate([[True], inner, [True]]))
    return [column[kept] for column in columns]


def _rate_from_zero(running: Floats) -> Floats:
    rate = np.zeros(len(running) + 1)
    np.divide(running, running[-1], out=rate[1:])
    return rate
