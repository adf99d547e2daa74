"""One Python value for each thing that a column names, whichever type it was stored in."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from rarescore.arrays import Array

# As a program prints it: "007" and "+7" may well be other ids than 7.
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,39}")


class Ordered(list[Any]):
    """Names in an order that the user chose, as those of an ordered categorical are."""


def writable(text: str) -> str:
    """With any lone surrogate spelled out, since no file or terminal will take one."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def plain_name(name: Any) -> Any:
    """Bytes as text and decimals as ordinary numbers, wherever that loses nothing."""
    if isinstance(name, str):
        return writable(name)
    if isinstance(name, bytes):
        text = name.decode(errors="ignore")
        return text if text.encode() == name else name
    if isinstance(name, Decimal) and name.is_finite():
        if name == int(name):
            return int(name)
        return float(name) if Decimal(repr(float(name))) == name else name
    return name


def as_whole_number(name: Any) -> Any:
    """7 for 7.0 and for "7"; any other name as it is."""
    if isinstance(name, str):
        return int(name) if _WHOLE_NUMBER.fullmatch(name) else name
    return int(name) if isinstance(name, float) and name.is_integer() else name


def of_one_type(names: Sequence[Any]) -> list[Any]:
    """Where a column's parts stored its values in several types, give each value one name."""
    kinds = {type(name) for name in names if name is not None}
    if len(kinds) < 2:
        return list(names)
    if kinds & {int, float}:
        names = [as_whole_number(name) if int in kinds else name for name in names]
    typed = [name for name in names if name is not None and not isinstance(name, str)]
    spelled = {str(as_whole_number(name)): name for name in typed}
    spelled |= {str(name): name for name in typed}
    spelled |= {f"{name}.0": name for name in typed if type(name) is int}
    return [spelled.get(name, name) if isinstance(name, str) else name for name in names]


def as_numbers_if_all_are(names: list[Any]) -> list[Any]:
    """A text file's 7 is a frame's 7. Longer ids stay text, which no reader of JSON will round."""
    numbers = [as_whole_number(name) if isinstance(name, str) else name for name in names]
    are_short = (name is None or (type(name) is int and abs(name) < 2**53) for name in numbers)
    return numbers if all(are_short) else names


def time_names(times: Array) -> list[Any]:
    """Python's dates, times or durations; text for those too fine or too far for its types."""
    is_days = times.dtype == "M8[D]"
    coarse = times if is_days else times.astype(f"{times.dtype.kind}8[us]")
    names = coarse.tolist()
    for place in np.flatnonzero((coarse != times) & ~np.isnat(times)):
        names[place] = str(times[place]).replace("T", " ")
    return [str(times[place]) if type(name) is int else name for place, name in enumerate(names)]


def natural_order(name: Any) -> tuple[int, float, str]:
    """Sorts numbers by size, then other names as text, then None."""
    if name is None:
        return 2, 0.0, ""
    size = name.total_seconds() if isinstance(name, timedelta) else name
    try:
        number = float(getattr(size, "left", size))  # the bins of pandas.cut
    except (TypeError, ValueError, OverflowError):
        number = np.nan
    return (0, number, str(name)) if number == number else (1, 0.0, str(name))
