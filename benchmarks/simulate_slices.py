"""Measure weak_slices: its false alarms, its power and its intervals.

python benchmarks/simulate_slices.py alarms --samples 200
python benchmarks/simulate_slices.py power --samples 100
"""

import argparse

import numpy as np
from scipy.special import ndtri

import rarescore as rs

SHARES = np.array([0.4, 0.25, 0.15, 0.1, 0.05, 0.05])


def separation(auc):
    return np.sqrt(2) * ndtri(auc)


def features(random, rows):
    income = random.lognormal(size=rows)
    return {
        "country": np.array(list("ABCDEF"))[random.choice(6, rows, p=SHARES)],
        "channel": np.array(["web", "shop"])[random.integers(2, size=rows)],
        "is_new": random.random(rows) < 0.3,
        "age": random.integers(18, 82, rows),
        "income": np.where(random.random(rows) < 0.1, np.nan, income),
    }


def labels(random, positives, risk):
    """So many positives, each row's odds of being one growing as exp(risk)."""
    return np.argsort(np.argsort(-risk - random.logistic(size=len(risk)))) < positives


def sound(random, positives, design):
    """Labels, scores, columns and options, with every slice ranked equally well."""
    copies = 3 if design == "clusters" else 1
    positives //= copies
    rows = positives * (2 if design == "balanced" else 20)
    columns, options = features(random, rows), {}
    risk = 1.5 * (columns["country"] == "C") - 1.5 * columns["is_new"] + columns["age"] / 40
    risk *= design in ("prevalence", "shifted", "balanced")
    y = labels(random, positives, risk)
    scores = random.normal(size=rows) + separation(0.99 if design == "AUC 0.99" else 0.9) * y
    if design == "shifted":
        scores += risk / separation(0.9)  # the scores of a calibrated model
    elif design == "ties":
        scores = np.digitize(scores, [0, 1, 2])
    elif design == "hard positives":
        scores = random.normal(size=rows) + 6 * (y & (random.random(rows) < 0.8))
    elif design == "weights":
        options["sample_weight"] = random.lognormal(size=rows)
    elif design.startswith("sampled"):  # low scores were kept one time in ten
        weights = np.where((scores < 0.5) & (~y | (design == "sampled")), 10.0, 1.0)
        kept = random.random(rows) < 1 / weights
        y, scores, options["sample_weight"] = y[kept], scores[kept], weights[kept]
        columns = {name: column[kept] for name, column in columns.items()}
    elif design == "clusters":
        own = options["cluster"] = np.arange(rows).repeat(copies)
        y, scores = y[own], scores[own] + random.normal(0, 0.2, len(own))
        columns = {name: column[own] for name, column in columns.items()}
    elif design.endswith("sites"):  # each has a country, and its own skill with old and new rows
        site = options["cluster"] = random.integers(int(design.split()[0]), size=rows)
        scores += y * random.normal(0, 0.7, (site.max() + 1, 2))[site, 1 * columns["is_new"]]
        columns["country"] = columns["country"][site]
    elif design == "200 categories":
        columns["shop"] = (200 * random.random(rows) ** 3).astype(int).astype(str)
    return y, scores, columns, options


DESIGNS = (
    "plain", "prevalence", "shifted", "balanced", "ties", "AUC 0.99", "hard positives", "weights",
    "sampled", "sampled negatives", "clusters", "10 sites", "40 sites", "200 categories",
)  # fmt: skip


def alarms(random, samples):
    sizes = 30, 150, 800
    print(f"Any slice reported, for ROC AUC and then recall, with {sizes} positives")
    for design in DESIGNS:
        rates = np.zeros((2, len(sizes)))
        for place, positives in enumerate(sizes):
            for _ in range(samples):
                y, scores, columns, options = sound(random, positives, design)
                ev = rs.evaluate(y, scores, **options)
                rates[0, place] += len(ev.weak_slices(columns)) > 0
                if design != "shifted":  # where recall truly differs
                    rates[1, place] += len(ev.weak_slices(columns, threshold=1.0)) > 0
        measured = rates[0] if design == "shifted" else rates.ravel()
        print(f"| {design} |", " | ".join(f"{rate:.1%}" for rate in measured / samples), flush=True)


def planted(random, positives, auc, design):
    """Whether the pair leads, is in the first three, has company, and lies within its interval."""
    rows = 20 * positives
    columns, options = features(random, rows), {}
    y = labels(random, positives, np.zeros(rows))
    is_weak = (columns["country"] == "B") & (columns["channel"] == "web")
    scores = random.normal(size=rows) + y * separation(np.where(is_weak, auc, 0.9))
    if design == "weights":
        options["sample_weight"] = random.lognormal(size=rows)
    elif design.endswith("clusters"):
        options["cluster"] = random.integers(int(design.split()[0]), size=rows)
    elif design == "20 columns":
        for more in range(3):
            columns |= {f"{name} {more}": own for name, own in features(random, rows).items()}
    table = rs.evaluate(y, scores, **options).weak_slices(columns).table()
    is_pair = table["slice"] == "country = B and channel = web"
    if not is_pair.any():
        return 0, 0, len(table) > 0, len(table) > 1, np.nan, np.nan
    row = table.to_dicts()[is_pair.argmax()]
    holds = row["value_low"] <= auc <= row["value_high"]
    return is_pair[0], is_pair[:3].any(), 1, len(table) > 1, holds, row["value"]


def power(random, samples):
    print("Positives, AUC, design: first, in three, any, several, interval holds, mean value")
    for case in (
        (800, 0.6, "plain"), (800, 0.6, "20 columns"), (800, 0.6, "weights"),
        (800, 0.6, "500 clusters"), (800, 0.6, "40 clusters"), (800, 0.6, "20 clusters"),
        (800, 0.75, "plain"), (800, 0.8, "plain"), (200, 0.6, "plain"), (100, 0.5, "plain"),
        (800, 0.6, "10 clusters"),
    ):  # fmt: skip
        found = np.nanmean([planted(random, *case) for _ in range(samples)], axis=0)
        print(*case, found.round(3), flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (alarms, power)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--samples", type=int, default=100)
    arguments = parser.parse_args()
    parts[arguments.part](np.random.default_rng(0), arguments.samples)
