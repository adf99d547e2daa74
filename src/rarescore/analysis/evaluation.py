"""A model's operating points, and the verdict on it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from rarescore.analysis.costs import Costs
from rarescore.analysis.model import Model
from rarescore.analysis.point import OperatingPoint, PointSummary, best_point, point_at
from rarescore.analysis.statements import Finding, Statement, alarms, say
from rarescore.measures.confusion import RATES
from rarescore.tally.extent import extent, probability_obstacle
from rarescore.tally.planner import Plan


def usual_points(lead: OperatingPoint) -> Plan[list[OperatingPoint]]:
    """The leading point, then K-S, best F1 and, for probabilities, 0.5, all priced alike."""
    model, rule = lead.model, lead.choice.rule
    others = [best_point(model, rate, lead.costs) for rate in ("youden", "f1") if rate != rule]
    is_probability = rule != "threshold" and not (yield from probability_obstacle(model.sample))
    if is_probability and not (yield from extent(model.sample)).only_zero_and_one:
        others.append((yield from point_at(model, 0.5, lead.costs, "default")))
    return [lead, *others]


def model_verdict(lead: PointSummary, findings: Sequence[Finding]) -> Iterator[Statement]:
    model, codes = lead.point.model, {finding.code for finding in findings}
    yield from alarms(findings)
    if not codes & {"reversed", "no_signal", "perfect_separation"}:
        areas = {name: model.value(name) for name in ("roc_auc", "gini", "ks")}
        limits = {
            f"{name}_{side}": getattr(model.interval(name), side)
            for name in ("roc_auc", "gini")
            for side in ("low", "high")
        }
        yield say("verdict.ranking", **areas, **limits)
    code = "precision_range" if "few_sampled_negatives" in codes else "precision"
    area = model.interval("average_precision")
    yield say(f"verdict.{code}", **vars(area), prevalence=model.prevalence)
    yield from (_achieved(lead), *_money(lead.point), *_roughness(findings))


def point_verdict(lead: PointSummary, findings: Sequence[Finding]) -> Iterator[Statement]:
    point = lead.point
    yield from (*alarms(findings), _achieved(lead))
    if periods := point.choice.periods:
        yield say("verdict.periods", period=say(f"period.{periods.per}"), **periods._asdict())
    else:
        yield say("verdict.errors", **point.counts._asdict())
    yield from _money(point)
    unseen = point.validation and point.validation.out_of_sample
    if unseen and unseen.precision == unseen.precision:
        yield say("verdict.out_of_sample", **unseen._asdict(), specificity=1 - unseen.fpr)
    else:
        yield say("verdict.recall_range", **vars(lead.intervals["recall"]))
    yield from _roughness(findings)


def confusion_verdict(summary: PointSummary, findings: Sequence[Finding]) -> Iterator[Statement]:
    """For a point that has no scores behind it."""
    point, youden = summary.point, summary.intervals["youden"]
    if point.value("flagged"):
        if youden.low <= 0:
            rates = {name: point.value(name) for name in ("recall", "fpr")}
            yield say("verdict.backwards" if youden.high < 0 else "verdict.like_chance", **rates)
        yield say("verdict.caught", **_rates(summary))
    else:
        yield say("verdict.none_flagged")
    yield say("verdict.errors", **point.counts._asdict())
    yield say("verdict.recall_range", **vars(summary.intervals["recall"]))
    yield from _roughness(findings)


def prices(costs: Costs) -> Statement:
    fp, fn = (
        say("price.rows")
        if price == "per row"
        else say("price.column" if isinstance(price, str) else "price.number", price=price)
        for price in costs.settings.values()
    )
    return say("price.both", fp=fp, fn=fn)


def flagged_scores(model: Model, threshold_text: str | None) -> Statement:
    if threshold_text is None:
        return say("word.flag_nothing")
    for place, grade in enumerate(model.provenance.grades.get(model.sample.score, ()), 1):
        if place == float(threshold_text):
            return say(f"word.grade_{model.direction}", grade=grade)
    return say(f"word.from_{model.direction}", threshold=threshold_text)


def goal_of(point: OperatingPoint) -> Statement:
    settings = point.choice.settings
    goal = say(f"goal.{point.choice.rule}", **settings)
    if "per" in settings:
        goal = say("goal.per", goal=goal, period=say(f"period.{settings['per']}"))
    if "confidence" in settings:
        goal = say("goal.confidence", goal=goal, confidence=settings["confidence"])
    return goal


def _achieved(lead: PointSummary) -> Statement:
    point, goal = lead.point, goal_of(lead.point)
    if not point.value("flagged"):
        return say("verdict.flags_nothing", goal=goal)
    scores = flagged_scores(point.model, lead.threshold_text)
    return say("verdict.achieved", goal=goal, scores=scores, **_rates(lead))


def _rates(summary: PointSummary) -> dict[str, Any]:
    """Each trade words a point by other rates."""
    counts = summary.point.counts
    flagged = float(counts.flagged / sum(counts))
    limits = {
        f"{name}_limits": say("verdict.limits", **vars(summary.intervals[name]))
        for name in ("recall", "specificity")
    }
    rates = {name: summary.point.value(name) for name in RATES}
    return {**rates, **limits, "false": 1 - rates["precision"], "flagged": flagged}


def _money(point: OperatingPoint) -> Iterator[Statement]:
    if point.costs:
        cost, saving = point.value("cost"), point.value("saving")
        code = "verdict.saving" if saving >= 0 else "verdict.loss"
        yield say(code, prices=prices(point.costs), cost=cost, change=abs(saving))


def _roughness(findings: Sequence[Finding]) -> Iterator[Statement]:
    if any(finding.code in ("few_positives", "few_negatives") for finding in findings):
        yield say("verdict.rough")
