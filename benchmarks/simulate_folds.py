"""False alarms and power across folds, and the bias of pooled folds: see docs/methods/folds.md.

Usage: python benchmarks/simulate_folds.py tests|noise|pooling [RUNS [POSITIVES]]
"""

import sys
from collections import defaultdict
from itertools import combinations

import numpy as np
from scipy.special import expit, stdtr
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import (
    KFold,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    StratifiedShuffleSplit,
    TimeSeriesSplit,
)

import rarescore as rs

METRICS = ("roc_auc", "average_precision", "ks")
WIDTH, ROWS_PER_POSITIVE, GROUP = 5, 10, 4
# Each kind of learner: how far the positives lie from the rest, and the learner's settings.
KINDS = {
    "noise": (0.0, {}),
    "weak": (0.7, {}),
    "strong": (1.5, {}),
    "neighbours": (1.5, {"neighbours": 10}),
    "undersampled": (1.5, {"sampled": 10}),
}
DESIGNS = ("plain", "repeated", "grouped", "time order", "shuffled")


class Learner(ClassifierMixin, BaseEstimator):
    """On one block of features: the line between the classes' means, or a vote of neighbours."""

    def __init__(self, block=0, neighbours=0, sampled=0):
        self.block, self.neighbours, self.sampled = block, neighbours, sampled

    def fit(self, X, y):
        self.classes_, self.rows_, self.labels_ = np.array([0, 1]), self._own(X), y
        positives, negatives = self.rows_[y == 1], self.rows_[y == 0]
        if self.sampled:  # seeded by the rows, so that each fit draws afresh
            random = np.random.default_rng(int(abs(self.rows_.sum()) * 1e6))
            negatives = random.permutation(negatives)[: self.sampled]
        one, other = positives.mean(axis=0), negatives.mean(axis=0)
        self.slopes_ = one - other
        self.level_ = np.log(len(positives) / len(negatives)) - (one + other) @ self.slopes_ / 2
        return self

    def predict_proba(self, X):
        if self.neighbours:
            distances = (self.rows_**2).sum(axis=1) - 2 * self._own(X) @ self.rows_.T
            nearest = distances.argpartition(self.neighbours)[:, : self.neighbours]
            risk = self.labels_[nearest].mean(axis=1)
        else:
            risk = expit(self._own(X) @ self.slopes_ + self.level_)
        return np.column_stack([1 - risk, risk])

    def _own(self, X):
        return X[:, WIDTH * self.block : WIDTH * (self.block + 1)]


