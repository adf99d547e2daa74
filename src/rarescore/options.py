"""Checks of the numbers that users give as options."""

from __future__ import annotations

import math
from numbers import Integral, Real

from rarescore.errors import InputError, option, quoted


def checked_share(keyword: str, value: object, *, ends: bool = False) -> float:
    """A number between 0 and 1; with `ends`, these too."""
    if isinstance(value, Real) and not isinstance(value, bool):
        share = float(value)
        if 0 < share < 1 or (ends and share in (0, 1)):
            return share
    span = "from 0 to 1" if ends else "between 0 and 1"
    raise InputError(
        f"{option(keyword, value)} is not valid; give a share {span}, such as 0.1 for 10%."
    )


def checked_max_fpr(value: object) -> float:
    return 1.0 if value == 1 else checked_share("max_fpr", value)


def checked_count(keyword: str, value: object, least: int, most: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(
            f"{option(keyword, value)} is not valid; use a whole number from {least:,} to {most:,}."
        )
    return int(value)


def checked_amount(keyword: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"{option(keyword, value)} is not valid; give a number, zero or more.")
    return float(value)


def check_choice(keyword: str, value: object, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        *others, last = map(quoted, choices)
        raise InputError(
            f"{option(keyword, value)} is not valid; use {', '.join(others)} or {last}."
        )
