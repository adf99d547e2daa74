import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from oracles import cases, scored

import rarescore as rs
from rarescore.report.report import Scope
from rarescore.results.demo import run_demo

Y, SCORES = scored()


def codes(*arguments, **keywords):
    return {finding.code for finding in rs.evaluate(*arguments, **keywords).findings}


def test_counts_are_rows_and_ratios_are_weights():
    ev = rs.evaluate([1, 0, 0, 0], [4, 3, 2, 1], sample_weight=[2, 9, 9, 0])
    assert (ev.n_positive, ev.n_negative, ev.prevalence, ev.imbalance_ratio) == (1, 3, 0.1, 9)


def test_with_prevalence_replaces_the_factor():
    ev = rs.evaluate(Y, SCORES, prevalence=0.3).with_prevalence(0.001)
    assert ev.to_dict() == rs.evaluate(Y, SCORES, prevalence=0.001).to_dict()
    assert ev.imbalance_ratio == pytest.approx(999)
    assert ev.with_prevalence(None).to_dict() == rs.evaluate(Y, SCORES).to_dict()


def test_results_are_immutable_and_pickle():
    ev = rs.evaluate(Y, SCORES)
    point = ev.choose(cost_fp=1, cost_fn=SCORES * 100)
    models, drift = (
        rs.compare(Y, {"a": SCORES, "b": SCORES.round(1)}),
        rs.stability(SCORES, SCORES**2),
    )
    multi = rs.evaluate_multiclass(Y, np.c_[1 - SCORES, SCORES])
    for result in ev, point, models, drift, multi, ev.by(np.arange(len(Y)) % 2), ev.calibration():
        document = result.to_dict()
        assert pickle.loads(pickle.dumps(result)).to_dict() == document
        assert "0." in repr(result)
        with pytest.raises(AttributeError, match="cannot be changed"):
            result.roc_auc = 1
    with pytest.raises(ValueError, match="read-only"):
        ev.roc_curve().fpr[0] = 1
    assert ev.gains().to_pandas()["rows"].sum() == len(Y)


def stops_of(result):
    sections = result.outline().report(Scope.FULL).every_section
    return next(section.stops for section in sections if section.name == "explorer")


def drawn(result, kind):
    return result.outline().plots[kind]().items[0][1]


@given(cases())
def test_any_data_makes_a_whole_report(case):
    ev = rs.evaluate(case.y, case.scores, **case.keywords())
    document = ev.to_dict(gains=True, calibration=True, net_benefit=True)
    assert json.loads(json.dumps(document, allow_nan=False)) == document
    stops = stops_of(ev)
    for stop, text in enumerate(stops.texts):
        typed = None if text is None else int(text) if text.lstrip("-").isdigit() else float(text)
        if case.scores.dtype.itemsize < 8 and case.scores.dtype.kind == "f" and typed is not None:
            typed = case.scores.dtype.type(typed).item()
        assert [cell[stop] for cell in stops.counts] == case.counts(typed)
    histogram = drawn(ev, "distribution")
    assert (histogram.positives.sum(), histogram.negatives.sum()) == pytest.approx((1, 1))


def test_a_chosen_points_page_also_jumps_to_the_usual_points():
    ev = rs.evaluate(Y, SCORES)
    stops = stops_of(ev.choose(min_recall=0.9))
    assert list(stops.of_rule) == ["min_recall", "youden", "f1", "default"]
    assert stops.thresholds[stops.of_rule["f1"]] == ev.choose("f1").threshold


def test_the_stops_hold_the_best_thresholds_at_any_prevalence_and_prices():
    ev = rs.evaluate(*scored(50_000, 0.2))
    stops = stops_of(ev).thresholds
    assert len(stops) < 600
    for share in np.geomspace(0.001, 0.9, 12):
        other = ev.with_prevalence(share)
        assert other.choose("f1").threshold in stops
        assert (other.choose(cost_fp=1, cost_fn=7).threshold or np.inf) in stops


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_charts_follow_the_exact_curves(direction):
    y, scores = scored(200_000, 0.05)
    scores = scores if direction == "higher" else 1 - scores
    ev = rs.evaluate(y, scores, direction=direction)
    roc, pr, ks, histogram = (drawn(ev, kind) for kind in ("roc", "pr", "ks", "distribution"))
    assert len(roc.x) < 2000
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(ev.roc_auc, abs=2e-4)
    assert np.diff(pr.x) @ pr.y[1:] == pytest.approx(ev.average_precision, abs=3e-3)
    assert ks.counts.youden.max() == pytest.approx(ev.ks)
    assert ks.counts.fpr[100] == pytest.approx(ev.at(ks.thresholds[100]).fpr)
    expected, _ = np.histogram(scores[y == 1], histogram.edges)
    assert histogram.positives == pytest.approx(expected / y.sum())


