"""How each job is usually done with NumPy, pandas and scikit-learn, where no peer does it."""

import numpy as np
import pandas as pd
from peers import three_figures
from scipy.special import logit, ndtri
from scipy.stats import rankdata
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

RISKS = np.arange(1, 21) / 100


def converted(labels, scores, is_text):
    return three_figures(np.asarray(labels == "yes" if is_text else labels), np.asarray(scores))


def best_f1(y, scores):
    precision, recall, _ = metrics.precision_recall_curve(y, scores)
    return np.max(2 * precision * recall / np.maximum(precision + recall, 1e-300))


def precision_at_recall(y, scores, least):
    precision, recall, _ = metrics.precision_recall_curve(y, scores)
    return precision[recall >= least].max()


def found_in_budget(y, scores, budget):
    return pd.DataFrame({"y": y, "s": scores}).sort_values("s").tail(budget).y.sum()


def least_cost(y, scores, amounts):
    savings = np.where(y, amounts, -1)[np.argsort(-scores)].cumsum()
    return amounts @ y - max(savings.max(), 0)


def placements(y, scores):
    """ROC AUC, and each row's part in its error."""
    positive, ranks, parts = y == 1, rankdata(scores), np.empty(len(y))
    pairs = positive.sum() * (~positive).sum()
    for rows, sign in (positive, 1), (~positive, -1):
        beaten = (ranks[rows] - rankdata(scores[rows])) / pairs
        parts[rows] = sign * (beaten - beaten.mean()) * (rows.sum() / (rows.sum() - 1)) ** 0.5
    return 1 - beaten.sum(), parts


def delong_low(y, scores, cluster):
    auc, parts = placements(y, scores)
    sums = parts if cluster is None else np.bincount(cluster, parts)
    return auc + ndtri(0.025) * np.linalg.norm(sums)


def paired_delong(y, first, second):
    (auc, parts), (other_auc, other_parts) = placements(y, first), placements(y, second)
    return (auc - other_auc) / np.linalg.norm(parts - other_parts)


def deciles(y, scores):
    frame = pd.DataFrame({"y": y, "s": scores})
    table = frame.groupby(pd.qcut(scores, 10, labels=False)).agg(
        {"y": ["sum", "size"], "s": ["min", "max"]}
    )
    return table["y", "sum"][::-1]


def calibration(y, scores):
    fit = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-9).fit(
        logit(scores)[:, None], y
    )
    return metrics.brier_score_loss(y, scores), metrics.log_loss(y, scores), fit.coef_[0, 0]


def net_benefit(y, scores):
    flags = (scores >= risk for risk in RISKS)
    return [
        ((flag * y).sum() - (flag * (1 - y)).sum() * risk / (1 - risk)) / len(y)
        for flag, risk in zip(flags, RISKS, strict=True)
    ]


def psi(reference, current):
    edges = np.r_[-np.inf, np.quantile(reference, np.arange(1, 10) / 10), np.inf]
    first, second = (np.histogram(each, edges)[0] / len(each) for each in (reference, current))
    return ((second - first) * np.log(second / first)).sum()


def by_segment(y, scores, segment):
    frame = pd.DataFrame({"y": y, "s": scores, "segment": segment})
    return [
        metrics.roc_auc_score(part.y, part.s) if part.y.any() else np.nan
        for _, part in frame.groupby("segment")
    ]
