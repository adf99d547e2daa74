"""Admit a table that has, for each score, how many rows are positive and how many are not.

Its rows are stored as they are, so that its other columns still line up. Each pass sees every one
as two counted rows, a positive and a negative.
"""

from __future__ import annotations

import operator
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rarescore.arrays import Array, Floats, pair
from rarescore.errors import InputError, counted_rows, option, quoted
from rarescore.inputs.admission import Admitted, admit
from rarescore.inputs.checks import COMPLETE, COUNT, LABEL, MOST_COUNTED_ROWS, Census
from rarescore.inputs.rows import Batch
from rarescore.options import check_choice

_POSITIVES, _NEGATIVES = f"{COUNT} positives", f"{COUNT} negatives"
_FAULTS = {
    "negative": "a count below zero",
    "fractional": "a count that is not a whole number",
    "excess": "more positives than its count",
    "missing": "a missing value",
}


def admit_counts(
    score: object,
    positives: object,
    negatives: object,
    count: object,
    missing: str,
    **keywords: Any,
) -> Admitted:
    if (negatives is None) == (count is None):
        raise InputError(
            "Beside the positives, give either the number of negatives at each score or the "
            "count of all its rows, but not both."
        )
    check_choice("missing", missing, ("error", "drop"))
    more = {_POSITIVES: positives, _NEGATIVES: negatives}
    admitted = admit(
        None, [score], count=count, more=more, missing="drop", labelled=False, **keywords
    )
    sample, provenance = admitted.samples[0], admitted.provenance
    other = COUNT if negatives is None else _NEGATIVES
    survey = partial(_survey, other, bool(sample.rows.filters))
    census = sample.rows.table.reduce(survey, operator.add)
    # A missing count may be stored as 0, and then only the admission has seen it.
    if other == COUNT and (gaps := provenance.n_dropped - census.dropped) > 0:
        if missing == "error":
            raise InputError(
                f"The count is missing in {gaps:,} of the rows. Fill it in, or drop such rows "
                f"with {option('missing', 'drop')}."
            )
        census.dropped += gaps
        census.faults.pop(("excess", COUNT), None)
    _refuse(census, missing, provenance.names, in_file=provenance.file is not None)
    rows = replace(
        sample.rows,
        count=census.complete_rows,
        stored=2 * sample.rows.stored,
        derived={},
        unstack=partial(_as_two_rows, other),
    )
    names = dict(provenance.names)
    if _POSITIVES in names:
        names[LABEL] = names.pop(_POSITIVES)
    return Admitted(
        [replace(sample, rows=rows, count=COUNT, n_positive=int(census.class_rows[1]))],
        replace(provenance, names=names, n_dropped=census.dropped, pos_label=1, neg_label=0),
        census.class_rows,
    )


def _by_class(other: str, batch: Batch) -> Floats:
    """Each row's negatives, then its positives."""
    both = pair(batch[other], batch[_POSITIVES])
    if other == COUNT:
        both[:, 0] -= both[:, 1]
    return both


def _as_two_rows(other: str, batch: Batch) -> Batch:
    counts = _by_class(other, batch).ravel()
    held = np.flatnonzero(counts != 0)
    own = {LABEL: (held & 1).astype(bool), COUNT: counts.take(held)}

    def fetch(key: str) -> Array:
        return own[key] if key in own else batch[key].take(held >> 1)

    return Batch(fetch, len(held), batch.seed)


def _survey(other: str, has_gaps: bool, batch: Batch) -> Census:
    census = Census(rows=batch.size)
    complete = batch[COMPLETE] if has_gaps else np.ones(batch.size, bool)
    rest, positives = given = np.array([batch[other], batch[_POSITIVES]], np.float64)
    for key, values in zip((other, _POSITIVES), given, strict=True):
        census.note("negative", key, values < 0)
        census.note("fractional", key, np.floor(values) < values)
    # A count of 0 has already made its row absent, which must not hide its positives.
    is_empty = (rest == 0) & (other == COUNT)
    if other == COUNT:
        census.note("excess", _POSITIVES, (positives > rest) & complete)
        census.note("excess", COUNT, (positives > 0) & is_empty)
    dropped = ~complete & ~is_empty
    census.note("missing", COMPLETE, dropped)
    given = np.minimum(np.fmax(given, 0, out=given), MOST_COUNTED_ROWS + 1, out=given)  # NaN is 0
    sizes = given[0] if other == COUNT else given.sum(axis=0)
    census.dropped = int(np.maximum(sizes[dropped], 1).sum())
    totals = np.array([(sizes - given[1])[complete].sum(), given[1][complete].sum()])
    census.class_rows = totals.clip(0, MOST_COUNTED_ROWS + 1).astype(np.int64)
    return census


def _refuse(census: Census, missing: str, names: Mapping[str, str], *, in_file: bool) -> None:
    for (fault, key), (rows, first) in census.faults.items():
        if fault == "missing" and missing == "drop":
            continue
        column = f" in {quoted(names[key])}" if key in names else ""
        place = f"data row {first + 1:,}" if in_file else f"position {first}"
        cure = (
            f"Fill it in, or drop such rows with {option('missing', 'drop')}."
            if fault == "missing"
            else "Give whole numbers of rows, not rates, and check which column is which."
        )
        raise InputError(
            f"Found {counted_rows(rows)} with {_FAULTS[fault]}{column}, "
            f"the first at {place}. {cure}"
        )
    census.refuse_too_many()
    for name, rows in zip(("negatives", "positives"), census.class_rows, strict=True):
        if not rows:
            raise InputError(f"The counts hold no {name}. Include rows of both classes.")
