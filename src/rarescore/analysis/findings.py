"""What a reader should know about a model, and the rules that decide when to say it."""

from __future__ import annotations

from collections.abc import Iterator

from rarescore.analysis.model import Model
from rarescore.analysis.point import best_point, point_at
from rarescore.analysis.probabilities import about_probabilities
from rarescore.analysis.statements import Finding, gravest_first
from rarescore.inputs.sample import Sample
from rarescore.measures.precision_recall import average_precision
from rarescore.tally.every_score import whole_columns
from rarescore.tally.extent import Extent, extent, probability_obstacle
from rarescore.tally.planner import Plan, together
from rarescore.tally.sizes import sizes_of

ENOUGH_ROWS = 20
_IMBALANCED = 4
_SMALL_TABLE = 500
_GOOD_KS = 0.2
_PLAINLY_REVERSED = 0.25
_GOOD_LOOKING_AUC = 0.7
_POOR_SHARE_OF_BEST_F1 = 0.8
# Scores that come this close to 1 are not grades, so a pile at 1 itself is rounding.
_NEARLY_ONE = 0.995
_SATURATED_SHARE = 0.05
_SAMPLED_WEIGHT, _SHARE_LEFT_BY_ONE_NEGATIVE = 3, 0.6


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


def about_model(model: Model) -> Plan[tuple[Finding, ...]]:
    found = list(about_signal(model))
    has_signal = not {finding.code for finding in found} & {"reversed", "no_signal"}
    scores, probabilities, default = yield from together(
        extent(model.sample),
        about_probabilities(model),
        _about_default_threshold(model) if has_signal else None,
    )
    found += _about_scores(model, scores)
    if scores.only_zero_and_one:
        found.append(Finding("hard_predictions"))
    elif {finding.code for finding in found} & {"reversed", "looks_like_confidence"}:
        found += [finding for finding in probabilities if finding.code != "miscalibrated"]
    else:
        found += probabilities
    found += [*about_size(model.sample), *_about_sampling(model)]
    found += [*_about_imbalance(model), *_about_ks(model), *(default or ())]
    return gravest_first([*found, *about_dropped_rows(model.provenance.n_dropped)])


def about_signal(model: Model) -> Iterator[Finding]:
    auc = model.interval("roc_auc")
    is_like_noise = auc.low <= 0.5 and model.interval("ks").low == 0
    yield from (counts := list(_about_counts(model.sample, is_like_noise=is_like_noise)))
    if auc.high < 0.5 or auc.estimate <= _PLAINLY_REVERSED:
        values = {"roc_auc": auc.estimate, "flipped_auc": 1 - auc.estimate}
        yield Finding("reversed", {**values, "direction": model.direction})
    elif is_like_noise and not counts:
        yield Finding("no_signal", {"roc_auc": auc.estimate, "low": auc.low, "high": auc.high})
    elif not model.tally.fp[-1]:
        yield Finding("perfect_separation")


def _about_counts(sample: Sample, *, is_like_noise: bool) -> Iterator[Finding]:
    """Taken for weights, counts leave a handful of rows, from which little can be told."""
    if sample.weight is None or sample.count is not None or sample.rows.count > _SMALL_TABLE:
        return
    scores, positive, weights = whole_columns(sample)
    scores, positive, weights = (each[weights > 0] for each in (scores, positive, weights))
    positives, negatives = set(scores[positive].tolist()), set(scores[~positive].tolist())
    if len(positives) + len(negatives) < len(scores) or (weights % 1).any() or weights.max() == 1:
        return
    # A table of counts lists a score once for each class. Sampling gives a weight or two.
    is_paired = 2 * len(positives & negatives) > len(positives)
    if is_paired or (is_like_noise and len(set(weights.tolist())) > 2):
        yield Finding("looks_like_counts", {"rows": len(weights), "total": int(weights.sum())})


def _about_scores(model: Model, scores: Extent) -> Iterator[Finding]:
    tally, auc = model.tally, model.value("roc_auc")
    if model.direction == "lower":
        return
    # The larger of two probabilities, perhaps as a percentage, and no use as it stands.
    low, high = (end / (100 if scores.highest > 1 else 1) for end in scores[:2])
    if 0.5 <= low <= 0.7 and 0.85 <= high <= 1 and auc < _GOOD_LOOKING_AUC:
        values = {"lowest": scores.lowest, "highest": scores.highest, "roc_auc": auc}
        yield Finding("looks_like_confidence", values)
    if scores.highest == tally.cuts[0] == 1 and tally.cuts[1:2].sum() >= _NEARLY_ONE:
        rows, share = float(tally.tp[0] + tally.fp[0]), float(tally.tp[0] / tally.positives)
        is_pile = rows >= ENOUGH_ROWS * sizes_of(model.sample).row_weights[1]
        if is_pile and tally.fp[0] and share >= _SATURATED_SHARE:
            yield Finding("saturated_scores", {"rows": rows, "recall": share})


def _about_sampling(model: Model) -> Iterator[Finding]:
    """One more sampled negative, ranked first, would take away much of the average precision."""
    tally, (negative, positive) = model.tally, sizes_of(model.sample).row_weights.tolist()
    if negative >= _SAMPLED_WEIGHT * positive:
        area = model.interval("average_precision")
        left = average_precision(tally._replace(fp=tally.fp + negative))
        if left < _SHARE_LEFT_BY_ONE_NEGATIVE * area.estimate:
            values = {"rows": model.sample.n_negative, "average_precision": area.estimate}
            yield Finding("few_sampled_negatives", {**values, "low": area.low, "high": area.high})


def _about_ks(model: Model) -> Iterator[Finding]:
    ks = model.interval("ks")
    if ks.low <= _GOOD_KS + 1e-12:
        code = "weak_ks" if ks.estimate <= _GOOD_KS + 1e-12 else "ks_uncertain"
        yield Finding(code, {"ks": ks.estimate, "low": ks.low, "high": ks.high})


def about_balance(model: Model) -> Iterator[Finding]:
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


def _about_imbalance(model: Model) -> Iterator[Finding]:
    if not (found := list(about_balance(model))):
        return
    yield from found
    share = model.prevalence
    areas = {name: model.value(name) for name in ("roc_auc", "average_precision")}
    if share < 0.5 and areas["roc_auc"] >= _GOOD_LOOKING_AUC and areas["average_precision"] < 0.5:
        precision = best_point(model, "youden").value("precision")
        if precision < 0.5:
            yield Finding("roc_flatters", {**areas, "precision": precision, "prevalence": share})


def _about_default_threshold(model: Model) -> Plan[list[Finding]]:
    sample = model.sample
    if (yield from probability_obstacle(sample)) or (yield from extent(sample)).only_zero_and_one:
        return []
    default, best = (yield from point_at(model, 0.5)), best_point(model, "f1")
    if not default.value("f1") < _POOR_SHARE_OF_BEST_F1 * best.value("f1"):
        return []
    values = {name: default.value(name) for name in ("recall", "f1")}
    values |= {"best_f1": best.value("f1"), "best_threshold": (yield from best.text())}
    return [Finding("poor_default_threshold", values, "" if values["recall"] else "useless")]
