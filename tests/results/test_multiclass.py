import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import metrics

import rarescore as rs

RANDOM = np.random.default_rng(0)
LABELS = np.array(["a", "b", "c", "d"])
CODES = RANDOM.choice(4, 900, p=[0.6, 0.25, 0.1, 0.05])
SCORES = softmax((RANDOM.normal(size=(900, 4)) + 1.5 * np.eye(4)[CODES]).round(), axis=1)
Y = LABELS[CODES]


@pytest.mark.parametrize("weights", [None, RANDOM.integers(1, 4, len(Y))])
def test_everything_equals_scikit_learn(weights, path):
    multi = rs.evaluate_multiclass(Y, SCORES, sample_weight=weights)
    y, scores = (np.repeat(each, 1 if weights is None else weights, axis=0) for each in (Y, SCORES))
    for average in "macro", "weighted", "micro", None:
        assert multi.roc_auc("ovr", average) == pytest.approx(
            metrics.roc_auc_score(y, scores, multi_class="ovr", average=average)
        )
        assert multi.average_precision(average) == pytest.approx(
            metrics.average_precision_score(y, scores, average=average)
        )
    for average in "macro", "weighted":
        assert multi.roc_auc("ovo", average) == pytest.approx(
            metrics.roc_auc_score(y, scores, multi_class="ovo", average=average)
        )
    predicted = LABELS[scores.argmax(axis=1)]
    assert np.array_equal(multi.confusion, metrics.confusion_matrix(y, predicted))
    assert multi.report()["f1"][-1] == pytest.approx(
        metrics.f1_score(y, predicted, average="weighted")
    )
    assert (
        multi.interval("accuracy").estimate
        == multi.accuracy
        == pytest.approx(np.mean(y == predicted))
    )
    assert (multi["c"].pos_label, multi["c"].n_positive) == ("c", (Y == "c").sum())


def test_stated_class_shares():
    shares = {"d": 0.01, "a": 0.9, "b": 0.05, "c": 0.04}
    weights = np.array([shares[label] / (label == Y).mean() for label in Y])
    multi = rs.evaluate_multiclass(Y, SCORES, prevalence=shares)
    assert multi["d"].prevalence == pytest.approx(0.01)
    assert multi.average_precision() == pytest.approx(
        metrics.average_precision_score(Y, SCORES, sample_weight=weights)
    )
    with pytest.raises(rs.InputError, match="a share for each"):
        rs.evaluate_multiclass(Y, SCORES, prevalence=0.1)


def test_columns_follow_their_labels():
    expected = rs.evaluate_multiclass(Y, SCORES).roc_auc()
    frame = pd.DataFrame(SCORES, columns=LABELS).iloc[:, ::-1]
    assert rs.evaluate_multiclass(
        Y, SCORES[:, ::-1], labels=LABELS[::-1]
    ).roc_auc() == pytest.approx(expected)
    assert rs.evaluate_multiclass(Y, frame).roc_auc() == pytest.approx(expected)
    assert rs.evaluate_multiclass(
        "y", list("badc"), data=frame.assign(y=Y)
    ).roc_auc() == pytest.approx(expected)
    assert rs.evaluate_multiclass(Y, -SCORES, direction="lower").roc_auc() == pytest.approx(
        expected
    )


def test_the_macro_interval_is_as_wide_as_resampling_says(random):
    resampled = [
        rs.evaluate_multiclass(Y[rows], SCORES[rows]).roc_auc()
        for rows in random.integers(0, len(Y), (200, len(Y)))
    ]
    interval = rs.evaluate_multiclass(Y, SCORES).interval()
    assert interval.high - interval.low == pytest.approx(3.92 * np.std(resampled), rel=0.2)


@pytest.mark.parametrize(
    ("scores", "labels", "cause"),
    [
        (SCORES[:, :3], None, "3 score columns for the labels"),
        (SCORES[:, :3], list("abc"), '"d" .* with no score column'),
        (np.c_[SCORES, SCORES[:, 0]], list("abcde"), 'No row has the label "e"'),
        (SCORES[:, 0], None, "one column a class"),
        (np.zeros((len(Y), 2001)), None, "2 to 2,000 classes"),
    ],
)
def test_mismatches_are_refused(scores, labels, cause):
    with pytest.raises(rs.InputError, match=cause):
        rs.evaluate_multiclass(Y, scores, labels)
