"""An interval, and the checks of the arguments that every interval takes."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral, Real

from rarescore.errors import InputError, option, quoted


@dataclass(frozen=True)
class Interval:
    """A figure and the range in which its true value lies, at confidence `level`."""

    estimate: float
    low: float
    high: float
    level: float
    method: str

    @classmethod
    def around(cls, estimate: float, low: float, high: float, level: float, method: str) -> Interval:
        """Widen the limits, if need be, to hold the estimate. An undefined one has no limits."""
        estimate = float(estimate)
        if estimate != estimate:
            low = high = estimate
        return cls(estimate, min(float(low), estimate), max(float(high), estimate), level, method)

    def __repr__(self) -> str:
        return (
            f"{self.estimate:.4g} ({100 * self.level:g}% interval {self.low:.4g} to "
            f"{self.high:.4g}, {self.method})"
        )


def checked_share(keyword: str, value: object, *, ends: bool = False) -> float:
    """A number between 0 and 1; with `ends`, these too."""
    if isinstance(value, Real) and not isinstance(value, bool):
        share = float(value)
        if 0 < share < 1 or (ends and share in (0, 1)):
            return share
    span = "from 0 to 1" if ends else "between 0 and 1"
    raise InputError(f"{option(keyword)} is {quoted(value)}; give a share {span}, not a percentage.")


def checked_count(keyword: str, value: object, least: int, most: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(
            f"{option(keyword)} is {quoted(value)}; give a whole number from {least:,} to {most:,}."
        )
    return int(value)


def tail_of(level: float) -> float:
    """The chance allowed beyond each limit."""
    return (1 - checked_share("level", level)) / 2
