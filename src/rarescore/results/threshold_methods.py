"""What an `Evaluation` answers about thresholds."""

from __future__ import annotations

from typing import Any, Literal

from rarescore.analysis.carried import DATE_NEEDS_BUDGET, carried, check_scale
from rarescore.analysis.corners import every_rate, starts_curve
from rarescore.analysis.costs import costs_of
from rarescore.analysis.model import Model
from rarescore.analysis.point import chosen_points, point_at
from rarescore.analysis.review import review_between
from rarescore.errors import InputError
from rarescore.inputs.grades import score_for
from rarescore.results.keywords import Column, Period
from rarescore.results.point import Point
from rarescore.results.result import Result
from rarescore.results.review_band import ReviewBand
from rarescore.results.table import Table
from rarescore.tally.planner import run


class ThresholdMethods(Result[Model]):
    def at(
        self,
        threshold: float | str | Point | None,
        *,
        cost_fp: Column | None = None,
        cost_fn: Column | None = None,
        date: Column | None = None,
    ) -> Point:
        """The point that flags scores at or past `threshold`.

        Args:
            threshold: A number, a grade, None to flag nothing, or another evaluation's point. A
                point brings its rule, and its costs and dates if they are numbers or the names of
                columns that these rows have.
            cost_fp: The cost of a false alarm, as in `choose`. It replaces a point's own.
            cost_fn: The cost of a miss, likewise.
            date: These rows' dates, for a point with a budget for each period.

        Returns:
            The point. If it came from another, its report sets then beside now, and its `promise`
            says whether the rule's limit still holds.

        Raises:
            InputError: The threshold is none of those, or a point of another direction or scale.

        Examples:
            >>> later = rs.evaluate([0, 1, 1, 0], [0.2, 0.9, 0.5, 0.3])
            >>> later.at(ev.choose(min_precision=0.9)).promise["status"]
            'holds'
        """
        if isinstance(threshold, Point):
            prices = {"cost_fp": cost_fp, "cost_fn": cost_fn}
            return Point(carried(self.analysis, threshold.analysis, prices, date))
        if date is not None:
            raise InputError(DATE_NEEDS_BUDGET)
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
            maximize: The rate to make best.
            beta: For "f_beta", how many times as much recall counts as precision.
            min_precision: The best recall with at least this precision.
            min_recall: The best precision with at least this recall.
            max_fpr: The best recall with at most this false positive rate.
            confidence: Meet one of those three limits in the population, with this confidence.
            max_flagged: The loosest threshold within this budget of population rows.
            date: Each row's date. The budget is then for each period, on average.
            per: That period; by default a day.
            cost_fp: The cost of a false alarm: a number, or one value a row. The two costs alone
                choose the least total cost, and beside another rule they price its point.
            cost_fn: The cost of a miss, likewise.

        Returns:
            The best point; of equally good ones, the one that flags fewest.

        Raises:
            InputError: There is not just one rule, or its limit cannot be met.

        Examples:
            >>> ev.choose(min_precision=0.9).threshold
            0.8
        """
        (point,) = chosen_points(
            {None: self.analysis}, maximize=maximize, beta=beta, min_precision=min_precision,
            min_recall=min_recall, max_fpr=max_fpr, confidence=confidence, max_flagged=max_flagged,
            date=date, per=per, cost_fp=cost_fp, cost_fn=cost_fn,
        ).values()  # fmt: skip
        return Point(point)

    def review_band(
        self, review: float | str | Point, block: float | str | Point | None
    ) -> ReviewBand:
        """Block what is at or past one threshold, review down to another, and pass the rest.

        Args:
            review: The looser threshold: a number, a grade or a point, as in `at`.
            block: The stricter one. None blocks nothing.

        Returns:
            Each zone's rows, positives and rates, with intervals.

        Raises:
            InputError: `review` is the stricter of the two, or as in `at`.

        Examples:
            >>> ev.review_band(0.3, 0.5).table()["rows"].tolist()
            [1, 2, 2]
        """
        return ReviewBand(run(review_between(self.at(review).analysis, self.at(block).analysis)))

    def thresholds(self) -> Table:
        """Every count and rate at every corner of the curves, from flagging nothing to all.

        Returns:
            A table of `threshold`, `tp`, `fp`, `fn`, `tn`, `flagged` and each rate of a `Point`.
            A run of negatives with no positive among them is one row.

        Examples:
            >>> ev.thresholds()["tp"].tolist()
            [0, 1, 1, 2, 2]
        """
        return Table(every_rate(self.analysis.sample))

    def _score_for(self, threshold: object) -> Any:
        """A point from other rows is checked and carried over, as in `at`."""
        model = self.analysis
        if isinstance(threshold, Point):
            point = threshold.analysis
            # An evaluation, its segments and its rivals were admitted together, and share these.
            is_same_input = point.model.provenance.names is model.provenance.names
            if point.model is model or not is_same_input:
                return carried(model, point)
            check_scale(point, model)  # but there is no "then" to set beside "now"
            return point
        return score_for(threshold, model.provenance.grades.get(model.sample.score))
