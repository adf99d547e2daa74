"""Measure how often the grave findings appear on sound data, and on data with a planted fault.

python benchmarks/simulate_findings.py --samples 400
"""

import argparse

import numpy as np
from scipy.special import expit, logit

import rarescore as rs

GRAVE = {
    "miscalibrated", "perfect_separation", "looks_like_confidence", "saturated_scores",
    "few_sampled_negatives", "tail_shift", "weak_segment",
}  # fmt: skip


def drawn(random, positives, prevalence=0.05, shift=1.8):
    """Labels and their true log odds."""
    truth = random.random(round(positives / prevalence)) < prevalence
    noise = random.normal(size=len(truth))
    return truth, shift * (noise + shift * truth) - shift**2 / 2 + logit(prevalence)


def has_alarm(document):
    return any(finding["code"] in GRAVE for finding in document["findings"])


def model(random, positives, segments=0, *, error=0.0, weighted=False, clustered=False):
    """`error` is added to the log odds. Segments are months."""
    truth, odds = drawn(random, positives)
    design = {"sample_weight": random.lognormal(0, 1, len(truth))} if weighted else {}
    if clustered:  # each customer is seen four times
        truth, odds = np.repeat(truth, 4), np.repeat(odds, 4)
        design["cluster"] = np.arange(len(truth)) // 4
    ev = rs.evaluate(truth, expit(odds + error), **design)
    by = ev.by(months(random, truth, segments), per="month") if segments else None
    return has_alarm(ev.to_dict(calibration=True, by=by))


def months(random, truth, count):
    return (np.datetime64("2020-01") + random.integers(0, count, len(truth))).astype("M8[D]")


def broken_month(random, positives, loss):
    truth, odds = drawn(random, positives)
    dates = months(random, truth, 12)
    parts = rs.evaluate(truth, odds - loss * (truth & (dates == dates.min()))).by(
        dates, per="month"
    )
    return any(finding.values.get("segment") == "2020-01" for finding in parts.findings)


def drift(random, rows, kept=1.0):
    """Only the share `kept` of the top hundredth stays there."""
    reference, current = random.normal(size=(2, rows))
    current[(current > 2.326) & (random.random(rows) > kept)] = 2
    result = rs.stability(reference, current)
    return result.shift in ("moderate", "large") or has_alarm(result.to_dict())


def classes(random, count):
    truth = random.integers(0, count, 60 * count)
    scores = random.normal(size=(len(truth), count)) + 1.5 * np.eye(count)[truth]
    return any(each.code in GRAVE for each in rs.evaluate_multiclass(truth, scores).findings)


CASES = {
    "Sound: 30 positives": lambda random: model(random, 30),
    "Sound: 500 positives": lambda random: model(random, 500),
    "Sound: weighted": lambda random: model(random, 300, weighted=True),
    "Sound: clustered": lambda random: model(random, 100, clustered=True),
    "Sound: 4 months": lambda random: model(random, 200, 4),
    "Sound: 12 months": lambda random: model(random, 600, 12),
    "Sound: 50 months": lambda random: model(random, 1500, 50),
    "Sound: 20 classes": lambda random: classes(random, 20),
    "Sound: drift, 100 rows": lambda random: drift(random, 100),
    "Sound: drift, 5,000 rows": lambda random: drift(random, 5000),
    "Planted: odds 0.6 times too low, 500 positives": lambda r: model(r, 500, error=np.log(0.6)),
    "Planted: a month at ROC AUC 0.6, 50 positives": lambda random: broken_month(random, 600, 2.6),
    "Planted: top 1% cut to a quarter, 5,000 rows": lambda random: drift(random, 5000, 0.25),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=400)
    samples = parser.parse_args().samples
    for name, case in CASES.items():
        share = np.mean([case(np.random.default_rng([1, seed])) for seed in range(samples)])
        print(f"| {name} | {share:.1%} |", flush=True)