def draw(random, positives, shifts, design):
    """A block of features for each shift. Rows of a group share half of their variance."""
    n, groups = positives * ROWS_PER_POSITIVE, None
    y = random.permutation(np.arange(n) < positives).astype(int)
    X = random.normal(size=(n, WIDTH * len(shifts)))
    if design == "grouped":
        groups = np.arange(n) // GROUP
        y = (random.permutation(n // 2) < positives // 2).repeat(2).astype(int)
        X = (X + random.normal(size=X.shape)[groups]) / 2**0.5
    X[:, ::WIDTH] += np.outer(y, shifts)
    return X, y, groups


def splits(design, y, groups):
    if groups is not None:
        return [
            (np.flatnonzero(groups % 5 != k), np.flatnonzero(groups % 5 == k)) for k in range(5)
        ]
    splitter = {
        "plain": StratifiedKFold(5),
        "unstratified": KFold(5),
        "repeated": RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0),
        "time order": TimeSeriesSplit(5),
        "shuffled": StratifiedShuffleSplit(10, test_size=0.2, random_state=0),
    }[design]
    return list(splitter.split(y, y))


def corrected_t(differences, tested_per_trained):
    """The p-value of Nadeau and Bengio's test."""
    count = len(differences)
    error = ((1 / count + tested_per_trained) * differences.var(ddof=1)) ** 0.5
    return 2 * stdtr(count - 1, -abs(differences.mean()) / error) if error else 1.0


def rejections(design, runs, positives=30, kinds=tuple(KINDS), copies=4):
    """By case, the share of pairs called different: by our test and the corrected t, by metric.

    Copies of a kind see different blocks of features that are equally good, so they are equal.
    """
    names = [(kind, copy) for kind in kinds for copy in range(copies)]
    learners = {f"{k} {c}": Learner(block, **KINDS[k][1]) for block, (k, c) in enumerate(names)}
    cases = {k: list(combinations([f"{k} {c}" for c in range(copies)], 2)) for k in kinds}
    if {"strong", "weak"} <= set(kinds):
        cases["power"] = [(f"strong {c}", f"weak {c}") for c in range(copies)]
    random, found = np.random.default_rng(1), defaultdict(list)
    for _ in range(runs):
        X, y, groups = draw(random, positives, [KINDS[kind][0] for kind, _ in names], design)
        cv = splits(design, y, groups)
        share = sum(len(test) for _, test in cv) / sum(len(train) for train, _ in cv)
        result = rs.compare_classifiers(learners, X, y, cv=cv, groups=groups)
        table = result.folds()
        for case, pairs in cases.items():
            for first, second in pairs:
                one, other = (table["model"] == name for name in (first, second))
                ours = [result.test(first, second, metric).p_value for metric in METRICS]
                theirs = [corrected_t(table[m][one] - table[m][other], share) for m in METRICS]
                found[case].append(np.array([ours, theirs]) < 0.05)
    return {case: np.mean(each, axis=0) for case, each in found.items()}


def pooling(design, kind, runs, positives=30):
    """The bias of pooled ROC AUC, how often its interval misses, and how often it is "reversed".

    The truth is the mean ROC AUC of the folds' models on fresh rows, over all runs.
    """
    (shift, settings), random = KINDS[kind], np.random.default_rng(2)
    intervals, backwards, truths = [], [], []
    for _ in range(runs):
        X, y, groups = draw(random, positives, [shift], design)
        cv = splits(design, y, groups)
        ev = rs.evaluate_classifier(Learner(**settings), X, y, cv=cv, groups=groups)
        intervals.append(list(vars(ev.interval()).values())[:3])
        backwards.append(any(finding.code == "reversed" for finding in ev.findings))
        train = cv[random.integers(len(cv))][0]
        if shift and y[train].any():
            fresh, labels, _ = draw(random, 100, [shift], "plain")
            scores = Learner(**settings).fit(X[train], y[train]).predict_proba(fresh)[:, 1]
            truths.append(rs.metrics.roc_auc_score(labels, scores))
    (estimate, low, high), truth = np.transpose(intervals), np.mean(truths or 0.5)
    return estimate.mean() - truth, np.mean((truth < low) | (high < truth)), np.mean(backwards)


def main(table, runs="200", positives="30"):
    def percent(shares):
        return " / ".join(f"{100 * share:.1f}" for share in shares)

    if table == "pooling":
        for design in "plain", "unstratified", *DESIGNS[1:4]:
            for kind in ("noise", "weak", "strong", "neighbours")[: 4 if design == "plain" else 1]:
                bias, *shares = pooling(design, kind, int(runs), int(positives))
                print(f"| {design} | {kind} | {bias:+.3f} | {percent(shares)} |", flush=True)
        return
    # Noise in plain folds is the hardest case, so it can be run alone, and more often.
    designs, kinds = {"tests": (DESIGNS, tuple(KINDS)), "noise": (["plain"], ["noise"])}[table]
    for design in designs:
        for case, (ours, theirs) in rejections(design, int(runs), int(positives), kinds).items():
            print(f"| {design} | {case} | {percent(ours)} | {percent(theirs)} |", flush=True)


if __name__ == "__main__":
    with config_context(skip_parameter_validation=True):
        main(*sys.argv[1:])
