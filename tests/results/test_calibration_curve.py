import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import scored
from scipy.special import expit
from scipy.stats import beta, chi2
from sklearn.isotonic import IsotonicRegression

import rarescore as rs

Y, SCORES = scored(3000)
WEIGHTS = np.arange(len(Y)) % 4 * 0.7


def check_against_scikit_learn(found, y, scores, weights):
    y, scores, weights = (np.asarray(each, float)[weights > 0] for each in (y, scores, weights))
    fitted = IsotonicRegression().fit_transform(scores, y, sample_weight=weights)
    curve = found.curve
    step = curve["score_max"].searchsorted(scores)
    assert curve["observed"][step] == pytest.approx(fitted)
    assert (np.diff(curve["observed"]) > 0).all()
    assert curve["score_min"].tolist() == pd.Series(scores).groupby(step).min().tolist()
    assert curve["score_max"].tolist() == pd.Series(scores).groupby(step).max().tolist()
    assert curve["rows"] == pytest.approx(np.bincount(step, weights))
    own, best, flat = (
        np.average((y - risks) ** 2, weights=weights)
        for risks in (scores, fitted, np.average(y, weights=weights))
    )
    parts = found.miscalibration, found.discrimination, found.uncertainty
    assert parts == pytest.approx((own - best, flat - best, flat))
    if weights @ scores:
        assert found.oe_ratio == pytest.approx(weights @ y / (weights @ scores))
    assert (curve["observed_low"] <= curve["observed"]).all()
    assert (curve["observed"] <= curve["observed_high"]).all()


@pytest.mark.parametrize("scores", [SCORES, SCORES.round(2), 1 - SCORES, SCORES.astype("f4")])
def test_the_curve_and_the_parts_equal_scikit_learn(scores, path):
    found = rs.evaluate(Y, scores, sample_weight=WEIGHTS, prevalence=0.02).calibration()
    factor = 49 * WEIGHTS[Y == 1].sum() / WEIGHTS[Y == 0].sum()
    check_against_scikit_learn(found, Y, scores, WEIGHTS * np.where(Y, 1, factor))


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 8), st.integers(0, 3)), max_size=30))
def test_any_small_counted_table_equals_scikit_learn(rows):
    y, eighths, counts = np.array([(0, 4, 1), (1, 5, 1), *rows]).T
    found = rs.evaluate(y, eighths / 8, count=counts).calibration()
    check_against_scikit_learn(found, y, eighths / 8, counts)
    expanded = rs.evaluate(y.repeat(counts), eighths.repeat(counts) / 8).calibration()
    assert found.metrics() == pytest.approx(expanded.metrics(), nan_ok=True, rel=1e-4, abs=1e-6)
    assert found.curve["observed_high"] == pytest.approx(expanded.curve["observed_high"])


def test_one_heavy_score_can_pool_a_long_rising_run():
    risks, positives = np.linspace(0.1, 0.9, 200), np.r_[10**6, 2:201]
    found = rs.from_counts(risks, positives=positives, negatives=np.full(200, 50)).calibration()
    assert len(found.curve) == 1
    assert found.discrimination == pytest.approx(0)


def test_the_parts_equal_model_diagnostics():
    """From decompose(y, risks, scoring_function=SquaredError()) in model-diagnostics."""
    risks = np.arange(1, 41) / 50
    found = rs.evaluate(np.arange(40) ** 2 % 37 < np.arange(40), risks).calibration()
    parts = found.miscalibration, found.discrimination, found.uncertainty
    assert parts == pytest.approx((0.0505858974, 0.1411858974, 0.25))


def test_observed_over_expected_has_poisson_limits_where_positives_are_rare():
    found = rs.from_counts([1e-4, 2e-4], positives=[15, 25], count=[10**5] * 2).calibration()
    interval, exact = found.interval("oe_ratio"), chi2.ppf([0.025, 0.975], [80, 82]) / 2 / 30
    assert interval.estimate == pytest.approx(40 / 30)
    assert (interval.low, interval.high) == pytest.approx(exact, rel=0.01)


def test_a_grade_without_positives_keeps_its_own_upper_limit():
    ev = rs.from_counts([1e-4, 0.2], positives=[0, 20], count=[10**4, 100])
    assert ev.calibration().curve["observed_high"][0] == pytest.approx(beta.ppf(0.99, 1, 10**4))


def test_copies_within_clusters_add_no_certainty():
    def widths(**keywords):
        found = rs.evaluate(Y.repeat(4), SCORES.repeat(4), **keywords).calibration()
        ratio, curve = found.interval("oe_ratio"), found.curve
        return np.r_[
            ratio.high - ratio.low, np.mean(curve["observed_high"] - curve["observed_low"])
        ]

    alone = widths(sample_weight=np.tile([1, 0, 0, 0], len(Y)))
    assert widths(cluster=np.arange(len(Y)).repeat(4)) == pytest.approx(alone, rel=0.06)
    assert (widths() < 0.7 * alone).all()


def test_the_band_holds_a_true_curve_that_is_not_the_diagonal(random):
    held = []
    for _ in range(60):
        risks = expit(random.normal(-3, 1.5, 1500))
        curve = rs.evaluate(random.random(1500) < risks / 2, risks).calibration().curve
        step = curve.to_dicts()[curve["score_max"].searchsorted(0.2)]
        held.append([step["observed_low"] <= rate <= step["observed_high"] for rate in (0.1, 0.3)])
    true, false = np.mean(held, axis=0)
    assert true >= 0.93
    assert false < 0.5


def test_scores_that_expect_nothing_have_an_infinite_ratio():
    found = rs.evaluate([0, 1, 0], [0.0] * 3).calibration()
    assert found.to_dict()["oe_ratio"] == "Infinity"


def test_every_output_has_the_new_figures():
    found = rs.evaluate(Y, SCORES).calibration()
    document, metrics = found.to_dict(), pickle.loads(pickle.dumps(found)).metrics()
    for name in ("oe_ratio", "miscalibration", "discrimination", "uncertainty"):
        assert document[name] == metrics[name] == getattr(found, name)
    assert metrics["oe_ratio_low"] == document["intervals"]["oe_ratio"]["low"] < found.oe_ratio
    assert document["curve"] == found.curve.to_dicts()
    assert "Miscalibration" in repr(found)
    assert "isotonic regression" in found.methods(field="clinical")
    with pytest.raises(rs.InputError, match="no intervals"):
        found.interval("miscalibration")


def test_a_rare_class_is_drawn_on_log_axes_with_its_whole_curve():
    from matplotlib.figure import Figure

    found = rs.evaluate(*scored(20_000, 0.003)).calibration()
    ax = found.plot("calibration", ax=Figure().subplots())
    (line,) = (each for each in ax.lines if each.get_label() == "Isotonic fit")
    assert ax.get_xscale() == ax.get_yscale() == "log"
    assert line.get_ydata()[2::2] == pytest.approx(found.curve["observed"][1:])
    assert ax.get_xlim()[0] < min(line.get_xdata()) < max(line.get_xdata()) < ax.get_xlim()[1]
