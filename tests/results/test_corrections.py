from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from oracles import scored
from scipy.special import expit, logit
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

import rarescore as rs

Y, SCORES = scored(3000)
INFLATED = expit(2 * logit(SCORES) + 6)
SHIFT = partial(rs.correct_probabilities, trained_at=0.5, prevalence=0.002)
FIT = rs.evaluate(Y, INFLATED).calibration().correct
each_correction = pytest.mark.parametrize("correct", [SHIFT, FIT], ids=["shift", "fit"])


@pytest.mark.parametrize(("trained_at", "prevalence"), [(0.5, 0.002), (0.2, 0.2), (0.01, 0.7)])
def test_the_shift_gives_the_posterior_of_bayes_rule(trained_at, prevalence):
    x = np.linspace(-6, 6, 50)

    def posterior(prior):
        return prior * norm.pdf(x, 1) / (prior * norm.pdf(x, 1) + (1 - prior) * norm.pdf(x))

    found = rs.correct_probabilities(
        posterior(trained_at), trained_at=trained_at, prevalence=prevalence
    )
    assert found == pytest.approx(posterior(prevalence), rel=1e-10)


def test_the_fit_predicts_as_a_logistic_regression_does():
    model = LogisticRegression(C=1e15, solver="newton-cholesky", tol=1e-12)
    new = np.linspace(0.01, 0.99, 20)
    expected = model.fit(logit(INFLATED)[:, None], Y).predict_proba(logit(new)[:, None])
    assert FIT(new) == pytest.approx(expected[:, 1])


@pytest.mark.parametrize(
    "options", [{}, {"prevalence": 0.001}, {"count": 1 + np.arange(3000) % 3}], ids=list
)
def test_corrected_scores_are_calibrated_and_rank_as_before(options):
    before = rs.evaluate(Y, INFLATED, **options)
    after = rs.evaluate(Y, before.calibration().correct(INFLATED), **options)
    assert "miscalibrated" in [finding.code for finding in before.findings]
    assert "miscalibrated" not in [finding.code for finding in after.findings]
    fit = after.calibration()
    assert (fit.intercept, fit.slope) == pytest.approx((0, 1), abs=1e-6)
    assert after.roc_auc == before.roc_auc


@each_correction
def test_the_ends_stay_and_the_input_is_left_alone(correct):
    scores = np.array([0, 1e-300, 0.5, 1 - 2**-53, 1])
    found = correct(scores)
    assert (found[0], found[-1]) == (0, 1)
    assert (np.diff(found) > 0).all()
    assert scores.tolist() == [0, 1e-300, 0.5, 1 - 2**-53, 1]


@each_correction
def test_containers_keep_their_kind(correct):
    values = [0.25, 0.5, 0.75]
    expected, series = correct(values).tolist(), pd.Series(values, [7, 3, 5], name="risk")
    for given in series, series.to_frame(), series.astype("Float32"):
        pd.testing.assert_series_equal(correct(given), pd.Series(expected, [7, 3, 5], name="risk"))
    assert correct(pl.Series("risk", values)).equals(pl.Series("risk", expected), check_names=True)
    for given in pa.array(values), np.float16(values), np.c_[values], pd.Index(values):
        assert correct(given).tolist() == expected
    assert correct(0.5) == correct(np.float32(0.5)) == correct(np.array(0.5)) == expected[1]
    assert correct([]).shape == (0,)


@each_correction
@pytest.mark.parametrize(
    ("scores", "cause"),
    [
        (np.array([[0.9, 0.1]]), r"predict_proba\(X\)\[:, 1\]"),
        (pd.DataFrame({"fraud": [0.1], "genuine": [0.9]}), "two columns"),
        ([[0.9, 0.1], [0.8, 0.2]], "two columns"),
        (np.full((4, 3), 1 / 3), "one value a row"),
        ([0.1, None, np.nan], "in 2 rows, the first at position 1"),
        ([-2.5, 0.5], "run from -2.5 to 0.5"),
        ([0.5, 1.00001], "to 1.00001"),
        (["high"], "not numbers"),
    ],
)
def test_other_scores_are_refused(correct, scores, cause):
    with pytest.raises(rs.InputError, match=cause):
        correct(scores)


@pytest.mark.parametrize("keyword", ["trained_at", "prevalence"])
@pytest.mark.parametrize("share", [0, 1, 50, np.nan, None, "balanced"])
def test_shares_lie_between_zero_and_one(keyword, share):
    with pytest.raises(rs.InputError, match=keyword):
        SHIFT([0.5], **{keyword: share})


@pytest.mark.parametrize(
    ("scores", "cause"),
    [
        ([0.1, 0.2, 0.7, 0.9], "separates the classes"),
        ([0.3] * 4, "all alike"),
        ([0.1, 0.6, 0, 0.9], "Clip the scores"),
        ([0.9, 0.3, 0.4, 0.1], "undo the ranking"),
    ],
)
def test_only_a_rising_fit_corrects(scores, cause):
    with pytest.raises(rs.InputError, match=cause):
        rs.evaluate([0, 0, 1, 1], scores).calibration().correct([0.5])


@pytest.mark.parametrize("lang", ["en", "zh-TW", "zh-CN"])
def test_the_finding_names_the_corrections(lang, tmp_path):
    rs.evaluate(Y, INFLATED).save(tmp_path / "report.md", lang=lang)
    text = (tmp_path / "report.md").read_text(encoding="utf-8").replace("\\", "")
    assert "calibration().correct()" in text
    assert "correct_probabilities()" in text
