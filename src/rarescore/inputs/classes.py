"""Admit one score column a class, and make a sample of each class against the rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rarescore.arrays import Array
from rarescore.errors import InputError, option
from rarescore.inputs.admission import Admitted, admit, named_columns
from rarescore.inputs.categories import encode
from rarescore.inputs.checks import LABEL, Checks
from rarescore.inputs.containers import as_array, as_column
from rarescore.inputs.labels import LabelRule
from rarescore.inputs.names import natural_order, plain_name
from rarescore.inputs.rows import equals
from rarescore.inputs.sample import Sample, on_one_scale
from rarescore.inputs.source import listed
from rarescore.options import check_choice

MOST_CLASSES = 2000


def admit_classes(
    y_true: Any, y_scores: Any, labels: Sequence[Any] | None, **keywords: Any
) -> tuple[Admitted, list[Any]]:
    check_choice("other_labels", keywords.get("other_labels", "error"), ("error", "drop"))
    named = named_columns(y_scores, by_name=keywords.get("data") is not None)
    columns = list(named.values()) if named else _columns_of(y_scores)
    if labels is None:
        is_numbered = named is None or list(named) == list(range(len(named)))
        labels = sorted_labels(y_true) if is_numbered else list(named or ())
    labels = [plain_name(name.item() if isinstance(name, np.generic) else name) for name in labels]
    if not 2 <= len(columns) <= MOST_CLASSES:
        raise InputError(
            f"There are {len(columns):,} score columns; give one a class, for 2 to "
            f"{MOST_CLASSES:,} classes. Past that limit, merge the rarest classes."
        )
    if not len(set(labels)) == len(labels) == len(columns):
        raise InputError(
            f"There are {len(columns)} score columns for the labels {listed(labels)}. "
            f"Name each column's class once, in order, with {option('labels')}."
        )
    admitted = admit(y_true, columns, classes=labels, **keywords)
    if absent := [
        label for label, rows in zip(labels, admitted.class_rows, strict=True) if not rows
    ]:
        raise InputError(
            f"No row has the label {listed(absent)}. Include rows of that class, or leave out its "
            "score column; but accuracy then ignores the rows where it would have been predicted."
        )
    return replace(admitted, samples=_against_the_rest(admitted)), labels


def sorted_labels(y_true: Any) -> list[Any]:
    codes, names = encode(as_column(y_true, "labels"))
    present = {names[code] for code in np.flatnonzero(np.bincount(codes))} - {None}
    try:
        return sorted(present, key=lambda label: (isinstance(label, str), label))
    except TypeError:
        return sorted(present, key=natural_order)


def _columns_of(y_scores: Any) -> list[Array]:
    matrix = as_array(y_scores, "scores")
    if matrix.ndim != 2:
        raise InputError(
            f"The scores have shape {matrix.shape}, but need one column a class. "
            "For two classes and one score, use evaluate."
        )
    return list(matrix.T)


def _against_the_rest(admitted: Admitted) -> list[Sample]:
    samples = on_one_scale(admitted.samples)
    derived = {f"class {code}": partial(equals, LABEL, code) for code in range(len(samples))}
    rows = replace(samples[0].rows, derived=derived)
    return [
        replace(sample, rows=rows, positive=key, n_positive=int(count))
        for sample, key, count in zip(samples, derived, admitted.class_rows, strict=True)
    ]


def class_codes(y_true: Any, labels: Sequence[Any]) -> Array:
    """Each row's place among `labels`."""
    checks = Checks(LabelRule(), {}, labels)
    columns, census = checks.run({LABEL: as_column(y_true, "labels")})
    checks.refuse_stray_labels(census, is_whole=True)
    checks.refuse_faults(census, drop_missing=False)
    return columns[LABEL]
