"""Tests of whether a difference lies above minus a margin."""

from __future__ import annotations

from dataclasses import dataclass

from rarescore.uncertainty.differences import Difference, student


@dataclass(frozen=True, repr=False)
class NonInferiority(Difference):
    """A difference whose `statistic` and one-sided `p_value` test that it is above `-margin`.

    Attributes:
        margin: How much worse the first may be.
        p_two_sided: The p-value of the usual test of no difference.

    Examples:
        >>> models = rs.compare([0, 1, 0, 1], {"old": [1, 2, 3, 4], "new": [1, 3, 2, 4]})
        >>> models.test("new", "old", margin=0.05).non_inferior
        False
    """

    margin: float
    p_two_sided: float

    @property
    def non_inferior(self) -> bool:
        """Whether `low` is above `-margin`: at the 95% level, whether `p_value` is under 0.025."""
        return self.low > -self.margin

    def __repr__(self) -> str:
        outcome = "non-inferior" if self.non_inferior else "not shown to be non-inferior"
        return f"{outcome} at a margin of {self.margin:g}: {super().__repr__()}, one-sided"

    def times(self, factor: float) -> NonInferiority:
        """The same test on a scale that is `factor` times as large."""
        return NonInferiority(**{**vars(super().times(factor)), "margin": self.margin * factor})


def at_margin(found: Difference, margin: float, statistic: float, freedom: float) -> NonInferiority:
    """The same difference, with the test whose `statistic` is measured from `-margin`."""
    beyond = student(freedom, found.level, statistic)[1]
    test = {"statistic": statistic, "p_value": beyond if statistic > 0 else 1 - beyond}
    return NonInferiority(**{**vars(found), **test}, margin=margin, p_two_sided=found.p_value)
