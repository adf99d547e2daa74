"""Measure the intervals at chosen thresholds, and those of figures read off the ROC curve.

python benchmarks/simulate_thresholds.py --samples 300
"""

import argparse
from collections import defaultdict
from itertools import product

import numpy as np
from populations import DESIGNS, GRADE_EDGES, PREVALENCE, SHAPES, draw, population

import rarescore as rs

RULES = {
    "youden": {"maximize": "youden"},
    "f1": {"maximize": "f1"},
    "f_beta": {"maximize": "f_beta", "beta": 2},
    "mcc": {"maximize": "mcc"},
    "g_mean": {"maximize": "g_mean"},
    "cost": {"cost_fp": 5, "cost_fn": 100},
    "amounts": {"cost_fp": 5},
    "min_precision": {"min_precision": 0.2},
    "min_recall": {"min_recall": 0.8},
    "max_fpr": {"max_fpr": 0.1},
}
FREE_RATES = {"min_precision": "recall", "min_recall": "precision", "max_fpr": "recall"}
AMOUNT_SPREAD = 1.5  # of the logarithm; the mean amount is 100


def true_figures(recall, fpr, total=1.0):
    tp, fp = PREVALENCE * recall, (1 - PREVALENCE) * fpr
    return {
        "recall": recall,
        "fpr": fpr,
        "precision": tp / (tp + fp + 1e-300),
        "f1": 2 * tp / (tp + fp + PREVALENCE),
        "youden": recall - fpr,
        "cost": total * (5 * fp + 100 * (PREVALENCE - tp)),
        "saving": total * (100 * tp - 5 * fp),
    }


def true_points(model):
    """The population's own figures at each limit."""
    latent = np.r_[30, GRADE_EDGES[::-1], -30] if model.graded else np.linspace(25, -15, 40_001)
    recall, fpr = model.rates(latent)
    precision = true_figures(recall, fpr)["precision"]
    return {
        "max_fpr": recall[fpr <= 0.1].max(),
        "min_recall": precision[recall >= 0.8].max(),
        "min_precision": recall[precision >= 0.2].max(initial=0),
        "recall_at_fpr(0.1)": recall[fpr <= 0.1].max(),
        "fpr_at_recall(0.8)": fpr[recall >= 0.8].min(),
        "fpr_at_recall(0.95)": fpr[recall >= 0.95].min(),
        "equal_error_rate()": np.interp(1, recall + fpr, fpr),
    }


def evaluated(random, model, positives, design):
    """A sample whose number of positives varies, as it does when rows are drawn at random."""
    y, (scores,), keywords = draw(random, [model], 2 * positives, design)
    units = keywords.get("cluster", np.arange(len(y)))
    first_negative = units[~y].min()
    kept = np.where(y, units < random.poisson(first_negative / 2), units % 2 == 0)
    keywords = {key: value[kept] if np.ndim(value) else value for key, value in keywords.items()}
    return rs.evaluate(y[kept], scores[kept], **keywords)


def at_thresholds(random, ev, model, points, rules):
    """Each interval of each rule's point, with its name and its truth."""
    rows = ev.n_positive + ev.n_negative
    amounts = 100 * random.lognormal(-(AMOUNT_SPREAD**2) / 2, AMOUNT_SPREAD, rows)
    for rule in rules:
        keywords = RULES[rule] | ({"cost_fn": amounts} if rule == "amounts" else {})
        try:
            point = ev.choose(**keywords)
        except rs.InputError:  # no threshold reaches that precision
            continue
        if point.threshold is None:
            continue
        latent = np.r_[-30, GRADE_EDGES][point.threshold] if model.graded else point.threshold
        total = point.flagged + point.fn + point.tn
        for name, truth in true_figures(*model.rates(latent), total).items():
            if name not in ("cost", "saving") or point.cost is not None:
                yield (rule, name), point.interval(name), truth
        if rule in FREE_RATES:
            name = FREE_RATES[rule]
            yield (rule, f"{name} at the limit"), point.interval(name), points[rule]


def on_the_curve(ev, points):
    found = {
        "recall_at_fpr(0.1)": ev.recall_at_fpr(0.1),
        "fpr_at_recall(0.8)": ev.fpr_at_recall(0.8),
        "fpr_at_recall(0.95)": ev.fpr_at_recall(0.95),
        "equal_error_rate()": ev.equal_error_rate(),
    }
    return [((name, ""), interval, points[name]) for name, interval in found.items()]


def measured(random, model, positives, design, options):
    """For each interval: how often each limit is wrong, and its width over the ideal."""
    seen, points = defaultdict(list), true_points(model)
    rules = [rule for rule in options.rules if rule in RULES]
    for _ in range(options.samples):
        ev = evaluated(random, model, positives, design)
        found = [*at_thresholds(random, ev, model, points, rules)]
        found += on_the_curve(ev, points) if "curve" in options.rules else []
        for name, interval, truth in found:
            seen[name].append(np.array([interval.low, interval.high, interval.estimate]) - truth)
    for name, rows in seen.items():
        low, high, error = np.array(rows).T
        width = np.mean(high - low) / (3.92 * error.std() + 1e-12)
        yield name, (np.mean(low > 1e-9), np.mean(high < -1e-9), width, len(rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=300)
    parser.add_argument("--rules", nargs="+", default=[*RULES, "curve"])
    parser.add_argument("--shapes", nargs="+", default=SHAPES)
    parser.add_argument("--designs", nargs="+", default=DESIGNS[:1])
    parser.add_argument("--positives", nargs="+", type=int, default=[35, 150])
    parser.add_argument("--auc", nargs="+", type=float, default=[0.85])
    options = parser.parse_args()
    random, cells = np.random.default_rng(0), defaultdict(list)
    for shape, auc, positives, design in product(
        options.shapes, options.auc, options.positives, options.designs
    ):
        for name, cell in measured(random, population(shape, auc), positives, design, options):
            cells[name].append(cell)
    print(f"{'':38}coverage: mean worst   low too high: mean worst   high too low   width")
    for name, rows in cells.items():
        low, high, width, count = np.array(rows).T
        low, high, width = (each[count >= options.samples / 2] for each in (low, high, width))
        if len(low):
            covered = 1 - low - high
            print(
                f"{' '.join(name):46}{covered.mean():6.1%} {covered.min():6.1%}"
                f"{low.mean():19.1%} {low.max():6.1%}{high.mean():8.1%} {high.max():6.1%}"
                f"{np.median(width):8.2f}"
            )


if __name__ == "__main__":
    main()
