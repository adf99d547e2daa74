"""Intervals, tests and promises where rows were sampled, priced or clustered."""

import numpy as np
import pytest
import simulation
from oracles import scored
from scipy.special import ndtr
from scipy.stats import beta, gamma

import rarescore as rs
from rarescore.measures.confusion import RATES

Y, SCORES = scored(3000)


def limits(interval):
    return interval.low, interval.high


def holds(interval, truth):
    return interval.low <= truth <= interval.high


def width_over_ideal(intervals):
    ideal = 3.92 * np.std([each.estimate for each in intervals])
    return np.mean([each.high - each.low for each in intervals]) / ideal


@pytest.fixture
def alerts():
    """1,000 alerts, of which 100 are positive, and 250 negatives that each stand for 200."""
    scores = np.arange(1250)
    y = (scores >= 250) & (scores % 10 == 0)
    return rs.evaluate(y, scores, sample_weight=np.where(scores >= 250, 1, 200))


def test_a_missed_positive_weighs_as_the_rows_around_it(alerts):
    odds = beta.ppf(0.025, 100, 1) / beta.isf(0.025, 1, 100)
    assert limits(alerts.at(250).interval("recall")) == pytest.approx((odds / (odds + 200), 1))
    with pytest.raises(rs.InputError, match="cannot support"):
        alerts.choose(min_recall=0.8, confidence=0.95)


def test_precision_among_fully_labelled_alerts_is_exactly_binomial(alerts):
    expected = beta.ppf(0.025, 100, 901), beta.isf(0.025, 101, 900)
    assert limits(alerts.at(250).interval("precision")) == pytest.approx(expected)


def test_sampling_the_negatives_alone_leaves_a_missed_positive_light():
    plain = rs.evaluate(Y, SCORES)
    sampled = rs.evaluate(Y, SCORES, sample_weight=np.where(Y, 1, 50))
    for metric in "roc_auc", "ks":
        assert limits(sampled.interval(metric)) == pytest.approx(limits(plain.interval(metric)))
    recalls = [limits(ev.at(0.2).interval("recall")) for ev in (sampled, plain)]
    assert recalls[0] == pytest.approx(recalls[1])


@pytest.mark.parametrize("design", ["by score", "by another score", "amounts", "7 sites"])
def test_rates_calibration_and_costs_hold(design):
    found = simulation.rates(100, design, 100, 2.5) | simulation.others(100, design, 40)
    assert np.mean([found[rate,] for rate in RATES]) >= 0.93
    assert min(found.values()) >= (0.9,)


def test_a_sample_with_no_heavy_positive_does_not_flatter_average_precision():
    found = simulation.intervals(300, "by score", 100, "unequal variance", 0.7)
    assert found["average_precision", "default"][0] >= 0.93


def test_a_real_gap_is_found_where_labels_were_sampled_by_score():
    assert simulation.tests(40, "by score", 500, "normal", (0.95, 0.87), 0.7)["verdict",] >= (0.9,)


def test_promises_hold_where_large_amounts_are_harder_to_find(random):
    broken = []
    for _ in range(200):
        y, size = np.arange(4000) < 400, random.normal(size=4000)
        scores = random.normal(size=4000) + y * (1.8 - 0.4 * size)
        ev = rs.evaluate(y, scores, sample_weight=np.exp(1.5 * size))
        try:
            threshold = ev.choose(min_recall=0.8, confidence=0.95).threshold
        except rs.InputError:
            continue
        broken.append(ndtr((1.8 - 0.4 * 1.5 - threshold) / 1.16**0.5) < 0.8)
    assert len(broken) >= 50
    assert sum(broken) <= 0.06 * 200


def test_the_upper_limit_of_a_cost_is_fay_and_feuers(random):
    amounts = np.where(Y, random.lognormal(4, 1.5, len(Y)), np.nan)
    dearest, missed = np.nanmax(amounts), amounts[(Y == 1) & (SCORES < 0.02)]
    mean, variance = missed.sum() + dearest, missed @ missed + dearest**2
    interval = rs.evaluate(Y, SCORES).at(0.02, cost_fp=0, cost_fn=amounts).interval("cost")
    assert missed.max() < dearest
    assert interval.high == pytest.approx(gamma.isf(0.025, mean**2 / variance, 0, variance / mean))


