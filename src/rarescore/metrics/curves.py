"""Curves in scikit-learn's order and shape."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
from numpy.typing import ArrayLike

from rarescore.arrays import Array, Bools, Floats
from rarescore.inputs.containers import as_column, common_index, pandas_index
from rarescore.inputs.labels import LabelRule
from rarescore.metrics.binary import borrowed
from rarescore.tally.counting import check_class_totals
from rarescore.tally.every_score import counts_at_every_score


def roc_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Hashable | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = True,
) -> tuple[Floats, Floats, Floats]:
    """The false and true positive rates at each threshold, from the strictest down.

    Args:
        y_true: Each row's true class.
        y_score: Each row's score. A higher one points to the positive class.
        pos_label: The class of concern, which may stand against several others. Needed unless
            the labels are a conventional pair, such as 1/0 or yes/no.
        sample_weight: How many rows of the population each row stands for.
        drop_intermediate: Whether to leave out points that lie evenly between their neighbours.

    Returns:
        The false positive rates, the true positive rates and the decreasing thresholds. The first
        point flags nothing: its threshold is infinite, or NaN if infinity is itself a score.

    Raises:
        InputError: A value is missing, a class is absent, or the positive class is in doubt.

    Examples:
        >>> fpr, tpr, thresholds = roc_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
        >>> fpr.tolist(), tpr.tolist()
        ([0.0, 0.0, 0.5, 0.5, 1.0], [0.0, 0.5, 0.5, 1.0, 1.0])
        >>> thresholds.tolist()
        [inf, 0.8, 0.4, 0.35, 0.1]
    """
    scores, tp, fp = _running_counts(y_true, y_score, sample_weight, pos_label)
    if drop_intermediate and len(scores) > 2:
        scores, tp, fp = _with_ends(_bends(tp) | _bends(fp), scores, tp, fp)
    thresholds = np.concatenate([[np.nan if scores[0] == np.inf else np.inf], scores], dtype=float)
    return _rate_from_zero(fp), _rate_from_zero(tp), thresholds


def precision_recall_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Hashable | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Array]:
    """The precision and recall at each threshold, from the loosest up.

    Args:
        y_true: Each row's true class.
        y_score: Each row's score. A higher one points to the positive class.
        pos_label: The class of concern, which may stand against several others. Needed unless
            the labels are a conventional pair, such as 1/0 or yes/no.
        sample_weight: How many rows of the population each row stands for.
        drop_intermediate: Whether to leave out points with the same recall as both neighbours.

    Returns:
        The precisions, the recalls and the increasing thresholds. The last point, of precision 1
        and recall 0, has no threshold.

    Raises:
        InputError: A value is missing, a class is absent, or the positive class is in doubt.

    Examples:
        >>> precision, recall, thresholds = precision_recall_curve([0, 1, 1], [0.4, 0.35, 0.8])
        >>> precision.round(2).tolist(), recall.tolist()
        ([0.67, 0.5, 1.0, 1.0], [1.0, 0.5, 0.5, 0.0])
        >>> thresholds.tolist()
        [0.35, 0.4, 0.8]
    """
    scores, tp, fp = _running_counts(y_true, y_score, sample_weight, pos_label)
    if drop_intermediate and len(scores) > 2:
        rises = tp[1:] != tp[:-1]
        scores, tp, fp = _with_ends(rises[1:] | rises[:-1], scores, tp, fp)
    precision = np.ones(len(tp) + 1)
    fp += tp
    np.divide(tp, fp, out=precision[-2::-1])
    return precision, _rate_from_zero(tp)[::-1], scores[::-1]


def _running_counts(
    y_true: object, y_score: object, sample_weight: object, pos_label: object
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
