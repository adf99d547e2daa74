"""How each job is done with NumPy, pandas, SciPy and the peers, where no one call does it.

Each function imports the large libraries that it needs, so that a rival script pays for no others.
"""

import numpy as np

RISKS = np.arange(1, 21) / 100
Z = 1.959963984540054


def converted(labels, scores, is_text):
    from peers import three_figures

    return three_figures(np.asarray(labels == "yes" if is_text else labels), np.asarray(scores))


def areas(y, scores, weights=None):
    """ROC AUC and average precision, by the peer with the least cost a call."""
    import scors

    y = y.astype(bool, copy=False)
    if not y.any() or y.all():
        return np.nan, np.nan
    order = scores.argsort()[::-1]
    columns = y[order], scores[order]
    given = {
        "weights": None if weights is None else weights[order],
        "order": scors.Order.DESCENDING,
    }
    return scors.roc_auc(*columns, **given), scors.average_precision(*columns, **given)


def counts(y, scores, order=None):
    """Each distinct score from the highest, and the positives and negatives at or above it."""
    order = (scores.argsort() if order is None else order)[::-1]
    ranked = scores[order]
    last = np.append(np.flatnonzero(ranked[1:] != ranked[:-1]), len(y) - 1)
    tp = y[order].cumsum()[last]
    return ranked[last], tp, last + 1 - tp


def best_f1(y, scores):
    _, tp, fp = counts(y, scores)
    return np.max(2 * tp / (tp + fp + tp[-1]))


def precision_at_recall(y, scores, least):
    _, tp, fp = counts(y, scores)
    return (tp / (tp + fp))[tp >= least * tp[-1]].max()


def rates_at_corners(y, scores):
    _, tp, fp = counts(y, scores)
    corners = np.flatnonzero(np.diff(tp, prepend=0))
    tp, fp, fn, tn = tp[corners], fp[corners], tp[-1] - tp[corners], fp[-1] - fp[corners]
    recall, fpr = tp / (tp + fn), fp / (fp + tn)
    return {"precision": tp / (tp + fp), "youden": recall - fpr, "f1": 2 * tp / (2 * tp + fp + fn)}


def found_in_budget(y, scores, budget):
    return y[np.argpartition(scores, -budget)[-budget:]].sum()


def least_cost(y, scores, amounts):
    savings = np.where(y, amounts, -1)[np.argsort(-scores)].cumsum()
    return amounts @ y - max(savings.max(), 0)


def exact_limits(part, whole):
    """A share, with Clopper and Pearson's limits."""
    from scipy.special import betaincinv

    rest = whole - part
    return part / whole, betaincinv(part, rest + 1, 0.025), betaincinv(part + 1, rest, 0.975)


def value_recall(y, scores, amounts, threshold):
    """With the ratio's normal limit."""
    positives = np.flatnonzero(y)
    caught, values = scores[positives] >= threshold, amounts[positives]
    share = values[caught].sum() / values.sum()
    return share, share - Z * np.linalg.norm((caught - share) * values) / values.sum()


def case_recall(y, scores, cases, threshold):
    positives = np.flatnonzero(y)
    caught = positives[scores[positives] >= threshold]
    return exact_limits(len(np.unique(cases[caught])), len(np.unique(cases[positives])))


def rates_by_code(y, codes):
    both = np.bincount(2 * codes + y, minlength=2 * codes.max() + 2).reshape(-1, 2)
    return exact_limits(both[:, 1], both.sum(axis=1))


def zones(y, scores, review, block):
    return rates_by_code(y, (scores < block).astype(np.int8) + (scores < review))


def swap_set(y, first, second, approval):
    declined = [each > np.quantile(each, approval) for each in (first, second)]
    return rates_by_code(y, 2 * declined[0].astype(np.int8) + declined[1])


def strategy(y, scores):
    ranked, bads = np.sort(scores), np.sort(scores[y == 1])
    approved = np.arange(1, 21) * len(y) // 20
    return exact_limits(bads.searchsorted(ranked[approved - 1], "right"), approved)


def mcnemar(y, first, second, threshold):
    """The difference in recall, and its exact test."""
    from scipy.special import bdtr

    positives = np.flatnonzero(y)
    one, other = first[positives] >= threshold, second[positives] >= threshold
    wins, losses = (one & ~other).sum(), (other & ~one).sum()
    return (wins - losses) / len(positives), 2 * bdtr(min(wins, losses), wins + losses, 0.5)


def placements(y, scores, order=None):
    """ROC AUC, and each row's part in its error."""
    order = scores.argsort() if order is None else order
    ranked, positive = scores[order], y[order] == 1
    ties = np.append(0, np.cumsum(ranked[1:] != ranked[:-1]))
    at = np.bincount(2 * ties + positive, minlength=2 * ties[-1] + 2).reshape(-1, 2)
    sizes, parts = at.sum(axis=0), np.empty(len(y))
    below = (at.cumsum(axis=0) - at / 2) / sizes
    auc = below[:, 0] @ at[:, 1] / sizes[1]
    scale = (sizes * (sizes - 1.0)) ** -0.5
    of_negatives, of_positives = (1 - below[:, 1] - auc) * scale[0], (below[:, 0] - auc) * scale[1]
    parts[order] = np.where(positive, of_positives[ties], of_negatives[ties])
    return auc, parts


