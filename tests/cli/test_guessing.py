import json
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from oracles import scored
from sklearn.metrics import roc_auc_score

from rarescore.cli import main

Y, SCORES = scored(400, 0.2)
Y = Y.astype(int)
RANDOM = np.random.default_rng(1)
COIN, AMOUNT = RANDOM.integers(0, 2, 400), RANDOM.random(400)
SHUFFLED, CUT = RANDOM.permutation(400) + 10**6, (np.median(SCORES) < SCORES).astype(int)


def with_stray(values, cell):
    return np.where(np.arange(len(values)) == 7, cell, values.astype(str))


@pytest.fixture
def report(tmp_path):
    def run(columns, options=""):
        pd.DataFrame(columns).to_csv(tmp_path / "rows.csv", index=False)
        line = ["report", str(tmp_path / "rows.csv"), "--json", *options.split()]
        return CliRunner().invoke(main, line)

    return run


@pytest.mark.parametrize(
    ("label", "score", "others"),
    [
        ("event", "prob", {"event_date": "2026-01-01", "row": range(400)}),
        ("fraud", "score", {"female": COIN, "amount": AMOUNT, "customer": SHUFFLED}),
        ("y_true", "y_proba", {"y_pred": CUT}),
        ("isFraud", "fraud_probability", {"predicted_label": CUT}),
        ("status", "points", {"loan_id": SHUFFLED}),
        ("target", "PD", {}),
        ("Outcome", "y_pred", {}),
        ("hospital_death", "risk", {}),
        ("是否違約", "違約機率", {}),
        ("真实标签", "评分", {"预测标签": CUT}),
    ],
)
def test_name_and_contents_find_the_columns(report, label, score, others):
    result = report({**others, score: SCORES, label: Y})
    assert re.findall('Using "(.*?)"', result.stderr) == [label, score]
    assert json.loads(result.stdout)["roc_auc"] == pytest.approx(roc_auc_score(Y, SCORES))


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"outcome": with_stray(Y, "unknown"), "female": COIN, "score": SCORES}, '"unknown"'),
        ({"fraud": Y, "amount": AMOUNT, "score": with_stray(SCORES, "error")}, '"error"'),
        ({"fraud": Y, "y_pred": CUT, "score": with_stray(SCORES, "error")}, '"error"'),
        ({"sick": with_stray(Y, "?"), "marital_status": COIN, "p": SCORES}, '"sick", "marital'),
        ({"fraud": Y, "xgb": with_stray(SCORES, "?"), "credit_score": AMOUNT}, '"xgb", "credit'),
        ({"cust": SHUFFLED, "fraud": Y, "pred": CUT}, 'could be "cust", "pred"'),
        ({"cust": SHUFFLED, "fraud": Y}, "Name it with --score"),
        ({"female": COIN, "score": SCORES}, "Name it with --label"),
        ({"y_pred": CUT, "y_proba": SCORES}, "cut at a threshold"),
        ({"label": CUT, "score": SCORES}, "cut at a threshold"),
        ({"label": CUT, "score": SCORES.round(2)}, "cut at a threshold"),
        ({"fraud": Y, "status": COIN, "score": SCORES}, 'could be "fraud", "status"'),
        ({"fraud": Y, "score": SCORES, "new_score": AMOUNT}, 'could be "score", "new_score"'),
    ],
)
def test_doubt_is_refused_with_its_cause(report, columns, cause):
    result = report(columns)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr.partition("Error:")[2]


def test_the_positive_label_tells_candidates_apart(report):
    columns = {"target": COIN, "status": np.where(Y, "bad", "good"), "score": SCORES}
    assert json.loads(report(columns, "--positive bad").stdout)["n_positive"] == Y.sum()


def test_the_predicted_class_among_many_is_not_the_label(report):
    scores = pd.DataFrame(RANDOM.random((60, 3)), columns=list("abc"))
    predicted, options = scores.idxmax(axis=1), "--score a --score b --score c"
    found = report(scores.assign(pred=predicted, obs=list("abc") * 20), options)
    assert (found.exit_code, re.findall('Using "(.*?)"', found.stderr)) == (0, ["obs"])
    assert "Name it with --label" in report(scores.assign(pred=predicted), options).stderr
    assert "highest score" in report(scores.assign(label=predicted), options).stderr
