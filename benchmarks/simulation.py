"""Measure how often intervals hold, how wide they are, and how tests err and detect.

python benchmarks/simulation.py [--samples 1000] [--only intervals] [--detail] [--processes 1]
"""

import argparse
import zlib
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np
from populations import (
    DESIGNS,
    HELD_OUT_SHAPES,
    PREVALENCE,
    SHAPES,
    draw,
    expected_weight,
    population,
)
from scipy.special import expit, logit

import rarescore as rs
from rarescore.measures.confusion import RATES, Confusion

FIGURES = ("roc_auc", "average_precision", "pr_auc", "ks")
TESTED = ("roc_auc", "average_precision", "ks")
AUCS = (0.7, 0.9, 0.98)
RIVALS = (("roc_auc", "delong"), ("roc_auc", "bootstrap"), ("average_precision", "bootstrap"))
RULES = {"min_precision": 0.3, "min_recall": 0.8, "max_fpr": 0.05}


def samples(count, *arguments, **keywords):
    random = np.random.default_rng(zlib.crc32(repr((arguments, keywords)).encode()))
    return (draw(random, *arguments, **keywords) for _ in range(count))


def true_counts(model, threshold):
    tpr, fpr = model.rates(np.asarray(threshold, float))
    return Confusion.of(PREVALENCE * tpr, (1 - PREVALENCE) * fpr, PREVALENCE, 1 - PREVALENCE)


def held(intervals, truth):
    return np.mean([each.low <= truth <= each.high for each in intervals if each.low == each.low])


def intervals(count, design, positives, shape, auc, rivals=RIVALS):
    """For each figure and method, the coverage, and the width over 3.92 true deviations."""
    model, found = population(shape, auc), defaultdict(list)
    methods = [(figure, None) for figure in FIGURES] + list(rivals if design == "plain" else ())
    for y, (scores,), keywords in samples(count, [model], positives, design):
        ev = rs.evaluate(y, scores, **keywords)
        for figure, method in methods:
            found[figure, method].append(ev.interval(figure, method=method, resamples=200))
    truth = model.truth(PREVALENCE)
    return {
        (figure, method or "default"): (
            held(each, truth[figure]),
            np.mean([one.high - one.low for one in each])
            / (3.92 * np.std([one.estimate for one in each])),
        )
        for (figure, method), each in found.items()
    }


def rates(count, design, positives, threshold):
    """The coverage of each rate at a fixed threshold, and of the curves' bands."""
    model, found = population("normal", 0.9), defaultdict(list)
    truth = true_counts(model, threshold)
    on_curves = defaultdict(list)
    for y, (scores,), keywords in samples(count, [model], positives, design):
        point = rs.evaluate(y, scores, **keywords).at(threshold)
        for rate in RATES:
            found[rate].append(point.interval(rate))
        for kind, x, value in (
            ("roc", truth.fpr, truth.recall),
            ("pr", truth.recall, truth.precision),
        ):
            grid, low, high = point.outline().plots[kind]().items[0][1].limits
            on_curves[kind].append(np.interp(x, grid, low) <= value <= np.interp(x, grid, high))
    coverage = {(rate,): (held(found[rate], getattr(truth, rate)),) for rate in RATES}
    return coverage | {(f"{kind} band",): (np.mean(each),) for kind, each in on_curves.items()}


def others(count, design, positives):
    """The coverage of partial AUC, a gains band, calibration, and money at log-normal amounts."""
    model, found = population("normal", 0.9), defaultdict(list)
    random, edges = np.random.default_rng(positives), np.linspace(9, -7, 16_001)
    curve, at_one = true_counts(model, edges), true_counts(model, 1.0)

    def chance(scores):
        return expit(logit(PREVALENCE) + model.shift * (scores - model.shift / 2))

    mean_amount, chances = 100 * np.exp(1.5**2 / 2), chance(edges[1:])
    truth = {
        "partial_auc": np.interp(np.linspace(0, 0.1, 2001), curve.fpr, curve.recall).mean() * 0.1,
        "lowest band": 1 - at_one.npv,
        "brier": np.diff(curve.flagged) @ (chances * (1 - chances)),
        "slope": 1,
        "in_the_large": 0,
        "cost": mean_amount * at_one.fn + 5 * at_one.fp,
        "saving": mean_amount * at_one.tp - 5 * at_one.fp,
    }
    for y, (scores,), keywords in samples(count, [model], positives, design):
        ev, threshold = rs.evaluate(y, chance(scores), **keywords), chance(1.0)
        found["partial_auc"].append(ev.analysis.partial_auc_interval(0.1, False, 0.95))
        bands = ev.gains([threshold])
        limits = (bands[name][-1] for name in ("rate", "rate_low", "rate_high"))
        found["lowest band"].append(rs.Interval(*limits, 0.95, "gains"))
        calibration = ev.calibration(1)
        for name in "brier", "slope", "in_the_large":
            found[name].append(calibration.interval(name))
        point = ev.at(threshold, cost_fp=5, cost_fn=100 * random.lognormal(0, 1.5, len(y)))
        for name in "cost", "saving":
            each_row = partial(np.multiply, 1 / expected_weight(positives, design))
            found[name].append(point.interval(name).rescaled(each_row))
    return {(name,): (held(each, truth[name]),) for name, each in found.items()}


