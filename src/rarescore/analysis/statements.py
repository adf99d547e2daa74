"""Conclusions as data. A report words each code in the reader's language, and decides nothing."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, repr=False)
class Statement:
    """A value may be another statement, or a list of values."""

    code: str
    values: Mapping[str, Any] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, repr=False)
class Finding(Statement):
    """`variant` tells apart the cases that share a code."""

    variant: str = field(default="", compare=False)


Verdict = tuple[Statement, ...]


def say(code: str, /, **values: Any) -> Statement:
    return Statement(code, values)
