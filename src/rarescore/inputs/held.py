"""Columns of any source, cut, picked from and held whole, whatever type each batch has."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rarescore.arrays import Array, Bools
from rarescore.inputs.categories import encode
from rarescore.inputs.containers import Column, as_column
from rarescore.inputs.numbers import as_numbers, either
from rarescore.inputs.source import Source, Wanted


def column_batches(source: Source, wanted: Sequence[Wanted]) -> Iterator[list[Column]]:
    for arrays in source.batches(wanted):
        if len(arrays[0]):
            yield [as_column(array, "values") for array in arrays]


def size_of(batch: Sequence[Column]) -> int:
    return len(batch[0].values)


def picked(column: Column, rows: Array, absent: Bools | None = None) -> Column:
    """The values at these rows, with gaps where they are `absent`."""
    values, missing, names = column
    values, missing = values.take(rows), either(None if missing is None else missing[rows], absent)
    if names is not None and len(names) > 1000:  # each batch's checks visit every name
        used, values = np.unique(values, return_inverse=True)
        names = [names[code] for code in used.tolist()]
    return Column(values, missing if missing is not None and missing.any() else None, names)


def whole(parts: Sequence[Column], wanted: Wanted) -> Column:
    if len(parts) == 1:
        return parts[0]
    if wanted.kind == "number":
        values, gaps = zip(*(as_numbers(part, "values") for part in parts), strict=True)
        masks = [
            np.zeros(len(own), bool) if missing is None else missing
            for own, missing in zip(values, gaps, strict=True)
        ]
        return Column(np.concatenate(values), np.concatenate(masks))
    known: dict[Any, int] = {}
    codes = [
        np.array([known.setdefault(name, len(known)) for name in names], np.int32).take(own)
        for own, names in map(encode, parts)
    ]
    return Column(np.concatenate(codes), None, list(known))
