"""Scores that are words: grades in a stated order, and the results of a yes-or-no test."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Number
from typing import Any

import numpy as np

from rarescore.arrays import Array, Bools
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.categories import encode
from rarescore.inputs.containers import Column
from rarescore.inputs.labels import folded
from rarescore.inputs.names import Ordered, plain_name
from rarescore.inputs.source import listed

Grades = tuple[Any, ...]

MOST_GRADES = 1000
_YES = ("yes", "y", "positive", "pos", "是", "陽性", "阳性")
_NO = ("no", "n", "negative", "neg", "否", "陰性", "阴性")
_RESULTS = dict.fromkeys((*_YES, True), True) | dict.fromkeys((*_NO, False), False)


def checked_order(order: Any) -> Grades:
    is_list = isinstance(order, Sequence | np.ndarray) or hasattr(order, "tolist")
    names = np.array(order, object).tolist() if is_list and not isinstance(order, str) else []
    if not 2 <= len(set(map(str, names))) == len(names) <= MOST_GRADES:
        raise InputError(
            f"{option('order')} must list 2 to {MOST_GRADES:,} different grades, lowest first."
        )
    return tuple(map(plain_name, names))


def own_order(column: Column) -> Grades | None:
    """That of an ordered categorical, unless its values are numbers, which have their own."""
    names = column.names
    if isinstance(names, Ordered) and not all(isinstance(name, Number) for name in names):
        return tuple(name if isinstance(name, str) else str(name) for name in names)
    return None


def place_of(grade: Any, grades: Grades) -> int | None:
    """From 1. Letter case and outer spaces matter only where they tell two grades apart."""
    for meaning in str, lambda name: folded(str(name)):
        places = [place for place, own in enumerate(grades, 1) if meaning(own) == meaning(grade)]
        if len(places) == 1:
            return places[0]
    return None


def as_places(column: Column, grades: Grades, title: str) -> tuple[Array, Bools | None]:
    codes, names = encode(column)
    places, unknown = np.zeros(len(names), np.int16), []
    for code in np.flatnonzero(np.bincount(codes)).tolist():
        name = names[code]
        if name is not None and (place := place_of(name, grades)):
            places[code] = place
        elif folded(name) is not None:
            unknown.append(name)
        if len(unknown) > 5:
            break
    if unknown:
        raise InputError(
            f"{title} holds {listed(unknown)}, which {option('order')} lacks. Add each grade in "
            "its place, lowest score first."
        )
    values = places.take(codes)
    return values, None if values.all() else values == 0


def as_results(column: Column) -> tuple[Array, Bools | None] | None:
    """Yes as true and no as false, or None unless the column holds only such words."""
    values, _, names = column
    if names is None and not _may_be_text(values):
        return None
    codes, names = encode(column)
    used = np.flatnonzero(np.bincount(codes))
    if len(used) > MOST_GRADES or not any(isinstance(names[code], str) for code in used):
        return None
    results = np.full(len(names), -1, np.int8)
    for code in used.tolist():
        meaning = folded(names[code])
        if meaning is not None and (type(meaning) not in (str, bool) or meaning not in _RESULTS):
            return None
        results[code] = _RESULTS.get(meaning, -1)
    found = results.take(codes)
    return found > 0, found < 0 if (results[used] < 0).any() else None


def _may_be_text(values: Any) -> bool:
    if not isinstance(values, np.ndarray):
        return "string" in str(values.type)
    return values.dtype.kind in "UT" or (values.dtype.kind == "O" and str in map(type, values))


def score_for(threshold: Any, grades: Grades | None) -> Any:
    """A threshold that is given as a grade's name becomes its place."""
    if not grades or not isinstance(threshold, str):
        return threshold
    if (place := place_of(threshold, grades)) is None:
        raise InputError(f"There is no grade {quoted(threshold)}. Use one of {listed(grades)}.")
    return place
