import numpy as np
import pytest
from oracles import scored
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, log_loss

import rarescore as rs

Y, SCORES = scored(3000)


@pytest.mark.parametrize(
    ("shift", "slope"), [(0, 1), (3, 1), (-9, 0.3), (2, 4), (0, -1), (0, 0.01)]
)
def test_figures_equal_scikit_learn(shift, slope, path):
    scores = expit(shift + slope * logit(SCORES))
    weights = 1 + np.arange(len(Y)) % 3
    found = rs.evaluate(Y, scores, sample_weight=weights, prevalence=0.02).calibration()
    weights = weights * np.where(Y, 1, 49 * weights[Y == 1].sum() / weights[Y == 0].sum())
    fit = LogisticRegression(C=1e15, solver="newton-cholesky", tol=1e-12)
    fit.fit(logit(scores)[:, None], Y, weights)
    offset = brentq(lambda a: weights @ (Y - expit(a + logit(scores))), -30, 30)
    assert found.brier == pytest.approx(brier_score_loss(Y, scores, sample_weight=weights))
    assert found.log_loss == pytest.approx(log_loss(Y, scores, sample_weight=weights))
    assert (found.intercept, found.slope) == pytest.approx((fit.intercept_[0], fit.coef_[0, 0]))
    assert found.in_the_large == pytest.approx(offset)
    assert found.table["rows"] @ found.table["expected"] == pytest.approx(weights @ scores)


def test_grades_get_a_row_each():
    grades = np.maximum(SCORES.round(1), 0.01)
    grades[7] = 0.055
    table = rs.evaluate(Y, grades).calibration().table
    assert table["expected"] == pytest.approx(np.unique(grades))
    assert table["observed"] == pytest.approx(
        [Y[grades == each].mean() for each in np.unique(grades)]
    )


def test_certainty_on_the_wrong_class():
    found = rs.evaluate([1, 0, 1, 0], [0.0, 0.2, 0.9, 0.0]).calibration()
    assert found.log_loss == np.inf
    assert [(each.code, each.values) for each in found.findings] == [
        ("infinite_log_loss", {"rows": 1})
    ]
    assert found.to_dict()["log_loss"] == "Infinity"


def test_certainty_on_the_right_class_changes_no_fit():
    found = rs.evaluate(np.r_[Y, 0, 1], np.r_[SCORES, 0, 1]).calibration()
    assert found.slope == pytest.approx(rs.evaluate(Y, SCORES).calibration().slope)


@pytest.mark.parametrize("scores", [[0.1, 0.2, 0.7, 0.9], [0.9, 0.7, 0.2, 0.1], [0.3] * 4])
def test_there_is_no_slope_where_no_best_one_exists(scores):
    assert np.isnan(rs.evaluate([0, 0, 1, 1], scores).calibration().slope)


@pytest.mark.parametrize(
    ("ev", "cause", "reason"),
    [
        (rs.evaluate(Y, logit(SCORES)), "between 0 and 1", "not_probabilities"),
        (rs.evaluate(Y, 1 - SCORES, direction="lower"), 'direction="lower"', "direction_lower"),
    ],
)
def test_other_scores_are_refused_and_left_out(ev, cause, reason):
    for call in ev.calibration, ev.net_benefit:
        with pytest.raises(rs.InputError, match=cause):
            call()
    assert ev.to_dict(calibration=True)["left_out"] == {"calibration": reason}


def test_net_benefit_keeps_the_order_given():
    table = rs.evaluate(Y, SCORES).net_benefit([0.3, 0, 0.1, 0.999])
    for row in table.to_dicts():
        worth = np.where(Y, 1, -row["threshold"] / (1 - row["threshold"]))
        assert row["model"] == pytest.approx((worth * (row["threshold"] <= SCORES)).mean())
        assert row["treat_all"] == pytest.approx(worth.mean())
    assert table["threshold"].tolist() == [0.3, 0, 0.1, 0.999]


def test_an_edge_at_one_ends_the_scale_and_adds_no_bin():
    ev = rs.evaluate([0, 0, 1, 0, 1, 1], [0, 0.2, 0.4, 0.5, 0.9, 1])
    assert ev.calibration([0, 0.5, 1]).table["rows"].tolist() == [3, 3]
    assert ev.gains([0, 0.5, 1])["rows"].tolist() == [3, 3]
    assert len(ev.calibration().table) == 6


@pytest.mark.parametrize("prevalence", [None, 0.001])
@pytest.mark.parametrize(
    "reported",
    [
        lambda p: p,
        lambda p: p.astype(np.float32),
        lambda p: p.round(2).clip(0.01, 0.99),
        lambda p: p**30,
        lambda p: 1 - (1 - p) * 1e-6,
        lambda p: 0.3 + p / 20,
    ],
    ids=["true", "float32", "tied", "far too small", "near 1", "narrow"],
)
def test_errors_from_the_grid_are_those_from_the_rows(reported, prevalence, random, monkeypatch):
    from rarescore.uncertainty import calibration

    risks = 1 / (1 + np.exp(4 - 1.5 * random.normal(size=calibration.ON_THE_GRID_FROM)))
    y = random.random(len(risks)) < risks

    def widths():
        cal = rs.evaluate(y, reported(risks), prevalence=prevalence).calibration()
        each = map(cal.interval, ["brier", "log_loss", "slope", "intercept", "oe_ratio"])
        return [interval.high - interval.low for interval in each]

    on_the_grid = widths()
    monkeypatch.setattr(calibration, "ON_THE_GRID_FROM", np.inf)
    assert on_the_grid != widths() or len(np.unique(reported(risks))) < 100
    assert on_the_grid == pytest.approx(widths(), rel=1e-4)
