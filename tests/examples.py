"""One result of every kind, made once, with names that must stay text in every output."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import rarescore as rs
from rarescore.results.demo import run_demo

AWKWARD_NAMES = ["</script>", "=1+1", "[red]", "$5 to $10_", "_hidden", "<r>x</r>", "台灣"]


@cache
def scored_rows():
    random = np.random.default_rng(0)
    fraud = (random.random(6000) < 0.04).astype(int)
    logit = -4.8 + 1.8 * (random.normal(size=6000) + 1.8 * fraud)
    return pd.DataFrame(
        {
            "fraud": fraud,
            "score": 1 / (1 + np.exp(-logit)),
            "weaker": 1 / (1 + np.exp(-logit - random.normal(0, 2.5, 6000))),
            "points": np.round(500 - 20 * logit).astype(int),
            "amount": random.lognormal(4, 1, 6000),
            "country": random.choice(AWKWARD_NAMES, 6000),
            "day": np.datetime64("2026-01-05") + random.integers(0, 28, 6000),
        }
    )


def _evaluation():
    return rs.evaluate("fraud", "score", data=scored_rows())


def _multiclass():
    random = np.random.default_rng(1)
    truth = random.choice(3, 600, p=[0.8, 0.1, 0.1])
    scores = random.normal(size=(600, 3)) + 2 * np.eye(3)[truth]
    labels = AWKWARD_NAMES[:3]
    return rs.evaluate_multiclass(np.array(labels)[truth], scores, labels=labels)


def _multilabel():
    random = np.random.default_rng(2)
    truth = random.random((600, 4)) < [0.2, 0.1, 0.02, 0]
    scores = random.normal(size=(600, 4)) + truth * [2, -1, 2, 0]
    return rs.evaluate_multilabel(truth, scores, labels=AWKWARD_NAMES[:4])


def _folds():
    rows = scored_rows()[:1500]
    learners = LogisticRegression(), LogisticRegression(class_weight="balanced"), GaussianNB()
    models = dict(zip(AWKWARD_NAMES, learners, strict=False))
    return rs.compare_classifiers(models, rows[["score", "weaker"]], rows["fraud"], cv=3)


MAKERS = {
    "evaluation": _evaluation,
    "cost": lambda: _evaluation().choose(cost_fp=5, cost_fn="amount"),
    "budget": lambda: _evaluation().choose(max_flagged=8, date="day", per="day"),
    "comparison": lambda: rs.compare("fraud", ["weaker", "score"], data=scored_rows()),
    "segments": lambda: _evaluation().by("country"),
    "trend": lambda: _evaluation().by("day", per="week"),
    "stability": lambda: rs.stability(scored_rows()["points"], scored_rows()["points"] - 15),
    "monitoring": lambda: rs.monitor(
        "fraud",
        "score",
        data=scored_rows().assign(score=lambda f: f.score.where(f.day < "2026-01-26", f.weaker)),
        date="day",
        reference_until="2026-01-18",
        threshold=0.2,
    ),
    "calibration": lambda: _evaluation().calibration(),
    "multiclass": _multiclass,
    "multilabel": _multilabel,
    "fold_comparison": _folds,
    "demo": run_demo,
}


@cache
def example(kind):
    return MAKERS[kind]()
