"""A quick slice of benchmarks/simulation.py. Few samples, so the cells are pooled."""

import numpy as np
import pytest
import simulation
from populations import DESIGNS, SHAPES, population
from scipy.stats import beta

import rarescore as rs


def pooled(results, key):
    return np.mean([result[key] for result in results], axis=0)


@pytest.mark.parametrize("design", DESIGNS)
def test_default_intervals_hold_at_twenty_positives(design):
    results = [
        simulation.intervals(40, design, 20, shape, auc, ())
        for shape in SHAPES
        for auc in (0.7, 0.98)
    ]
    for figure in simulation.FIGURES:
        assert pooled(results, (figure, "default"))[0] >= 0.93, figure


def test_they_are_not_needlessly_wide_at_a_hundred():
    results = [simulation.intervals(150, "plain", 100, shape, 0.9, ()) for shape in SHAPES]
    assert (
        np.mean([pooled(results, (figure, "default"))[1] for figure in simulation.FIGURES]) <= 1.2
    )


def test_the_lower_limit_of_ks_allows_for_its_overshoot():
    assert simulation.intervals(800, "plain", 100, "normal", 0.7, ())["ks", "default"][0] >= 0.93


def test_sampled_negatives_leave_the_top_of_the_curve_in_doubt():
    result = simulation.intervals(200, "prevalence", 100, "graded", 0.98)
    assert result["average_precision", "default"][0] >= 0.93


@pytest.mark.parametrize("design", DESIGNS)
def test_equal_models_are_seldom_called_different(design):
    results = [simulation.tests(80, design, 30, shape, (0.95, 0.95), 0.8) for shape in SHAPES]
    for metric in (*simulation.TESTED, "verdict"):
        assert pooled(results, (metric,)) <= 0.06, metric


def test_a_real_gap_is_found():
    result = simulation.tests(200, "plain", 60, "normal", (0.95, 0.87), 0.5)
    assert min(result[metric,][0] for metric in simulation.TESTED) >= 0.8


def test_rates_and_bands_hold():
    results = [simulation.rates(200, design, 20, 1.5) for design in DESIGNS]
    for key in results[0]:
        assert pooled(results, key) >= 0.93, key


def test_promised_limits_are_kept():
    results = [simulation.guarantees(100, design, 60, "normal", 0.97) for design in DESIGNS]
    for rule in simulation.RULES:
        broken, promised = pooled(results, (rule,))
        assert broken <= 0.05
        assert promised >= 0.6


def test_a_promise_gives_up_little_more_than_the_binomial_bound():
    kept = []
    for y, (scores,), _ in simulation.samples(10, [population("normal", 0.97)], 300):
        ev, curve = rs.evaluate(y, scores), np.sort(scores[y])[::-1]
        tp, fp = np.arange(1, 301), (scores[~y] >= curve[:, None]).sum(axis=1)
        by_fpr = tp[beta.ppf(0.95, fp + 1, 15_000 - fp) <= 0.01].max()
        by_recall = tp[beta.ppf(0.05, tp, 301 - tp) >= 0.9].min()
        by_precision = tp[beta.ppf(0.05, tp, fp + 1) >= 0.7].max()
        assert ev.choose(max_fpr=0.01, confidence=0.95).tp == by_fpr
        assert ev.choose(min_recall=0.9, confidence=0.95).tp >= by_recall
        assert ev.choose(min_recall=0.9, confidence=0.95).tp <= by_recall + 2
        kept.append(ev.choose(min_precision=0.7, confidence=0.95).tp / by_precision)
    assert np.mean(kept) >= 0.97
    assert max(kept) <= 1


def test_precision_just_under_the_target_everywhere_is_seldom_promised():
    random, promised = np.random.default_rng(0), 0
    for _ in range(200):
        ev = rs.evaluate(random.random(3000) < 0.495, random.random(3000))
        try:
            promised += bool(ev.choose(min_precision=0.5, confidence=0.95))
        except rs.InputError:
            continue
    assert promised <= 10


@pytest.mark.parametrize("design", ["plain", "clusters"])
def test_out_of_sample_figures_remove_the_flattery(design):
    model, errors = population("normal", 0.85), []
    grid = np.linspace(0, 4, 401)
    best, inside = grid[simulation.true_counts(model, grid).f1.argmax()], 0
    for y, (scores,), keywords in simulation.samples(60, [model], 30, design):
        point = rs.evaluate(y, scores, **keywords).choose(maximize="f1")
        truth, found = simulation.true_counts(model, point.threshold).f1, point.validation
        errors.append([point.f1 - truth, found["out_of_sample"]["f1"] - truth])
        inside += found["threshold_low"] <= best <= found["threshold_high"]
    in_sample, out_of_sample = np.mean(errors, axis=0)
    assert abs(out_of_sample) < in_sample / 2
    assert inside >= 45
