"""How a value is written for a reader. Every output takes its numbers from here."""

from __future__ import annotations

import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any

UNDEFINED = "n/a"
LONGEST_TEXT = 160
_MOST_DECIMALS = 8
# In binary 0.0875 is just under a tie and 8.75 is on one. Both should round up, as in a workbook.
_PAST_A_TIE = 1 + 1e-14


def to_float(value: Any) -> float:
    """None is an undefined number."""
    return math.nan if value is None else float(value)


def printable(value: object, longest: int | None = None) -> str:
    """A user's text with its control characters escaped, cut to `longest` characters."""
    text = str(value)
    if not text.isprintable():
        text = "".join(
            c if c.isprintable() or unicodedata.category(c) == "Zs" else repr(c)[1:-1] for c in text
        )
    if longest is None or len(text) <= longest:
        return text
    # Long names mostly differ at their ends.
    tail = longest // 3
    return f"{text[: longest - tail - 3]}...{text[-tail:]}"


def shortened(names: Sequence[object], longest: int) -> list[str]:
    """Names cut to about `longest` characters, in such a way that they still differ."""
    texts, alike = list(map(printable, names)), defaultdict(set)
    for text in texts:
        alike[printable(text, longest)].add(text)
    short = {}
    for cut, group in alike.items():
        pairs = enumerate(zip_longest(min(group), max(group)))
        start = max(next((at for at, (a, b) in pairs if a != b), 0) - longest // 4, 0)
        for text in group:
            around = f"{text[: longest // 4]}...{text[start : start + longest // 2]}..."
            short[text] = cut if len(group) == 1 else around
    if len(set(short.values())) < len(short):
        return shortened(names, longest + 8)
    return [short[text] for text in texts]


def _leading_zeros(size: float) -> int:
    return -math.floor(math.log10(size)) - 1 if 0 < size < 1 else 0


def _figure_decimals(size: float) -> int:
    """Three, or enough that a small figure keeps two digits and none is rounded up to 1."""
    return max(3, _leading_zeros(size) + 2, _leading_zeros(1 - size) + 1)


def _share_decimals(size: float) -> int:
    if size in (0, 1):
        return 0
    return max(1, _leading_zeros(size), _leading_zeros(1 - size) - 1)


def _count_decimals(size: float) -> int:
    if size >= 1000 or math.isclose(size, round(size)):
        return 0
    return 1 if size >= 1 else _leading_zeros(size) + 2


def _amount_decimals(size: float) -> int:
    return max(2, decimals) if (decimals := _count_decimals(size)) else 0


def _score_decimals(size: float) -> int:
    """About four significant digits, and more where probabilities crowd against 1."""
    if size.is_integer():
        return 0
    if size >= 1:
        return max(2, 4 - len(str(int(size))))
    return max(4 + _leading_zeros(size), 3 + _leading_zeros(1 - size))


_DECIMALS: dict[str, Callable[[float], int]] = {
    "figure": _figure_decimals,
    "signed": _figure_decimals,
    "p": lambda size: 3,
    "coefficient": lambda size: 3,
    "share": _share_decimals,
    "count": _count_decimals,
    "odds": lambda size: 0 if size >= 20 else _count_decimals(size),
    "amount": _amount_decimals,
    "price": lambda size: len(f"{size:.10f}".rstrip("0").partition(".")[2]),
    "ratio": lambda size: 1 if size >= 10 else 2,
    "score": _score_decimals,
}


def is_numeric(style: str) -> bool:
    return style in _DECIMALS


def decimals_of(value: float, style: str) -> int:
    """The decimals that a finite value is shown with; for a share, those of its percentage."""
    return _DECIMALS[style](abs(value))


def formatted(value: Any, style: str, decimals: int | None = None) -> str:
    """Write a value in one of the numeric styles above; any other style is text."""
    if not is_numeric(style):
        return "" if value is None else printable(value)
    if style == "score" and isinstance(value, int):
        return str(value)  # above 2**53, a float would change it
    number = to_float(value) + 0.0  # -0.0 becomes 0.0
    if not math.isfinite(number):
        return UNDEFINED if math.isnan(number) else str(number)
    if style == "p" and number < 0.001:
        return "<0.001"
    if decimals is None:
        decimals = decimals_of(number, style)
    if style != "score" and decimals <= _MOST_DECIMALS and abs(number) < 1e6:
        number *= _PAST_A_TIE
    if style == "share":
        return f"{number:.{min(decimals, _MOST_DECIMALS)}%}"
    sign = "+" if style == "signed" and number else ""
    if (decimals > _MOST_DECIMALS and 0 < abs(number) < 0.5) or abs(number) >= 1e20:
        return f"{number:{sign}.2e}"
    if style == "score":
        return f"{number:.{decimals or 1}f}".rstrip("0").removesuffix(".")
    return f"{number:{sign}z,.{decimals}f}"


def formatted_limits(value: Any, limits: tuple[Any, Any], style: str) -> str:
    """Write an interval with as many decimals as its estimate, or "" if it has no limits."""
    low, high = map(to_float, limits)
    if math.isnan(low) and math.isnan(high):
        return ""
    if style in ("threshold", "score"):
        return f"[{formatted(limits[0], 'score')}, {formatted(limits[1], 'score')}]"
    # An estimate of exactly 0 or 1 says nothing of the scale, so its other limit does.
    estimate = to_float(value)
    scale = high if estimate == 0 else low if estimate == 1 else estimate
    decimals = decimals_of(scale, style) if math.isfinite(scale) and style != "amount" else None
    if style == "amount" and 100 <= abs(estimate) < math.inf:  # pennies would be false precision
        decimals = 0
    return f"[{formatted(low, style, decimals)}, {formatted(high, style, decimals)}]"
