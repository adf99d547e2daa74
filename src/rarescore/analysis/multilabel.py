"""Many labels on the same rows, of which a row may have any number."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.classes import AVERAGED, Averaged
from rarescore.analysis.findings import ENOUGH_ROWS, about_dropped_rows, about_size
from rarescore.analysis.model import Model
from rarescore.analysis.statements import Finding, Statement, alarms, gravest_first, say
from rarescore.errors import InputError, quoted
from rarescore.inputs.admission import Admitted
from rarescore.inputs.checks import CLUSTER, COUNT, LABEL, WEIGHT
from rarescore.inputs.sample import Sample
from rarescore.tally.counting import given_tally
from rarescore.tally.multilabel import pooled_labels, tallied
from rarescore.tally.tally import Tally
from rarescore.uncertainty.averages import over_labels
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.ranking import METHOD, Estimate

# The chance of naming any label, among however many, where each has at least the sound ROC AUC.
_FALSE_ALARMS, _SOUND_AUC = 0.03, 0.7
_NEARLY_CHANCE = 0.55
_MOST_NAMED = 5
FAULTS = ("reversed", "no_signal")


class LabelRow(NamedTuple):
    """`note` is one of FAULTS, "few_positives", "few_negatives", "one_class" or None."""

    label: Any
    n_positive: int
    prevalence: float
    roc_auc: Interval
    average_precision: Interval
    ks: Interval
    note: str | None


@dataclass(frozen=True, eq=False)
class Labels(Averaged):
    """`models` has the labels with both classes, and `every` has the samples of all."""

    every: Mapping[Any, Sample]

    @classmethod
    def of(cls, admitted: Admitted, labels: Sequence[Any]) -> Labels:
        every, origin = (
            dict(zip(labels, tallied(admitted.samples), strict=True)),
            admitted.provenance,
        )
        models = {}
        for label, sample in every.items():
            if given_tally(sample).positives and given_tally(sample).negatives:
                keys = {key: key for key in (sample.score, WEIGHT, CLUSTER, COUNT)}
                keys[LABEL] = sample.positive
                names = {key: origin.names[own] for key, own in keys.items() if own in origin.names}
                models[label] = Model.of(
                    sample, replace(origin, names=names, pos_label=label, neg_label="rest")
                )
        if not models:
            raise InputError(
                "Every label has only one class, so there is nothing to rank. Include rows with "
                "and without a label, and give both some weight."
            )
        return cls(models, origin, every)

    @property
    def left_out(self) -> list[Any]:
        return [label for label in self.every if label not in self.models]

    def averaged(self, metric: str, average: str | None) -> Any:
        if average is not None:
            return super().averaged(metric, average)
        models = map(self.models.get, self.every)
        return np.array([model.value(metric) if model else np.nan for model in models])

    def interval(self, metric: str, level: float = 0.95) -> Interval:
        if metric not in AVERAGED:
            raise InputError(
                f"There is no interval for {quoted(metric)}. Use {' or '.join(AVERAGED)}."
            )
        return self._macro[metric].interval(level)

    @cached_property
    def rows(self) -> list[LabelRow]:
        """In the order of the columns."""
        return [self._row(label) for label in self.every]

    @cached_property
    def worst_first(self) -> list[LabelRow]:
        """Faults, then by ROC AUC's upper limit, so that a label is not first by bad luck."""

        def urgency(row: LabelRow) -> tuple[int, float]:
            if row.note == "one_class":
                return len(FAULTS) + 1, 0.0
            return FAULTS.index(row.note) if row.note in FAULTS else len(FAULTS), row.roc_auc.high

        return sorted(self.rows, key=urgency)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        found = list(gravest_first([*self._about_macro(), *self._about_faults()]))
        if left_out := self.left_out:
            found.append(_naming("one_class", left_out))
        if rough := sum(any(about_size(sample)) for sample in self.samples):
            values = {"n_labels": rough, "total": len(self.models), "needed": ENOUGH_ROWS}
            found.append(Finding("few_positives", values, "labels"))
        return (*found, *about_dropped_rows(self.provenance.n_dropped))

    def verdict(self) -> Iterator[Statement]:
        # One at a time, since one label's fault does not make another's moot.
        yield from (grave := [alarm for each in self.findings for alarm in alarms([each])])
        worst = self.worst_first[0]
        if not grave and len(self.models) > 1 and worst.roc_auc.estimate < 1:
            is_clear = self._limits(self.models[worst.label])[1] < self.averaged("roc_auc", "macro")
            code = "verdict.weakest_label" if is_clear else "verdict.no_weakest_label"
            yield say(code, label=worst.label, rows=worst.n_positive, **vars(worst.roc_auc))
        macro = {name: self.averaged(name, "macro") for name in AVERAGED}
        yield say("verdict.labels", count=len(self.models), prevalence=self.chance, **macro)
        if self.left_out:
            yield say("verdict.labels_left_out", count=len(self.left_out))

    @property
    def chance(self) -> float:
        """What guessing gives for the macro average precision."""
        return float(np.mean([model.prevalence for model in self.models.values()]))

    @cached_property
    def _macro(self) -> dict[str, Estimate]:
        values = {name: [m.value(name) for m in self.models.values()] for name in AVERAGED}
        return over_labels(self.samples, values)

    @cached_property
    def _pooled(self) -> Tally:
        return pooled_labels(self.samples)

    def _row(self, label: Any) -> LabelRow:
        sample = self.every[label]
        if label not in self.models:
            share = float(bool(given_tally(sample).positives))
            none = Interval(np.nan, np.nan, np.nan, 0.95, METHOD)
            return LabelRow(label, sample.n_positive, share, none, none, none, "one_class")
        model = self.models[label]
        note = self._fault(model) or next((each.code for each in about_size(sample)), None)
        auc, area, ks = model.compared()
        return LabelRow(label, sample.n_positive, model.prevalence, auc, area, ks, note)

    def _fault(self, model: Model) -> str | None:
        """Being below the rest is no fault, as labels differ in how hard they are."""
        auc = model.interval("roc_auc")
        if auc.low > 0.5 and auc.estimate > _NEARLY_CHANCE:
            return None
        _, most = self._limits(model)
        return "reversed" if most < 0.5 else "no_signal" if most < _SOUND_AUC else None

    def _limits(self, model: Model) -> tuple[float, float]:
        """Limits of ROC AUC that hold for all the labels at once."""
        return model.estimates["roc_auc"].limits(_FALSE_ALARMS / len(self.models))

    def _about_macro(self) -> Iterator[Finding]:
        """Labels that are each too rare to judge may still fail together."""
        auc = self.interval("roc_auc")
        # One very rare label can stretch the interval to chance, though others plainly beat it.
        beats_chance = (self._limits(model)[0] > 0.5 for model in self.models.values())
        if auc.low <= 0.5 and (auc.high < _SOUND_AUC or not any(beats_chance)):
            values = {"roc_auc": auc.estimate, "low": auc.low, "high": auc.high}
            code, first = (
                "reversed" if auc.high < 0.5 else "no_signal",
                next(iter(self.models.values())),
            )
            yield Finding(code, {**values, "direction": first.direction}, "macro")

    def _about_faults(self) -> Iterator[Finding]:
        for code in FAULTS:
            if rows := [row for row in self.worst_first if row.note == code]:
                auc = rows[0].roc_auc
                values = {"roc_auc": auc.estimate, "low": auc.low, "high": auc.high}
                yield _naming(code, [row.label for row in rows], **values)


def _naming(code: str, labels: list[Any], **values: float) -> Finding:
    variant = "labels" if len(labels) <= _MOST_NAMED else "many_labels"
    named = {"labels": labels[:_MOST_NAMED], "n_labels": len(labels)}
    return Finding(code, {**named, **values}, "label" if values and len(labels) == 1 else variant)
