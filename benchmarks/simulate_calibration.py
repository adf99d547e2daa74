"""Measure the coverage of the calibration band and of observed over expected, and the grade tests.

python benchmarks/simulate_calibration.py --samples 1000
"""

import argparse

import numpy as np
from scipy.special import expit, logit, ndtri

import rarescore as rs
from rarescore.analysis.calibration_grades import grade_rows
from rarescore.tally.planner import run

DESIGNS = ("plain", "sharp", "weighted", "sampled", "prevalence", "clustered", "30 clusters")
PREVALENCE = 0.05
# The band is checked at the scores that leave these shares of the positives below them.
PLACES = np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])


def shift_of(design):
    return 3.5 if design == "sharp" else 1.5


def risk_at(marker, shift):
    return expit(shift * marker - shift**2 / 2 + logit(PREVALENCE))


def drawn(random, positives, design):
    """Labels, their true probabilities, and the keywords that describe the sampling."""
    rows, shift, keywords = round(positives / PREVALENCE), shift_of(design), {}
    truth = random.random(rows) < PREVALENCE
    if design in ("sampled", "prevalence"):  # one negative in five is kept
        truth = truth[truth | (random.random(rows) < 0.2)]
        weights = {"sample_weight": np.where(truth, 1, 5)}
        keywords = weights if design == "sampled" else {"prevalence": PREVALENCE}
    risks = risk_at(random.normal(shift * truth), shift)
    if design == "weighted":
        keywords = {"sample_weight": random.lognormal(0, 1, rows)}
    if design == "clustered":  # each customer is seen one to seven times
        cluster = np.arange(rows).repeat(random.integers(1, 8, rows))
        truth, risks, keywords = truth[cluster], risks[cluster], {"cluster": cluster}
    if design == "30 clusters":  # defaults move together in a period: Vasicek, correlation 0.1
        cluster = random.integers(0, 30, rows)
        assets = 0.1**0.5 * random.normal(size=30)[cluster] + 0.9**0.5 * random.normal(size=rows)
        truth, keywords = assets < ndtri(risks), {"cluster": cluster}
    return truth, risks, keywords


def one_sample(random, positives, design):
    truth, risks, keywords = drawn(random, positives, design)
    while not truth.any():
        truth, risks, keywords = drawn(random, positives, design)
    ev = rs.evaluate(truth, risks, **keywords)
    cal = ev.calibration(grade=np.digitize(risks, np.geomspace(0.002, 0.5, 9)))
    curve, ratio, table = cal.curve, cal.interval("oe_ratio"), cal.table
    places = risk_at(shift_of(design) + ndtri(PLACES), shift_of(design))
    scores = np.column_stack([curve["score_min"], curve["score_max"]]).ravel()
    low, high = (
        np.interp(places, scores, curve[f"observed_{side}"].repeat(2), *beyond)
        for side, beyond in (("low", (0, None)), ("high", (None, 1)))
    )
    return (
        [ratio.low <= 1 <= ratio.high],
        (low <= places) & (places <= high),
        *(
            np.isin(range(10), table["grade"][table[p] < 0.05])
            for p in ("p_binomial", "p_jeffreys")
        ),
        ["red" in table["light"]],
    )


def understated(random, expected, factor):
    """Whether the fifth of ten grades is red, where its true rate is `factor` times the stated."""
    stated = np.geomspace(0.001, 0.2, 10)
    count = np.full(10, round(expected / stated[4]))
    defaults = random.binomial(count, stated * np.where(np.arange(10) == 4, factor, 1))
    sample = rs.from_counts(stated, positives=defaults, count=count).analysis.sample
    return run(grade_rows(sample, np.arange(10)))[4].light == "red"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--positives", type=int, nargs="+", default=[5, 20, 200])
    parser.add_argument("--designs", nargs="+", choices=DESIGNS, default=DESIGNS)
    given, random = parser.parse_args(), np.random.default_rng(1)
    print("design, positives: O/E, band at its worst; binomial, Jeffreys at their worst; any red")
    for design in given.designs:
        for positives in given.positives:
            found = [one_sample(random, positives, design) for _ in range(given.samples)]
            means = [np.mean(each, axis=0) for each in zip(*found, strict=True)]
            worst = [*map(min, means[:2]), *map(max, means[2:])]
            shares = " ".join(f"{share:6.1%}" for share in worst)
            print(f"{design:12}{positives:5} {shares}", flush=True)
    for expected, factor in (5, 3), (20, 2), (100, 1.4):
        power = np.mean([understated(random, expected, factor) for _ in range(given.samples)])
        print(f"a grade that expects {expected} and is {factor} times too low: red in {power:.0%}")


if __name__ == "__main__":
    main()
