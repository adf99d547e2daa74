"""Whether a figure has fallen below a stated value, such as that at the model's development."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any, NamedTuple

from rarescore.analysis.model import Model, check_method
from rarescore.analysis.pairs import SIGNIFICANT
from rarescore.analysis.samples import MOST_SAMPLES, in_order_of_use
from rarescore.analysis.segments import Segmentation
from rarescore.analysis.statements import Finding, Statement, say
from rarescore.errors import InputError, option, quoted
from rarescore.uncertainty.differences import Difference, holm
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.stated import ALTERNATIVES, against_value

_MOST_NAMED = 5


class FallTest(NamedTuple):
    """One-sided. The `segment` None is all the rows, and `difference` has two-sided limits."""

    segment: Any
    metric: str
    value: Interval
    against: float
    difference: Interval
    p_value: float
    p_adjusted: float
    fallen: bool


def stated_test(
    model: Model, metric: str, against: Any, alternative: str, level: float = 0.95
) -> Difference:
    check_method(metric, None)
    if alternative not in ALTERNATIVES:
        raise InputError(
            f'There is no alternative {quoted(alternative)}. Use "two-sided", "less" or "greater".'
        )
    least = -1 if metric == "gini" else 0
    if (
        isinstance(against, bool)
        or not isinstance(against, Real)
        or not least <= float(against) <= 1
    ):
        raise InputError(
            f"{option('against')} gives {quoted(against)} for {metric}, which lies from {least} to "
            "1. Give a number in that range: 62% is 0.62."
        )
    if metric == "gini":
        return stated_test(model, "roc_auc", (float(against) + 1) / 2, alternative, level).times(2)
    return against_value(model.estimates[metric], float(against), alternative, level)


def fall_tests(model: Model, stated: Any, parts: Segmentation | None) -> list[FallTest]:
    """Of the whole and of each segment, corrected together."""
    if not isinstance(stated, Mapping) or not stated:
        raise InputError('against= names each figure and its value, as in {"gini": 0.62}.')
    models: dict[Any, Model] = {None: model}
    if parts is not None and 1 < len(parts.samples) <= MOST_SAMPLES:
        parts.estimate_models()
        models |= {name: parts.models[name] for name in in_order_of_use(parts.models)}
    cases = [(name, metric) for name in models for metric in stated]
    p_values = [
        stated_test(models[name], metric, stated[metric], "less").p_value for name, metric in cases
    ]

    def row(case: tuple[Any, str], p_value: float, adjusted: float) -> FallTest:
        name, metric = case
        value, against = models[name].interval(metric), float(stated[metric])
        difference = value.rescaled(lambda each: each - against)
        return FallTest(
            *case, value, against, difference, p_value, adjusted, adjusted < SIGNIFICANT
        )

    return list(map(row, cases, p_values, holm(p_values).tolist()))


def about_falls(tests: list[FallTest]) -> list[Finding]:
    """One finding, with the figures of the clearest fall. It names all that have fallen."""
    clearest: dict[Any, FallTest] = {}
    for test in sorted(tests, key=lambda test: (test.p_value, test.difference.estimate)):
        if test.fallen:
            clearest.setdefault(test.segment, test)
    if len(clearest) > 1:
        extent = "whole" if clearest.pop(None, None) else "segments"
        values = _values(next(iter(clearest.values())))
        values |= {"segments": list(clearest), "n_segments": len(clearest), "extent": extent}
        several = "many" if len(clearest) > _MOST_NAMED else "several"
        return [Finding("fallen", values, several if len(clearest) > 1 else "segment_and_whole")]
    whole = "" if tests[-1].segment is None else "whole"
    return [
        Finding("fallen", _values(test), whole if test.segment is None else "segment")
        for test in clearest.values()
    ]


def no_fall(tests: list[FallTest]) -> Iterator[Statement]:
    """A test that finds nothing may only lack rows, so this says how large a fall could hide."""
    if not any(test.fallen for test in tests):
        closest = min(tests, key=lambda test: test.p_value)
        code = "verdict.no_fall" if closest.segment is None else "verdict.no_fall_segment"
        yield say(code, **_values(closest))


def _values(test: FallTest) -> dict[str, Any]:
    figures = {"value": test.value.estimate, "low": test.value.low, "against": test.against}
    return {"segment": test.segment, "metric": test.metric, **figures, "p": test.p_adjusted}
