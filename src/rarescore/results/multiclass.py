"""More than two classes: each against the rest, and each against each."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rarescore.arrays import Floats
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.classes import admit_classes
from rarescore.inputs.gate import Provenance
from rarescore.inputs.sample import Sample
from rarescore.inputs.source import listed
from rarescore.measures.confusion import class_report
from rarescore.options import checked_share
from rarescore.results.document import document, what_was_evaluated
from rarescore.results.evaluation import Evaluation, at_prevalence
from rarescore.results.findings import Finding, about_dropped_rows, about_size
from rarescore.results.several import Several, ranked_figures
from rarescore.results.table import Table
from rarescore.tally import classes
from rarescore.tally.tally import Tally
from rarescore.uncertainty import averages
from rarescore.uncertainty.figures import FIGURES
from rarescore.uncertainty.interval import Interval

if TYPE_CHECKING:
    from rarescore.output.views import ConfusionView, Document, Report

_AVERAGES = ("macro", "weighted", "micro")
_AVERAGED = ("roc_auc", "average_precision")
_REST = "rest"


def evaluate_multiclass(
    y_true: Any,
    y_scores: Any,
    labels: Sequence[Any] | None = None,
    *,
    data: Any = None,
    direction: str = "higher",
    sample_weight: Any = None,
    prevalence: Mapping[Any, float] | None = None,
    cluster: Any = None,
    missing: str = "error",
) -> Multiclass:
    """Evaluate one score a class. The keywords are those of `evaluate`.

    `y_scores` is a 2-D array, a frame, a dict of scores by class or, with `data`, a list of
    columns. `labels` gives each column's class: by default the columns' names or, for an array,
    the sorted labels, as scikit-learn orders `predict_proba`. `prevalence` maps each class to its
    share of the real population.
    """
    admitted, labels = admit_classes(
        y_true,
        y_scores,
        labels,
        data=data,
        direction=direction,
        sample_weight=sample_weight,
        cluster=cluster,
        missing=missing,
    )
    samples = admitted.samples
    if prevalence is not None:
        samples = classes.at_class_shares(samples, _checked_shares(prevalence, labels))
    return Multiclass(labels, samples, admitted.provenance)


def _checked_shares(prevalence: object, labels: Sequence[Any]) -> list[float]:
    if isinstance(prevalence, Mapping) and set(prevalence) == set(labels):
        shares = [checked_share("prevalence", prevalence[label]) for label in labels]
        if abs(sum(shares) - 1) < 0.01:
            return shares
    raise InputError(
        f"With many classes, prevalence is a dict of a share for each of {listed(labels)}, which "
        "sum to 1."
    )


class Multiclass(Several):
    """Each class's evaluation against the rest, by label, and the averages over them."""

    labels: tuple[Any, ...]

    _samples: Sequence[Sample]
    _provenance: Provenance

    def __init__(
        self, labels: Sequence[Any], samples: Sequence[Sample], provenance: Provenance
    ) -> None:
        members = {
            label: Evaluation(
                at_prevalence(sample, None), replace(provenance, pos_label=label, neg_label=_REST)
            )
            for label, sample in zip(labels, samples, strict=True)
        }
        self._set(labels=tuple(labels), _members=members, _samples=samples, _provenance=provenance)

    def roc_auc(self, multi_class: str = "ovr", average: str | None = "macro") -> Any:
        """One against the rest ("ovr"), or Hand and Till's one against one ("ovo").

        `average` is "macro", "weighted" and, for "ovr", "micro" or None for each class's own.
        """
        if multi_class == "ovr":
            return self._averaged("roc_auc", average)
        if multi_class != "ovo" or average not in _AVERAGES[:2]:
            raise InputError(
                'Use multi_class="ovr", or "ovo" with average="macro" or "weighted", not '
                f"{quoted(multi_class)} with {quoted(average)}."
            )
        weights = np.add.outer(*[self._weights(average)] * 2)
        np.fill_diagonal(weights, 0)
        return float(np.average(self._pairwise, weights=weights))

    def average_precision(self, average: str | None = "macro") -> Any:
        """Of each class against the rest, with `average` as in `roc_auc`."""
        return self._averaged("average_precision", average)

    @cached_property
    def confusion(self) -> Floats:
        """True classes down and the best-scoring class across, in the order of `labels`."""
        matrix = classes.class_confusion(self._samples)
        matrix = matrix.astype(int) if self._samples[0].weight is None else matrix
        matrix.flags.writeable = False
        return matrix

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        rarest = min(self._samples, key=lambda sample: sample.n_positive)
        few = [finding for finding in about_size(rarest) if finding.code == "few_positives"]
        return (*few, *about_dropped_rows(self._provenance.n_dropped))

    def report(self) -> Table:
        """Each class's precision, recall, F1 and support, and their averages."""
        return Table(class_report(self.confusion, self.labels))

    def table(self) -> Table:
        """Each class against the rest, with intervals."""
        return Table.of_rows(
            [
                {"label": label, "n_positive": ev.n_positive, "prevalence": ev.prevalence}
                | ranked_figures(ev)
                for label, ev in self.items()
            ]
        )

    def interval(self, figure: str = "roc_auc", *, level: float = 0.95) -> Interval:
        """For "accuracy", or the macro average of "roc_auc" or "average_precision"."""
        if figure == "accuracy":
            return averages.accuracy_interval(self._samples, level)
        if figure not in _AVERAGED:
            raise InputError(
                f"There is no interval for {quoted(figure)}. Use accuracy, {', '.join(_AVERAGED)}."
            )
        value = self._averaged(figure, "macro")
        return averages.macro_estimate(self._samples, figure, value).interval(level)

    def to_dict(self, *, lang: str = "en") -> Document:
        first = self._samples[0]
        evaluated = what_was_evaluated(first, self._provenance)
        source = {key: name for key, name in evaluated["source"].items() if key != "score"}
        scores = [self._provenance.names.get(sample.score) for sample in self._samples]
        body = {
            "source": source | {"scores": scores if any(scores) else None},
            "labels": self.labels,
            "n_rows": first.rows.count,
            "n_dropped": evaluated["n_dropped"],
            "direction": evaluated["direction"],
            "roc_auc": {
                "ovr": {average: self.roc_auc("ovr", average) for average in _AVERAGES},
                "ovo": {average: self.roc_auc("ovo", average) for average in _AVERAGES[:2]},
            },
            "average_precision": {
                average: self.average_precision(average) for average in _AVERAGES
            },
            "accuracy": self.accuracy,
            "intervals": {name: self.interval(name) for name in (*_AVERAGED, "accuracy")},
            "table": self.table(),
            "confusion": self.confusion,
            "report": self.report(),
        }
        return document("multiclass", body, self.findings, lang)

    def _averaged(self, figure: str, average: str | None) -> Any:
        if average == "micro":
            return float(FIGURES[figure].measure(self._pooled))
        values = np.array([getattr(ev, figure) for ev in self.values()])
        return (
            values if average is None else float(np.average(values, weights=self._weights(average)))
        )

    def _weights(self, average: str | None) -> Floats:
        if average not in _AVERAGES:
            raise InputError(
                f"{option('average', average)} is not valid; use {', '.join(_AVERAGES)} or None."
            )
        return np.array([ev.prevalence if average == "weighted" else 1.0 for ev in self.values()])

    @cached_property
    def _pooled(self) -> Tally:
        return classes.pooled_tally(self._samples)

    @cached_property
    def _pairwise(self) -> Floats:
        return classes.pairwise_aucs(self._samples)

    def _report(self, *, lang: str = "en", full: bool = True, **contents: Any) -> Report:
        from rarescore.output.views import Report

        return Report(self.to_dict(lang=lang, **contents), self._views(), inputs=self._inputs)

    def _charts(self, **contents: Any) -> Mapping[str, Callable[[], list[Any]]]:
        return {**super()._charts(**contents), "confusion": partial(_confusion_views, self)}

    @property
    def _inputs(self) -> tuple[Path, ...]:
        return self._provenance.paths


def _confusion_views(multi: Multiclass) -> list[ConfusionView]:
    from rarescore.output.views import ConfusionView

    return [ConfusionView(None, [str(label) for label in multi.labels], multi.confusion * 1.0)]