def test_a_saving_holds_with_few_positives_and_skewed_amounts():
    assert simulation.others(200, "plain", 20)["saving",] >= (0.93,)


@pytest.mark.parametrize("free", [0, np.zeros(len(Y))])
def test_free_false_alarms_do_not_collapse_a_clustered_saving(free, random):
    amounts = random.lognormal(4, 0.7, len(Y))
    points = (
        rs.evaluate(Y, SCORES, cluster=cluster).at(0.2, cost_fp=free, cost_fn=amounts)
        for cluster in (None, np.arange(len(Y)))
    )
    rows, clusters = (limits(point.interval("saving")) for point in points)
    assert clusters == pytest.approx(rows, rel=0.03)


def test_seven_large_clusters_give_useful_intervals(random):
    found = {"roc_auc": [], "ks": [], "recall": []}
    for _ in range(200):
        y = random.random(3000) < 0.1
        ev = rs.evaluate(y, random.normal(size=3000) + 1.5 * y, cluster=np.arange(3000) % 7)
        for name, intervals in found.items():
            intervals.append((ev.at(1) if name == "recall" else ev).interval(name))
    truths = ndtr(1.5 / 2**0.5), 2 * ndtr(0.75) - 1, ndtr(0.5)
    for intervals, truth in zip(found.values(), truths, strict=True):
        assert np.mean([holds(each, truth) for each in intervals]) >= 0.93
        assert width_over_ideal(intervals) <= 1.5
    assert min(each.low for each in found["ks"]) > 0.2


@pytest.mark.parametrize("count", [1, 2])
def test_one_or_two_clusters_are_not_taken_for_much_evidence(count):
    plain, few = rs.evaluate(Y, SCORES), rs.evaluate(Y, SCORES, cluster=np.arange(len(Y)) % count)
    assert few.interval().low < plain.interval().low
    assert few.at(0.2).interval("recall").low < plain.at(0.2).interval("recall").low


def two_visits(random, gap, sign):
    """150 customers in each of two segments, whose errors are alike or opposite."""
    y, own = np.arange(150) < 50, 0.9 * random.normal(size=150)
    scores = np.r_[y + own, y * (1 + gap) + sign * own] + 0.43 * random.normal(size=300)
    ev = rs.evaluate(np.tile(y, 2), scores, cluster=np.tile(np.arange(150), 2))
    return ev.by(np.repeat([0, 1], 150)), y, scores


@pytest.mark.parametrize(("gap", "sign", "least", "most"), [(0.4, 1, 0.75, 1), (0, -1, 0, 0.06)])
def test_segments_that_share_clusters_are_compared_within_them(gap, sign, least, most, random):
    p_values = [two_visits(random, gap, sign)[0].test(0, 1).p_value for _ in range(200)]
    assert least <= np.mean(np.less(p_values, 0.05)) <= most


def test_delong_between_segments_of_the_same_customers_is_the_paired_test(random):
    segments, y, scores = two_visits(random, 0.4, 1)
    paired = rs.compare(y, {0: scores[:150], 1: scores[150:]}).test(0, 1, method="delong")
    assert segments.test(0, 1, method="delong").statistic == pytest.approx(paired.statistic, 0.02)


def test_three_clusters_that_line_up_by_luck_do_not_part_equal_segments(random):
    alarms = 0
    for _ in range(200):
        y, site = random.random(2000) < 0.15, random.integers(3, size=2000)
        scores = random.normal(size=2000) + y * random.normal(1.4, 0.4, 3)[site]
        segments = rs.evaluate(y, scores, cluster=site).by(random.integers(2, size=2000))
        alarms += segments.test(0, 1, "average_precision").p_value < 0.05
    assert alarms <= 0.06 * 200
