"""Several models on the same rows: which is better, if the data can tell."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rarescore.errors import InputError, option
from rarescore.inputs.gate import admit, named_columns
from rarescore.results.choosing import choose
from rarescore.results.costs import Costs, costs_of
from rarescore.results.document import document
from rarescore.results.evaluation import Evaluation, at_prevalence
from rarescore.results.findings import Finding, about_dropped_rows, about_size
from rarescore.results.intervals import RANKED_ON, check_method
from rarescore.results.point import Point
from rarescore.results.several import MOST_DRAWN, Several, ranked_figures
from rarescore.results.table import Table
from rarescore.tally.flagging import cells_at
from rarescore.tally.influence import Influence
from rarescore.uncertainty import differences
from rarescore.uncertainty.differences import Difference, holm

if TYPE_CHECKING:
    from rarescore.output.views import Document, Report

MOST_MODELS = 100
_METHOD = "influence-t"
_SIGNIFICANT = 0.05


def compare(
    y_true: Any,
    y_scores: Any,
    *,
    data: Any = None,
    pos_label: Any = None,
    direction: str = "higher",
    sample_weight: Any = None,
    prevalence: float | None = None,
    cluster: Any = None,
    missing: str = "error",
) -> Comparison:
    """Evaluate two or more models on the same rows. The keywords are those of `evaluate`.

    `y_scores` maps each model's name to its scores, or with `data` lists their columns. Under
    `missing="drop"`, a row that any model lacks is dropped for all.
    """
    columns = named_columns(y_scores, by_name=data is not None)
    if columns is None or not 2 <= len(set(map(str, columns))) == len(columns) <= MOST_MODELS:
        raise InputError(
            f"Give 2 to {MOST_MODELS} different models: a dict of scores by name or, with a file "
            "or frame, a list of its columns."
        )
    admitted = admit(
        y_true,
        list(columns.values()),
        data=data,
        pos_label=pos_label,
        direction=direction,
        sample_weight=sample_weight,
        cluster=cluster,
        missing=missing,
    )
    samples = [at_prevalence(sample, prevalence) for sample in admitted.samples]
    models = (Evaluation(sample, admitted.provenance) for sample in samples)
    return Comparison(dict(zip(columns, models, strict=True)))


def tests_table(
    names: Sequence[Any], test: Callable[[Any, Any], Mapping[str, Difference]]
) -> Table:
    """Every pair on every metric. Holm's correction spans them all, as a verdict rests on any."""
    tests = [(*pair, *each) for pair in combinations(names, 2) for each in test(*pair).items()]
    rows = []
    for (first, second, metric, found), adjusted in zip(
        tests, holm([found.p_value for *_, found in tests]), strict=True
    ):
        leader = first if (found.difference > 0) != (metric == "cost") else second
        figures = ("difference", "low", "high", "statistic", "p_value")
        rows.append(
            {"first": first, "second": second, "metric": metric}
            | {name: getattr(found, name) for name in figures}
            | {"p_adjusted": adjusted, "method": found.method}
            | {"better": leader if adjusted < _SIGNIFICANT else None}
        )
    return Table.of_rows(rows)


