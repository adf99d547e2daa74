"""Whether the probabilities of any rating grade are too low."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.bands import MOST_BANDS
from rarescore.analysis.statements import Finding
from rarescore.arrays import ratio
from rarescore.inputs.sample import Sample
from rarescore.tally.grades import RisksByGrade, by_grade
from rarescore.tally.planner import Plan, ask, together
from rarescore.uncertainty.cell_rates import against_the_rest, own_rates, understatement_tests
from rarescore.uncertainty.differences import holm
from rarescore.uncertainty.interval import Interval, tail_of

_KEY = "rating grade"
_LEVEL, _SIGNIFICANT = 0.95, 0.05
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
    graded = sample.with_columns(rows=rows)
    sums, spread = yield from together(
        ask(graded, RisksByGrade(_KEY, len(names))), by_grade(sample, graded, _KEY, len(names))
    )
    weights, each = spread.totals.sum(axis=1), against_the_rest(spread)
    # So that rounding leaves a grade of one probability with exactly that.
    means = np.where(weights > 0, ratio(sums.expected, weights).clip(sums.lowest, sums.highest), 0)
    rates, tests = own_rates(each, tail_of(_LEVEL)).tolist(), understatement_tests(each, means).T
    found = []
    for code in np.flatnonzero(weights).tolist():
        ends, mean = (sums.lowest[code].item(), sums.highest[code].item()), means[code].item()
        size, positives = map(
            int if sample.counts_rows else float, (weights[code], spread.totals[code, 1])
        )
        name = "(missing)" if names[code] is None else names[code]
        rate, low, high = rates[code]
        figures = mean, Interval(rate, low, high, _LEVEL, "clopper-pearson"), *tests[code].tolist()
        found.append(
            GradeRow._make([name, 0, *ends, size, positives, mean * size, *figures, 1.0, ""])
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
