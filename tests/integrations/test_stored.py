"""What releases put inside users' saved models still loads. store_models.py made the files."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer

RELEASE = Path(__file__).with_name("stored") / "0.1.0"
RECORD = json.loads((RELEASE / "figures.json").read_text())
LABELS, SCORES = RECORD["labels"], RECORD["scores"]


def stored(key):
    return pickle.loads((RELEASE / "metrics.pickle").read_bytes())[key]


@pytest.mark.parametrize("key", RECORD["figures"])
def test_a_stored_metric_keeps_its_name_and_figure(key):
    metric, (name, figure) = stored(key), RECORD["figures"][key]
    found = (metric if callable(metric) else metric.score)(LABELS, SCORES)
    assert metric.__name__ == name
    assert found == pytest.approx(tuple(figure) if isinstance(figure, list) else figure)


def test_a_stored_metric_works_inside_the_scorer_that_a_search_holds():
    scorer = make_scorer(stored("scorer ks"), response_method="predict_proba", pos_label=None)
    X = np.array(SCORES)[:, None]
    model = LogisticRegression().fit(X, LABELS)
    assert scorer(model, X, LABELS) == pytest.approx(RECORD["figures"]["scorer ks"][1])