class Comparison(Several):
    """Evaluations by model name, and paired tests between them."""

    def __init__(self, models: Mapping[Any, Evaluation]) -> None:
        self._set(_members=models)

    def table(self) -> Table:
        """The models with their figures and intervals, best average precision first."""
        return Table.of_rows(
            [
                {"rank": rank, "model": name, **ranked_figures(self[name])}
                for rank, name in enumerate(self._ranking, 1)
            ]
        )

    def test(
        self,
        first: Any,
        second: Any,
        metric: str = "roc_auc",
        method: str | None = None,
        *,
        level: float = 0.95,
        resamples: int = 1000,
        seed: int = 0,
        **rule: Any,
    ) -> Difference:
        """The paired difference, first minus second, without correction for other tests.

        `metric` is a headline figure, "recall" with `max_flagged`, or "cost" with `cost_fp` and
        `cost_fn`; the last two take the keywords of `choose`. `method` may be "delong" or
        "bootstrap".
        """
        if metric in ("recall", "cost"):
            at_points = self._test_points(self._points(rule, [first, second]), first, second, level)
            if metric not in at_points or method is not None:
                needs = option("max_flagged") if metric == "recall" else "the two costs"
                raise InputError(f"A test of {metric} needs {needs}, and takes no method.")
            return at_points[metric]
        check_method(metric, method)
        if rule:
            raise InputError(f'{option(next(iter(rule)))} goes with the metric "recall" or "cost".')
        one, other = self[first]._sample, self[second]._sample
        name = "roc_auc" if metric == "gini" else metric
        if method == "delong":
            found = differences.paired_delong(one, other, level)
        elif method == "bootstrap":
            found = differences.paired_bootstrap(one, other, name, level, resamples, seed)
        else:
            found = differences.figure_contrasts(one, other, [name])[name].test(level, _METHOD)
        return found.times(2) if metric == "gini" else found

    def tests(self, **rule: Any) -> Table:
        """Every pair on ROC AUC, average precision and K-S, with Holm's correction.

        A budget or costs, as in `choose`, add recall or cost.
        """
        return self._tests_at(self._points(rule, self._ranking))

    @property
    def verdict(self) -> str:
        return self.to_dict()["verdict"]

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        best = self[self._ranking[0]]
        by_auc = max(self._ranking, key=lambda name: self[name].roc_auc)
        own = []
        if self[by_auc].average_precision < best.average_precision:
            leaders = {"roc_auc_model": by_auc, "average_precision_model": self._ranking[0]}
            own.append(Finding("metrics_disagree", leaders))
        return (*own, *about_size(best._sample), *about_dropped_rows(best.n_dropped))

    def to_dict(self, *, lang: str = "en", **rule: Any) -> Document:
        """The document that `--json` prints. Keywords of `choose` add that point for each model."""
        return self._document(self._points(rule, self._ranking), lang)

    def _document(self, points: Mapping[Any, Point], lang: str) -> Document:
        from rarescore.output.wording import verdict

        models = {name: self[name].to_dict(lang=lang, threshold=points.get(name)) for name in self}
        body = {"models": models, "table": self.table(), "tests": self._tests_at(points)}
        described = document("comparison", body, self.findings, lang)
        return described | {"verdict": verdict(described, lang)}

    @cached_property
    def _ranking(self) -> list[Any]:
        return sorted(self, key=lambda name: (-self[name].average_precision, -self[name].roc_auc))

    def _points(self, rule: Mapping[str, Any], names: Sequence[Any]) -> dict[Any, Point]:
        """Each model's point under the rule, if there is one. Costs are read once for all."""
        given = {keyword: value for keyword, value in rule.items() if value is not None}
        if not given:
            return {}
        shared = costs_of(
            self[names[0]]._sample, given.pop("cost_fp", None), given.pop("cost_fn", None)
        )
        points = {}
        for name in names:
            ev = self[name]
            costs = shared and shared.for_model(ev._sample)
            points[name] = Point(ev, choose(ev._sample, costs, given), costs)
        return points

    def _tests_at(self, points: Mapping[Any, Point]) -> Table:
        def test(first: Any, second: Any) -> dict[str, Difference]:
            contrasts = differences.figure_contrasts(
                self[first]._sample, self[second]._sample, RANKED_ON
            )
            found = {name: contrast.test(0.95, _METHOD) for name, contrast in contrasts.items()}
            return found | self._test_points(points, first, second, 0.95)

        return tests_table(self._ranking, test)

    def _test_points(
        self, points: Mapping[Any, Point], first: Any, second: Any, level: float
    ) -> dict[str, Difference]:
        if not points:
            return {}
        one, other, found = points[first], points[second], {}
        if one.rule == "max_flagged":
            budget = one._choice.settings["target"] * (one.periods or {"count": 1})["count"]
            samples = self[first]._sample, self[second]._sample
            contrast = differences.recall_contrast(*samples, budget, one.recall - other.recall)
            found["recall"] = contrast.test(level, _METHOD)
        if one._costs and other._costs:
            terms = _cost_influence(one, one._costs), _cost_influence(other, other._costs)
            contrast = differences.cost_contrast(*terms, (one.cost or 0.0) - (other.cost or 0.0))
            found["cost"] = contrast.test(level, _METHOD, bound=np.inf)
        return found

    def _drawn(self) -> list[Any]:
        return self._ranking[:MOST_DRAWN]

    def _report(self, *, lang: str = "en", full: bool = True, **rule: Any) -> Report:
        from rarescore.output.views import Report
        from rarescore.results.charts import model_views
        from rarescore.results.contents import Contents
        from rarescore.results.explorer import explorer_of

        points = self._points(rule, self._ranking)
        each = {name: Contents(self[name], points.get(name)) for name in self._drawn()}
        views = [model_views(contents.lead, str(name)) for name, contents in each.items()]
        report = Report(self._document(points, lang), views, inputs=self._inputs)
        return (
            replace(report, explorer=explorer_of(each[self._ranking[0]].points)) if full else report
        )

    def _charts(self, **contents: Any) -> Mapping[str, Callable[[], list[Any]]]:
        return {**super()._charts(**contents), "differences": lambda: [self.to_dict(**contents)]}

    @property
    def _inputs(self) -> tuple[Path, ...]:
        return self[self._ranking[0]]._inputs


def _cost_influence(point: Point, costs: Costs) -> Influence:
    cut = point._choice.cut
    flagged, passed = (costs.prices.fp, 0.0), (0.0, costs.prices.fn)
    table = np.array([[passed] if cut is None else [flagged, flagged, passed]])
    return Influence(costs.sample, cells_at(costs.sample, cut, point._priced_totals), table)
