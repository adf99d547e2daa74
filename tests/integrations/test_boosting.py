import numpy as np
import pytest
from sklearn.datasets import make_classification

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


def lightgbm_native(name, settings):
    log, metric = {}, lightgbm_metric(name, **settings)
    model = lightgbm.train(
        {"objective": "binary", "metric": "None", "verbose": -1, "num_threads": 1},
        lightgbm.Dataset(*TRAIN),
        valid_sets=[lightgbm.Dataset(*TEST, weight=WEIGHTS)],
        feval=metric,
        callbacks=[lightgbm.early_stopping(8, verbose=False), lightgbm.record_evaluation(log)],
    )
    return log["valid_0"][name], model.predict(TEST[0])


def lightgbm_sklearn(name, settings):
    model = lightgbm.LGBMClassifier(metric="None", verbose=-1, n_jobs=1, early_stopping_round=8)
    model.fit(
        *TRAIN,
        eval_set=[TEST],
        eval_sample_weight=[WEIGHTS],
        eval_metric=lightgbm_metric(name, **settings),
    )
    return model.evals_result_["valid_0"][name], model.predict_proba(TEST[0])[:, 1]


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
    return log["test"][f"auc_{name}"], model[: model.best_iteration + 1].predict(test)


def xgboost_sklearn(name, settings):
    model = xgboost.XGBClassifier(
        eval_metric=xgboost_metric(name, **settings), early_stopping_rounds=8, n_jobs=1
    )
    model.fit(*TRAIN, eval_set=[TEST], sample_weight_eval_set=[WEIGHTS], verbose=False)
    return model.evals_result()["validation_0"][f"auc_{name}"], model.predict_proba(TEST[0])[:, 1]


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
