"""Rules such as "roc_auc>=0.8", and whether a result meets them."""

from __future__ import annotations

import operator
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rarescore.analysis.statements import Alarm, Verdict, say
from rarescore.errors import InputError, quoted

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
DIFFERENCE = ".difference"
_MOST_NAMED = 4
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

    @classmethod
    def parse(cls, text: str) -> Requirement:
        match = _RULE.fullmatch(text.strip().lower())
        if match is None:
            raise InputError(
                f"--require {quoted(text)} is not a rule. Write a figure, one of >= <= > <, and a "
                'number, in quotes: "roc_auc>=0.8", or "roc_auc.low>=0.8" for its interval.'
            )
        metric, difference, limit, comparison, target = match.groups()
        metric += DIFFERENCE * bool(difference)
        return cls(text.strip(), metric, limit, comparison, float(target))

    def outcome(self, metrics: Mapping[str, Any], model: Any = None) -> Outcome:
        """`metrics` holds intervals and plain numbers. An undefined one meets nothing."""
        if self.metric.endswith(DIFFERENCE) and not any(DIFFERENCE in name for name in metrics):
            raise InputError(
                f"--require {quoted(self.text)} is about a difference. Use it in compare, with "
                "--baseline to name the model that the others are held against, or in report, "
                "with --against."
            )
        if self.metric not in metrics:
            raise InputError(
                f"--require names {quoted(self.metric)}, which this result does not have. It has "
                f"{', '.join(metrics)}."
            )
        found = metrics[self.metric]
        if self.limit and not hasattr(found, self.limit):
            raise InputError(f"{self.metric} has no interval. Leave out .{self.limit}.")
        value = getattr(found, self.limit or "estimate", found)
        text = self.text if model is None else f"{self.text} for {quoted(model)}"
        return Outcome(text, value, bool(_COMPARISONS[self.comparison](value, self.target)))


def with_outcomes(verdict: Verdict, outcomes: Sequence[Outcome]) -> Verdict:
    """A failure leads the verdict, and success closes it."""
    if not (unmet := [outcome for outcome in outcomes if not outcome.met]):
        return (*verdict, say("verdict.met"))
    failures = [say("verdict.failure", **outcome._asdict()) for outcome in unmet[:_MOST_NAMED]]
    return (Alarm("alarm.unmet", {"count": len(unmet), "failures": failures}), *verdict)
