"""What a reader should know about a result, and the rules that decide when to say it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rarescore.inputs.sample import Sample
from rarescore.tally.clusters import sizes_of
from rarescore.tally.order import extent
from rarescore.tally.probabilities import certain_mistakes

if TYPE_CHECKING:
    from rarescore.results.evaluation import Evaluation

ENOUGH_ROWS = 20
_IMBALANCED = 4
_GOOD_KS = 0.2
_PLAINLY_REVERSED = 0.25
_GOOD_LOOKING_AUC = 0.7
_POOR_SHARE_OF_BEST_F1 = 0.8


@dataclass(frozen=True, repr=False)
class Finding:
    """`code` is stable, for programs; `message` is for people."""

    code: str
    values: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def message(self) -> str:
        return self.in_language("en")

    def in_language(self, lang: str) -> str:
        from rarescore.output.wording import finding_message

        return finding_message(self.code, self.values, lang)

    def __repr__(self) -> str:
        return f"{self.code}: {self.message}"


def probability_obstacle(sample: Sample) -> str | None:
    """Why the scores cannot be read as the positive's probability, or None if they can."""
    if sample.scale.lower:
        return "direction_lower"
    lowest, highest, _ = extent(sample)
    return None if 0 <= lowest <= highest <= 1 else "not_probabilities"


def about_size(sample: Sample) -> Iterator[Finding]:
    negatives, positives = sizes_of(sample).effective_units
    for code, rows, effective in (
        ("few_positives", sample.n_positive, positives),
        ("few_negatives", sample.n_negative, negatives),
    ):
        if effective < ENOUGH_ROWS - 1e-9:
            yield Finding(
                code, {"rows": rows, "effective": float(effective), "needed": ENOUGH_ROWS}
            )


def about_dropped_rows(count: int) -> Iterator[Finding]:
    if count:
        yield Finding("rows_dropped", {"rows": count})


def about_certainty(sample: Sample) -> Iterator[Finding]:
    lowest, highest, _ = extent(sample)
    if (lowest == 0 or highest == 1) and (rows := certain_mistakes(sample)):
        yield Finding("infinite_log_loss", {"rows": rows})


def about_evaluation(ev: Evaluation, sample: Sample) -> Iterator[Finding]:
    """The gravest first."""
    auc, ks = ev.interval("roc_auc"), ev.interval("ks")
    is_reversed = auc.high < 0.5 or ev.roc_auc <= _PLAINLY_REVERSED
    is_noise = not is_reversed and auc.low <= 0.5 and ks.low == 0
    is_hard = extent(sample).only_zero_and_one
    if is_reversed:
        values = {"roc_auc": ev.roc_auc, "flipped_auc": 1 - ev.roc_auc, "direction": ev.direction}
        yield Finding("reversed", values)
    if is_noise:
        yield Finding("no_signal", {"roc_auc": ev.roc_auc, "low": auc.low, "high": auc.high})
    if is_hard:
        yield Finding("hard_predictions")
    yield from about_size(sample)
    yield from _about_imbalance(ev)
    if ev.ks <= _GOOD_KS + 1e-12:
        yield Finding("weak_ks", {"ks": ev.ks, "low": ks.low, "high": ks.high})
    elif ks.low <= _GOOD_KS:
        yield Finding("ks_uncertain", {"ks": ev.ks, "low": ks.low, "high": ks.high})
    if not is_hard and probability_obstacle(sample) is None:
        if not is_reversed and not is_noise:
            yield from _about_default_threshold(ev)
        yield from about_certainty(sample)
    yield from about_dropped_rows(ev.n_dropped)


def _about_imbalance(ev: Evaluation) -> Iterator[Finding]:
    if ev.imbalance_ratio <= _IMBALANCED * (1 + 1e-12):
        return
    is_rare = ev.prevalence < 0.5
    yield Finding(
        "imbalance",
        {
            "ratio": ev.imbalance_ratio,
            "prevalence": ev.prevalence,
            "accuracy": max(ev.prevalence, 1 - ev.prevalence),
            "majority": "negative" if is_rare else "positive",
        },
    )
    if is_rare and ev.roc_auc >= _GOOD_LOOKING_AUC and ev.average_precision < 0.5:
        precision = ev.choose(maximize="youden").precision
        if precision < 0.5:
            values = {"roc_auc": ev.roc_auc, "precision": precision, "prevalence": ev.prevalence}
            yield Finding("roc_flatters", values | {"average_precision": ev.average_precision})


def _about_default_threshold(ev: Evaluation) -> Iterator[Finding]:
    default, best = ev.at(0.5), ev.choose(maximize="f1")
    if default.f1 < _POOR_SHARE_OF_BEST_F1 * best.f1:
        values = {"recall": default.recall, "f1": default.f1, "best_f1": best.f1}
        yield Finding("poor_default_threshold", values | {"best_threshold": best.threshold_text})
