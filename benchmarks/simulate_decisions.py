"""Coverage of value recall, case recall, likelihood ratios and a review band's zones, and how
often a carried point is wrongly said to have broken its promise.

docs/methods/thresholds.md has the table.
"""

import argparse
from collections import defaultdict

import numpy as np
from scipy.special import ndtr

import rarescore as rs

SHIFT, NEGATIVES_EACH, BLOCK, REVIEW = 2.0, 20, 2.0, 1.0
DESIGNS = ("plain", "weights", "by score", "clusters", "dear ones hide", "only positives' amounts")


def draw(random, positives, negatives, design):
    """A customer has one to three rows, of one class. Only under "clusters" are they alike."""
    sizes = random.integers(1, 4, (positives + negatives) // 2)
    customer = np.repeat(np.arange(len(sizes)), sizes)
    units = customer if design == "clusters" else np.arange(len(customer))
    y = units < max(random.binomial(units[-1] + 1, positives / (positives + negatives)), 1)
    alike = 0.6 * (design == "clusters")

    def normal():
        shared = random.normal(size=len(sizes))[customer]
        return alike**0.5 * shared + (1 - alike) ** 0.5 * random.normal(size=len(y))

    noise, tie = normal(), -0.4 * (design == "dear ones hide")
    amount = np.exp(4 + y + 1.5 * (tie * noise + (1 - tie**2) ** 0.5 * normal()))
    if design == "only positives' amounts":
        amount[~y] = np.nan
    weight = random.lognormal(0, 0.7, len(sizes))[customer]
    rows = {"y": y, "score": noise + SHIFT * y, "amount": amount, "customer": customer, "w": weight}
    if design != "by score":
        return rows
    rows["w"] = np.where(rows["score"] < 1.5, 4.0, 1.0)  # a quarter of the low scores are labelled
    kept = (random.random(len(y)) * rows["w"] < 1) | (np.arange(len(y)) == 0)
    return {name: column[kept] for name, column in rows.items()}


def truth(design):
    """The population's figures at a threshold. Case recall is read off a million customers."""
    rows = draw(np.random.default_rng(1), 2_000_000, 0, design)
    starts = np.flatnonzero(np.diff(rows["customer"], prepend=-1))
    tops = np.sort(np.maximum.reduceat(rows["score"], starts))
    # Weighting a normal score by a log-normal amount moves its mean by their covariance.
    by_value = SHIFT - 0.4 * 1.5 * (design == "dear ones hide")
    return lambda cut: {
        "value_recall": ndtr(by_value - cut),
        "case_recall": 1 - tops.searchsorted(cut) / len(tops),
        "lr_positive": ndtr(SHIFT - cut) / ndtr(-cut),
        "lr_negative": ndtr(cut - SHIFT) / ndtr(cut),
    }


def zones_held(ev, review, block):
    edges = np.array([np.inf, block.threshold, review, -np.inf])
    caught, alarms = np.diff(ndtr(SHIFT - edges)), np.diff(ndtr(-edges))
    mixed = caught + NEGATIVES_EACH * alarms
    true = {"capture": caught, "negative_share": alarms, "rate": caught / mixed}
    true["share"] = mixed / (1 + NEGATIVES_EACH)
    table = ev.review_band(review, block).table()
    return {
        f"{zone} {name}": not (
            table[f"{name}_low"][at] > value or value > table[f"{name}_high"][at]
        )
        for name, values in true.items()
        for at, (zone, value) in enumerate(zip(table["zone"], values, strict=True))
    }


def cell(design, positives, samples):
    random, true_at, found = np.random.default_rng(positives), truth(design), defaultdict(list)
    keywords = {"weights": {"sample_weight": "w"}, "clusters": {"cluster": "customer"}}
    keywords["by score"], errors, widths = keywords["weights"], [], []
    for _ in range(samples):
        rows = draw(random, positives, NEGATIVES_EACH * positives, design)
        ev = rs.evaluate("y", "score", data=rows, **keywords.get(design, {}))
        points = {
            "fixed": ev.at(BLOCK),
            "F1": ev.choose("f1"),
            "cost": ev.choose(cost_fp=100, cost_fn="amount"),
        }
        for rule, point in points.items():
            if point.threshold is None:
                continue
            intervals = {name: point.interval(name) for name in ("lr_positive", "lr_negative")}
            intervals["value_recall"] = point.value_recall("amount")
            intervals["case_recall"] = point.case_recall("customer")
            true = true_at(point.threshold)
            if design == "by score":  # rows that were left out may be what catches a case
                del true["case_recall"]
            if rule == "fixed":
                errors.append(intervals["value_recall"].estimate - true["value_recall"])
                widths.append(intervals["value_recall"].high - intervals["value_recall"].low)
            for name, value in true.items():
                missed = intervals[name].low > value or value > intervals[name].high
                found[name, rule].append(not missed)
            if rule != "cost" and point.threshold > REVIEW:
                for name, held in zones_held(ev, REVIEW, point).items():
                    found["zones", rule, name].append(held)
    width = np.mean(widths) / 3.92 / np.std(errors)
    print(f"{design}, {positives} positives: value recall's width is {width:.2f}", flush=True)
    return {key: np.mean(held) for key, held in found.items()}


def false_alarms(positives, samples):
    """The later rows meet the target exactly, which is where a false alarm is likeliest."""
    random, broken = np.random.default_rng(0), []
    y = np.arange(positives * (1 + NEGATIVES_EACH)) < positives
    for _ in range(samples):
        point = rs.evaluate(y, random.normal(SHIFT * y)).choose(min_recall=0.5)
        later = rs.evaluate(y, random.normal(point.threshold * y))
        broken.append(later.at(point).promise["status"] == "broken")
    return np.mean(broken)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--positives", type=int, nargs="+", default=[10, 40, 200])
    parser.add_argument("--designs", nargs="+", default=DESIGNS, choices=DESIGNS)
    given, pooled = parser.parse_args(), defaultdict(dict)
    for design in given.designs:
        for positives in given.positives:
            for key, held in cell(design, positives, given.samples).items():
                pooled[key[:2]][design, positives, *key[2:]] = held
    for (name, rule), cells in sorted(pooled.items()):
        worst, mean = min(cells, key=cells.get), np.mean([*cells.values()])
        print(f"| {name} | {rule} | {mean:.1%} | {cells[worst]:.1%} | {worst}")
    for positives in given.positives:
        print(
            f"Wrongly broken, {positives} positives: {false_alarms(positives, given.samples):.1%}"
        )


if __name__ == "__main__":
    main()
