"""A finding with its words."""

from __future__ import annotations

from collections.abc import Iterable

from rarescore.analysis import statements
from rarescore.report.language import Words


class Finding(statements.Finding):
    """Something that a reader should know. `code` and `values` are stable, for programs.

    Attributes:
        code: Its name, such as "reversed". The manual's page on findings explains each.
        values: The figures behind it, by name.

    Examples:
        >>> backwards = rs.evaluate([1, 1, 0, 0], [0.1, 0.2, 0.8, 0.9]).findings[0]
        >>> backwards.code, backwards.values["flipped_auc"]
        ('reversed', 1.0)
    """

    @property
    def message(self) -> str:
        """What was seen and what it means, in English."""
        return Words("en").finding(self)

    def __repr__(self) -> str:
        return f"{self.code}: {self.message}"


def worded(findings: Iterable[statements.Finding]) -> tuple[Finding, ...]:
    return tuple(Finding(each.code, each.values, each.variant) for each in findings)
