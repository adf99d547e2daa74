"""Paired tests at stated thresholds, non-inferiority, swap sets and calibration side by side."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from scipy.special import expit
from sklearn.metrics import brier_score_loss

import rarescore as rs
from rarescore.cli import main
from rarescore.report.language import LANGUAGES

CUTS = {"a": 0.1, "b": 3}


def of_table(both, first, second, neither, **keywords):
    """Two yes/no tests on positives with these counts, and one negative."""
    scores = {"a": [1, 1, 0, 0, 0], "b": [1, 0, 1, 0, 0]}
    return rs.compare([1, 1, 1, 1, 0], scores, count=[both, first, second, neither, 1], **keywords)


@pytest.fixture(scope="module")
def cohort():
    random, y = np.random.default_rng(1), np.arange(1000) < 80
    shared = random.normal(size=len(y))
    a, b = (0.7 * (shared + random.normal(size=len(y))) + shift * y for shift in (2.0, 0.6))
    columns = {"y": y, "a": expit(2 * a - 4.4), "b": b + 2, "grade": np.digitize(b, [-1, 0, 1.5])}
    return pd.DataFrame(columns).assign(w=random.integers(1, 4, len(y)))


@pytest.fixture(scope="module")
def models(cohort):
    return rs.compare("y", ["a", "b", "grade"], data=cohort)


@pytest.mark.parametrize(
    ("table", "limits", "digits"),
    [
        ((1, 1, 7, 12), (-0.517, -0.026), 3),  # Fagerland, Lydersen and Laake 2014
        ((227, 132, 107, 678), (-0.00466, 0.04849), 5),  # Agresti, by R's PropCIs::scoreci.mp
    ],
)
def test_published_intervals(table, limits, digits):
    found = of_table(*table).test("a", "b", "recall")
    assert (round(found.low, digits), round(found.high, digits)) == limits


def test_tangos_own_example_of_non_inferiority():
    found = of_table(43, 0, 1, 0).test("a", "b", "recall", margin=0.1, level=0.9)
    assert (found.statistic, found.p_value, found.low) == pytest.approx(
        (1.709, 0.044, -0.096), abs=6e-4
    )
    assert found.non_inferior


@pytest.mark.parametrize(
    ("first", "second"), [(0, 0), (0, 3), (6, 0), (4, 9), (35, 0), (0, 35), (20, 15)]
)
def test_the_closed_form_and_an_interval_that_agrees_with_it(first, second):
    def statistic(gap):
        linear = -first - second + (70 - first + second) * gap
        shared = (np.sqrt(linear**2 + 280 * second * gap * (1 - gap)) - linear) / 140
        return (first - second - 35 * gap) / np.sqrt(35 * (2 * shared + gap * (1 - gap)))

    models = of_table(35 - first - second, first, second, 0)
    found = models.test("a", "b", "recall")
    assert (found.p_value < 0.05) == (not found.low <= 0 <= found.high)
    assert found.low == -1 if second == 35 else statistic(found.low) == pytest.approx(1.959964)
    assert found.high == 1 if first == 35 else statistic(found.high) == pytest.approx(-1.959964)
    for margin in 0.05, 0.1, 0.3:
        held = models.test("a", "b", "recall", margin=margin)
        assert held.p_value == pytest.approx(stats.norm.sf(statistic(-margin)))
        assert (held.non_inferior, held.p_two_sided) == (held.p_value < 0.025, found.p_value)


def test_mcnemar_as_statsmodels_gives_it():
    # mcnemar([[59, 6], [16, 80]], exact=False, correction=False)
    found = of_table(59, 6, 16, 80).test("a", "b", "recall")
    assert (found.statistic**2, found.p_value) == pytest.approx((4.5454545, 0.03300626))


@pytest.mark.parametrize(("rate", "side"), [("recall", True), ("specificity", False)])
def test_rates_by_hand_on_any_scale(cohort, models, rate, side):
    own = cohort[cohort.y == side]
    a, b = (own.a >= 0.1) == side, (own.grade >= 2) == side
    found = models.test("a", "grade", rate, threshold={"a": 0.1, "b": 9, "grade": 2})
    assert found.difference == pytest.approx(a.mean() - b.mean())
    assert found.statistic == pytest.approx((a.sum() - b.sum()) / (a != b).sum() ** 0.5)
    scores = {"a": -cohort.a, "g": np.array(list("ABCD"))[cohort.grade]}
    other = rs.compare(cohort.y, scores, direction={"a": "lower"}, order={"g": list("ABCD")})
    assert other.test("a", "g", rate, threshold={"a": -0.1, "g": "C"}) == found
    mixed = rs.compare(cohort.y, {"a": cohort.a, "yes": cohort.grade >= 2}, prevalence=0.01)
    assert mixed.test("a", "yes", rate, threshold={"a": 0.1}).low == pytest.approx(found.low)


def test_counts_are_rows_and_copies_in_a_cluster_are_not(cohort, models):
    def low(frame, **keywords):
        models = rs.compare("y", ["a", "b"], data=frame, **keywords)
        return models.test("a", "b", "recall", threshold=CUTS).low

    assert low(cohort, count="w") == pytest.approx(low(cohort.loc[cohort.index.repeat(cohort.w)]))
    assert low(cohort.assign(w=7.5), sample_weight="w") == pytest.approx(low(cohort))
    copies = cohort.loc[cohort.index.repeat(5)].reset_index()
    assert low(copies, cluster="index") == pytest.approx(low(cohort), abs=0.01)
    assert low(copies) > low(cohort) + 0.05


@pytest.mark.parametrize(
    ("metric", "keywords"),
    [
        ("gini", {}),
        ("roc_auc", {"method": "delong"}),
        ("average_precision", {"method": "bootstrap", "resamples": 100}),
        ("recall", {"max_flagged": 100}),
    ],
)
def test_a_margin_at_the_lower_limit_is_at_the_edge(models, metric, keywords):
    plain = models.test("b", "a", metric, **keywords)
    held = models.test("b", "a", metric, margin=-plain.low, **keywords)
    assert (held.p_value, held.margin) == pytest.approx((0.025, -plain.low))
    assert (held.low, held.p_two_sided) == (plain.low, plain.p_value)


@pytest.mark.parametrize(
    ("table", "words", "status"),
    [
        ((300, 10, 8, 30), '"a" is non-inferior to "b"', 0),
        ((30, 1, 1, 3), '"a" is not shown to be non-inferior to "b"', 1),
        ((200, 2, 60, 30), '"a" is worse than "b" by more than the margin', 1),
    ],
)
def test_the_verdict_and_the_gate_tell_the_truth(table, words, status, tmp_path):
    rows = {"y": [1, 1, 1, 1, 0], "a": [0.9, 0.6, 0.2, 0.2, 0], "b": [5, 1, 3, 1, 0]}
    pd.DataFrame(rows).assign(n=[*table, 500]).to_csv(tmp_path / "t.csv", index=False)
    line = "--label y --score a --baseline b --count n --threshold a=0.5 --threshold B=3 --json "
    line += "--margin recall=0.05 --require recall.difference.low>-0.05"
    result = CliRunner().invoke(main, ["compare", str(tmp_path / "t.csv"), *line.split()])
    document = json.loads(result.stdout)
    assert (result.exit_code, words in document["verdict"]) == (status, True)
    assert [test["non_inferior"] for test in document["non_inferiority"]] == [not status]
    assert document["agreement"][0]["second_right"] == table[2]


def test_a_lucky_one_of_many_challengers_does_not_pass():
    y, old = np.arange(70) < 35, np.arange(70) < 30
    alone = rs.compare(y, {"a": old, "old": old}, baseline="old", metric="recall", margin=0.1)
    assert '"a" is non-inferior' in alone.verdict
    scores = {"a": old, "b": np.arange(70) < 20, "old": old}
    among = rs.compare(y, scores, baseline="old", metric="recall", margin=0.1)
    assert "it would pass alone" in among.verdict


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"metric": "specificity"}, "needs threshold="),
        ({"metric": "roc_auc", "threshold": 1}, "goes with"),
        ({"metric": "recall", "threshold": {"a": 1}}, 'none for "b"'),
        ({"metric": "recall", "threshold": {"c": 1}}, 'no "c"'),
        ({"metric": "recall", "threshold": 1, "max_flagged": 5}, "not both"),
        ({"margin": 5}, "between 0 and 1"),
        ({"metric": "cost", "cost_fp": 1, "cost_fn": 9, "margin": 0.1}, "no margin"),
    ],
)
def test_bad_terms_name_the_cure(models, keywords, words):
    with pytest.raises(rs.InputError, match=words):
        models.test("a", "b", **keywords)


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("old", ["b", "grade"])
def test_a_swap_set_by_hand(cohort, old, weight):
    frame = cohort.assign(w=cohort.w if weight else 1)

    def approved(name):
        running = frame.groupby(name).w.sum().cumsum()
        return frame[name] <= running.index[running * 10 >= 8 * frame.w.sum()][0]

    names = np.array([["neither", "swap_out"], ["swap_in", "both"]])
    groups = frame.assign(bad=frame.w * frame.y).groupby(
        names[approved("a") * 1, approved(old) * 1]
    )
    models = rs.compare("y", ["a", old], data=cohort, sample_weight=weight)
    swaps = pickle.loads(pickle.dumps(models.swap_set("a", old, approval=0.8)))
    table = swaps.table()
    expected = groups[["w", "bad"]].sum().loc[table["group"]]
    assert table["rows"].tolist() == expected.w.tolist()
    assert table["bad_rate"] == pytest.approx(expected.bad / expected.w)
    assert swaps.approval_rates == pytest.approx(
        {name: np.average(approved(name), weights=frame.w) for name in ("a", old)}
    )
    assert swaps.metrics()["swap_in_positives"] == expected.bad["swap_in"]
    if not weight:
        exact = stats.binomtest(expected.bad["swap_out"], expected.w["swap_out"]).proportion_ci()
        assert (table["bad_rate_low"][2], table["bad_rate_high"][2]) == pytest.approx(exact)


def test_what_a_swap_set_concludes(cohort, models):
    def verdict(first, second, approval=0.8):
        return models.swap_set(first, second, approval=approval).verdict

    assert all('"a" makes the better' in verdict(*pair) for pair in ("ab", "ba"))
    assert "ties make it approve fewer" in verdict("a", "grade")
    assert 'Nothing is swapped: "grade"' in verdict("b", "grade")
    assert "exactly the same" in verdict("a", "a")
    twins = rs.compare(cohort.y, {"a": cohort.b, "b": cohort.b + 0.1 * cohort.w})
    assert "may be noise" in twins.swap_set("a", "b", approval=0.8).verdict


def test_calibration_is_given_on_request_and_for_probabilities_only(cohort, tmp_path):
    scores = {
        "a": cohort.a,
        "tripled": expit(np.log(3 * cohort.a)),
        "b": cohort.b,
        "yes": cohort.b > 3,
    }
    models = rs.compare(cohort.y, scores)
    assert "Brier" not in repr(models)
    document = models.to_dict(calibration=True)
    assert sorted(document["not_probabilities"]) == ["b", "yes"]
    brier = document["models"]["tripled"]["calibration"]["brier"]
    assert brier == pytest.approx(brier_score_loss(cohort.y, scores["tripled"]))
    legend = [text.get_text() for text in models.plot("calibration").get_legend().get_texts()]
    assert {"a", "tripled"} <= set(legend)
    models.save(tmp_path / "page.html")
    assert "Calibration by model" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_the_journal_figure_letters_its_panels_and_names_each_cutoff(models):
    roc, calibration = models.plot(
        field="clinical", threshold=CUTS | {"grade": 2}, calibration=True
    ).axes
    assert (roc.get_title(), calibration.get_title()) == ("A", "B")
    assert "b: Cut-off ≥ 3" in [text.get_text() for text in roc.get_legend().get_texts()]


def test_a_probability_that_ranks_second_keeps_its_colour(cohort):
    models = rs.compare(cohort.y, {"marker": 9 * cohort.a, "risk": expit(cohort.b - 5)})
    roc, calibration = (models.plot(kind).get_lines() for kind in ("roc", "calibration"))
    assert calibration[0].get_color() == roc[1].get_color() != roc[0].get_color()


@pytest.mark.parametrize("lang", LANGUAGES)
def test_every_section_in_every_language(cohort, lang, tmp_path):
    terms = {"threshold": CUTS | {"grade": 2}, "margin": 0.05, "approval": 0.8}
    models = rs.compare("y", ["a", "b", "grade"], data=cohort, metric="recall", **terms)
    text = models.methods(lang=lang, field="clinical", calibration=True)
    assert all(words in text for words in ("McNemar", "Tango", "0.025", "0.05", "Brier", "MOVER"))
    models.save(tmp_path / "book.xlsx", lang=lang)
    swaps = models.swap_set("grade", "b", approval=0.8)
    assert swaps.to_dict(lang=lang)["difference"]["p_value"] is None
    assert "80.0%" in swaps.to_markdown(lang=lang, field="credit")
