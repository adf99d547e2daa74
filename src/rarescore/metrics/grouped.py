"""ROC AUC within each of many groups, averaged."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from rarescore.arrays import Array, dot
from rarescore.errors import InputError, counted_rows
from rarescore.inputs.containers import as_column, common_index, pandas_index
from rarescore.inputs.local import LocalTable
from rarescore.inputs.origin import check_lengths
from rarescore.inputs.rows import Batch
from rarescore.metrics.binary import borrowed
from rarescore.metrics.group_codes import group_codes
from rarescore.options import check_choice
from rarescore.tally.counting import check_class_totals
from rarescore.tally.within_groups import tally_within_groups


def grouped_roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    groups: ArrayLike,
    *,
    average: Literal["weighted", "macro"] = "weighted",
    sample_weight: ArrayLike | None = None,
    pos_label: Hashable = None,
) -> float:
    """The mean of the groups' own ROC AUCs, known in recommendation as GAUC.

    Rows are compared only within their group, and a tie counts one half. A group that lacks a
    class, or whose rows of one class all weigh nothing, has no ROC AUC and is left out.

    Args:
        y_true: Each row's true class.
        y_score: Each row's score.
        groups: Each row's user, query or other group, as ids of any type and in any order.
        average: "weighted" weighs each group by its rows, or by their total `sample_weight`;
            "macro" weighs all groups alike.
        sample_weight: How many rows of the population each row stands for.
        pos_label: The class of concern, unless the labels are a pair such as 1/0 or yes/no.

    Returns:
        A number from 0 to 1.

    Raises:
        InputError: A value is missing, no group has both classes, or the positive class is in
            doubt.

    Examples:
        >>> users = ["ann", "ann", "ann", "bo", "bo", "cy"]
        >>> grouped_roc_auc_score([1, 0, 0, 1, 0, 0], [0.9, 0.4, 0.1, 0.2, 0.3, 0.8], users)
        0.6
    """
    check_choice("average", average, ("weighted", "macro"))
    common_index(*map(pandas_index, (y_true, y_score, groups, sample_weight)))
    sample = borrowed(y_true, y_score, sample_weight, pos_label)
    stored = cast(LocalTable, sample.rows.table).columns
    rows = Batch(lambda key: stored[key][:], sample.rows.count)
    tally = tally_within_groups(
        *_checked_groups(groups, rows.size),
        sample.positives(rows),
        sample.scores(rows),
        sample.given_weights(rows),
    )
    check_class_totals(tally.positives.sum(), tally.negatives.sum())
    judged = np.flatnonzero((tally.positives > 0) & (tally.negatives > 0))
    if not len(judged):
        raise InputError(
            "No group has both a positive and a negative"
            + " that carry weight" * (sample_weight is not None)
            + ", so none has a ROC AUC. Check that groups holds ids that several rows share, "
            "such as users, or use roc_auc_score for all the rows together."
        )
    positives, negatives = tally.positives.take(judged), tally.negatives.take(judged)
    right_pairs = tally.weights * (tally.negatives_below + tally.negatives_tied / 2)
    areas = np.bincount(tally.groups, right_pairs).take(judged) / (positives * negatives)
    sizes = positives + negatives if average == "weighted" else np.ones(len(judged))
    return min(float(dot(areas, sizes) / sizes.sum()), 1.0)  # weights may round past it


def _checked_groups(groups: ArrayLike, n_rows: int) -> tuple[Array, int]:
    shape: tuple[int, ...] = getattr(groups, "shape", ())
    if len(shape) == 2 and shape[0] == n_rows and shape[1] > 1:
        raise InputError(
            f"The groups have {shape[1]} columns, but must be one id a row. Combine them first, as "
            "pandas does with frame.groupby(columns).ngroup()."
        )
    column = as_column(groups, "groups")
    check_lengths(
        {"labels": n_rows, "groups": len(column.values)}, {"labels": "labels", "groups": "groups"}
    )
    codes, n_groups, missing = group_codes(column)
    if missing is not None and missing.any():
        raise InputError(
            f"The group is missing or blank in {counted_rows(int(missing.sum()))}, the first at "
            f"position {missing.argmax()}. Fill in the groups, or leave those rows out."
        )
    return codes, n_groups
