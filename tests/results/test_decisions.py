"""Value and cases caught, likelihood ratios, carried points, review bands and `thresholds()`."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import optimize, stats
from sklearn import metrics

import rarescore as rs
from rarescore.cli import main
from rarescore.inputs import admission
from rarescore.inputs.remote import RemoteTable
from rarescore.measures.confusion import RATES


def month(seed, shift=2.5, n=4000):
    random = np.random.default_rng(seed)
    y = random.random(n) < 0.05
    columns = {
        "y": y,
        "score": stats.norm.cdf(random.normal(shift * y) - 2).round(4),
        "amount": random.lognormal(4, 1.5, n),
        "customer": [f"c{i}" for i in random.integers(0, 300, n)],
        "day": np.datetime64("2026-03-01") + random.integers(0, 10, n),
        "w": random.integers(1, 4, n),
    }
    return pd.DataFrame(columns)


MARCH = month(0)
DESIGNS = [{}, {"sample_weight": "w"}, {"count": "w"}, {"cluster": "customer", "prevalence": 0.01}]


def evaluated(rows=MARCH, **design):
    return rs.evaluate("y", "score", data=rows, **design)


def limits(interval):
    return interval.estimate, interval.low, interval.high


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_value_and_cases_are_those_of_pandas(design, monkeypatch):
    monkeypatch.setattr("rarescore.inputs.rows.ONE_BATCH", 0)  # so that a case spans batches
    point = evaluated(**design).choose("f1")
    bad = MARCH[MARCH.y].assign(hit=lambda rows: rows.score >= point.threshold)
    weights = bad.w if "w" in design.values() else 1
    value = np.average(bad.hit, weights=bad.amount * weights)
    cases = bad.groupby("customer").agg({"hit": "any", "w": "mean"})
    share = np.average(cases.hit, weights=cases.w if "sample_weight" in design else None)
    assert point.value_recall("amount").estimate == pytest.approx(value)
    assert point.case_recall("customer").estimate == pytest.approx(share)


@pytest.mark.parametrize("design", [{}, {"cluster": "customer"}], ids=str)
def test_the_interval_of_cases_is_binomial(design):
    hits = (MARCH[MARCH.y].score >= 0.5).groupby(MARCH.customer).any()
    exact = stats.binomtest(int(hits.sum()), len(hits)).proportion_ci()
    found = evaluated(**design).at(0.5).case_recall("customer")
    assert (found.low, found.high) == pytest.approx(exact, abs=0.005 if design else 1e-9)


def test_counts_give_the_intervals_of_their_rows():
    counted, rows = evaluated(count="w"), evaluated(MARCH.loc[MARCH.index.repeat(MARCH.w)])
    for ask in (lambda p: p.value_recall("amount"), lambda p: p.case_recall("customer")):
        assert limits(ask(counted.at(0.5))) == pytest.approx(limits(ask(rows.at(0.5))))


def test_files_and_remote_tables_give_the_same(tmp_path, monkeypatch):
    def answers(data):
        sections = {"value": "amount", "case": "customer", "review": 0.2}
        found = evaluated(data).at(0.5).to_dict(**sections)
        shares = [found[key]["recall"]["low"] for key in ("value_caught", "case_caught")]
        return [*shares, found["review"]["zones"][1]["rate_high"]]

    expected, read = answers(MARCH), admission._read_local
    MARCH.to_csv(tmp_path / "march.csv")
    assert answers(tmp_path / "march.csv") == pytest.approx(expected)

    def remotely(*given):
        table, *rest = read(*given)
        return RemoteTable(table), *rest

    monkeypatch.setattr(admission, "_read_local", remotely)
    assert answers(MARCH) == pytest.approx(expected)


def test_only_positives_need_an_amount_or_a_case():
    ev = rs.evaluate([1, 1, 0], [0.9, 0.1, 0.5])
    point = ev.at(0.5)
    assert point.value_recall([30, 10, None]).estimate == 0.75
    assert point.case_recall([0, 1, None]).estimate == 0.5
    assert ev.at(None).value_recall([3, 1, 1]).estimate == 0
    assert ev.at(None).case_recall([3, 1, 1]).estimate == 0
    for amounts, message in ([1, None, 1], "missing"), ([1, -1, 1], "negative"), (5, "amounts"):
        with pytest.raises(rs.InputError, match=message):
            point.value_recall(amounts)
    with pytest.raises(rs.InputError, match="no value"):
        point.value_recall([0, 0, 1])
    with pytest.raises(rs.InputError, match="case is missing for 1"):
        point.case_recall(["a", None, "b"])


def test_likelihood_ratios_are_those_of_scikit_learn():
    point = evaluated(sample_weight="w", prevalence=0.001).at(0.5)
    expected = metrics.class_likelihood_ratios(MARCH.y, MARCH.score >= 0.5, sample_weight=MARCH.w)
    assert (point.lr_positive, point.lr_negative) == pytest.approx(expected)


@pytest.mark.parametrize(("tp", "fp"), [(17, 30), (25, 1), (3, 0)])
def test_a_ratios_lower_limit_solves_its_definition(tp, fp):
    recall, fpr = tp / 25, fp / 900
    low = stats.binomtest(tp, 25).proportion_ci().low
    high = stats.binomtest(fp, 900).proportion_ci().high
    root = optimize.brentq(
        lambda r: recall - r * fpr - np.hypot(recall - low, r * (high - fpr)), 0, 1e4
    )
    point = rs.from_confusion(tp=tp, fp=fp, fn=25 - tp, tn=900 - fp)
    assert point.interval("lr_positive").low == pytest.approx(root)


def test_ratios_at_empty_cells():
    perfect = rs.from_confusion(tp=17, fp=0, fn=0, tn=900)
    assert perfect.lr_positive == perfect.interval("lr_positive").high == np.inf
    assert limits(perfect.interval("lr_negative")) == pytest.approx((0, 0, 0.1951), abs=1e-4)
    assert perfect.to_dict()["lr_positive"] == "Infinity"
    assert np.isnan(limits(rs.from_confusion(tp=0, fp=0, fn=5, tn=9).interval("lr_positive"))).all()


def test_a_clinician_gets_the_ratios_and_every_out_of_sample_cell():
    ev = evaluated()
    assert "Negative likelihood ratio" in ev.choose("youden").to_markdown(field="clinical")
    text = ev.to_markdown(field="clinical")
    row = next(line for line in text.splitlines() if "Out of sample" in line)
    specificity = 1 - ev.choose("youden").validation["out_of_sample"]["fpr"]
    assert f"{specificity:.3f}" in row
    assert row.count("0.") == 4


@pytest.mark.parametrize("design", DESIGNS[:2], ids=str)
def test_thresholds_has_the_rates_of_each_corner(design):
    ev = evaluated(**design)
    table = ev.thresholds()
    fpr, tpr, cuts = metrics.roc_curve(
        MARCH.y, MARCH.score, sample_weight=MARCH.w if design else None, drop_intermediate=False
    )
    kept = np.isin(cuts, table.threshold)
    np.testing.assert_allclose([table.fpr, table.recall], [fpr[kept], tpr[kept]])
    for row in table.to_dicts()[::25]:
        point = ev.at(row["threshold"])
        for name in ("tp", "flagged", *RATES):
            assert row[name] == pytest.approx(getattr(point, name), nan_ok=True)


def test_a_pickled_point_brings_its_threshold_rule_and_costs():
    then = evaluated().choose(min_precision=0.6, confidence=0.95, cost_fp=5, cost_fn="amount")
    april = evaluated(month(1))
    now = april.at(pickle.loads(pickle.dumps(then)))
    fixed = april.at(then.threshold, cost_fp=5, cost_fn="amount")
    assert (now.threshold, now.rule, now.validation) == (then.threshold, "min_precision", None)
    assert (now.tp, now.cost) == (fixed.tp, fixed.cost)
    assert now.interval("recall") == fixed.interval("recall")
    assert "promise still holds" in now.verdict
    carried = pickle.loads(pickle.dumps(now)).to_dict()["carried"]
    assert (carried["then"]["tp"], carried["now"]["tp"]) == (then.tp, now.tp)
    assert evaluated(month(2)).at(now).promise["target"] == 0.6


@pytest.mark.parametrize("rule", [{"min_precision": 0.8}, {"min_recall": 0.8}], ids=str)
def test_a_broken_promise_leads_the_verdict(rule):
    now = evaluated(month(1, shift=1)).at(evaluated().choose(**rule))
    assert now.promise["status"] == "broken"
    assert now.verdict.startswith("The threshold no longer keeps its promise")
    assert "recall" in now.to_dict()["carried"]["changed"]


def test_a_miss_within_noise_is_unclear():
    then = rs.evaluate([1, 1, 0, 0], [4, 3, 2, 1]).choose(min_precision=0.9)
    assert rs.evaluate([1, 1, 0, 0], [4, 3, 4, 1]).at(then).promise["status"] == "unclear"
    assert "no precision to check" in rs.evaluate([1, 0], [2, 1]).at(then).verdict


def test_a_budget_is_checked_on_the_new_dates():
    then, busy = evaluated().choose(max_flagged=20, date="day"), month(1, n=8000)
    now = evaluated(busy).at(then)
    assert now.periods["mean_flagged"] == (busy.score >= then.threshold).sum() / 10
    assert now.promise["status"] == "broken"
    bare = rs.evaluate(busy.y, busy.score)
    assert bare.at(then).promise is None
    assert "budget was not checked" in bare.at(then).verdict
    assert bare.at(then, date=busy.day).promise == now.promise


def test_costs_that_cannot_be_carried_are_said_or_given():
    then, april = evaluated().choose(cost_fp=5, cost_fn=MARCH.amount), evaluated(month(1))
    assert april.at(then).cost is None
    assert "costs could not be read" in april.at(then).verdict
    expected = april.at(then.threshold, cost_fp=5, cost_fn="amount").cost
    assert april.at(then, cost_fn="amount").cost == expected


@pytest.mark.parametrize(
    ("scores", "keywords", "message"),
    [
        (MARCH.score, {"direction": "lower"}, "flags higher scores"),
        (MARCH.score * 100, {}, "another scale"),
        (np.where(MARCH.y, "B", "A"), {"order": ["A", "B"]}, "these scores are the grades"),
    ],
)
def test_a_point_of_another_kind_is_refused(scores, keywords, message):
    with pytest.raises(rs.InputError, match=message):
        rs.evaluate(MARCH.y, scores, **keywords).at(evaluated().choose("f1"))


def test_a_bare_matrix_has_no_threshold_to_try():
    with pytest.raises(rs.InputError, match="no threshold"):
        evaluated().at(rs.from_confusion(tp=1, fp=1, fn=1, tn=1))


@pytest.mark.parametrize("sign", [1, -1])
def test_zones_are_those_of_pandas_and_scipy(sign):
    ev = rs.evaluate(MARCH.y, sign * MARCH.score, direction="higher" if sign > 0 else "lower")
    zone = pd.cut(MARCH.score, [-1, 0.2, 0.7, 2], right=False, labels=["pass", "review", "block"])
    for row in ev.review_band(sign * 0.2, sign * 0.7).table():
        own = MARCH.y[zone == row["zone"]]
        assert (row["rows"], row["positives"]) == (len(own), own.sum())
        for name, among in ("rate", len(own)), ("capture", MARCH.y.sum()):
            exact = stats.binomtest(int(own.sum()), int(among)).proportion_ci()
            assert (row[f"{name}_low"], row[f"{name}_high"]) == pytest.approx(exact)
    with pytest.raises(rs.InputError, match="flags less"):
        ev.review_band(sign * 0.7, sign * 0.2)


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_a_band_agrees_with_its_points(design):
    ev = evaluated(**design)
    review, block = ev.choose(min_recall=0.9), ev.choose(min_precision=0.8)
    band = pickle.loads(pickle.dumps(ev.review_band(review, block))).table()
    assert band.rows[1] == pytest.approx(review.flagged - block.flagged)
    found = band.capture[0], band.capture_low[0], band.capture_high[0]
    assert found[0] == pytest.approx(block.recall)
    fixed = ev.review_band(0.2, 0.7).table()
    assert fixed.rate_low[0] == pytest.approx(ev.at(0.7).interval("precision").low)
    assert "No row falls" in ev.review_band(block, block).verdict
    assert ev.review_band(review, None).metrics()["block_rows"] == 0


@pytest.mark.parametrize("command", ["threshold", "report"])
def test_the_commands_take_the_flags_and_hold_them_to_requirements(command, tmp_path):
    MARCH.to_parquet(tmp_path / "march.parquet")
    line = [command, str(tmp_path / "march.parquet"), "--label", "y", "--score", "score", "--json"]
    line += ["--max-flagged", "200", "--value", "amount", "--case", "customer", "--review", "0.2"]
    line += ["--require", "case_recall>0.5", "--require", "review_rows<1000"]
    result = CliRunner().invoke(main, [*line, "--require", "value_recall.low>0.99"])
    found = json.loads(result.stdout)
    assert result.exit_code == 1
    assert [each["met"] for each in found["requirements"]] == [True, True, False]
    assert found["verdict"].count(f"catches {found['value_caught']['caught']:,.0f} of") == 1


@pytest.mark.parametrize("lang", ["en", "zh-TW", "zh-CN"])
def test_every_section_is_worded(lang):
    now = evaluated(month(1, shift=1)).at(evaluated().choose(max_fpr=0.01))
    text = now.to_markdown(lang=lang, value="amount", case=month(1).customer, review=0.1)
    assert text.count("\n### ") >= 7