@pytest.mark.parametrize("seed", range(10))
def test_a_sound_model_on_sound_data_raises_no_alarm(seed):
    assert codes(*scored(1000, 0.4, shift=2, seed=seed)) == set()
    assert codes(*scored(20_000, 0.02, shift=4, seed=seed)) == {"imbalance"}


def test_imbalance_starts_past_four_to_one():
    assert [
        "imbalance" in codes(np.arange(rows) < 100, np.arange(rows)) for rows in (500, 501)
    ] == [False, True]


def test_the_pages_scenarios_are_the_same_rows_with_more_negatives():
    repeated = rs.evaluate(Y, SCORES, sample_weight=np.where(Y, 1, 10))
    found = stops_of(rs.evaluate(Y, SCORES)).average_precisions[10]
    assert found == pytest.approx(repeated.average_precision)


def test_findings():
    y, scores = scored(30_000, 0.005, shift=2)
    assert codes(y, scores) == {"imbalance", "roc_flatters", "poor_default_threshold"}
    assert "reversed" in codes(y, -scores)
    assert "reversed" not in codes(y, -scores, direction="lower")
    assert "hard_predictions" in codes(y, scores > 0.05)
    assert {"no_signal", "weak_ks"} <= codes(y, np.random.default_rng(1).random(len(y)))
    assert "few_positives" in codes(y[:1500], scores[:1500])
    assert "few_positives" in codes(y, scores, cluster=np.arange(len(y)) % 10)
    assert "few_positives" in codes(y, scores, sample_weight=np.where(np.cumsum(y) < 4, 1000, 1))
    assert "rows_dropped" in codes(y, np.r_[np.nan, scores[1:]], missing="drop")
    assert "infinite_log_loss" in codes(y, np.where(scores < 0.01, 0, scores))


def test_noise_that_passes_the_ks_rule_is_called_uncertain():
    random, y, lucky = np.random.default_rng(0), np.arange(1000) < 35, 0
    for _ in range(100):
        ev = rs.evaluate(y, random.normal(size=len(y)))
        lucky += ev.ks > 0.2
        assert {"weak_ks", "ks_uncertain"} & {finding.code for finding in ev.findings}
    assert lucky


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"direction": "up"}, '"higher" or "lower"'),
        ({"missing": "ignore"}, '"error" or "drop"'),
        ({"prevalence": 2}, "between 0 and 1"),
        ({"pos_label": [1]}, "one label"),
        ({"sample_weight": np.full(len(Y), np.inf)}, "infinite weights"),
        ({"sample_weight": np.full(len(Y), 1e200)}, "Rescale"),
        ({"sample_weight": "w"}, "also pass data="),
        ({"data": 5}, "data= cannot be"),
    ],
)
def test_bad_keywords_name_their_cause(keywords, cause):
    with pytest.raises(rs.InputError, match=cause):
        rs.evaluate(Y, SCORES, **keywords)


def test_a_misspelt_column_gets_the_nearest_names():
    with pytest.raises(rs.InputError, match=r'no column "scroe". The nearest: "score"'):
        rs.evaluate("y", "scroe", data={"y": Y, "score": SCORES})


def test_the_demo_reproduces_the_classic_tables():
    demo = run_demo()
    first, second = (rs.Evaluation(point.model) for point in demo.analysis[:2])
    assert (first.n_positive, first.n_negative, second.n_negative) == (98, 901, 9010)
    rows = [
        [round(row[rate], 2) for rate in ("precision", "recall", "f1")]
        for row in first.at(0.5).report().to_dicts()
    ]
    assert [rows[0], rows[1], rows[3]] == [
        [0.94, 0.17, 0.29],
        [0.92, 1.0, 0.96],
        [0.92, 0.92, 0.89],
    ]
    assert round(first.roc_auc, 3) == round(second.roc_auc, 3) == 0.743
    assert second.average_precision == pytest.approx(first.average_precision / 2, rel=0.02)
    assert round(second.at(0.5).precision, 2) == 0.63


@given(cases())
def test_every_threshold_of_a_curve_gives_its_own_rates(case):
    ev = rs.evaluate(case.y, case.scores, **case.keywords())
    for corner in ev.roc_curve():
        point = ev.at(corner["thresholds"])
        assert (point.fpr, point.recall) == pytest.approx((corner["fpr"], corner["tpr"]))


def test_a_table_makes_a_data_frame():
    table = rs.evaluate(Y, SCORES).gains()
    pd.testing.assert_frame_equal(pd.DataFrame(table), table.to_pandas())
    assert "lift" in table
    assert list(dict(table)) == table.columns
