"""Counted rows give what the same rows give when they are written out."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rarescore as rs


def assert_same(found, expected, place=""):
    assert type(found) is type(expected), place
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), place
        for key in expected.keys() - {"source"}:
            assert_same(found[key], expected[key], f"{place}/{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), place
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, f"{place}/{index}")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-6, abs=1e-7, nan_ok=True), place
    else:
        assert found == expected, place


def counted_table(seed, size=60):
    random = np.random.default_rng(seed)
    y = np.arange(size) % 3 == 0
    risk = 1 / (1 + np.exp(2 - 1.5 * y - random.normal(size=size)))
    table = pd.DataFrame(
        {
            "y": y,
            "kind": np.array(["a", "b", "c"])[np.arange(size) % 3],
            "a": risk.round(random.choice([1, 2, 6])),
            "b": (risk * random.random(size)).round(3),
            "c": random.random(size) / 2,
            "n": random.integers(0, np.where(y, 6, random.choice([3, 40]))),
            "w": random.lognormal(size=size) * (random.random(size) > 0.1),
            "customer": random.integers(0, 25, size),
            "country": random.choice(["DE", "FR", "TW"], size),
            "day": np.datetime64("2026-03-01") + random.integers(0, 5, size),
            "amount": random.lognormal(3, 1, size),
        }
    )
    table.loc[random.integers(size, size=2), "a"] = np.nan
    return table


def expanded(table):
    return table.loc[np.repeat(table.index, table["n"])].reset_index(drop=True)


def of_one_model(ev):
    sections = {"gains": True, "calibration": True, "net_benefit": True, "partial_auc": 0.2}
    rules = [
        {"cost_fp": 4, "cost_fn": "amount"},
        {"max_flagged": 5, "date": "day"},
        {"min_recall": 0.3, "confidence": 0.6},
    ]
    intervals = [
        ev.interval(method="delong"),
        ev.interval("average_precision", method="bootstrap", resamples=30),
        ev.recall_at_fpr(0.2),
        ev.equal_error_rate(),
    ]
    return [
        ev.to_dict(by="country", **sections),
        ev.calibration().to_dict(),
        *(ev.choose(**rule).to_dict() for rule in rules),
        *map(vars, intervals),
    ]


def one_model(table, **keywords):
    return of_one_model(rs.evaluate("y", "a", data=table, **keywords))


def at_a_prevalence(table, **keywords):
    ev = rs.evaluate("y", "a", data=table, prevalence=0.02, **keywords)
    return ev.to_dict(gains=True, calibration=True)


def comparison(table, **keywords):
    models = rs.compare("y", ["a", "b"], data=table, **keywords)
    tests = [models.test("a", "b", method=each, resamples=30) for each in ("delong", "bootstrap")]
    return [models.to_dict(max_flagged=20), *map(vars, tests)]


def classes(table, **keywords):
    result = rs.evaluate_multiclass("kind", ["a", "b", "c"], data=table, **keywords)
    return [result.to_dict(), result.roc_auc("ovo"), result.average_precision("micro")]


def drift(table, **keywords):
    return rs.stability("a", "b", data=table, threshold=0.3, **keywords).to_dict()


DESIGNS = [
    {},
    {"sample_weight": "w"},
    {"cluster": "customer"},
    {"sample_weight": "w", "cluster": "customer"},
]


@pytest.mark.parametrize("design", DESIGNS, ids=lambda design: "+".join(design) or "plain")
@pytest.mark.parametrize("document", [one_model, at_a_prevalence, comparison, classes, drift])
@settings(max_examples=2)
@given(seed=st.integers(0, 10_000))
def test_documents_equal_those_of_the_expanded_rows(document, design, seed):
    table = counted_table(seed)
    found = document(table, count="n", missing="drop", **design)
    assert_same(found, document(expanded(table), missing="drop", **design))
