import pickle

import numpy as np
import pytest
import sklearn
from joblib import Parallel, cpu_count, delayed
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import (
    average_precision_score,
    get_scorer,
    make_scorer,
    recall_score,
    roc_auc_score,
)
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    TunedThresholdClassifierCV,
    cross_val_predict,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import rarescore as rs
from rarescore.runtime import thread_count

X, Y = make_classification(600, weights=[0.85], random_state=0)
TEXT = np.where(Y, "bad", "good")
SETTINGS = {
    "ks": ({}, lambda ev: ev.ks),
    "average_precision": ({}, lambda ev: ev.average_precision),
    "partial_auc": ({"max_fpr": 0.2}, lambda ev: ev.partial_auc(0.2, standardized=True)),
    "recall_at_precision": ({"min_precision": 0.7}, lambda ev: ev.choose(min_precision=0.7).recall),
    "precision_at_budget": ({"max_flagged": 60}, lambda ev: ev.choose(max_flagged=60).precision),
}


@pytest.mark.parametrize("name", SETTINGS)
@pytest.mark.parametrize("kind", [LogisticRegression, RidgeClassifier])
@pytest.mark.parametrize(("y", "pos_label"), [(Y, None), (TEXT, "bad"), (1 - Y, 0)])
def test_scorers_pick_the_positives_column(name, kind, y, pos_label):
    settings, figure = SETTINGS[name]
    scorer = pickle.loads(pickle.dumps(rs.scorer(name, pos_label=pos_label, **settings)))
    ev = rs.evaluate(Y, kind().fit(X, Y).decision_function(X))
    model = kind().fit(X, y)
    assert scorer(model, X, y) == pytest.approx(figure(ev))
    assert figure(rs.evaluate_classifier(model, X, y, pos_label=pos_label)) == pytest.approx(
        figure(ev)
    )


def test_a_parallel_search_does_not_oversubscribe():
    scoring = {"ours": rs.scorer("average_precision"), "theirs": "average_precision"}
    search = GridSearchCV(
        LogisticRegression(), {"C": [0.01, 1]}, scoring=scoring, refit=False, n_jobs=2
    )
    results = search.fit(X, Y).cv_results_
    assert results["mean_test_ours"] == pytest.approx(results["mean_test_theirs"])
    assert max(Parallel(2)(delayed(thread_count)() for _ in range(2))) <= max(cpu_count() // 2, 1)


def test_routed_weights():
    weights = np.random.default_rng(0).random(len(Y))
    with sklearn.config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=False)
        found = cross_validate(
            model,
            X,
            Y,
            cv=2,
            scoring=rs.scorer("average_precision"),
            params={"sample_weight": weights},
        )
    train, test = next(StratifiedKFold(2).split(X, Y))
    scores = LogisticRegression().fit(X[train], Y[train]).decision_function(X[test])
    assert found["test_score"][0] == pytest.approx(
        average_precision_score(Y[test], scores, sample_weight=weights[test])
    )


@pytest.mark.parametrize(("y", "pos_label"), [(Y, None), (TEXT, "bad"), (2.0 - Y, 1.0)])
def test_tuning_a_threshold(y, pos_label):
    model = LogisticRegression().fit(X, y)
    scorer = rs.scorer("recall_at_precision", min_precision=0.8, pos_label=pos_label)
    tuned = TunedThresholdClassifierCV(
        model, scoring=scorer, cv="prefit", refit=False, thresholds=500
    ).fit(X, y)
    best = rs.evaluate_classifier(model, X, y, pos_label=pos_label).choose(min_precision=0.8)
    assert recall_score(y, tuned.predict(X), pos_label=pos_label or 1) == pytest.approx(
        best.recall, abs=0.02
    )


def test_out_of_fold_predictions():
    expected = roc_auc_score(
        Y, cross_val_predict(LogisticRegression(), X, Y, method="predict_proba")[:, 1]
    )
    assert rs.evaluate_classifier(
        LogisticRegression(), X, TEXT, cv=5, pos_label="bad"
    ).roc_auc == pytest.approx(expected, abs=0.002)
    three = Y + (X[:, 0] > 1) * (2 - Y)
    assert rs.evaluate_classifier(
        LogisticRegression(), X, three, cv=3, groups=np.arange(600) // 3
    ).labels == (0, 1, 2)


