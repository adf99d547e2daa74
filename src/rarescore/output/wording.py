"""Findings and verdicts, in plain sentences."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from rarescore.errors import option, quoted
from rarescore.output.formats import spell, to_float
from rarescore.output.language import Words, words_in

if TYPE_CHECKING:
    from rarescore.output.views import Document

_MOST_NAMES = 4


def finding_message(code: str, values: Mapping[str, Any], lang: str = "en") -> str:
    """Say what was seen and what it means."""
    words = words_in(lang)
    if code == "reversed":
        other = "lower" if values["direction"] == "higher" else "higher"
        values = {**values, "option": option("direction", other)}
    elif code == "imbalance":
        code = f"imbalance_{values['majority']}"
        if values["ratio"] >= 20:
            values = {**values, "ratio": round(values["ratio"])}
    elif code in ("few_positives", "few_negatives") and values["effective"] < values["rows"] - 0.5:
        code = f"{code}_effective"
    elif code == "poor_default_threshold" and values["recall"] == 0:
        code = "useless_default_threshold"
    return words(f"finding.{code}", **values)


def verdict(document: Document, lang: str = "en") -> str:
    """Three or four sentences that a reader could stop at."""
    words = words_in(lang)
    return words.paragraph(_VERDICTS[document["kind"]](document, words))


def rule_name(rule: str, words: Words) -> str:
    return words(f"rule.{rule}")


def rule_goal(point: Document, words: Words) -> str:
    """What an operating point was chosen for, with the rule's own numbers."""
    settings = point["settings"]
    goal = words(f"goal.{point['rule']}", **settings)
    if settings.get("per"):
        goal = words("goal.per", goal=goal, period=period_name(settings["per"], words))
    if settings.get("confidence"):
        goal = words("goal.confidence", goal=goal, confidence=settings["confidence"])
    return goal


def period_name(per: str, words: Words) -> str:
    return words(f"period.{per}" if f"period.{per}" in words else "period.other")


def leading_point(document: Document) -> Document:
    """The user's own operating point if there is one, else the best F1."""
    points: list[Document] = document["operating_points"]
    if points[0]["rule"] != "youden":
        return points[0]
    return next((point for point in points if point["rule"] == "f1"), points[0])


def _achieved(point: Document, words: Words) -> str:
    if not point["flagged"]:
        return words("verdict.flags_nothing", goal=rule_goal(point, words))
    return words("verdict.achieved", goal=rule_goal(point, words), **point)


def _evaluation(document: Document, words: Words) -> Iterator[str]:
    codes = {finding["code"] for finding in document["findings"]}
    ranking = next((code for code in ("reversed", "no_signal") if code in codes), "ranking")
    yield words(f"verdict.{ranking}", **document)
    yield words("verdict.precision", **document, **document["intervals"]["average_precision"])
    if document["operating_points"]:
        yield _achieved(leading_point(document), words)
    if requirements := document.get("requirements"):
        unmet = sum(not requirement["met"] for requirement in requirements)
        yield words("verdict.unmet" if unmet else "verdict.met", count=unmet)
    elif codes & {"few_positives", "few_negatives"}:
        yield words("verdict.rough")


def _threshold(document: Document, words: Words) -> Iterator[str]:
    point = document["operating_points"][0]
    yield _achieved(point, words)
    if periods := point["periods"]:
        yield words("verdict.periods", period=period_name(periods["per"], words), **periods)
    else:
        yield words("verdict.errors", **point)
    if point["cost"] is not None:
        outcome = "saving" if to_float(point["saving"]) >= 0 else "loss"
        change = abs(to_float(point["saving"]))
        yield words(f"verdict.{outcome}", cost=point["cost"], change=change)
    unseen = point["validation"] and point["validation"]["out_of_sample"]
    if unseen and unseen["precision"] is not None:
        yield words("verdict.out_of_sample", **unseen)
    else:
        yield words("verdict.recall_range", **point["intervals"]["recall"])


