"""Out-of-fold scores are pooled without the bias of each fold's base rate."""

import numpy as np
import pandas as pd
import pytest
import simulate_folds
from scipy import sparse
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import (
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

import rarescore as rs


def rows(seed, n=1000, shares=(0.95, 0.05), shift=0.8):
    random = np.random.default_rng(seed)
    y, X = random.choice(len(shares), n, p=shares), random.normal(size=(n, 4))
    X[np.arange(n), y] += shift * (y > 0)
    return X, y


@pytest.mark.parametrize("model", [LogisticRegression(C=0.003), RidgeClassifier(alpha=1e4)])
def test_a_regularised_model_reads_as_it_does_within_folds(model):
    gaps = [
        rs.evaluate_classifier(model, X, y, cv=KFold(5)).roc_auc
        - cross_val_score(model, X, y, cv=KFold(5), scoring="roc_auc").mean()
        for X, y in map(rows, range(10))
    ]
    assert abs(np.mean(gaps)) < 0.01


def test_many_classes_read_as_they_do_within_folds():
    model, gaps = LogisticRegression(C=0.001), []
    for seed in range(6):
        X, y = rows(seed, shares=(0.86, 0.07, 0.07))
        within = cross_val_score(model, X, y, cv=KFold(5), scoring="roc_auc_ovr").mean()
        gaps.append(rs.evaluate_classifier(model, X, y, cv=KFold(5)).roc_auc() - within)
    assert abs(np.mean(gaps)) < 0.01


def test_leaving_one_out_does_not_reverse_a_model():
    X, y = rows(0, 80, (0.8, 0.2), shift=1.5)
    model = LogisticRegression(C=0.001)
    pooled = cross_val_predict(model, X, y, cv=LeaveOneOut(), method="predict_proba")[:, 1]
    assert roc_auc_score(y, pooled) < 0.3
    found = rs.evaluate_classifier(model, X, y, cv=LeaveOneOut()).roc_auc
    assert found == pytest.approx(roc_auc_score(y, X[:, 1]), abs=0.06)


def test_constant_scores_stay_tied():
    X, y = rows(1)
    ev = rs.evaluate_classifier(DummyClassifier(), X, y, cv=KFold(7))
    assert (ev.roc_auc, ev.ks) == (0.5, 0)


def test_groups_that_truly_differ_still_do_and_probabilities_keep_their_scale():
    random, groups = np.random.default_rng(2), np.arange(3000) % 10
    X = np.linspace(-2, 2, 10)[groups, None]
    risk = expit(1.5 * X[:, 0] - 2.5)
    y = random.random(3000) < risk
    ev = rs.evaluate_classifier(LogisticRegression(), X, y, cv=LeaveOneGroupOut(), groups=groups)
    assert ev.roc_auc == pytest.approx(roc_auc_score(y, risk), abs=0.01)
    assert ev.calibration().brier == pytest.approx(brier_score_loss(y, risk), abs=0.003)
    assert ev.at(0.5).flagged == (risk >= 0.5).sum()


def test_features_come_in_any_form():
    X, y = rows(3, 200, (0.8, 0.2))
    expected = rs.evaluate_classifier(SVC(kernel="linear"), X, y, cv=3).roc_auc
    for kernel, features in [
        ("linear", pd.DataFrame(X, index=np.arange(200)[::-1])),
        ("linear", sparse.coo_matrix(X)),
        ("linear", X.tolist()),
        ("precomputed", X @ X.T),
    ]:
        found = rs.evaluate_classifier(SVC(kernel=kernel), features, y, cv=3)
        assert found.roc_auc == pytest.approx(expected, abs=0.002)


def test_a_class_that_lies_in_one_fold():
    X, y = rows(4, 150, (0.6, 0.3, 0.1), shift=3)
    y = np.where((y == 1) & (np.arange(150) >= 50), 0, y)
    found = rs.evaluate_classifier(LogisticRegression(), X, y, cv=KFold(3))
    assert found[2].roc_auc > 0.9
    with pytest.raises(rs.InputError, match="every row of a class"):
        rs.evaluate_classifier(RidgeClassifier(), X, y, cv=KFold(3))


def test_rows_that_no_fold_tests_are_said_and_later_columns_still_line_up():
    X, y = rows(5, 600, (0.8, 0.2))
    weights = np.r_[np.ones(599), np.nan]
    ev = rs.evaluate_classifier(
        RidgeClassifier(), X, y, cv=TimeSeriesSplit(5), sample_weight=weights, missing="drop"
    )
    document = ev.to_dict()
    assert (document["n_dropped"], document["rows_left_out"]) == (1, {"untested": 100})
    assert "100 rows that no fold tests" in repr(ev)
    halves = ev.by(np.arange(600) >= 300).table()
    assert halves["n_positive"].tolist() == [y[100:300].sum(), y[300:599].sum()]
    X, y = rows(5, 600, (0.6, 0.2, 0.2))
    many = rs.evaluate_classifier(RidgeClassifier(), X, y, cv=TimeSeriesSplit(5))
    assert many.to_dict()["rows_left_out"] == {"untested": 100}


def test_repeats_neither_multiply_the_rows_nor_make_an_ensemble():
    X, y = rows(6, 400, (0.8, 0.2), shift=1.5)
    tree = ExtraTreeClassifier(random_state=0)
    cv = RepeatedStratifiedKFold(n_splits=3, n_repeats=6, random_state=0)
    ev = rs.evaluate_classifier(tree, X, y, cv=cv)
    assert (ev.n_positive, ev.n_negative) == (y.sum(), 400 - y.sum())
    within = cross_val_score(tree, X, y, cv=cv, scoring="roc_auc").mean()
    assert ev.roc_auc == pytest.approx(within, abs=0.015)


def test_class_weights_name_the_labels_as_given():
    X, y = rows(7, 300, (0.8, 0.2))
    model = LogisticRegression(class_weight={1: 1, 2: 4})
    found = rs.evaluate_classifier(model, X, y + 1, cv=3, pos_label=2)
    expected = rs.evaluate_classifier(LogisticRegression(class_weight={1: 4}), X, y, cv=3)
    assert found.calibration().brier == pytest.approx(expected.calibration().brier)


def test_missing_labels_cannot_be_fitted():
    X, y = rows(7, 300, (0.8, 0.2))
    with pytest.raises(rs.InputError, match="Leave them out of X and y"):
        rs.evaluate_classifier(RidgeClassifier(), X, np.r_[np.nan, y[1:]], cv=3, missing="drop")


def test_intervals_on_noise_allow_for_the_shared_training_rows():
    bias, misses, backwards = simulate_folds.pooling("plain", "noise", 100)
    assert abs(bias) < 0.02
    assert backwards <= misses <= 0.07
