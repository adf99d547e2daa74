"""What goes into one evaluation's document, report and charts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rarescore.errors import InputError
from rarescore.results.document import document, json_ready, what_was_evaluated
from rarescore.results.evaluation import Evaluation
from rarescore.results.findings import probability_obstacle
from rarescore.results.intervals import HEADLINE
from rarescore.results.point import Point
from rarescore.results.segments import Segments
from rarescore.tally.order import extent

if TYPE_CHECKING:
    from rarescore.output.views import Document, Report

EVERY_SECTION: dict[str, Any] = {"gains": True, "calibration": True, "net_benefit": True}
_NEED_PROBABILITIES = ("calibration", "net_benefit")
_ATTRIBUTES = (
    "n_positive",
    "n_negative",
    "prevalence",
    "imbalance_ratio",
    *HEADLINE,
    "ks_threshold",
)


@dataclass
class Contents:
    """The fields after `ev` are the keywords of `Evaluation.to_dict`."""

    ev: Evaluation
    threshold: Any = None
    by: Any = None
    gains: Any = False
    calibration: Any = False
    net_benefit: Any = False
    partial_auc: float | None = None

    @cached_property
    def points(self) -> list[Point]:
        """The user's own, then the usual ones, priced alike."""
        ev, own = self.ev, [] if self.threshold is None else [self.lead]
        usual = [ev.choose(maximize="youden"), ev.choose(maximize="f1")]
        is_given = any(point.rule == "threshold" for point in own)
        is_probability = not probability_obstacle(ev._sample)
        if is_probability and not is_given and not extent(ev._sample).only_zero_and_one:
            usual.append(ev.at(0.5))
        costs = own[0]._costs if own else None
        return own + [
            Point(ev, _as_usual(point), costs, point.threshold)
            for point in usual
            if point.rule not in {mine.rule for mine in own}
        ]

    @cached_property
    def lead(self) -> Point:
        """The point that charts mark."""
        if self.threshold is None:
            return self.ev.choose(maximize="youden")
        if not isinstance(self.threshold, Point):
            return self.ev.at(self.threshold)
        if self.threshold._evaluation is not self.ev:
            raise InputError(
                "That point belongs to another evaluation. Pass its .threshold instead."
            )
        return self.threshold

    @cached_property
    def segments(self) -> Segments | None:
        if self.by is None or isinstance(self.by, Segments):
            return self.by
        return self.ev.by(self.by, threshold=self.lead)

    def section(self, name: str) -> Any:
        setting = getattr(self, name)
        made = getattr(self.ev, name)(*() if isinstance(setting, bool) else [setting])
        return made.to_dict() if name == "calibration" else json_ready(made)

    def document(self, lang: str) -> Document:
        ev = self.ev
        body = {
            **what_was_evaluated(ev._sample, ev._provenance),
            **{name: getattr(ev, name) for name in _ATTRIBUTES},
            "intervals": {name: ev.interval(name) for name in HEADLINE},
            "operating_points": [point._entry() for point in self.points],
        }
        for name in EVERY_SECTION:
            if getattr(self, name) is False:
                continue
            if name in _NEED_PROBABILITIES and (obstacle := probability_obstacle(ev._sample)):
                body.setdefault("left_out", {})[name] = obstacle
            else:
                body[name] = self.section(name)
        if self.partial_auc is not None:
            body["partial_auc"] = {"max_fpr": self.partial_auc} | {
                name: ev.interval("partial_auc", max_fpr=self.partial_auc, standardized=rescale)
                for name, rescale in (("raw", False), ("standardized", True))
            }
        findings = ev.findings
        if self.segments is not None:
            body["segments"] = self.segments._section()
            findings += tuple(each for each in self.segments.findings if each not in findings)
        return document("evaluation", body, findings, lang)

    def report(self, lang: str, full: bool) -> Report:
        from rarescore.output.views import Report
        from rarescore.results.charts import model_views
        from rarescore.results.explorer import explorer_of

        return Report(
            self.document(lang),
            [model_views(self.lead)],
            explorer_of(self.points) if full else None,
            inputs=self.ev._inputs,
        )

    def charts(self) -> dict[str, Callable[[], list[Any]]]:
        from rarescore.results import charts

        def of_point(view: Callable[[Point], Any]) -> Callable[[], list[Any]]:
            return lambda: [view(self.lead)]

        def of_section(name: str) -> Callable[[], list[Any]]:
            return lambda: [(None, self.section(name))]

        def cost() -> list[Any]:
            if self.lead._costs is None:
                raise InputError(
                    "The cost plot needs costs: plot the point that choose(cost_fp=..., "
                    "cost_fn=...) returns."
                )
            return [charts.cost_view(self.lead)]

        return {
            "roc": of_point(charts.roc_view),
            "pr": of_point(charts.pr_view),
            "ks": of_point(charts.ks_view),
            "confusion": of_point(charts.confusion_view),
            "distribution": of_point(charts.distribution_view),
            "cost": cost,
            "lift": of_section("gains"),
        } | {name: of_section(name) for name in EVERY_SECTION}


def _as_usual(point: Point) -> Any:
    return replace(point._choice, rule="default") if point.rule == "threshold" else point._choice
