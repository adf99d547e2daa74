"""Rules such as "roc_auc>=0.8", checked against a result's document."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from rarescore.errors import InputError, quoted

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_RULE = re.compile(
    r"(?P<figure>[a-z][a-z0-9_]{0,40}?)(?:[._](?P<limit>low|high))?\s*(?P<comparison>[<>]=?)\s*"
    r"(?P<target>[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)",
    re.ASCII,
)


class Requirement(NamedTuple):
    text: str
    figure: str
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
        figure, limit, comparison, target = match.groups()
        return cls(text.strip(), figure, limit, comparison, float(target))

    @property
    def is_on_calibration(self) -> bool:
        from rarescore.uncertainty.calibration import NAMES  # NumPy would slow --help

        return self.figure in NAMES

    def outcomes(self, document: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
        """One for each model. An undefined figure meets nothing."""
        for model, own in document.get("models", {None: document}).items():
            value = self._value(own)
            yield {
                "requirement": self.text if model is None else f"{self.text} for {quoted(model)}",
                "value": value,
                "met": value is not None
                and _COMPARISONS[self.comparison](float(value), self.target),
            }

    def _value(self, document: Mapping[str, Any]) -> Any:
        figures = _figures(document)
        if self.figure not in figures:
            raise InputError(
                f"--require names {quoted(self.figure)}, which this result does not have. It has "
                f"{', '.join(figures)}."
            )
        figure = figures[self.figure]
        if isinstance(figure, Mapping):
            return figure[self.limit or "estimate"]
        if self.limit:
            raise InputError(f"{self.figure} has no interval. Leave out .{self.limit}.")
        return figure


def _figures(document: Mapping[str, Any]) -> dict[str, Any]:
    """Intervals, or plain numbers, by name. Rates are those of the first operating point."""
    counts = (
        "n_positive",
        "n_negative",
        "n_dropped",
        "prevalence",
        "tp",
        "fp",
        "fn",
        "tn",
        "flagged",
    )
    figures: dict[str, Any] = {}
    for part in (
        document,
        *document.get("operating_points", [])[:1],
        document.get("calibration", {}),
    ):
        figures |= part.get("intervals", {}) | {name: part[name] for name in counts if name in part}
    if "partial_auc" in document:
        figures["partial_auc"] = document["partial_auc"]["raw"]
        figures["standardized_partial_auc"] = document["partial_auc"]["standardized"]
    return figures
