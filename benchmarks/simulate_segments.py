"""False alarms and power of the tests of rates between segments, and of shifted features.

python benchmarks/simulate_segments.py [rates] [features] [--runs N]
"""

import argparse

import numpy as np

import rarescore as rs

RATES = ("recall", "precision", "fpr", "f1", "mcc", "lift", "lr_positive")
DESIGNS = ("plain", "weights", "clusters", "both")


def two_segments(random, design, positives, gap=0.0):
    """Clusters have rows in both segments, and in unequal numbers. Low negatives are sampled."""
    rows = 40 * positives
    cluster = random.integers(rows // 20, size=rows)
    shared = 0.7 * (design in ("clusters", "both"))
    risk, level, side = random.normal(size=(3, rows // 20))[:, cluster] * shared
    own = (1 - shared**2) ** 0.5
    y = risk + own * random.normal(size=rows) > 1.645
    segment = side / 2 + random.normal(size=rows) > 0
    score = (1.5 - gap * segment) * y + level + own * random.normal(size=rows)
    weight = np.ones(rows)
    if design in ("weights", "both"):
        weight = np.where(y, 1, 2) * np.where(score < 1, 2, 1)
    kept = random.random(rows) < 1 / weight
    keywords = {"cluster": cluster[kept]} if shared else {}
    keywords |= {"sample_weight": weight[kept]} if weight.max() > 1 else {}
    return rs.evaluate(y[kept], score[kept], **keywords).by(segment[kept], threshold=1.2)


def rejections(segments, rates):
    for rate in rates:
        try:
            yield segments.test(False, True, rate).p_value < 0.05
        except rs.InputError:  # undefined in a segment
            yield False


def rates(random, runs):
    print("Design | Positives a segment |", " | ".join(RATES), "| Power for recall")
    for design in DESIGNS:
        for positives in 25, 200:
            alarms = [
                list(rejections(two_segments(random, design, positives), RATES))
                for _ in range(runs)
            ]
            found = [
                next(rejections(two_segments(random, design, positives, gap=0.5), ["recall"]))
                for _ in range(runs // 2)
            ]
            shares = [*np.mean(alarms, axis=0), np.mean(found)]
            print(design, positives, *(f"{share:.1%}" for share in shares), sep=" | ", flush=True)


def table(random, design, rows, move=0.0):
    """Half of the features belong to the cluster, where there are clusters, and half to the row."""
    cluster = random.integers(rows // 10, size=rows)
    shared = cluster if design in ("clusters", "both") else np.arange(rows)
    columns = {"score": random.random(rows), "cluster": cluster}
    columns["weight"] = random.lognormal(size=rows)
    for name, places in ("own", np.arange(rows)), ("shared", shared):
        number = np.where(random.random(rows) < 0.02, np.nan, random.normal(size=rows))
        columns |= {
            f"{name} number": number[places] + move * (name == "own"),
            f"{name} zeros": np.maximum(random.normal(-1, size=rows), 0)[places],
            f"{name} flag": (random.random(rows) < 0.01)[places],
            f"{name} region": random.choice(list("abcde"), rows)[places],
            f"{name} shop": np.minimum(random.zipf(1.5, rows), 200).astype(str)[places],
        }
    return columns


def shifts(random, design, sizes, move):
    tables = table(random, design, sizes[0]), table(random, design, sizes[1], move)
    return rs.stability(
        *tables,
        score="score",
        features=list(tables[0])[3:],
        sample_weight="weight" if design in ("weights", "both") else None,
        cluster="cluster" if design in ("clusters", "both") else None,
    ).features


def features(random, runs):
    print("Design | Rows | Any of 10 rejected | Any called shifted | A move of 0.5 SD is called")
    for design in DESIGNS:
        for sizes in (200, 200), (5000, 300), (2000, 2000):
            steady = [shifts(random, design, sizes, 0.0) for _ in range(runs)]
            moved = [shifts(random, design, sizes, 0.5) for _ in range(runs // 5)]
            shares = (
                np.mean([each.p_adjusted.min() < 0.05 for each in steady]),
                np.mean([bool(called(each)) for each in steady]),
                np.mean(["own number" in called(each) for each in moved]),
            )
            print(design, sizes, *(f"{share:.1%}" for share in shares), sep=" | ", flush=True)


def called(found):
    return [row["feature"] for row in found if row["shift"] in ("moderate", "large")]


if __name__ == "__main__":
    studies = {"rates": rates, "features": features}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(studies))
    parser.add_argument("--runs", type=int, default=500)
    given = parser.parse_args()
    for name in given.studies:
        studies[name](np.random.default_rng(0), given.runs)
