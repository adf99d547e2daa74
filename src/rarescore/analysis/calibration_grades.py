"""Whether the probabilities of any rating grade are too low."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.bands import MOST_BANDS
from rarescore.analysis.statements import Finding
from rarescore.inputs.sample import Sample
from rarescore.tally.grades import by_grade
from rarescore.tally.planner import Plan
from rarescore.uncertainty.cell_rates import each_against_the_rest, understatement_tests
from rarescore.uncertainty.differences import holm
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.rates import rate_interval

_KEY = "rating grade"
_SIGNIFICANT = 0.05
_MOST_NAMED = 8


class GradeRow(NamedTuple):
    grade: Any
    bin: int
    score_min: float
    score_max: float
    rows: float
    positives: float
    expected_positives: float
    expected: float
    observed: Interval
    p_binomial: float
    p_jeffreys: float
    p_adjusted: float
    light: str


def grade_rows(sample: Sample, column: object) -> Plan[list[GradeRow]]:
    """The grades that carry weight, the lowest mean probability first."""
    rows, names = sample.rows.with_categories(_KEY, column, "grades", per=None, limit=MOST_BANDS)
    sums, spread = yield from by_grade(sample, sample.with_columns(rows=rows), _KEY, len(names))
    weights = sums.totals.sum(axis=1)
    found = []
    for code, own in enumerate(each_against_the_rest(spread)):
        if not weights[code]:
            continue
        ends = sums.lowest[code].item(), sums.highest[code].item()
        # So that rounding leaves a grade of one probability with exactly that.
        mean = float(np.clip(sums.expected[code] / weights[code], *ends))
        size, positives = map(
            int if sample.counts_rows else float, (weights[code], own.totals[0, 1])
        )
        name = "(missing)" if names[code] is None else names[code]
        rates = mean, rate_interval(own, "precision", 0.95)
        tests = understatement_tests(own, mean).tolist()
        found.append(
            GradeRow._make([name, 0, *ends, size, positives, mean * size, *rates, *tests, 1.0, ""])
        )
    found.sort(key=lambda row: row.expected)
    adjusted = map(float, holm([row.p_binomial for row in found]))
    return [
        row._replace(bin=place, p_adjusted=p, light=_light(row.p_binomial, p))
        for place, (row, p) in enumerate(zip(found, adjusted, strict=True), 1)
    ]


def _light(alone: float, adjusted: float) -> str:
    """By the exact test: where under one positive is expected, Jeffreys' rejects too often."""
    return "red" if adjusted < _SIGNIFICANT else "amber" if alone < _SIGNIFICANT else "green"


def about_grades(rows: Sequence[GradeRow]) -> Iterator[Finding]:
    if red := sorted((row for row in rows if row.light == "red"), key=lambda row: row.p_binomial):
        values = {
            "grade": red[0].grade,
            "observed": red[0].positives,
            "expected": red[0].expected_positives,
            "p_adjusted": red[0].p_adjusted,
            "n_red": len(red),
            "grades": [row.grade for row in red[:_MOST_NAMED]],
        }
        variant = "" if len(red) == 1 else "several" if len(red) <= _MOST_NAMED else "many"
        yield Finding("understated_grade", values, variant)
