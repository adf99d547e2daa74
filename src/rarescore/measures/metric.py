"""What is declared, once, about each metric and rate. Everything else is derived from it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class DeclaredMetric:
    """`better` is None where the best value lies inside the range.

    `interval` names a method in `uncertainty`, and `style` a format in `report.formats`.
    """

    formula: Callable[[Any], Any]
    interval: Literal["mean", "precision", "maximum", "share", "counts", "sandwich"]
    range: tuple[float, float] = (0.0, 1.0)
    better: Literal["higher", "lower"] | None = "higher"
    style: str = "figure"