def delong(y, scores, cluster=None):
    """ROC AUC, and its lower limit."""
    auc, parts = placements(y, scores)
    return auc, auc - Z * np.linalg.norm(parts if cluster is None else np.bincount(cluster, parts))


def paired_delong(y, first, second):
    (auc, parts), (other_auc, other_parts) = placements(y, first), placements(y, second)
    return (auc - other_auc) / np.linalg.norm(parts - other_parts)


def deciles(y, scores):
    import pandas as pd

    frame = pd.DataFrame({"y": y, "s": scores})
    table = frame.groupby(pd.qcut(scores, 10, labels=False)).agg(
        {"y": ["sum", "size"], "s": ["min", "max"]}
    )
    return table["y", "sum"][::-1]


def calibration(y, scores):
    from sklearn.linear_model import LogisticRegression

    fit = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-9)
    fit.fit(np.log(scores / (1 - scores))[:, None], y)
    given = np.where(y, scores, 1 - scores)
    return np.mean((1 - given) ** 2), -np.log(given).mean(), fit.coef_[0, 0]


def isotonic_fit(y, scores):
    """The sum of the fitted rates over the positives."""
    from scipy.optimize import isotonic_regression

    ranked = y[scores.argsort()]
    return isotonic_regression(ranked).x @ ranked


def by_grade(y, scores, grades):
    return np.bincount(grades, scores) / np.bincount(grades), *rates_by_code(y, grades)


def corrected(scores, trained_at, prevalence):
    odds = scores * (prevalence / (1 - prevalence) * (1 - trained_at) / trained_at)
    return odds / (odds + 1 - scores)


def net_benefit(y, scores):
    positives = scores[y == 1]
    tp, flagged = (
        np.array([np.count_nonzero(each >= risk) for risk in RISKS]) for each in (positives, scores)
    )
    return (tp - (flagged - tp) * RISKS / (1 - RISKS)) / len(y)


def decile_edges(values):
    return np.r_[-np.inf, np.quantile(values, np.arange(1, 10) / 10), np.inf]


def psi(reference, current):
    edges = decile_edges(reference)
    return psi_of(*(np.histogram(each, edges)[0] / len(each) for each in (reference, current)))


def psi_of(first, second):
    return ((second - first) * np.log(second / first)).sum()


def coded(column, bins=8):
    """Codes in the order of the values, with floats in bins of equal size."""
    if column.dtype.kind == "f":
        return np.quantile(column, np.arange(1, bins) / bins).searchsorted(column)
    if column.dtype.kind in "iu":
        return column
    import pandas as pd

    return pd.factorize(column, sort=True)[0]


def rows_of_each(codes):
    order = codes.astype(np.min_scalar_type(codes.max())).argsort(kind="stable")
    return [rows for rows in np.split(order, np.bincount(codes).cumsum()) if len(rows)]


def by_segment(y, scores, codes, weights=None):
    """Each segment's ROC AUC, with its average precision worked out too. It gives no intervals."""
    return [
        areas(y[rows], scores[rows], None if weights is None else weights[rows])[0]
        for rows in rows_of_each(codes)
    ]


def by_segment_with_clusters(y, scores, codes, cluster):
    """Clusters change nothing but intervals, so this one gives ROC AUC's."""
    return [
        delong(y[rows], scores[rows], cluster[rows])[0] if y[rows].any() else np.nan
        for rows in rows_of_each(codes)
    ]


def weakest_value(y, scores, columns):
    """The lowest ROC AUC of any single value or bin, with no pairs and no test."""
    import scors

    order = scores.argsort()[::-1]
    y, scores = y[order].astype(bool), scores[order]
    return np.nanmin(
        [
            scors.roc_auc(y[rows], scores[rows], order=scors.Order.DESCENDING)
            for column in columns
            for rows in rows_of_each(coded(column)[order])
        ]
    )


def by_week(y, scores, days, first_monday, threshold):
    """The figures that monitoring watches, from that day on and without any test."""
    weeks = ((days - first_monday) // np.timedelta64(7, "D") + 1).clip(0)
    reference, *periods = rows_of_each(weeks)
    edges, table = decile_edges(scores[reference]), []
    expected = np.histogram(scores[reference], edges)[0] / len(reference)
    for rows in reference, *periods:
        truth, own = y[rows] == 1, scores[rows]
        alerts, shares = own >= threshold, np.histogram(own, edges)[0] / len(own)
        caught = (alerts & truth).sum()
        rates = caught / truth.sum(), caught / alerts.sum(), truth.sum() / own.sum(), alerts.mean()
        table.append([*areas(truth, own), *rates, psi_of(expected, shares)])
    return np.array(table[1:])


def from_counts(scores, positives, negatives):
    y = np.arange(2 * len(scores)) < len(scores)
    return areas(y, np.tile(scores, 2), np.concatenate([positives, negatives], dtype=float))


def macro_areas(truth, scores):
    return np.nanmean(
        [areas(*map(np.ascontiguousarray, each)) for each in zip(truth.T, scores.T, strict=True)], 0
    )
