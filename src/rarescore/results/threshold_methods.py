"""What an `Evaluation` answers about thresholds."""

from __future__ import annotations

from typing import Any, Literal

from rarescore.analysis.corners import starts_curve
from rarescore.analysis.costs import costs_of
from rarescore.analysis.model import Model
from rarescore.analysis.point import chosen_points, point_at
from rarescore.inputs.grades import score_for
from rarescore.results.keywords import Column, Period
from rarescore.results.point import Point
from rarescore.results.result import Result
from rarescore.tally.planner import run


class ThresholdMethods(Result[Model]):
    def at(
        self,
        threshold: float | str | None,
        *,
        cost_fp: Column | None = None,
        cost_fn: Column | None = None,
    ) -> Point:
        """The point that flags scores at or past `threshold`, priced as in `choose`.

        Raises:
            InputError: The threshold is not a number, a grade or None, which flags nothing.
        """
        costs = costs_of(self.analysis.sample, cost_fp, cost_fn)
        score = self._score_for(threshold)
        score = None if starts_curve(self.analysis.sample, score) else score
        return Point(run(point_at(self.analysis, score, costs)))

    def choose(
        self,
        maximize: Literal["f1", "f_beta", "youden", "mcc", "g_mean"] | None = None,
        *,
        beta: float | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        confidence: float | None = None,
        max_flagged: float | None = None,
        date: Column | None = None,
        per: Period | None = None,
        cost_fp: Column | None = None,
        cost_fn: Column | None = None,
    ) -> Point:
        """Choose a threshold by one rule.

        Args:
            maximize: The rate to make best; "f_beta" goes with `beta`.
            min_precision, max_fpr: The best recall within this limit.
            min_recall: The best precision within this limit.
            confidence: Meet that limit in the population with this confidence.
            max_flagged: A budget of population rows; with `date`, for each day or each `per`.
            cost_fp, cost_fn: Numbers, or one value a row. Alone they choose the least total cost;
                beside another rule they price its point.

        Returns:
            The best point; of equally good ones, the one that flags fewest.

        Raises:
            InputError: There is not just one rule, or its limit cannot be met.

        Example:
            >>> ev.choose(min_precision=0.9).threshold
            0.8
        """
        (point,) = chosen_points(
            {None: self.analysis}, maximize=maximize, beta=beta, min_precision=min_precision,
            min_recall=min_recall, max_fpr=max_fpr, confidence=confidence, max_flagged=max_flagged,
            date=date, per=per, cost_fp=cost_fp, cost_fn=cost_fn,
        ).values()  # fmt: skip
        return Point(point)

    def _score_for(self, threshold: object) -> Any:
        model = self.analysis
        if isinstance(threshold, Point):
            return threshold.analysis
        return score_for(threshold, model.provenance.grades.get(model.sample.score))
