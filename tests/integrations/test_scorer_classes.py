import numpy as np
import pytest
from scipy.stats import ks_2samp
from sklearn.datasets import make_classification, make_multilabel_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import average_precision_score, make_scorer
from sklearn.model_selection import cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import rarescore as rs

X, CODES = make_classification(300, n_informative=5, n_classes=3, random_state=0)
Y = np.array(["dent", "crack", "none"])[CODES]


def test_many_classes_get_the_macro_averages_of_scikit_learn():
    scoring = {"a": rs.scorer("roc_auc"), "b": "roc_auc_ovr"}
    theirs = make_scorer(average_precision_score, response_method="predict_proba")
    scoring |= {"c": rs.scorer("average_precision"), "d": theirs}
    found = cross_validate(LogisticRegression(), X, Y, scoring=scoring, cv=2, error_score="raise")
    assert found["test_a"] == pytest.approx(found["test_b"])
    assert found["test_c"] == pytest.approx(found["test_d"])


def test_any_metric_scores_one_class_or_all_from_margins():
    model = RidgeClassifier().fit(X, Y)
    gaps = {
        label: ks_2samp(own[label == Y], own[label != Y]).statistic
        for label, own in zip(model.classes_, model.decision_function(X).T, strict=True)
    }
    assert rs.scorer("ks")(model, X, Y) == pytest.approx(np.mean(list(gaps.values())))
    assert rs.scorer("ks", pos_label="dent")(model, X, Y) == pytest.approx(gaps["dent"])


def test_a_fold_that_lacks_a_class_and_has_another_keeps_its_columns(random):
    model, weights = LogisticRegression().fit(X, Y), random.random(len(Y))
    truth = np.where(Y == "crack", "stain", Y)
    expected = average_precision_score(
        truth[:, None] == model.classes_[1:], model.predict_proba(X)[:, 1:], sample_weight=weights
    )
    found = rs.scorer("average_precision")(model, X, truth, sample_weight=weights)
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "labels"),
    [(OneVsRestClassifier(LogisticRegression()), 4), (DecisionTreeClassifier(max_depth=2), 2)],
)
def test_many_labels(model, labels):
    features, truth = make_multilabel_classification(100, n_classes=labels, random_state=0)
    scores = model.fit(features, truth).predict_proba(features)
    scores = np.array(scores)[:, :, 1].T if isinstance(scores, list) else scores
    found = rs.scorer("average_precision")(model, features, truth)
    assert found == pytest.approx(average_precision_score(truth, scores))


def test_what_cannot_be_scored_is_refused():
    model = LogisticRegression().fit(X, Y)
    with pytest.raises(rs.InputError, match="ovr"):
        rs.scorer("ks")(make_pipeline(SVC(decision_function_shape="ovo")).fit(X, Y), X, Y)
    with pytest.raises(ValueError, match=r"not among the classes|not a valid label"):
        rs.scorer("ks", pos_label="stain")(model, X, Y)
    with pytest.raises(rs.InputError, match="stratified"):
        rs.scorer("ks", pos_label="dent")(model, X[Y != "dent"], Y[Y != "dent"])
    pair = Y[:, None] == model.classes_[:2]
    with pytest.raises(rs.InputError, match="one column for each"):
        rs.scorer("ks")(OneVsRestClassifier(model).fit(X, pair), X, pair)
    with pytest.raises(rs.InputError, match="missing"):
        rs.scorer("ks")(model, X, [None, *Y[1:]])
