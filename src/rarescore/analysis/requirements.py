"""Rules such as "roc_auc>=0.8", and whether a result meets them."""

from __future__ import annotations

import operator
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rarescore.analysis.statements import Alarm, Statement, Verdict, say
from rarescore.errors import InputError, quoted

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
DIFFERENCE = ".difference"
_MOST_NAMED = 4
_FLAGS = "--require", "--require-each"
_RULE = re.compile(
    r"(?P<metric>[a-z][a-z0-9_]{0,40}?)(?P<difference>[._]difference)?(?:[._](?P<limit>low|high))?"
    r"\s*(?P<comparison>[<>]=?)\s*"
    r"(?P<target>[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)",
    re.ASCII,
)


class Outcome(NamedTuple):
    requirement: str
    value: float
    met: bool


class Requirement(NamedTuple):
    text: str
    metric: str
    limit: str | None
    comparison: str
    target: float
    is_for_each: bool = False

    @classmethod
    def parse(cls, text: str, *, is_for_each: bool = False) -> Requirement:
        match = _RULE.fullmatch(text.strip().lower())
        if match is None:
            raise InputError(
                f"{_FLAGS[is_for_each]} {quoted(text)} is not a rule. Write a figure, one of "
                '>= <= > <, and a number, in quotes: "roc_auc>=0.8", or "roc_auc.low>=0.8" for '
                "its interval."
            )
        metric, difference, limit, comparison, target = match.groups()
        metric += DIFFERENCE * bool(difference)
        return cls(text.strip(), metric, limit, comparison, float(target), is_for_each)

    def outcome(self, metrics: Mapping[str, Any], model: Any = None) -> Outcome:
        """`metrics` holds intervals and plain numbers. An undefined one meets nothing, except
        that one segment among many is given the benefit of the doubt by a rule that gives it."""
        flag = _FLAGS[self.is_for_each]
        if self.metric.endswith(DIFFERENCE) and not any(DIFFERENCE in name for name in metrics):
            raise InputError(
                f"{flag} {quoted(self.text)} is about a difference. Use it in compare, with "
                "--baseline to name the model that the others are held against, or in report, "
                "with --against."
            )
        if self.metric not in metrics:
            raise InputError(
                f"{flag} names {quoted(self.metric)}, which this result does not have. It has "
                f"{', '.join(metrics)}."
            )
        found = metrics[self.metric]
        if self.limit and not hasattr(found, self.limit):
            raise InputError(f"{self.metric} has no interval. Leave out .{self.limit}.")
        value = getattr(found, self.limit or "estimate", found)
        text = self.text if model is None else f"{self.text} for {quoted(model)}"
        is_excused = self.is_for_each and value != value and self.limit == self._kinder_limit
        is_met = is_excused or _COMPARISONS[self.comparison](value, self.target)
        return Outcome(text, value, bool(is_met))

    @property
    def _kinder_limit(self) -> str:
        return "high" if self.comparison.startswith(">") else "low"


class Judged(NamedTuple):
    """`name` is that of the model or segment, where the rule judges several."""

    rule: Requirement
    name: Any
    outcome: Outcome

    @property
    def subject(self) -> Statement:
        code = "each.rule" if self.name is None else "each.rule_for"
        return say(code, rule=self.rule.text, name=self.name)


def with_outcomes(verdict: Verdict, judged: Sequence[Judged]) -> Verdict:
    """A failure leads the verdict, and success closes it."""
    if not (unmet := [each for each in judged if not each.outcome.met]):
        excused = sum(each.outcome.value != each.outcome.value for each in judged)
        return (*verdict, say("verdict.met"), *[say("each.excused", count=excused)] * bool(excused))
    failures = [
        say("verdict.failure", requirement=each.subject, value=each.outcome.value)
        for each in unmet[:_MOST_NAMED]
    ]
    failures += [say("each.others", count=len(unmet) - _MOST_NAMED)] * (len(unmet) > _MOST_NAMED)
    return (Alarm("alarm.unmet", {"count": len(unmet), "failures": failures}), *verdict)
