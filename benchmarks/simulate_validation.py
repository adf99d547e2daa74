"""False alarms and power of the test against a stated value, and the strategy table's coverage.

Run `python benchmarks/simulate_validation.py [DRAWS]`. It exits with 1 if a target is missed by
more than the simulation's own noise.
"""

import sys
from collections import defaultdict

import numpy as np
from populations import PREVALENCE, draw, population

import rarescore as rs

METRICS = ("roc_auc", "ks", "average_precision", "pr_auc")
DESIGNS = ("plain", "weights", "clusters")
POPULATIONS = (("normal", 0.8), ("graded", 0.8), ("partly undetectable", 0.9))
MOST_FALSE_ALARMS, LEAST_COVERAGE = 0.06, 0.93


def evaluations(model, positives, design, draws):
    random = np.random.default_rng([positives, DESIGNS.index(design)])
    for _ in range(draws):
        y, (scores,), keywords = draw(random, [model], positives, design)
        yield rs.evaluate(y, scores, **keywords)


def rejects(ev, metric, value, alternative):
    """The limits agree with the p-value, and cost a thirtieth as much."""
    interval = ev.interval(metric, level=0.95 if alternative == "two-sided" else 0.9)
    is_below, is_above = interval.high < value, interval.low > value
    return {"less": is_below, "greater": is_above}.get(alternative, is_below or is_above)


def false_alarms(draws):
    """By metric and alternative, the rate in each setting."""
    rates = defaultdict(dict)
    for shape, auc in POPULATIONS:
        model = population(shape, auc)
        truth = model.truth(PREVALENCE)
        for design in DESIGNS:
            for positives in 5, 20, 100:
                alarms = defaultdict(int)
                for ev in evaluations(model, positives, design, draws):
                    for metric in METRICS:
                        for side in "less", "greater", "two-sided":
                            alarms[metric, side] += rejects(ev, metric, truth[metric], side)
                for key, count in alarms.items():
                    rates[key][shape, design, positives] = count / draws
    return rates


def power(draws):
    for gini in 0.55, 0.5, 0.4:
        model, found = population("normal", (1 + gini) / 2), []
        for positives in 20, 100, 500:
            each = evaluations(model, positives, "plain", draws)
            p_values = [ev.test("gini", against=0.6, alternative="less").p_value for ev in each]
            found.append(f"{np.mean(np.less(p_values, 0.05)):.0%} of {positives} positives")
        print(f"Power where Gini fell from 0.6 to {gini}:", ", ".join(found), flush=True)


def strategy_coverage(draws):
    """Of the bad rate among the approved, at cut-offs that each sample places for itself."""
    model, rates = population("normal", 0.8), {}
    for design in DESIGNS:
        for positives in 5, 20, 100:
            held = []
            for ev in evaluations(model, positives, design, draws):
                table = ev.strategy(approval=[0.5, 0.8, 0.95])
                tpr, fpr = model.rates(table["threshold"])
                bads, goods = PREVALENCE * (1 - tpr), (1 - PREVALENCE) * (1 - fpr)
                truth = bads / (bads + goods)
                held.append((table["bad_rate_low"] <= truth) & (truth <= table["bad_rate_high"]))
            rates[design, positives] = float(np.mean(held, axis=0)[:-1].min())
    return rates


def main(draws=1000):
    noise, misses = 2.5 * (0.06 * 0.94 / draws) ** 0.5, 0
    for (metric, side), rates in false_alarms(draws).items():
        worst, mean = max(rates, key=rates.get), np.mean(list(rates.values()))
        misses += rates[worst] > MOST_FALSE_ALARMS + noise
        print(f"{metric}, {side}: mean {mean:.1%}, worst {rates[worst]:.1%} at {worst}", flush=True)
    power(draws // 2)
    rates = strategy_coverage(draws // 2)
    worst = min(rates, key=rates.get)
    print(f"Bad rate of the approved: least coverage {rates[worst]:.1%} at {worst}")
    return int(misses > 0 or rates[worst] < LEAST_COVERAGE - noise)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
