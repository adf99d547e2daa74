"""The classic imbalance experiment, run live: the same model with ten times the negatives."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rarescore.analysis.model import Model
from rarescore.analysis.point import OperatingPoint, leading_point
from rarescore.analysis.statements import Statement, say
from rarescore.arrays import Floats
from rarescore.inputs.admission import admit

_TEST_NEGATIVES = 901


class Experiment(NamedTuple):
    """Each test set at the threshold 0.5. The small one shows how a ROC curve is built."""

    original: OperatingPoint
    ten_times_negatives: OperatingPoint
    small: OperatingPoint

    def verdict(self) -> Iterator[Statement]:
        before, after = self.original, self.ten_times_negatives
        yield say("verdict.demo_setting")
        yield say(
            "verdict.demo_stays", **{name: after.model.value(name) for name in ("roc_auc", "ks")}
        )
        yield say(
            "verdict.demo_falls",
            precision_before=before.value("precision"),
            precision_after=after.value("precision"),
            average_before=before.model.value("average_precision"),
            average_after=after.model.value("average_precision"),
        )
        yield say("verdict.demo_lesson")


def run_experiment() -> Experiment:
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
    return Experiment(
        _at_half(positives, negatives),
        _at_half(positives, np.tile(negatives, 10)),
        _at_half(positives[:9], negatives[:10]),
    )


def _at_half(positives: Floats, negatives: Floats) -> OperatingPoint:
    truth = np.repeat([1, 0], [len(positives), len(negatives)])
    admitted = admit(truth, [np.concatenate([positives, negatives])])
    return leading_point(Model.of(admitted.samples[0], admitted.provenance), 0.5)
