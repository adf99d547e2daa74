"""Functions that give one number, or one for each class."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from rarescore.arrays import Numbers
from rarescore.errors import InputError, quoted
from rarescore.measures.confusion import Confusion
from rarescore.measures.ks import ks
from rarescore.measures.precision_recall import average_precision
from rarescore.measures.roc import partial_auc, roc_auc, standardized_partial_auc
from rarescore.measures.thresholds import merits
from rarescore.metrics.averaging import as_matrix, averaged, check_average, indicators, n_columns
from rarescore.metrics.binary import binary_tally, borrowed
from rarescore.options import checked_amount, checked_max_fpr, checked_share
from rarescore.tally.counting import checked_totals, given_tally
from rarescore.tally.planner import run
from rarescore.tally.tally import Tally

Average = Literal["macro", "weighted", "micro", "samples"] | None


def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: Average = "macro",
    sample_weight: ArrayLike | None = None,
    max_fpr: float | None = None,
    multi_class: Literal["raise", "ovr", "ovo"] = "raise",
    labels: Sequence[Hashable] | None = None,
    pos_label: Hashable = None,
) -> Any:
    """The area under the ROC curve.

    Args:
        y_true: Each row's true class, or a 0/1 column for each label.
        y_score: Each row's score, or a column for each class or label.
        average: How the areas of several columns are joined; None keeps them apart.
        sample_weight: How many rows of the population each row stands for.
        max_fpr: Gives the standardised partial area up to this FPR instead.
        multi_class: For many classes, one against the rest or one against one.
        labels: Each score column's class; by default the sorted labels.
        pos_label: The class of concern, unless the labels are a pair such as 1/0 or yes/no.

    Returns:
        A number or, where `average` is None, an array.

    Raises:
        InputError: A value is missing, a class is absent, or the positive class is in doubt.

    Examples:
        >>> roc_auc_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
        0.75
    """
    check_average(average)
    limit = 1.0 if max_fpr is None else checked_max_fpr(max_fpr)

    def measure(tally: Tally) -> Numbers:
        if limit == 1:
            return roc_auc(tally)
        return standardized_partial_auc(partial_auc(tally, limit), limit)

    if not _has_many_columns(y_true, y_score):
        return float(measure(binary_tally(y_true, y_score, sample_weight, pos_label)))
    _refuse_pos_label(pos_label)
    if n_columns(y_true) > 1:
        return averaged(
            measure, *indicators(y_true, y_score, sample_weight), sample_weight, average
        )
    if multi_class not in ("ovr", "ovo") or limit != 1 or average == "samples":
        raise InputError(
            'For more than two classes, give multi_class="ovr" or "ovo", and neither max_fpr nor '
            'average="samples".'
        )
    return _multiclass_roc_auc(y_true, y_score, labels, sample_weight, multi_class, average)


def _multiclass_roc_auc(
    y_true: ArrayLike,
    y_score: ArrayLike,
    labels: Any,
    sample_weight: Any,
    multi_class: str,
    average: str | None,
) -> Any:
    from rarescore.analysis.classes import Classes
    from rarescore.inputs.classes import admit_classes, class_codes, sorted_labels
    from rarescore.inputs.containers import common_index, pandas_index

    common_index(pandas_index(y_true), pandas_index(y_score))
    scores, present = as_matrix(y_score, "scores"), sorted_labels(y_true)
    labels = present if labels is None else list(labels)
    if (
        multi_class == "ovr"
        and average == "micro"
        and len(set(labels)) == len(labels) == scores.shape[1]
    ):
        truth = class_codes(y_true, labels)[:, None] == np.arange(len(labels))
        return averaged(roc_auc, truth, scores, sample_weight, average)
    admitted, labels = admit_classes(
        y_true, scores, labels, sample_weight=sample_weight, borrow=True
    )
    return Classes.of(admitted, labels).roc_auc(multi_class, average)


def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: Average = "macro",
    pos_label: Hashable = None,
    sample_weight: ArrayLike | None = None,
) -> Any:
    """The step-wise area under the precision-recall curve.

    Args:
        y_true: Each row's true class, or a 0/1 column for each label.
        y_score: Each row's score, or a column for each class or label.
        average: How the areas of several columns are joined; None keeps them apart.
        pos_label: The class of concern, as in `evaluate`.
        sample_weight: How many rows of the population each row stands for.

    Returns:
        A number or, where `average` is None, an array.

    Examples:
        >>> round(average_precision_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]), 4)
        0.8333
    """
    check_average(average)
    if not _has_many_columns(y_true, y_score):
        return float(average_precision(binary_tally(y_true, y_score, sample_weight, pos_label)))
    _refuse_pos_label(pos_label)
    tables = indicators(y_true, y_score, sample_weight)
    return averaged(average_precision, *tables, sample_weight, average, all_positive=1.0)


def ks_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Hashable = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The widest gap between TPR and FPR.

    Args:
        y_true: Each row's true class.
        y_score: Each row's score.
        pos_label: The class of concern, as in `evaluate`.
        sample_weight: How many rows of the population each row stands for.

    Returns:
        The gap, from 0 to 1, whichever rate is ahead.

    Examples:
        >>> ks_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
        0.5
    """
    return float(ks(binary_tally(y_true, y_score, sample_weight, pos_label)))


