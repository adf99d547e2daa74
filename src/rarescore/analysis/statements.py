"""Conclusions as data. A report words each code in the reader's language, and decides nothing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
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


class Alarm(Statement):
    """A statement of something gone wrong, which leads a verdict."""


# The findings that lead a verdict, gravest first. The first five cast doubt on the scores.
_GRAVE = (
    "looks_like_confidence", "reversed", "no_signal", "perfect_separation", "looks_like_counts",
    "fallen", "weak_segment", "segment_shift", "tail_shift", "miscalibrated", "understated_grade",
    "saturated_scores",
)  # fmt: skip
_MOST_NAMED = 3


def gravest_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    rank = {code: place for place, code in enumerate(_GRAVE)}
    kept: dict[Any, Finding] = {}
    for each in findings:  # one thing wrong with the probabilities is enough
        kept.setdefault(each.code if each.code == "miscalibrated" else each, each)
    return tuple(sorted(kept.values(), key=lambda each: rank.get(each.code, len(rank))))


def alarms(findings: Iterable[Finding]) -> list[Statement]:
    """The grave findings, each in a sentence. Scores in doubt make calibration moot."""
    grave = [finding for finding in gravest_first(findings) if finding.code in _GRAVE]
    if grave and grave[0].code in _GRAVE[:5]:
        grave = [grave[0], *(each for each in grave if each.code in ("fallen", "weak_segment"))]
    said: list[Statement] = []
    for code, group in groupby(grave, key=lambda finding: finding.code):
        found = list(group)
        shown = found[:_MOST_NAMED]
        said += [Alarm(f"alarm.{code}_{each.variant}".rstrip("_"), each.values) for each in shown]
        if more := shown[0].values.get("count", len(found)) - len(shown):
            kind = "weak" if code == "weak_segment" else "alike"
            said.append(Alarm(f"alarm.more_{kind}", {"count": more}))
    return said