def _comparison(document: Document, words: Words) -> Iterator[str]:
    best, second, *others = document["table"]
    leader, runner_up = best["model"], second["model"]
    yield words(
        "verdict.leaders" if others else "verdict.two_models",
        count=len(document["table"]),
        first=leader,
        second=runner_up,
        first_value=best["average_precision"],
        second_value=second["average_precision"],
    )
    tests = [t for t in document["tests"] if {t["first"], t["second"]} == {leader, runner_up}]
    wins = [
        words("verdict.wins", model=model, metrics=_metric_names(won, words))
        for model in (leader, runner_up)
        if (won := [test for test in tests if test["better"] == model])
    ]
    open_tests = [test for test in tests if test["better"] is None]
    if wins:
        yield words("verdict.decided", wins=words("join.contrast").join(wins))
    else:
        yield words("verdict.undecided")
    if tests:
        key = "possible" if not wins else "partly_undecided" if open_tests else "differences"
        ranges = words.listing(_range(test, words) for test in open_tests or tests)
        yield words(
            f"verdict.{key}", first=tests[0]["first"], second=tests[0]["second"], ranges=ranges
        )
    if others:
        yield _against_the_rest(document, leader, [row["model"] for row in others], words)


def _metric_names(tests: list[Document], words: Words) -> str:
    return words.listing(words(f"metric.{test['metric']}") for test in tests)


def _range(test: Document, words: Words) -> str:
    style = "amount" if test["metric"] == "cost" else "signed"
    low, high = spell(test["low"], style), spell(test["high"], style)
    return words("verdict.range", metric=words(f"metric.{test['metric']}"), low=low, high=high)


def _against_the_rest(document: Document, leader: str, rest: list[str], words: Words) -> str:
    won = [test for test in document["tests"] if test["better"] == leader]
    outdone = {test[side] for test in won for side in ("first", "second")}
    beaten = [name for name in rest if name in outdone]
    if len(beaten) > _MOST_NAMES:
        return words("verdict.beats_many", model=leader, count=len(beaten), total=len(rest))
    if beaten:
        return words(
            "verdict.beats",
            model=leader,
            others=words.listing(quoted(str(name)) for name in beaten),
        )
    return words("verdict.beats_none", model=leader)


def _segments(document: Document, words: Words) -> Iterator[str]:
    table = document["table"]
    ranked = sorted((row for row in table if row["rank"] is not None), key=lambda row: row["rank"])
    yield words("verdict.segments", count=len(table))
    if len(ranked) < 2:
        yield words("verdict.no_ranking")
        yield words("verdict.rough")
        return
    best, worst = ranked[0], ranked[-1]
    yield words(
        "verdict.segment_range",
        best=best["segment"],
        worst=worst["segment"],
        highest=best["roc_auc"],
        lowest=worst["roc_auc"],
    )
    apart = to_float(best["roc_auc_low"]) > to_float(worst["roc_auc_high"])
    yield words("verdict.segments_apart" if apart else "verdict.segments_overlap")
    if len(ranked) < len(table):
        yield words("verdict.unranked", count=len(table) - len(ranked))


def _stability(document: Document, words: Words) -> Iterator[str]:
    yield words(f"verdict.shift_{document['shift']}", psi=document["psi"])
    yield words("verdict.psi_range", **document["intervals"]["psi"])
    if document["psi"]:
        yield words("verdict.largest_bin", **max(document["table"], key=lambda row: row["psi"]))
    yield words("verdict.psi_limits")


def _multiclass(document: Document, words: Words) -> Iterator[str]:
    yield words("verdict.accuracy", count=len(document["labels"]), accuracy=document["accuracy"])
    yield words(
        "verdict.macro",
        roc_auc=document["roc_auc"]["ovr"]["macro"],
        average_precision=document["average_precision"]["macro"],
    )
    scored = [row for row in document["table"] if row["average_precision"] is not None]
    yield words("verdict.hardest", **min(scored, key=lambda row: row["average_precision"]))


def _demo(document: Document, words: Words) -> Iterator[str]:
    before, after = document["original"], document["ten_times_negatives"]
    yield words("verdict.demo_setting")
    yield words("verdict.demo_stays", **after)
    yield words(
        "verdict.demo_falls",
        precision_before=before["operating_points"][0]["precision"],
        precision_after=after["operating_points"][0]["precision"],
        average_before=before["average_precision"],
        average_after=after["average_precision"],
    )
    yield words("verdict.demo_lesson")


_VERDICTS: dict[str, Callable[[Document, Words], Iterator[str]]] = {
    "evaluation": _evaluation,
    "threshold": _threshold,
    "comparison": _comparison,
    "segments": _segments,
    "stability": _stability,
    "multiclass": _multiclass,
    "demo": _demo,
}