def recall_at_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    min_precision: float,
    pos_label: Hashable = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The best recall of any threshold that has a stated precision.

    Args:
        y_true: Each row's true class.
        y_score: Each row's score.
        min_precision: The precision to keep.
        pos_label: The class of concern, as in `evaluate`.
        sample_weight: How many rows of the population each row stands for.

    Returns:
        The recall, or 0 where no threshold has that precision, so that a search can rank on it.

    Examples:
        >>> recall_at_precision_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], min_precision=0.9)
        0.5
    """
    candidates = Confusion.candidates(binary_tally(y_true, y_score, sample_weight, pos_label))
    target = checked_share("min_precision", min_precision, ends=True)
    return float(np.fmax.reduce(merits("min_precision", candidates, target), initial=0.0))


def precision_at_budget_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    max_flagged: float | None = None,
    max_share: float | None = None,
    pos_label: Hashable = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Precision at the loosest threshold within a budget.

    Args:
        y_true: Each row's true class.
        y_score: Each row's score.
        max_flagged: The budget, in rows.
        max_share: In its place, the budget as a share of the rows.
        pos_label: The class of concern, as in `evaluate`.
        sample_weight: How many rows of the population each row stands for.

    Returns:
        The precision, or 0 where the top ties alone exceed the budget.

    Examples:
        >>> precision_at_budget_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], max_flagged=2)
        0.5
    """
    from rarescore.tally.flagging import loosest_within, totals_at

    if (max_flagged is None) == (max_share is None):
        raise InputError("Give the budget as either max_flagged or max_share.")
    sample = borrowed(y_true, y_score, sample_weight, pos_label)
    tally = checked_totals(given_tally(sample))
    if max_share is None:
        budget = checked_amount("max_flagged", max_flagged)
    else:
        share = checked_share("max_share", max_share, ends=True)
        budget = share * (tally.positives + tally.negatives) * (1 + 1e-15)
    fp, tp = run(totals_at(sample, run(loosest_within(sample, budget))))[0]
    return float(tp / (tp + fp)) if tp else 0.0


def _has_many_columns(y_true: ArrayLike, y_score: ArrayLike) -> bool:
    """Two score columns with one label column are a binary call's mistake, named by `admit`."""
    if type(y_score) is np.ndarray and y_score.ndim == 1:
        return False
    columns = n_columns(y_score)
    return columns > 2 or (columns == 2 and n_columns(y_true) > 1)


def _refuse_pos_label(pos_label: Any) -> None:
    if pos_label not in (None, 1):
        raise InputError(
            f"pos_label={quoted(pos_label)} means nothing with many columns. Leave it out."
        )
