"""Classifiers on the same folds: the figures, the test, and what a reader concludes."""

import pickle

import numpy as np
import pandas as pd
import pytest
import simulate_folds
from matplotlib import pyplot
from scipy import stats
from simulate_folds import Learner
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import average_precision_score
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB

import rarescore as rs

X, Y, _ = simulate_folds.draw(np.random.default_rng(0), 60, [2, 0, 2], "plain")
PAIR = {"signal": Learner(0), "noise": Learner(1)}


@pytest.mark.parametrize(
    ("cv", "groups"),
    [
        (4, None),
        (RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0), None),
        (GroupKFold(3), np.arange(600) // 3),
        (TimeSeriesSplit(4), None),
        (ShuffleSplit(3, test_size=0.3, random_state=0), None),
    ],
)
def test_figures_by_fold_are_scikit_learns(cv, groups):
    models = {"margin": RidgeClassifier(), "bayes": GaussianNB()}
    found = rs.compare_classifiers(models, X, Y, cv=cv, groups=groups)
    folds, table = found.folds(), found.table()
    for name, metric in zip(models, ["roc_auc", "average_precision"], strict=True):
        expected = cross_val_score(models[name], X, Y, cv=cv, groups=groups, scoring=metric)
        assert folds[metric][folds["model"] == name] == pytest.approx(expected)
        assert table[metric][table["model"] == name] == pytest.approx(expected.mean())


def test_weights_and_a_positive_that_sorts_first():
    weights, text = np.random.default_rng(1).random(600), np.where(Y, "bad", "good")
    folds = list(KFold(3).split(X))
    found = rs.compare_classifiers(
        {"margin": RidgeClassifier(class_weight={"bad": 9}), "bayes": GaussianNB()},
        pd.DataFrame(X),
        pd.Series(text),
        cv=iter(folds),
        pos_label="bad",
        sample_weight=pd.Series(weights),
    ).folds()
    expected = [
        average_precision_score(Y[b], fit.decision_function(X[b]), sample_weight=weights[b])
        for a, b in folds
        for fit in [RidgeClassifier(class_weight={1: 9}).fit(X[a], Y[a])]
    ]
    assert found["average_precision"][found["model"] == "margin"] == pytest.approx(expected)


class Column(Learner):
    """Learns nothing, so that its folds are independent."""

    def predict_proba(self, X):
        risk = stats.norm.cdf(self._own(X)[:, 0] / 4)
        return np.column_stack([1 - risk, risk])


def test_without_learning_the_test_is_close_to_delongs():
    found = rs.compare_classifiers({"a": Column(0), "b": Column(2)}, X, Y, cv=10).test("a", "b")
    fixed = rs.compare(Y, {"a": X[:, 0], "b": X[:, 10]}).test("a", "b", method="delong")
    assert found.high - found.low == pytest.approx(fixed.high - fixed.low, rel=0.25)


def test_repeating_the_same_folds_adds_no_evidence():
    folds = list(StratifiedKFold(5).split(X, Y))
    once, often = (rs.compare_classifiers(PAIR, X, Y, cv=folds * n) for n in (1, 6))
    assert often.test(*PAIR).statistic == pytest.approx(once.test(*PAIR).statistic, rel=0.1)
    assert often["signal"].n_positive == 60


def test_the_primary_metric_and_the_baseline_set_the_tests():
    models = {**PAIR, "twin": Learner(0)}
    assert len(rs.compare_classifiers(models, X, Y).tests()) == 9
    found = rs.compare_classifiers(models, X, Y, metric="ks", baseline="twin")
    noise, signal = sorted(found.tests(), key=lambda row: row["first"])
    assert (noise["second"], noise["metric"], noise["better"]) == ("twin", "ks", "twin")
    assert noise["p_adjusted"] == pytest.approx(2 * found.test("noise", "twin").p_value)
    assert (signal["difference"], signal["p_value"], signal["better"]) == (0, 1, None)
    assert found.metrics()["noise_ks_difference_high"] == noise["high"]
    assert found.verdict.startswith('Beyond what noise explains, "noise" is worse')
    assert found.test(*PAIR, "gini").low == pytest.approx(2 * found.test(*PAIR, "roc_auc").low)


