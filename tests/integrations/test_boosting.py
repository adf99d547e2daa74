import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics import average_precision_score

import rarescore as rs
from rarescore.integrations.boosting import lightgbm_metric, xgboost_metric

lightgbm = pytest.importorskip("lightgbm")
xgboost = pytest.importorskip("xgboost")

X, Y = make_classification(3000, n_informative=10, weights=[0.9], random_state=0)
TRAIN, TEST = (X[:2000], Y[:2000]), (X[2000:], Y[2000:])
WEIGHTS = np.random.default_rng(0).integers(1, 4, 1000)
METRICS = {
    "ks": ({}, lambda ev: ev.ks),
    "average_precision": ({}, lambda ev: ev.average_precision),
    "partial_auc": ({}, lambda ev: ev.partial_auc(standardized=True)),
    "recall_at_precision": ({"min_precision": 0.6}, lambda ev: ev.choose(min_precision=0.6).recall),
    "precision_at_budget": ({"max_flagged": 200}, lambda ev: ev.choose(max_flagged=200).precision),
}


def logged(name, settings):
    return "_".join([name, *(f"{key}_{value}" for key, value in settings.items())])


def lightgbm_native(name, settings):
    log, metric = {}, lightgbm_metric(name, **settings)
    model = lightgbm.train(
        {"objective": "binary", "metric": "None", "verbose": -1, "num_threads": 1},
        lightgbm.Dataset(*TRAIN),
        valid_sets=[lightgbm.Dataset(*TEST, weight=WEIGHTS)],
        feval=metric,
        callbacks=[lightgbm.early_stopping(8, verbose=False), lightgbm.record_evaluation(log)],
    )
    return log["valid_0"][logged(name, settings)], model.predict(TEST[0])


def lightgbm_sklearn(name, settings):
    model = lightgbm.LGBMClassifier(metric="None", verbose=-1, n_jobs=1, early_stopping_round=8)
    model.fit(
        *TRAIN,
        eval_set=[TEST],
        eval_sample_weight=[WEIGHTS],
        eval_metric=lightgbm_metric(name, **settings),
    )
    return model.evals_result_["valid_0"][logged(name, settings)], model.predict_proba(TEST[0])[
        :, 1
    ]


def xgboost_native(name, settings):
    log, test = {}, xgboost.DMatrix(*TEST, weight=WEIGHTS)
    model = xgboost.train(
        {"objective": "binary:logistic", "nthread": 1},
        xgboost.DMatrix(*TRAIN),
        100,
        evals=[(test, "test")],
        custom_metric=xgboost_metric(name, **settings),
        early_stopping_rounds=8,
        evals_result=log,
        verbose_eval=False,
    )
    return log["test"][f"auc_{logged(name, settings)}"], model[: model.best_iteration + 1].predict(
        test
    )


def xgboost_sklearn(name, settings):
    model = xgboost.XGBClassifier(
        eval_metric=xgboost_metric(name, **settings), early_stopping_rounds=8, n_jobs=1
    )
    model.fit(*TRAIN, eval_set=[TEST], sample_weight_eval_set=[WEIGHTS], verbose=False)
    return model.evals_result()["validation_0"][
        f"auc_{logged(name, settings)}"
    ], model.predict_proba(TEST[0])[:, 1]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize(
    "train", [lightgbm_native, lightgbm_sklearn, xgboost_native, xgboost_sklearn]
)
def test_early_stopping_keeps_the_highest_value(train, name):
    settings, figure = METRICS[name]
    history, scores = train(name, settings)
    kept = figure(rs.evaluate(TEST[1], scores, sample_weight=WEIGHTS))
    assert kept == pytest.approx(max(history), abs=1e-6)
    assert kept > history[0]


def fit_lightgbm(y, metric):
    model = lightgbm.LGBMClassifier(n_estimators=5, metric="None", verbose=-1, n_jobs=1)
    model.fit(X[:2000], y[:2000], eval_set=[(X[2000:], y[2000:])], eval_metric=metric)
    return model, model.evals_result_["valid_0"]


def fit_xgboost(y, metric):
    model = xgboost.XGBClassifier(n_estimators=5, eval_metric=metric, n_jobs=1)
    model.fit(X[:2000], y[:2000], eval_set=[(X[2000:], y[2000:])], verbose=False)
    return model, model.evals_result()["validation_0"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("fit", "make", "y"),
    [
        (fit_lightgbm, lightgbm_metric, np.where(Y, "bad", "good")),
        (fit_xgboost, xgboost_metric, 1 - Y),
    ],
)
def test_a_rare_class_that_sorts_first_is_scored_or_refused(fit, make, y):
    with pytest.raises(rs.InputError, match="pos_label=0"):
        fit(y, make("average_precision"))
    with pytest.raises(rs.InputError, match="sorted order"):
        make("average_precision", pos_label="bad")
    for code in 0, 1:
        metric = make("average_precision", pos_label=code)
        model, log = fit(y, metric)
        expected = average_precision_score(
            y[2000:] == model.classes_[code], model.predict_proba(X[2000:])[:, code]
        )
        assert log[metric.__name__][-1] == pytest.approx(expected, abs=1e-6)


def test_two_settings_of_a_metric_are_logged_apart():
    def log(*limits):
        settings = {"objective": "binary", "metric": "None", "verbose": -1, "num_threads": 1}
        metrics = [lightgbm_metric("partial_auc", max_fpr=limit) for limit in limits]
        return lightgbm.cv(settings, lightgbm.Dataset(X, Y), 2, nfold=2, feval=metrics)

    both = log(0.1, 0.5)
    assert both == log(0.1) | log(0.5)
    assert {"valid partial_auc-mean", "valid partial_auc_max_fpr_0.5-mean"} < set(both)
