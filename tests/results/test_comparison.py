import numpy as np
import pytest
from oracles import scored

import rarescore as rs
from rarescore.uncertainty.differences import holm

Y, GOOD = scored(4000, 0.05, shift=2)
RANDOM = np.random.default_rng(1)
POOR = GOOD * RANDOM.lognormal(0, 2.5, len(Y))
METRICS = ("roc_auc", "gini", "average_precision", "pr_auc", "ks")
RULES = {
    "recall": {"max_flagged": 200},
    "cost": {"cost_fp": 1, "cost_fn": RANDOM.random(len(Y)) * 40},
}


@pytest.mark.parametrize("metric", [*METRICS, *RULES])
@pytest.mark.parametrize("keywords", [{}, {"cluster": np.arange(len(Y)) // 4, "prevalence": 0.01}])
def test_a_model_against_itself_and_a_poorer_one(metric, keywords, path):
    models = rs.compare(Y, {"good": GOOD, "same": GOOD * 2, "poor": POOR}, **keywords)
    same = models.test("good", "same", metric, **RULES.get(metric, {}))
    assert (same.difference, same.low, same.high, same.p_value) == (0, 0, 0, 1)
    test = models.test("good", "poor", metric, **RULES.get(metric, {}))
    first, second = (
        models[name].choose(**RULES[metric]) if metric in RULES else models[name]
        for name in ("good", "poor")
    )
    assert test.difference == pytest.approx(getattr(first, metric) - getattr(second, metric))
    assert test.low < test.difference < test.high
    assert test.p_value < 0.05


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "ks", *RULES])
def test_the_standard_error_is_what_resampling_rows_gives(metric, random):
    def difference(rows):
        rule = {
            key: value[rows] if np.ndim(value) else value
            for key, value in RULES.get(metric, {}).items()
        }
        return rs.compare(Y[rows], {"a": GOOD[rows], "b": POOR[rows]}).test(
            "a", "b", metric, **rule
        )

    resampled = [difference(rows).difference for rows in random.integers(0, len(Y), (150, len(Y)))]
    test = difference(slice(None))
    assert test.difference / test.statistic == pytest.approx(np.std(resampled), rel=0.25)


def test_a_daily_budget_is_tested_as_its_total():
    models, days = (
        rs.compare(Y, {"a": GOOD, "b": POOR}),
        np.datetime64("2026-01-01") + np.arange(len(Y)) % 20,
    )
    assert models.test("a", "b", "recall", max_flagged=10, date=days) == models.test(
        "a", "b", "recall", max_flagged=200
    )


def test_the_bootstrap_test_agrees_with_delong():
    models = rs.compare(Y, {"a": GOOD, "b": POOR})
    bootstrap, delong = (models.test("a", "b", method=method) for method in ("bootstrap", "delong"))
    assert bootstrap.statistic == pytest.approx(delong.statistic, rel=0.1)


def test_the_table_the_tests_and_the_verdict(random):
    models = rs.compare(Y, {"poor": POOR, "good": GOOD})
    assert models.table()["model"].tolist() == ["good", "poor"]
    tests = models.tests(**RULES["cost"], **RULES["recall"])
    assert tests["metric"].tolist() == ["roc_auc", "average_precision", "ks", "recall", "cost"]
    assert set(tests["better"]) == {"good"}
    assert '"good"' in models.verdict
    assert (
        "cannot tell their rankings apart"
        in rs.compare(Y, {"a": GOOD, "b": GOOD * random.lognormal(0, 0.01, len(Y))}).verdict
    )


def test_it_says_when_roc_and_pr_disagree(random):
    sharp = np.where((Y == 1) & (np.arange(len(Y)) % 4 > 0), 2, random.random(len(Y)))
    (finding,) = rs.compare(Y, {"broad": GOOD, "sharp": sharp}).findings
    assert finding.values == {"roc_auc_model": "broad", "average_precision_model": "sharp"}


def test_dropped_rows_are_dropped_for_every_model():
    models = rs.compare(
        Y, {"a": np.r_[np.nan, GOOD[1:]], "b": np.r_[POOR[:-1], np.nan]}, missing="drop"
    )
    assert models["a"].roc_auc == rs.evaluate(Y[1:-1], GOOD[1:-1]).roc_auc
    assert models["b"].n_dropped == 2


def test_a_handful_of_rows_proves_nothing():
    models = rs.compare([0, 0, 1, 1], {"right": [0, 0, 1, 1], "wrong": [1, 1, 0, 0]})
    assert models.tests()["p_value"].min() > 0.05


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda models: models.test("a", "c"), 'no "c" among "a", "b"'),
        (lambda models: models.test("a", "b", "ks", "delong"), "ROC AUC and Gini only"),
        (lambda models: models.test("a", "b", "recall"), "needs max_flagged"),
        (lambda models: rs.compare(Y, {"a": GOOD}), "2 to 100 different models"),
    ],
)
def test_bad_requests(call, cause):
    with pytest.raises(rs.InputError, match=cause):
        call(rs.compare(Y, {"a": GOOD, "b": POOR}))


def test_a_rule_is_used_or_refused():
    y, scores = scored(900)
    models = rs.compare(y, {"a": scores, "b": scores.round(1)})
    for call in models.tests, models.to_dict:
        with pytest.raises(TypeError, match="confidense"):
            call(min_recall=0.5, confidense=0.95)
    ticks = models.plot("differences", max_flagged=50).get_yticklabels()
    assert "Recall" in [tick.get_text() for tick in ticks]


def test_names_that_read_alike_are_refused():
    with pytest.raises(rs.InputError, match="different models"):
        rs.compare([0, 1], {1: [0, 1], "1": [1, 0]})


@pytest.mark.parametrize("design", ["plain", "sample_weight", "count", "cluster", "prevalence"])
def test_all_pairs_at_once_equal_each_pair_alone(design, random, path):
    y = random.random(600) < 0.1
    scores = {name: (random.normal(size=600) + y).round(2) for name in "abc"}
    scores |= {"twin": scores["a"], "near": scores["a"] + 0.011 * (np.arange(600) == 0)}
    options = {
        "sample_weight": random.lognormal(size=600),
        "count": random.integers(0, 4, 600),
        "cluster": random.integers(0, 90, 600),
        "prevalence": 0.01,
    }
    models = rs.compare(y, scores, **{k: v for k, v in options.items() if k == design})
    for row in models.tests():
        alone = models.test(row["first"], row["second"], row["metric"])
        assert (row["low"], row["p_value"]) == pytest.approx((alone.low, alone.p_value), rel=1e-9)
