"""The classic imbalance experiment, run live: the same model with ten times the negatives."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rarescore.results.contents import Contents
from rarescore.results.document import document
from rarescore.results.evaluation import Evaluation, evaluate
from rarescore.results.several import Several

if TYPE_CHECKING:
    from pathlib import Path

    from rarescore.output.views import Document, Report

_THRESHOLD = 0.5
_TEST_NEGATIVES = 901


def run_demo() -> Demo:
    from sklearn.datasets import make_classification
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import train_test_split

    # The seed was picked so that the first table matches the widely quoted one.
    features, labels = make_classification(
        5000, 10, n_informative=3, n_redundant=1, n_clusters_per_class=1, class_sep=0.3,
        flip_y=0, weights=[0.9016], random_state=7,
    )  # fmt: skip
    train, test, train_labels, test_labels = train_test_split(
        features, labels, test_size=0.2, stratify=labels, random_state=0
    )
    scores = LogisticRegression().fit(train, train_labels).predict_proba(test)[:, 1]
    positives, negatives = scores[test_labels == 1], scores[test_labels == 0][:_TEST_NEGATIVES]

    def evaluated(positives: Any, negatives: Any) -> Evaluation:
        truth = np.repeat([1, 0], [len(positives), len(negatives)])
        return evaluate(truth, np.concatenate([positives, negatives]))

    sets = {
        "original": evaluated(positives, negatives),
        "ten_times_negatives": evaluated(positives, np.tile(negatives, 10)),
    }
    return Demo(sets, evaluated(positives[:9], negatives[:10]))


class Demo(Several):
    _small: Evaluation

    def __init__(self, sets: Mapping[str, Evaluation], small: Evaluation) -> None:
        self._set(_members=sets, _small=small)

    def to_dict(self, *, lang: str = "en") -> Document:
        from rarescore.output.wording import verdict

        sets = {name: ev.to_dict(lang=lang, threshold=_THRESHOLD) for name, ev in self.items()}
        described = document("demo", sets, (), lang)
        return described | {"lesson": verdict(described, lang)}

    def _report(self, *, lang: str = "en", full: bool = True, **contents: Any) -> Report:
        from rarescore.output.views import Report
        from rarescore.results.charts import roc_view
        from rarescore.results.explorer import explorer_of

        return Report(
            self.to_dict(lang=lang, **contents),
            self._views(_THRESHOLD),
            explorer_of(Contents(self["original"], _THRESHOLD).points) if full else None,
            stepped_roc=replace(roc_view(self._small.at(None)), band=None, mark=None),
        )

    def _charts(self, **contents: Any) -> Mapping[str, Callable[[], list[Any]]]:
        return super()._charts(**{"threshold": _THRESHOLD} | contents)

    @property
    def _inputs(self) -> tuple[Path, ...]:
        return ()