def tests(count, design, positives, shape, aucs, correlation):
    """How often each test calls the two models different."""
    models, found = [population(shape, auc) for auc in aucs], defaultdict(list)
    for y, scores, keywords in samples(count, models, positives, design, correlation):
        pair = rs.compare(y, dict(zip("ab", scores, strict=True)), **keywords)
        table = pair.tests()
        for metric, p_value in zip(table["metric"], table["p_value"], strict=True):
            found[metric].append(p_value < 0.05)
        found["verdict"].append(any(table["better"]))
        blind = rs.compare(y, dict(zip("ab", scores, strict=True))) if keywords else pair
        found["plain DeLong"].append(blind.test("a", "b", method="delong").p_value < 0.05)
    return {(metric,): (np.mean(each),) for metric, each in found.items()}


def guarantees(count, design, positives, shape, auc):
    """How often a promised limit is broken in the population, and how often one is promised."""
    model, found = population(shape, auc), defaultdict(list)
    for y, (scores,), keywords in samples(count, [model], positives, design):
        ev = rs.evaluate(y, scores, **keywords)
        for rule, target in RULES.items():
            try:
                truth = true_counts(model, ev.choose(**{rule: target}, confidence=0.95).threshold)
            except rs.InputError:
                found[rule].append((False, False))
                continue
            rate = getattr(truth, rule.partition("_")[2])
            found[rule].append((rate > target if rule == "max_fpr" else rate < target, True))
    return {(rule,): tuple(np.mean(each, axis=0)) for rule, each in found.items()}


# The study, its cells, how many leading settings a line of the summary keeps, and its columns.
STUDIES = {
    "intervals": (intervals, product(DESIGNS, (20, 100), SHAPES, AUCS), 2, ("coverage", "width")),
    "held-out intervals": (
        partial(intervals, rivals=()),
        product(DESIGNS, (20, 100), HELD_OUT_SHAPES, (0.8, 0.95)),
        2,
        ("coverage", "width"),
    ),
    "rates": (rates, product(DESIGNS, (20, 100), (0.9, 2.5)), 1, ("coverage",)),
    "others": (others, product(DESIGNS, (20, 100)), 1, ("coverage",)),
    "false alarms": (
        tests,
        product(DESIGNS, (30,), SHAPES, ((0.75, 0.75), (0.95, 0.95)), (0, 0.8)),
        2,
        ("called different",),
    ),
    "held-out false alarms": (
        tests,
        product(DESIGNS, (60,), HELD_OUT_SHAPES, ((0.85, 0.85),), (0.5,)),
        1,
        ("called different",),
    ),
    "power": (
        tests,
        product(("plain",), (60,), ("normal",), ((0.95, 0.87),), (0, 0.3, 0.6)),
        5,
        ("found",),
    ),
    "guarantees": (
        guarantees,
        product(DESIGNS, (40, 200), ("normal", "unequal variance"), (0.85, 0.97)),
        1,
        ("broken", "promised"),
    ),
    "held-out guarantees": (
        guarantees,
        product(DESIGNS, (200,), HELD_OUT_SHAPES, (0.92,)),
        1,
        ("broken", "promised"),
    ),
}


def run_cell(study, count, cell):
    return study(count, *cell)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--only", choices=STUDIES, action="append")
    parser.add_argument("--detail", action="store_true", help="a line for every cell")
    parser.add_argument("--processes", type=int, help="by default, one for each core")
    arguments = parser.parse_args()
    for name in arguments.only or STUDIES:
        study, grid, kept, columns = STUDIES[name]
        cells, lines = list(grid), defaultdict(list)
        with ProcessPoolExecutor(arguments.processes) as pool:
            for cell, result in zip(
                cells, pool.map(partial(run_cell, study, arguments.samples), cells), strict=True
            ):
                for key, values in result.items():
                    lines[(*cell[: None if arguments.detail else kept], *key)].append(values)
        print(f"\n{name}: least, mean and most over the cells, of {' and '.join(columns)}")
        for key, values in lines.items():
            spans = (
                f"{min(each):.3f} {np.mean(each):.3f} {max(each):.3f}"
                for each in zip(*values, strict=True)
            )
            print(f"  {', '.join(map(str, key)):64}", " | ".join(spans), flush=True)


if __name__ == "__main__":
    main()
