"""A model's operating points and findings, and the verdict on them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rarescore.analysis.point import OperatingPoint, PointSummary, best_point, point_at
from rarescore.analysis.statements import Finding, Statement, say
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


def model_verdict(
    points: Sequence[PointSummary], findings: Sequence[Finding]
) -> Iterator[Statement]:
    lead = points[0]
    model, codes = lead.point.model, {finding.code for finding in findings}
    ranking = next((code for code in ("reversed", "no_signal") if code in codes), "ranking")
    yield say(f"verdict.{ranking}", roc_auc=model.value("roc_auc"))
    area = model.interval("average_precision")
    yield say("verdict.precision", **vars(area), prevalence=model.prevalence)
    yield _achieved(lead)
    if codes & {"few_positives", "few_negatives"}:
        yield say("verdict.rough")


def point_verdict(
    points: Sequence[PointSummary], findings: Sequence[Finding]
) -> Iterator[Statement]:
    lead, point = points[0], points[0].point
    yield _achieved(lead)
    if periods := point.choice.periods:
        yield say("verdict.periods", period=say(f"period.{periods.per}"), **periods._asdict())
    else:
        yield say("verdict.errors", **point.counts._asdict())
    if (saving := point.value("saving")) is not None:
        outcome = "saving" if saving >= 0 else "loss"
        yield say(f"verdict.{outcome}", cost=point.value("cost"), change=abs(saving))
    unseen = point.validation and point.validation.out_of_sample
    if unseen and unseen.precision == unseen.precision:
        yield say("verdict.out_of_sample", **unseen._asdict())
    else:
        yield say("verdict.recall_range", **vars(lead.intervals["recall"]))


def _achieved(lead: PointSummary) -> Statement:
    point, settings = lead.point, lead.point.choice.settings
    goal = say(f"goal.{point.choice.rule}", **settings)
    if "per" in settings:
        goal = say("goal.per", goal=goal, period=say(f"period.{settings['per']}"))
    if "confidence" in settings:
        goal = say("goal.confidence", goal=goal, confidence=settings["confidence"])
    if not point.value("flagged"):
        return say("verdict.flags_nothing", goal=goal)
    rates = {name: point.value(name) for name in ("recall", "precision")}
    return say("verdict.achieved", goal=goal, threshold_text=lead.threshold_text, **rates)