def test_mistakes_are_named():
    mixed_case = np.where(Y, "Yes", "no")
    with pytest.raises(rs.InputError, match='pos_label="Yes"'):
        rs.scorer("ks")(LogisticRegression().fit(X, mixed_case), X, mixed_case)
    with pytest.raises(rs.InputError, match="min_precision"):
        rs.scorer("recall_at_precision")
    with pytest.raises(rs.InputError, match="trained on"):
        rs.evaluate_classifier(LogisticRegression(), X, Y, cv=[(np.arange(600), np.arange(300))])
    with pytest.raises(rs.InputError, match="fit it first"):
        rs.evaluate_classifier(LogisticRegression(), X, Y)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("y", "ours", "theirs"), [(TEXT, "bad", "good"), (Y, None, 0)])
def test_scorers_for_different_classes_leave_each_other_alone(order, y, ours, theirs):
    scorers = {
        "ours": rs.scorer("average_precision", pos_label=ours),
        "theirs": make_scorer(
            average_precision_score, response_method="predict_proba", pos_label=theirs
        ),
    } | ({"loss": "neg_log_loss"} if ours else {})
    together = cross_validate(
        LogisticRegression(), X, y, cv=2, scoring=dict([*scorers.items()][::order])
    )
    for name, scorer in scorers.items():
        alone = cross_validate(LogisticRegression(), X, y, cv=2, scoring=scorer)
        assert together[f"test_{name}"] == pytest.approx(alone["test_score"])


def test_weights_are_routed_under_an_alias_to_one_scorer_of_several():
    weights = np.random.default_rng(0).random(len(Y))
    with sklearn.config_context(enable_metadata_routing=True):
        scoring = {
            "ours": rs.scorer("roc_auc").set_score_request(sample_weight="amount"),
            "theirs": get_scorer("roc_auc").set_score_request(sample_weight="amount"),
        }
        found = cross_validate(
            LogisticRegression(), X, Y, cv=2, scoring=scoring, params={"amount": weights}
        )
    assert found["test_ours"] == pytest.approx(found["test_theirs"])


@pytest.mark.parametrize("cv", [None, 3])
@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(SVC(decision_function_shape="ovo")),
        GridSearchCV(SVC(), {"decision_function_shape": ["ovo"]}, cv=2),
    ],
)
def test_margins_of_pairs_are_not_read_as_classes(model, cv):
    three = np.arange(600) % 3
    with pytest.raises(rs.InputError, match="pair of classes"):
        rs.evaluate_classifier(model.fit(X, three), X, three, cv=cv)
    assert rs.evaluate_classifier(model.fit(X, Y), X, Y, cv=cv).roc_auc > 0.8


@pytest.mark.parametrize("routing", [False, True])
def test_groups_stay_in_one_fold(routing):
    groups = np.arange(600) // 5
    scores = cross_val_predict(
        LogisticRegression(),
        X,
        Y,
        cv=StratifiedGroupKFold(3),
        groups=groups,
        method="predict_proba",
    )
    with sklearn.config_context(enable_metadata_routing=routing):
        ev = rs.evaluate_classifier(LogisticRegression(), X, Y, cv=3, groups=groups)
        with pytest.raises(rs.InputError, match="different folds"):
            rs.evaluate_classifier(
                LogisticRegression(), X, Y, cv=[*KFold(7).split(X)], groups=groups
            )
    pooled = rs.evaluate(Y, scores[:, 1], cluster=groups)
    assert ev.roc_auc == pytest.approx(pooled.roc_auc, abs=0.002)
    # The folds' shared training rows widen it.
    own, fixed = (each.interval().high - each.interval().low for each in (ev, pooled))
    assert fixed < own < 1.3 * fixed
    assert (
        ev.interval()
        == rs.evaluate_classifier(
            LogisticRegression(), X, Y, cv=StratifiedGroupKFold(3), groups=groups, cluster=groups
        ).interval()
    )


def test_routed_groups_reach_a_search_inside():
    search = GridSearchCV(
        LogisticRegression(), {"C": [1]}, cv=StratifiedGroupKFold(2), scoring="f1"
    )
    keywords = {"cv": 3, "groups": np.arange(600) // 5}
    with sklearn.config_context(enable_metadata_routing=True):
        found = rs.evaluate_classifier(search, X, Y, **keywords)
    assert found.roc_auc == rs.evaluate_classifier(LogisticRegression(), X, Y, **keywords).roc_auc
