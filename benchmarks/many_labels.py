"""Measure evaluate_multilabel: the labels that it names, and its macro intervals.

python benchmarks/many_labels.py findings --samples 100
python benchmarks/many_labels.py intervals --samples 200
"""

import argparse

import numpy as np
from scipy.special import ndtr, ndtri

import rarescore as rs


def drawn(random, rows, positives, aucs, *, shared=0.0, cluster_size=1):
    """Binormal labels. `shared` is how much of their truth and noise they have in common.

    A cluster repeats one row, which is as alike as its rows can be.
    """
    shape = rows, len(aucs)
    chances = np.where(
        random.random(shape) < shared, random.random((rows, 1)), random.random(shape)
    )
    truth = chances < np.divide(positives, rows)
    noise = shared**0.5 * random.normal(size=(rows, 1))
    noise = noise + (1 - shared) ** 0.5 * random.normal(size=shape)
    scores = noise + truth * 2**0.5 * ndtri(aucs)
    return truth.repeat(cluster_size, 0), scores.repeat(cluster_size, 0)


def true_average_precision(prevalence, auc):
    recall = (np.arange(4000) + 0.5) / 4000
    false = ndtr(ndtri(recall) - 2**0.5 * ndtri(auc)) * (1 - prevalence)
    return np.mean(recall * prevalence / (recall * prevalence + false))


def named(result):
    table = result.table()
    return set(table.label[np.isin(table.note, ["reversed", "no_signal"])].tolist())


def naming(random, aucs, planted, labels=500, rows=3000):
    """Whether a sound label is named, and whether each planted (ROC AUC, positives) is."""
    own, sizes = np.array(planted).reshape(-1, 2).T
    aucs = np.r_[own, random.uniform(*aucs, labels - len(own))]
    positives = np.r_[sizes, np.geomspace(2, 100, labels - len(own))]
    found = named(rs.evaluate_multilabel(*drawn(random, rows, positives, aucs)))
    return [max(found, default=-1) >= len(own), *(place in found for place in range(len(own)))]


def covering(random, labels, positives, *, shared=0.0, cluster_size=1, weighted=False, rows=2000):
    """Whether each macro interval holds the true mean over the labels that were evaluated."""
    aucs, positives = np.linspace(0.75, 0.98, labels), np.geomspace(*positives, labels)
    positives = np.random.default_rng(0).permutation(positives)
    result = rs.evaluate_multilabel(
        *drawn(random, rows, positives, aucs, shared=shared, cluster_size=cluster_size),
        cluster=np.arange(rows).repeat(cluster_size) if cluster_size > 1 else None,
        sample_weight=random.lognormal(0, 0.7, rows) if weighted else None,
    )
    areas = [true_average_precision(positives[label] / rows, aucs[label]) for label in result]
    truths = {"roc_auc": aucs[list(result)].mean(), "average_precision": np.mean(areas)}
    intervals = {name: result.interval(name) for name in truths}
    return [intervals[name].low <= truth <= intervals[name].high for name, truth in truths.items()]


def findings(random, samples):
    planted = [(0.1, 5), (0.1, 10), (0.1, 20), (0.5, 20), (0.5, 50), (0.5, 100)]
    print("Sound ROC AUC: any sound label named, then each of", planted)
    for aucs in (0.7, 0.7), (0.7, 0.99):
        print(aucs, np.mean([naming(random, aucs, planted) for _ in range(samples)], axis=0))


def intervals(random, samples):
    print("Labels, their positives, design: coverage of ROC AUC and of average precision")
    for labels, positives, design in (
        (5, (20, 100), {}),
        (50, (2, 5), {}),
        (50, (2, 100), {}),
        (50, (2, 100), {"shared": 0.8}),
        (200, (2, 100), {}),
        (20, (2, 100), {"weighted": True}),
        (20, (2, 100), {"cluster_size": 3}),
        (30, (2, 20), {"shared": 0.8, "rows": 500}),
    ):
        held = [covering(random, labels, positives, **design) for _ in range(samples)]
        print(labels, positives, design, np.mean(held, axis=0), flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (findings, intervals)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--samples", type=int, default=100)
    arguments = parser.parse_args()
    parts[arguments.part](np.random.default_rng(0), arguments.samples)
