"""A credit validator's figures, against pandas and SciPy."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rarescore as rs

GRADES = list("ABCDEF")


@pytest.fixture(scope="module")
def loans():
    random, n = np.random.default_rng(3), 6000
    sample = random.choice(["train", "test", "oot"], n)
    risk = random.normal(size=n) + 0.7 * (sample == "oot")
    bad = random.random(n) < 1 / (1 + np.exp(3 - np.where(sample == "oot", 0.6, 1.4) * risk))
    columns = {"bad": bad, "risk": risk, "points": (600 - 20 * risk).astype(int), "sample": sample}
    grade = np.take(GRADES, np.digitize(risk, [-1, 0, 0.7, 1.4, 2]))
    return pd.DataFrame({**columns, "grade": grade, "weight": random.integers(1, 4, n)})


@pytest.fixture(scope="module")
def ev(loans):
    return rs.evaluate("bad", "points", data=loans, direction="lower")


@pytest.mark.parametrize("metric", ["roc_auc", "gini", "ks", "average_precision", "pr_auc"])
@pytest.mark.parametrize("design", [{}, {"sample_weight": "weight"}, {"cluster": "points"}])
def test_the_p_value_is_the_tail_of_the_default_interval(loans, metric, design):
    ev = rs.evaluate("bad", "risk", data=loans[:1500], **design)
    limits = ev.interval(metric, level=0.9)
    less = ev.test(metric, against=limits.high, alternative="less")
    greater = ev.test(metric, against=limits.low, alternative="greater")
    assert (less.p_value, greater.p_value) == pytest.approx((0.05, 0.05), abs=1e-6)
    assert (less.high, greater.low) == pytest.approx((0, 0), abs=1e-12)
    assert less.difference == pytest.approx(limits.estimate - limits.high)
    both = ev.test(metric, against=limits.high, level=0.9)
    assert (both.p_value, both.low) == pytest.approx((0.1, limits.low - limits.high), abs=1e-6)
    assert ev.test(metric, against=limits.high, alternative="greater").p_value > 0.94


def test_with_many_rows_the_test_is_the_normal_one_on_placements(loans, ev):
    bads, goods = (loans.points[loans.bad == side].to_numpy() for side in (True, False))
    wins = (bads[:, None] < goods) + (bads[:, None] == goods) / 2
    error = np.hypot(stats.sem(wins.mean(0)), stats.sem(wins.mean(1)))
    found = ev.test(against=wins.mean() + 1.5 * error, alternative="less")
    assert found.p_value == pytest.approx(stats.norm.cdf(-1.5), abs=0.01)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"metric": "gini", "against": 62}, "62% is 0.62"),
        ({"against": float("nan")}, "from 0 to 1"),
        ({"against": "0.8"}, "from 0 to 1"),
        ({"metric": "f1", "against": 0.5}, "Choose from"),
        ({"against": 0.8, "alternative": "lower"}, '"less"'),
    ],
)
def test_a_test_that_makes_no_sense_is_refused(ev, keywords, message):
    with pytest.raises(rs.InputError, match=message):
        ev.test(**keywords)


@pytest.mark.parametrize("weight", [None, "weight"])
@pytest.mark.parametrize(("score", "sign"), [("points", -1), ("risk", 1)])
def test_the_strategy_is_that_worked_out_by_hand(loans, score, sign, weight, path):
    direction = "lower" if sign < 0 else "higher"
    ev = rs.evaluate("bad", score, data=loans, direction=direction, sample_weight=weight)
    weights, before = loans.weight ** bool(weight), np.zeros(len(loans), bool)
    table = ev.strategy()
    for row in table:
        approved = sign * loans[score] < sign * row["threshold"]
        assert row["approval_rate"] == pytest.approx(np.average(approved, weights=weights))
        assert row["riskiest_approved"] == sign * (sign * loans[score][approved]).max()
        for name, among in {"bad_rate": approved, "marginal_bad_rate": approved & ~before}.items():
            assert row[name] == pytest.approx(np.average(loans.bad[among], weights=weights[among]))
        point, before = ev.at(row["threshold"]), approved
        found = row["bads_declined"], row["goods_declined"], row["declined_bad_rate"]
        assert found[:2] == pytest.approx((point.recall, point.fpr))
        assert approved.all() or found[2] == pytest.approx(point.precision)
    assert table["approval_rate"] == pytest.approx(np.arange(1, 21) / 20, abs=0.012)


def test_the_strategys_limits_are_clopper_and_pearsons(ev):
    for row in ev.strategy(approval=[0.5, 0.8]).to_dicts()[:-1]:
        for name, counts in {
            "bad_rate": (row["approved_bads"], row["approved"]),
            "approval_rate": (row["approved"], 6000),
        }.items():
            limits = stats.binomtest(*counts).proportion_ci()
            assert (row[f"{name}_low"], row[f"{name}_high"]) == pytest.approx(tuple(limits))


def test_every_cut_off_given_has_a_row_even_if_it_changes_nothing(ev, loans):
    table = ev.strategy([100, 580, 900])
    assert table["threshold"].tolist() == [900, 580, 100, -np.inf]
    assert table["approved"].tolist() == [0, (loans.points > 580).sum(), 6000, 6000]
    assert np.isnan(table["bad_rate"][0])


def test_each_grade_is_a_cut_off_however_few_it_holds(loans):
    ev = rs.evaluate("bad", "grade", data=loans, order=GRADES)
    by_grade = loans.groupby("grade").bad
    assert ev.strategy()["marginal_bad_rate"] == pytest.approx(by_grade.mean())
    assert ev.strategy(["D"])["approved"][0] == (loans.grade < "D").sum()
    assert "| F | E |" in " ".join(ev.to_markdown(strategy=True).split())


def test_one_score_for_all_leaves_only_approving_all():
    assert rs.evaluate([0, 1, 0, 0], [3, 3, 3, 3]).strategy()["bad_rate"].tolist() == [0.25]


def test_counts_give_the_tables_of_the_rows_written_out(loans):
    counted = rs.evaluate("bad", "points", data=loans, direction="lower", count="weight")
    rows = loans.loc[loans.index.repeat(loans.weight)]
    written = rs.evaluate("bad", "points", data=rows, direction="lower")
    for table in (
        lambda ev: ev.strategy(),
        lambda ev: ev.by("sample").gains(),
        lambda ev: ev.by("sample").stability(),
    ):
        pd.testing.assert_frame_equal(table(counted).to_pandas(), table(written).to_pandas())


def test_each_sample_has_its_gini_and_the_development_samples_bands(ev, loans):
    parts = pickle.loads(pickle.dumps(ev.by("sample")))
    gains = parts.gains().to_pandas()
    assert gains.segment.unique().tolist() == ["train", "test", "oot"]
    edges = [-np.inf, *parts["train"].gains()["score_max"][:-1], np.inf]
    for row in parts.table():
        own = loans[loans["sample"] == row["segment"]]
        assert row["gini"] == pytest.approx(-stats.somersd(own.bad, own.points).statistic)
        by_hand = own.groupby(pd.cut(own.points, edges), observed=True).bad.agg(["size", "sum"])
        found = gains[gains.segment == row["segment"]]
        assert found[["rows", "positives"]].to_numpy().tolist() == by_hand.to_numpy().tolist()


def test_a_band_keeps_its_number_where_one_before_it_is_empty():
    ev = rs.evaluate([1, 0, 0, 1, 0], [3, 2, 1, 2, 1])
    assert ev.by(list("aaabb")).gains()["band"].tolist() == [1, 2, 3, 2, 3]


@pytest.mark.parametrize("reference", [None, "test"])
def test_psi_is_that_of_the_two_samples_alone(ev, loans, reference):
    points = dict(list(loans.groupby("sample").points))
    for row in ev.by("sample").stability(reference):
        alone = rs.stability(points[reference or "train"], points[row["segment"]])
        assert (row["psi"], row["psi_low"]) == pytest.approx((alone.psi, alone.interval().low))
        edges = [-np.inf, *alone.table["upper"][:-1], np.inf]
        one, other = (
            pd.cut(points[row[key]], edges).value_counts(normalize=True, sort=False)
            for key in ("segment", "reference")
        )
        assert row["psi"] == pytest.approx(stats.entropy(one, other) + stats.entropy(other, one))


def test_a_reference_needs_segments_that_hold_it(ev):
    with pytest.raises(rs.InputError, match=r'"dev".*"train"'):
        ev.to_dict(by="sample", reference="dev")
    with pytest.raises(rs.InputError, match="by="):
        ev.to_dict(reference="train")
