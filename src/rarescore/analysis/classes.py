"""More than two classes: each against the rest, and each against each."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.findings import about_dropped_rows, about_size
from rarescore.analysis.model import Model
from rarescore.analysis.statements import Finding, Statement, alarms, say
from rarescore.arrays import Array, Floats
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.admission import Admitted, Provenance
from rarescore.inputs.sample import Sample
from rarescore.inputs.source import listed
from rarescore.measures.ranking import RANKING
from rarescore.options import checked_share
from rarescore.tally import classes
from rarescore.tally.planner import ask, run
from rarescore.tally.sizes import sizes_of
from rarescore.tally.tally import Tally
from rarescore.uncertainty import averages
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.rates import lower_share

AVERAGES = ("macro", "weighted", "micro")
AVERAGED = ("roc_auc", "average_precision")
_FALSE_ALARMS, _MOST_FINDINGS = 0.03, 5


class ClassRow(NamedTuple):
    label: Any
    n_positive: int
    prevalence: float
    roc_auc: Interval
    average_precision: Interval
    ks: Interval


@dataclass(frozen=True, eq=False)
class Averaged:
    """A model for each class or label, all on the same rows, and the averages over them."""

    models: Mapping[Any, Model]
    provenance: Provenance

    @property
    def samples(self) -> list[Sample]:
        return [model.sample for model in self.models.values()]

    def averaged(self, metric: str, average: str | None) -> Any:
        if average == "micro":
            return float(RANKING[metric].formula(self._pooled))
        values = np.array([model.value(metric) for model in self.models.values()])
        if average is None:
            return values
        return float(np.average(values, weights=self._weights(average)))

    def averages(self, metric: str) -> dict[str, float]:
        return {average: self.averaged(metric, average) for average in AVERAGES}

    def _weights(self, average: str | None) -> Floats:
        if average not in AVERAGES:
            raise InputError(
                f"{option('average', average)} is not valid; use {', '.join(AVERAGES)} or None."
            )
        return np.array(
            [m.prevalence if average == "weighted" else 1.0 for m in self.models.values()]
        )

    @cached_property
    def _pooled(self) -> Tally:
        return classes.pooled_tally(self.samples)


@dataclass(frozen=True, eq=False)
class Classes(Averaged):
    """Each label's model against the rest."""

    @classmethod
    def of(cls, admitted: Admitted, labels: Sequence[Any], prevalence: object = None) -> Classes:
        samples, provenance = admitted.samples, admitted.provenance
        if prevalence is not None:
            samples = classes.at_class_shares(samples, _checked_shares(prevalence, labels))
        models = {
            label: Model.of(sample, replace(provenance, pos_label=label, neg_label="rest"))
            for label, sample in zip(labels, samples, strict=True)
        }
        return cls(models, provenance)

    def roc_auc(self, multi_class: str, average: str | None) -> Any:
        if multi_class == "ovr":
            return self.averaged("roc_auc", average)
        if multi_class != "ovo" or average not in AVERAGES[:2]:
            raise InputError(
                'Use multi_class="ovr", or "ovo" with average="macro" or "weighted", not '
                f"{quoted(multi_class)} with {quoted(average)}."
            )
        weights = np.add.outer(*[self._weights(average)] * 2)
        np.fill_diagonal(weights, 0)
        return float(np.average(self._pairwise, weights=weights))

    @cached_property
    def confusion(self) -> Array:
        matrix = run(ask(self.samples[0], classes.ClassConfusion(self.samples)))
        matrix.flags.writeable = False
        return matrix

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    def interval(self, metric: str, level: float = 0.95) -> Interval:
        if metric == "accuracy":
            return averages.accuracy_interval(self.samples, level)
        if metric not in AVERAGED:
            raise InputError(
                f"There is no interval for {quoted(metric)}. Use accuracy, {', '.join(AVERAGED)}."
            )
        value = self.averaged(metric, "macro")
        return averages.macro_estimate(self.samples, metric, value).interval(level)

    @cached_property
    def rows(self) -> list[ClassRow]:
        return [
            ClassRow(label, model.sample.n_positive, model.prevalence, *model.compared())
            for label, model in self.models.items()
        ]

    @property
    def recalls(self) -> Floats:
        return self.confusion.diagonal() / self.confusion.sum(axis=1)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        label = min(self.models, key=lambda label: self.models[label].sample.n_positive)
        few = [
            Finding(finding.code, {**finding.values, "label": label}, "class")
            for finding in about_size(self.models[label].sample)
            if finding.code == "few_positives"
        ]
        return (*self._weak(), *few, *about_dropped_rows(self.provenance.n_dropped))

    @cached_property
    def urgent(self) -> list[int]:
        """The rows' places: the weak, then the hardest to pick out."""
        weak = [each.values["segment"] for each in self.findings if each.code == "weak_segment"]
        keys = [(row.label not in weak, row.average_precision.estimate) for row in self.rows]
        return sorted(range(len(keys)), key=keys.__getitem__)

    def verdict(self) -> Iterator[Statement]:
        yield from (grave := alarms(self.findings))
        yield say("verdict.accuracy", count=len(self.models), accuracy=self.accuracy)
        if not grave and self.recalls.min() < 1:
            yield say("verdict.worst_class", **self._mistakes(int(self.recalls.argmin())))
        yield say("verdict.macro", **{name: self.averaged(name, "macro") for name in AVERAGED})
        row = min(self.rows, key=lambda row: row.average_precision.estimate)
        values = {"average_precision": row.average_precision.estimate, "prevalence": row.prevalence}
        yield say("verdict.hardest", label=row.label, **values)

    def _weak(self) -> list[Finding]:
        """Classes that are mostly missed, and clearly more often than the others."""
        recalls, count = self.recalls, len(self.models)
        rows = np.array([sizes_of(sample).evidence[1] for sample in self.samples])
        most = 1 - lower_share((1 - recalls) * rows, 1, recalls * rows, 1, _FALSE_ALARMS / count)
        rest = (recalls.sum() - recalls) / (count - 1)
        weak = [
            i for i in recalls.argsort().tolist() if recalls[i] < 0.5 and most[i] < 0.8 * rest[i]
        ]
        return [
            Finding(
                "weak_segment",
                {**self._mistakes(i), "rest": float(rest[i]), "count": len(weak)},
                "class",
            )
            for i in weak[:_MOST_FINDINGS]
        ]

    def _mistakes(self, place: int) -> dict[str, Any]:
        labels, shares = list(self.models), self.confusion[place] / self.confusion[place].sum()
        other = int(np.where(np.arange(len(labels)) == place, -1, shares).argmax())
        values = {"segment": labels[place], "metric": "recall", "value": float(shares[place])}
        return {**values, "taken_for": labels[other], "taken_share": float(shares[other])}

    @cached_property
    def _pairwise(self) -> Floats:
        return classes.pairwise_aucs(self.samples)


def _checked_shares(prevalence: object, labels: Sequence[Any]) -> list[float]:
    if isinstance(prevalence, Mapping) and set(prevalence) == set(labels):
        shares = [checked_share("prevalence", prevalence[label]) for label in labels]
        if abs(sum(shares) - 1) < 0.01:
            return shares
    raise InputError(
        f"With many classes, prevalence is a dict of a share for each of {listed(labels)}, which "
        "sum to 1."
    )
