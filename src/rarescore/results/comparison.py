"""`compare`, and the object that it returns."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Unpack

from rarescore.analysis.comparison import AT_A_POINT, Rivals
from rarescore.analysis.model import METHODS, Model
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
from rarescore.results.table import Table
from rarescore.uncertainty.differences import Difference

if TYPE_CHECKING:
    from rarescore.report.report import Outline

MOST_MODELS = 100


def compare(
    y_true: Column,
    y_scores: Mapping[Any, Column] | Sequence[str] | DataFrame,
    *,
    data: Data | None = None,
    metric: RankingMetric | Literal["recall", "cost"] | None = None,
    baseline: Hashable = None,
    method: Method | None = None,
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
    """Evaluate two or more models on the same rows. Other keywords are those of `evaluate`.

    Args:
        y_scores: Each model's scores by name or, with `data`, a list of columns.
        metric: The primary metric, which orders the models and alone decides the verdict.
            Unset, they are tested on ROC AUC, average precision and K-S.
        baseline: The model to beat. Each other one is then tested against it alone.
        method: "delong" or "bootstrap" in place of the default test, for the metrics that it fits.
        direction, order: One for all the models, or a dict for those that it names.
        missing: Under "drop", a row that any model lacks is dropped for all.
        **rule: As in `Evaluation.choose`. A budget adds "recall", and costs add "cost".

    Returns:
        The evaluations by name, with paired tests between them.

    Raises:
        InputError: There are not 2 to 100 models, the baseline is not one of them, the method
            or rule does not fit the metric, or as in `evaluate`.

    Example:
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
    return Comparison(rivals.under(**rule), Evaluation)


class Comparison(ResultByName[Rivals, Evaluation]):
    """Evaluations by model name, and paired tests between them."""

    @property
    def verdict(self) -> str:
        """Which model is better, if the data can tell, in words."""
        return Words("en").paragraph(self.analysis.verdict())

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What a reader should know about the comparison."""
        return worded(self.analysis.findings)

    def table(self) -> Table:
        """The models with their metrics and intervals, best first."""
        return Table.of_rows(self.analysis.rows)

    def test(
        self,
        first: Hashable,
        second: Hashable,
        metric: RankingMetric | Literal["recall", "cost"] | None = None,
        method: Method | None = None,
        *,
        level: float = 0.95,
        resamples: int = 1000,
        seed: int = 0,
        **rule: Unpack[Rule],
    ) -> Difference:
        """The paired difference, first minus second, without correction for other tests.

        Args:
            metric: By default the primary one, or else ROC AUC.
            method, level, resamples, seed: As in `Evaluation.interval`.
            **rule: As in `Evaluation.choose`: a budget for "recall", and costs for "cost".

        Raises:
            InputError: A model is unknown, or the method or rule does not fit the metric.
        """
        own = self.analysis
        names = [name_among(name, own.models) for name in (first, second)]
        name = metric or own.metric or "roc_auc"
        if rule and name not in AT_A_POINT:
            raise InputError(f'{option(min(rule))} goes with the metric "recall" or "cost".')
        how = method or (own.method if name in METHODS.get(own.method, ()) else None)
        pair = replace(
            own, models={each: own.models[each] for each in names}, metric=name, method=how
        )
        return pair.under(**rule).differences(names[0], names[1], [name], level, resamples, seed)[
            name
        ]

    def tests(self, **rule: Unpack[Rule]) -> Table:
        """The tests behind the verdict, with Holm's correction.

        They are of every pair, or of each model against the baseline, on the primary metric.
        Without one they are on ROC AUC, average precision and K-S, and a budget or costs, as in
        `Evaluation.choose`, add recall or cost.
        """
        return Table.of_rows(self.analysis.under(**rule).tests)

    def outline(self, **rule: Unpack[Rule]) -> Outline:
        """What this result can show."""
        from rarescore.report.outlines import comparison_outline

        return comparison_outline(self.analysis.under(**rule))
