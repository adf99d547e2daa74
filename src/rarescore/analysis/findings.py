"""What a reader should know about a model, and the rules that decide when to say it."""

from __future__ import annotations

from collections.abc import Iterator

from rarescore.analysis.model import Model
from rarescore.analysis.point import best_point, point_at
from rarescore.analysis.statements import Finding
from rarescore.inputs.sample import Sample
from rarescore.tally.clusters import sizes_of
from rarescore.tally.extent import Extent, extent, probability_obstacle
from rarescore.tally.planner import Plan

ENOUGH_ROWS = 20
_IMBALANCED = 4
_GOOD_KS = 0.2
_PLAINLY_REVERSED = 0.25
_GOOD_LOOKING_AUC = 0.7
_POOR_SHARE_OF_BEST_F1 = 0.8


def about_size(sample: Sample) -> Iterator[Finding]:
    negatives, positives = sizes_of(sample).effective_units.tolist()
    for code, rows, effective in (
        ("few_positives", sample.n_positive, positives),
        ("few_negatives", sample.n_negative, negatives),
    ):
        if effective < ENOUGH_ROWS - 1e-9:
            values = {"rows": rows, "effective": effective, "needed": ENOUGH_ROWS}
            yield Finding(code, values, "effective" if effective < rows - 0.5 else "")


def about_dropped_rows(count: int) -> Iterator[Finding]:
    if count:
        yield Finding("rows_dropped", {"rows": count})


def about_certainty(scores: Extent) -> Iterator[Finding]:
    if scores.certain_mistakes:
        yield Finding("infinite_log_loss", {"rows": scores.certain_mistakes})


def about_model(model: Model) -> Plan[tuple[Finding, ...]]:
    """The gravest first."""
    scores = yield from extent(model.sample)
    doubts = list(_about_signal(model))
    found = [*doubts, Finding("hard_predictions")] if scores.only_zero_and_one else list(doubts)
    found += [*about_size(model.sample), *_about_imbalance(model), *_about_ks(model)]
    if not scores.only_zero_and_one and not (yield from probability_obstacle(model.sample)):
        found += [] if doubts else (yield from _about_default_threshold(model))
        found += about_certainty(scores)
    return (*found, *about_dropped_rows(model.provenance.n_dropped))


def _about_signal(model: Model) -> Iterator[Finding]:
    auc = model.interval("roc_auc")
    if auc.high < 0.5 or auc.estimate <= _PLAINLY_REVERSED:
        values = {"roc_auc": auc.estimate, "flipped_auc": 1 - auc.estimate}
        yield Finding("reversed", {**values, "direction": model.direction})
    elif auc.low <= 0.5 and model.interval("ks").low == 0:
        yield Finding("no_signal", {"roc_auc": auc.estimate, "low": auc.low, "high": auc.high})


def _about_ks(model: Model) -> Iterator[Finding]:
    ks = model.interval("ks")
    if ks.low <= _GOOD_KS + 1e-12:
        code = "weak_ks" if ks.estimate <= _GOOD_KS + 1e-12 else "ks_uncertain"
        yield Finding(code, {"ks": ks.estimate, "low": ks.low, "high": ks.high})


def _about_imbalance(model: Model) -> Iterator[Finding]:
    if model.imbalance_ratio <= _IMBALANCED * (1 + 1e-12):
        return
    share = model.prevalence
    majority = "negative" if share < 0.5 else "positive"
    values = {
        "ratio": model.imbalance_ratio,
        "prevalence": share,
        "accuracy": max(share, 1 - share),
    }
    yield Finding("imbalance", {**values, "majority": majority}, majority)
    areas = {name: model.value(name) for name in ("roc_auc", "average_precision")}
    if share < 0.5 and areas["roc_auc"] >= _GOOD_LOOKING_AUC and areas["average_precision"] < 0.5:
        precision = best_point(model, "youden").value("precision")
        if precision < 0.5:
            yield Finding("roc_flatters", {**areas, "precision": precision, "prevalence": share})


def _about_default_threshold(model: Model) -> Plan[list[Finding]]:
    default, best = (yield from point_at(model, 0.5)), best_point(model, "f1")
    if not default.value("f1") < _POOR_SHARE_OF_BEST_F1 * best.value("f1"):
        return []
    values = {name: default.value(name) for name in ("recall", "f1")}
    values |= {"best_f1": best.value("f1"), "best_threshold": (yield from best.text())}
    return [Finding("poor_default_threshold", values, "" if values["recall"] else "useless")]
