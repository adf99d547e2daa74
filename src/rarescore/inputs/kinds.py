"""What a further column holds, and how it is to be read."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import closing
from datetime import date
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.clusters import keys_with_gaps
from rarescore.inputs.containers import Column, as_column, python_values
from rarescore.inputs.numbers import as_floats, is_missing
from rarescore.inputs.origin import Origin

# "empty" has shown no value yet.
Kind = Literal["float32", "float64", "date", "category", "empty"]

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:|$)")
_VALUES_SEEN = 10_000


class Reading(NamedTuple):
    """A column by name or as values, and `what` errors call it.

    With a `limit` it is read as codes for at most that many names, or periods. Without, it is read
    as floats, with NaN where it is missing, or `as_keys`, like those of clusters.
    """

    column: object
    what: str
    limit: int | None = None
    per: str | None = None
    dtype: str = "float64"
    as_keys: bool = False

    def converted(self, column: Column, *, trim: bool) -> Array:
        if self.as_keys:
            return keys_with_gaps(column, trim=trim)
        with np.errstate(over="ignore"):
            return as_floats(column, self.what).astype(self.dtype, copy=False)


def kinds_in(origin: Origin, columns: Mapping[str, object]) -> dict[str, Kind]:
    """By the first rows. A file may store no types, so there numbers are what reads as numbers."""
    names = {key: origin.name_of(column) for key, column in columns.items()}
    source: Any = origin.source
    preview = source.preview() if origin.in_file and any(names.values()) else {}
    first = {key: as_column(preview[own], "values") for key, own in names.items() if own in preview}
    # TRUE and FALSE read as numbers too, so 0 and 1 need a look at how they are spelled.
    flags = {key: columns[key] for key, column in first.items() if _is_zero_or_one(column)}
    rest = {key: column for key, column in columns.items() if key not in first}
    if asked := rest | flags:
        batches: Any = origin.read(asked, dict.fromkeys(asked, "values"))
        with closing(batches):
            batch = next(batches)
        first |= {key: batch[key] for key in asked if key in rest or _has_words(batch[key])}
    return {key: kind_of(first[key]) for key in columns}


def _is_zero_or_one(column: Column) -> bool:
    return {*python_values(column.part(slice(100)))} <= {0, 1, None}


def _has_words(column: Column) -> bool:
    return any(str(name).casefold() in ("true", "false") for name in column.names or ())


def kind_of(column: Column) -> Kind:
    values, missing, names = column
    if missing is not None and missing.all():
        return "empty"
    if isinstance(values, np.ndarray) and names is None and values.dtype.kind in "fiu":
        if values.dtype.kind == "f" and np.isnan(values[0]) and np.isnan(values).all():
            return "empty"
        return "float32" if values.dtype.kind == "f" and values.itemsize < 8 else "float64"
    start = 0 if missing is None else int(missing.argmin())
    some = python_values(column.part(slice(start, start + _VALUES_SEEN)))
    types = set(map(type, some := [value for value in some if not is_missing(value)]))
    if not some:
        return "empty"
    if all(isinstance(value, date) or _is_iso_date(value) for value in some):
        return "date"
    are_numbers = bool not in types and all(issubclass(kind, Real | Decimal) for kind in types)
    return "float64" if are_numbers and names is None else "category"


def _is_iso_date(value: object) -> bool:
    return isinstance(value, str) and _ISO_DATE.match(value) is not None
