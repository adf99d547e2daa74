"""Measure the paired tests at stated thresholds, non-inferiority, and the swap set.

python benchmarks/simulate_paired.py --samples 1000
"""

import argparse
from functools import cache
from itertools import product

import numpy as np
from populations import DESIGNS, draw, population
from scipy.special import ndtri
from scipy.stats import multinomial

import rarescore as rs

EVENTS, MARGIN, APPROVAL = 35, 0.1, 0.8
MODEL = population("normal", 0.85)


@cache
def interval_of(first_only, second_only):
    counts = [first_only, second_only, EVENTS - first_only - second_only, 1]
    models = rs.compare([1, 1, 1, 0], {"a": [1, 0, 1, 0], "b": [0, 1, 1, 0]}, count=counts)
    found = models.test("a", "b", "recall", threshold=1)
    return found.low, found.high


def every_table():
    """With independent rows the chances are summed exactly, over every table of 35 events."""
    tables = [(b, c) for b, c in product(range(EVENTS + 1), repeat=2) if b + c <= EVENTS]
    low, high = np.array([interval_of(*table) for table in tables]).T
    counts = [(b, c, EVENTS - b - c) for b, c in tables]
    print("difference  least coverage  most often wholly above it  mean")
    for gap in 0, 0.05, 0.1, 0.15, 0.2:
        cells = [(q, q + gap, 1 - 2 * q - gap) for q in np.linspace(0.001, 0.3, 60)]
        chances = np.array([multinomial.pmf(counts, EVENTS, each) for each in cells])
        covered, above = chances @ ((low <= -gap) & (-gap <= high)), chances @ (low > -gap)
        print(f"{-gap:10.2f}  {covered.min():14.1%}  {above.max():26.1%}  {above.mean():.1%}")


def threshold_for(recall):
    return MODEL.shift - ndtri(recall)


def one_sample(random, design):
    y, scores, keywords = draw(random, [MODEL, MODEL], EVENTS, design)
    models = rs.compare(y, dict(zip("ab", scores, strict=True)), **keywords)
    usual, strict = threshold_for(0.7), threshold_for(0.7 - MARGIN)
    apart = {"a": strict, "b": usual}
    recall = models.test("a", "b", "recall", threshold=apart, margin=MARGIN)
    specificity = models.test("a", "b", "specificity", threshold=apart)
    cleared = MODEL.rates(usual)[1] - MODEL.rates(strict)[1]
    swaps = models.swap_set("a", "b", approval=APPROVAL)
    return {
        "recall alarms": models.test("a", "b", "recall", threshold=usual).p_value < 0.05,
        "specificity alarms": models.test("a", "b", "specificity", threshold=usual).p_value < 0.05,
        "passes at margin": recall.non_inferior,
        "recall covered": recall.low <= -MARGIN <= recall.high,
        "specificity covered": specificity.low <= cleared <= specificity.high,
        "swap alarms": swaps.difference.p_value < 0.05,
    }


def ranking_margin(random, design):
    """The first model's ROC AUC is lower by exactly the margin."""
    y, scores, keywords = draw(random, [population("normal", 0.8), MODEL], EVENTS, design)
    models = rs.compare(y, dict(zip("ab", scores, strict=True)), **keywords)
    return {"AUC passes at margin": models.test("a", "b", "roc_auc", margin=0.05).non_inferior}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--designs", nargs="*", default=DESIGNS)
    options = parser.parse_args()
    every_table()
    for design in options.designs:
        random = np.random.default_rng(DESIGNS.index(design))
        found = [
            one_sample(random, design) | ranking_margin(random, design)
            for _ in range(options.samples)
        ]
        shares = (f"{key} {np.mean([each[key] for each in found]):.1%}" for key in found[0])
        print(f"{design}: {', '.join(shares)}", flush=True)


if __name__ == "__main__":
    main()