def test_resampling_that_only_spoils_the_probabilities_is_told():
    sampling = pytest.importorskip("imblearn.over_sampling")
    pipeline = pytest.importorskip("imblearn.pipeline")
    smote = pipeline.make_pipeline(sampling.SMOTE(random_state=0), LogisticRegression())
    found = rs.compare_classifiers({"plain": LogisticRegression(), "smote": smote}, X[:, :2], Y)
    assert 'its probabilities are too high: prefer "plain"' in found.verdict
    assert [(each.code, each.values["model"]) for each in found.findings] == [
        ("miscalibrated_model", "smote")
    ]


def test_folds_with_one_class_are_left_out_and_said():
    y = np.where((np.arange(600) < 100) | (np.arange(600) // 100 == 3), 0, Y)
    models = {"line": LogisticRegression(), "guess": DummyClassifier()}
    found = rs.compare_classifiers(models, X, y, cv=TimeSeriesSplit(5))
    assert set(found.folds()["fold"]) == {2, 4, 5}
    assert "2 of the 5 folds had only one class" in found.verdict
    document = found.to_dict()
    assert document["rows_left_out"] == {"untested": 200}
    assert {"count": 2, "total": 5, "folds": [1, 3]} in [f["values"] for f in document["findings"]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"estimators": [Learner(), Learner()]}, "Give a dict"),
        ({"estimators": {**PAIR, "line": LinearRegression()}}, '"line" has neither'),
        ({"baseline": "champion"}, 'no "champion"'),
        ({"metric": "accuracy"}, "metric"),
        ({"y": np.arange(600) % 3}, "3 classes"),
        ({"y": np.r_[np.nan, Y[1:]]}, "missing"),
        ({"X": X[1:], "cv": [([0, 1], [2])]}, "599 rows"),
        ({"cv": 1}, "cannot split"),
        ({"cv": LeaveOneOut()}, "gives 0 of 600"),
        ({"cv": [(np.arange(400), np.arange(300, 600))] * 2}, "trained on"),
        ({"cv": [*KFold(7).split(X)], "groups": np.arange(600) // 5}, "different folds"),
    ],
)
def test_mistakes_are_named(changes, message):
    with pytest.raises(rs.InputError, match=message):
        rs.compare_classifiers(**{"estimators": PAIR, "X": X, "y": Y, **changes})


@pytest.mark.filterwarnings("ignore:.*font")
def test_every_output(tmp_path):
    found = pickle.loads(pickle.dumps(rs.compare_classifiers(PAIR, X, Y)))
    assert '"signal" is better on ROC AUC' in found.verdict
    assert "Means over folds" in repr(found)
    assert "各折平均" in found.to_markdown(lang="zh-TW")
    assert found.metrics()["signal_roc_auc"] == found.table()["roc_auc"][0]
    found.save(tmp_path / "folds.xlsx", lang="zh-CN")
    assert len(pd.read_excel(tmp_path / "folds.xlsx", "各折指标", engine="calamine")) >= 10
    found.save(tmp_path / "folds.html")
    assert "Fold by fold" in (tmp_path / "folds.html").read_text(encoding="utf-8")
    for kind, metric in ("roc", "roc_auc"), ("pr", "average_precision"):
        line = next(line for line in found.plot(kind).lines if "signal" in line.get_label())
        area = np.trapezoid(line.get_ydata(), line.get_xdata())
        assert area == pytest.approx(found.table()[metric][0], abs=0.005)
    pyplot.close("all")


def test_a_slice_of_the_simulation():
    found = simulate_folds.rejections("plain", 15, kinds=("weak", "strong"))
    assert np.mean([found["weak"][0], found["strong"][0]]) <= 0.06
    ours, theirs = found["power"]
    assert (ours > theirs).all()


def test_the_simulations_corrected_t_is_baycomps():
    baycomp = pytest.importorskip("baycomp")
    one, other = np.random.default_rng(0).random((2, 10))
    chances = baycomp.two_on_single(one, other, runs=2)
    assert simulate_folds.corrected_t(one - other, 1 / 4) == pytest.approx(2 * min(chances))
