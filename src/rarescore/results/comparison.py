"""`compare`, and the object that it returns."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Unpack

from rarescore.analysis.comparison import AT_A_POINT, Rivals
from rarescore.analysis.model import METHODS, Model
from rarescore.analysis.swaps import swaps_of
from rarescore.errors import InputError, option
from rarescore.inputs.admission import admit, for_each, named_columns
from rarescore.report.language import Words
from rarescore.results.evaluation import Evaluation
from rarescore.results.finding import Finding, worded
from rarescore.results.keywords import (
    Column,
    Data,
    DataFrame,
    Direction,
    Method,
    Missing,
    Order,
    OtherLabels,
    RankingMetric,
    Rule,
)
from rarescore.results.result import ResultByName, name_among
from rarescore.results.swap_set import SwapSet
from rarescore.results.table import Table
from rarescore.uncertainty.differences import Difference

if TYPE_CHECKING:
    from rarescore.report.report import Outline

MOST_MODELS = 100
Metric: TypeAlias = RankingMetric | Literal["recall", "specificity", "cost"]
Thresholds: TypeAlias = float | str | Mapping[Any, float | str]


def compare(
    y_true: Column,
    y_scores: Mapping[Any, Column] | Sequence[str] | DataFrame,
    *,
    data: Data | None = None,
    metric: Metric | None = None,
    baseline: Hashable = None,
    method: Method | None = None,
    threshold: Thresholds | None = None,
    margin: float | Mapping[str, float] | None = None,
    approval: float | None = None,
    pos_label: Hashable = None,
    neg_label: Hashable = None,
    other_labels: OtherLabels = "error",
    direction: Direction | Mapping[Any, Direction] = "higher",
    order: Order | Mapping[Any, Order] | None = None,
    sample_weight: Column | None = None,
    prevalence: float | None = None,
    cluster: Column | None = None,
    count: Column | None = None,
    missing: Missing = "error",
    **rule: Unpack[Rule],
) -> Comparison:
    """Evaluate two or more models on the same rows.

    Args:
        y_true: Each row's true class.
        y_scores: Each model's scores by name or, with `data`, a list of columns.
        data: The table in which columns are named, as in `evaluate`.
        metric: The primary metric, which orders the models and alone decides the verdict. Unset,
            they are tested on ROC AUC, average precision and K-S.
        baseline: The model to beat. Each other one is then tested against it alone.
        method: "delong" or "bootstrap" in place of the default test, for the metrics that it fits.
        threshold: One for all the models, or a dict by name. It adds "recall" and "specificity".
        margin: Of non-inferiority: on the primary metric, else on those two, or a dict by metric.
            Each model is held to the baseline or, without one, the first to each of the others.
        approval: The approval rate at which to give the swap sets of those same pairs.
        pos_label: The class of concern, as in `evaluate`.
        neg_label: The other class.
        other_labels: What a third label is: an "error", "negative", or a row to "drop".
        direction: One for all the models, or a dict for those that it names.
        order: For grades: one list for all the models, or a dict for those that it names.
        sample_weight: How many rows of the population each row stands for.
        prevalence: The positives' share of the population, if the negatives were sampled.
        cluster: What rows that are not independent share, such as a customer.
        count: How many identical rows each row stands for.
        missing: Under "drop", a row that any model lacks is dropped for all.
        **rule: As in `Evaluation.choose`. A budget adds "recall", and costs add "cost".

    Returns:
        The evaluations by name, with paired tests between them.

    Raises:
        InputError: There are not 2 to 100 models, the baseline is not one of them, the method
            or rule does not fit the metric, or as in `evaluate`.

    Examples:
        >>> models = compare([0, 1, 0, 1], {"old": [1, 2, 3, 4], "new": [1, 3, 2, 4]})
        >>> models.test("new", "old").difference
        0.25
    """
    columns = named_columns(y_scores, by_name=data is not None)
    if columns is None or not 2 <= len(set(map(str, columns))) == len(columns) <= MOST_MODELS:
        raise InputError(
            f"Give 2 to {MOST_MODELS} different models: a dict of scores by name or, with a file "
            "or frame, a list of its columns."
        )
    if unknown := rule.keys() - Rule.__annotations__.keys():
        raise TypeError(f"compare() got an unexpected keyword argument {min(unknown)!r}")
    baseline = None if baseline is None else name_among(baseline, columns)
    admitted = admit(
        y_true, list(columns.values()), data=data, pos_label=pos_label, neg_label=neg_label,
        other_labels=other_labels, orders=for_each("order", order, list(columns), None),
        directions=for_each("direction", direction, list(columns), "higher"),
        sample_weight=sample_weight, cluster=cluster, count=count, missing=missing,
    )  # fmt: skip
    models = (Model.of(sample, admitted.provenance, prevalence) for sample in admitted.samples)
    rivals = Rivals(dict(zip(columns, models, strict=True)), metric, baseline, method)
    return Comparison(rivals.under(threshold, margin, approval, **rule), Evaluation)


class Comparison(ResultByName[Rivals, Evaluation]):
    """Evaluations by model name, and paired tests between them, from `compare`.

    Examples:
        >>> models = rs.compare([0, 1, 0, 1], {"old": [1, 2, 3, 4], "new": [1, 3, 2, 4]})
        >>> models["old"].roc_auc
        0.75
    """

    @property
    def verdict(self) -> str:
        """Which model is better, if the data can tell, in words."""
        return Words("en").paragraph(self.analysis.verdict())

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What a reader should know about the comparison."""
        return worded(self.analysis.findings)

    def table(self) -> Table:
        """The models with their metrics and intervals, best first.

        Returns:
            `rank`, `model`, and `roc_auc`, `average_precision` and `ks` with their limits.

        Examples:
            >>> models.table()["model"].tolist()
            ['new', 'old']
        """
        return Table.of_rows(self.analysis.rows)

    def test(
        self,
        first: Hashable,
        second: Hashable,
        metric: Metric | None = None,
        method: Method | None = None,
        *,
        threshold: Thresholds | None = None,
        margin: float | None = None,
        level: float = 0.95,
        resamples: int = 1000,
        seed: int = 0,
        **rule: Unpack[Rule],
    ) -> Difference:
        """The paired difference, first minus second, without correction for other tests.

        Args:
            first: A model's name.
            second: The name of the model that it is held against.
            metric: By default the primary one, or else ROC AUC.
            method: "delong" or "bootstrap" in place of the default test, to match another tool.
            threshold: For "recall" and "specificity": one for both models, or a dict by name. A
                yes/no test needs none. The test is McNemar's, and the interval Tango's.
            margin: How much worse the first may be. `p_value` is then one-sided, and `non_inferior`
                says whether the interval lies above `-margin`.
            level: The confidence of the interval.
            resamples: How many the bootstrap draws.
            seed: The seed of the bootstrap.
            **rule: As in `Evaluation.choose`: a budget for "recall", and costs for "cost".

        Returns:
            The difference, with its interval and test.

        Raises:
            InputError: A model is unknown, or the method or rule does not fit the metric.

        Examples:
            >>> models = compare([1, 1, 1, 0], {"a": [0.9, 0.8, 0.6, 0.1], "b": [5, 4, 2, 1]})
            >>> found = models.test("a", "b", "recall", threshold={"a": 0.5, "b": 3}, margin=0.05)
            >>> round(found.difference, 3), found.non_inferior
            (0.333, False)
        """
        own = self.analysis
        names = [name_among(name, own.models) for name in (first, second)]
        name = metric or own.metric or "roc_auc"
        if rule and name not in AT_A_POINT:
            raise InputError(f'{option(min(rule))} goes with the metric "recall" or "cost".')
        if threshold is not None and name not in AT_A_POINT:
            raise InputError(f'{option("threshold")} goes with "recall" or "specificity".')
        if isinstance(threshold, Mapping):
            given = {name_among(each, own.models): value for each, value in threshold.items()}
            threshold = {each: given[each] for each in names if each in given}
        how = method or (own.method if name in METHODS.get(own.method, ()) else None)
        models = {each: own.models[each] for each in names}
        pair = replace(own, models=models, metric=name, method=how, margin=margin)
        pair = pair.under(threshold, **rule)
        allowed = pair.margins.get(name)
        return pair.difference(names[0], names[1], name, allowed, level, (resamples, seed))

    def tests(self, *, threshold: Thresholds | None = None, **rule: Unpack[Rule]) -> Table:
        """The tests behind the verdict, with Holm's correction.

        They are of every pair, or of each model against the baseline, on the primary metric.
        Without one they are on ROC AUC, average precision and K-S.

        Args:
            threshold: One for all the models, or a dict by name. It adds recall and specificity.
            **rule: As in `Evaluation.choose`. A budget adds recall, and costs add cost.

        Returns:
            A row for each test: `first`, `second`, `metric`, `difference`, `low`, `high`,
            `p_value`, `p_adjusted` and the `better` model, which is None where the data cannot
            tell.

        Examples:
            >>> models.tests()["metric"].tolist()
            ['roc_auc', 'average_precision', 'ks']
        """
        return Table.of_rows(self.analysis.under(threshold, **rule).tests)

    def swap_set(self, first: Hashable, second: Hashable, *, approval: float) -> SwapSet:
        """Who is approved if the first model replaces the second, at one approval rate.

        Args:
            first: The new model's name.
            second: The name of the model that it would replace.
            approval: The share of the rows that each model approves, safest first. Tied scores are
                never split, so a model may have to approve more.

        Returns:
            The four groups with their bad rates, and a test between the two that change sides.

        Raises:
            InputError: A model is unknown, or `approval` is not between 0 and 1.

        Examples:
            >>> models = compare([0, 1, 0, 1], {"old": [1, 2, 3, 4], "new": [1, 3, 2, 4]})
            >>> models.swap_set("new", "old", approval=0.5).table()["positives"].tolist()
            [0, 0, 1, 1]
        """
        models = self.analysis.models
        pair = name_among(first, models), name_among(second, models)
        return SwapSet(swaps_of(models, [pair], approval)[0])

    def outline(self, calibration: Any = None, **terms: Any) -> Outline:
        """What this result can show."""
        from rarescore.report.comparison_outline import comparison_outline

        return comparison_outline(self.analysis.under(**terms), calibration)
