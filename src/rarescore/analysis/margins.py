"""Whether a model is shown to be worse than another by less than a margin."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rarescore.analysis.pairs import SIGNIFICANT
from rarescore.analysis.statements import Alarm, Statement, say
from rarescore.errors import InputError, option, quoted
from rarescore.options import checked_share
from rarescore.uncertainty.differences import Difference, holm

_MOST_SAID = 4


class MarginTest(NamedTuple):
    """The p-values are one-sided, and are held to half the usual level, as a 95% interval is."""

    first: Any
    second: Any
    metric: str
    margin: float
    difference: float
    low: float
    high: float
    p_value: float
    p_adjusted: float
    method: str
    non_inferior: bool


def checked_margins(margin: Any, usual: Sequence[str], known: Sequence[str]) -> dict[str, float]:
    """By metric. A single number is for the `usual` ones."""
    if margin is None:
        return {}
    given = margin if isinstance(margin, Mapping) else dict.fromkeys(usual, margin)
    if not given:
        raise InputError(
            f"Say what {option('margin')} is for: give {option('metric')}, or "
            f"{option('threshold')} for recall and specificity."
        )
    for name in given:
        if name not in known:
            raise InputError(
                f"There can be no margin on {quoted(name)} here. Choose from {', '.join(known)}."
            )
    return {name: checked_share("margin", value) for name, value in given.items()}


def margin_tests(
    pairs: Sequence[tuple[Any, Any]],
    margins: Mapping[str, float],
    test: Callable[[Any, Any, str, float], Difference],
) -> list[MarginTest]:
    """Holm's correction spans the pairs. A claim on every metric at once needs none for those."""
    rows = []
    for metric, margin in margins.items():
        found = [test(*pair, metric, margin) for pair in pairs]
        corrected = holm([each.p_value for each in found]).tolist()
        for pair, each, p in zip(pairs, found, corrected, strict=True):
            numbers = margin, each.difference, each.low, each.high, each.p_value, p
            rows.append(MarginTest(*pair, metric, *numbers, each.method, p < SIGNIFICANT / 2))
    return sorted(rows, key=lambda row: pairs.index(row[:2]))


def about_margins(tests: Sequence[MarginTest]) -> Iterator[Statement]:
    """The gravest first."""
    shown = sorted(tests, key=lambda test: (test.high >= -test.margin, test.non_inferior))
    for test in shown[:_MOST_SAID]:
        values = {**test._asdict(), "metric": say(f"metric.{test.metric}")}
        if test.non_inferior:
            yield say("verdict.non_inferior", **values)
        elif test.high < -test.margin:
            yield Alarm("verdict.inferior", values)
        else:
            is_near = test.low > -test.margin
            yield say("verdict.margin_alone" if is_near else "verdict.margin_not_shown", **values)
    if len(tests) > _MOST_SAID:
        passed = sum(test.non_inferior for test in tests)
        yield say("verdict.margins_passed", count=passed, total=len(tests))
