"""The flat metrics name each class and each label."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import rarescore as rs

RANDOM = np.random.default_rng(0)
TRUTH = np.eye(3, dtype=int)[RANDOM.integers(3, size=200)]
SCORES = RANDOM.normal(TRUTH)


def test_each_class_has_its_own_figures():
    metrics = rs.evaluate_multiclass(TRUTH.argmax(axis=1), SCORES).metrics()
    assert metrics["2_roc_auc"] == pytest.approx(roc_auc_score(TRUTH[:, 2], SCORES[:, 2]))


def test_each_label_has_its_own_and_one_left_out_is_undefined():
    metrics = rs.evaluate_multilabel(TRUTH * [1, 1, 0], SCORES, labels=list("abc")).metrics()
    assert metrics["b_roc_auc"] == pytest.approx(roc_auc_score(TRUTH[:, 1], SCORES[:, 1]))
    assert np.isnan(metrics["c_roc_auc"])


def test_labels_that_would_share_their_keys_are_refused_by_name():
    with pytest.raises(rs.InputError, match='Two columns are named "b"'):
        rs.evaluate_multilabel(pd.DataFrame(TRUTH, columns=list("abb")), SCORES)
