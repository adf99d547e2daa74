"""A primary metric, a baseline and requirements on differences."""

import json
import pickle
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from examples import MAKERS, example
from sklearn.metrics import average_precision_score

import rarescore as rs
from rarescore.cli import main
from rarescore.uncertainty.differences import holm

RANDOM = np.random.default_rng(0)
Y = (RANDOM.random(20_000) < 0.02).astype(int)
SIGNAL = RANDOM.normal(size=len(Y)) + 2.2 * Y
NOISES = {"champion": 0.7, "challenger": 0.0, "twin": 0.7, "poor": 1.8}
SCORES = {name: SIGNAL + RANDOM.normal(0, noise, len(Y)) for name, noise in NOISES.items()}
NOT_WORSE = "average_precision.difference.low>-0.01"


@pytest.fixture
def gate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"fraud": Y, **SCORES}).to_csv("scored.csv", index=False)
    return lambda line: CliRunner().invoke(main, ["compare", "scored.csv", *shlex.split(line)])


def test_each_model_is_tested_against_the_baseline_on_the_primary_metric_alone():
    models = rs.compare(Y, SCORES, metric="average_precision", baseline="champion")
    tests = models.tests()
    assert tests.first.tolist() == ["challenger", "twin", "poor"]
    assert (set(tests.second), set(tests.metric)) == ({"champion"}, {"average_precision"})
    assert tests.better.tolist() == ["challenger", None, "champion"]
    assert tests.p_adjusted.tolist() == holm(tests.p_value).tolist()
    truth = {name: average_precision_score(Y, scores) for name, scores in SCORES.items()}
    assert tests.difference == pytest.approx([truth[n] - truth["champion"] for n in tests.first])
    assert models.test("challenger", "champion").low == tests.low[0]
    assert models.verdict.startswith('Beyond what noise explains, "poor" is worse than the base')
    assert '"challenger" is better on average precision' in models.verdict
    assert pickle.loads(pickle.dumps(models)).to_dict() == models.to_dict()


def test_the_primary_metric_decides_where_the_metrics_disagree():
    sharp = np.where((Y == 1) & (RANDOM.random(len(Y)) < 0.5), 9, RANDOM.random(len(Y)))
    scores = {"sharp": sharp, "broad": SCORES["twin"]}
    for metric, winner in ("roc_auc", "broad"), ("gini", "broad"), ("pr_auc", "sharp"):
        models = rs.compare(Y, scores, metric=metric)
        assert models.table().model[0] == winner
        assert models.table()[metric][0] == getattr(models[winner], metric)
        assert re.findall(r'"(\w+)" is better', models.verdict) == [winner]


@pytest.mark.parametrize(
    ("metric", "rule"), [("cost", {"cost_fp": 1, "cost_fn": 30}), ("recall", {"max_flagged": 500})]
)
def test_a_cost_or_a_budget_may_be_primary(metric, rule, tmp_path):
    models = rs.compare(Y, SCORES, metric=metric, baseline="poor", **rule)
    assert models.table().model[[0, -1]].tolist() == ["challenger", "poor"]
    assert f'"challenger" is better on {metric}' in models.verdict
    models.save(tmp_path / "models.png")
    with pytest.raises(rs.InputError, match=f"A test of {metric} needs"):
        rs.compare(Y, SCORES, metric=metric)


def test_a_method_serves_the_metrics_that_it_fits():
    tests = rs.compare(Y, SCORES, baseline="champion", method="delong").tests()
    assert tests.method[:3].tolist() == ["delong", "influence-t", "influence-t"]
    plain = rs.compare(Y, SCORES).test("challenger", "champion", method="delong")
    assert tests.p_value[0] == plain.p_value


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"baseline": "old"}, 'no "old" among'),
        ({"metric": "auc"}, 'no metric "auc"'),
        ({"metric": "ks", "method": "delong"}, "ROC AUC and Gini only"),
    ],
)
def test_settings_that_do_not_fit_are_refused(keywords, message):
    with pytest.raises(rs.InputError, match=message):
        rs.compare(Y, SCORES, **keywords)


def test_a_better_challenger_passes_though_the_champion_misses_the_bar(gate):
    line = f'--score champion --score challenger --require "roc_auc>=0.92" --require {NOT_WORSE}'
    assert gate(line.partition(" --require av")[0]).exit_code == 1
    result = gate(f"{line} --baseline Champion --metric roc_auc --json")
    assert result.exit_code == 0
    document = json.loads(result.stdout)
    assert (document["metric"], document["baseline"]) == ("roc_auc", "champion")
    expected = rs.compare(Y, SCORES).test("challenger", "champion", "average_precision").low
    assert document["requirements"][1]["value"] == pytest.approx(expected)


def test_the_documented_job_fails_a_worse_challenger_and_says_why(gate):
    page = (Path(__file__).parents[2] / "docs" / "model-development.md").read_text(encoding="utf-8")
    line = re.search(r"run: >\s+rarescore compare scored.csv(.*?)\n- name", page, re.S)[1]
    assert gate(line).exit_code == 0
    assert gate(line.replace("challenger", "poor")).exit_code == 1
    summary = Path("summary.md").read_text(encoding="utf-8")
    assert summary.splitlines()[2].startswith("1 requirement is not met")
    assert '"poor" is worse than the baseline' in summary


def test_a_difference_needs_a_baseline(gate):
    result = gate(f"--score champion --score challenger --require {NOT_WORSE}")
    assert (result.exit_code, "--baseline" in result.stderr) == (2, True)


@pytest.mark.parametrize("kind", MAKERS)
def test_every_result_gives_flat_floats_under_names_that_trackers_take(kind):
    metrics = example(kind).metrics(prefix="val_")
    assert metrics
    assert all(re.fullmatch(r"val_[\w-]{1,246}", key) for key in metrics)
    assert {type(value) for value in metrics.values()} == {float}


def test_metrics_are_the_results_own_figures_and_no_name_hides_another():
    models = rs.compare(Y, {"a b": SCORES["poor"], "a/b": SIGNAL}, baseline="a b")
    metrics, own = models.metrics(), models["a/b"].metrics()
    assert metrics["a_b_roc_auc"] == models["a b"].roc_auc
    assert metrics["a_b_2_roc_auc"] == own["roc_auc"] == models["a/b"].roc_auc
    assert metrics["a_b_2_ks_difference"] == models.test("a/b", "a b", "ks").difference
    assert own["ks_low"] == models["a/b"].interval("ks").low
    assert models["a/b"].at(2).metrics()["recall"] == np.mean(SIGNAL[Y == 1] >= 2)
