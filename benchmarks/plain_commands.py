"""Scripts that do the job of each command, with Polars, NumPy, SciPy and the peers.

python benchmarks/plain_commands.py JOB FILE [OUTPUT]

They give the main figures, with intervals wherever a textbook formula has one, and no verdict.
"""

import sys

import numpy as np
import plain
import polars as pl


def read(path, *names):
    return [column.to_numpy() for column in pl.read_parquet(path, columns=list(names))]


def figures(y, scores, order=None):
    """The headline figures with ROC AUC's standard error, and the counts that they came from."""
    _, tp, fp = counted = plain.counts(y, scores, order)
    tpr, fpr = tp / tp[-1], fp / fp[-1]
    positives, negatives = np.diff(tpr, prepend=0), np.diff(fpr, prepend=0)
    outranked, outranking = 1 - fpr + negatives / 2, tpr - positives / 2
    auc = positives @ outranked
    variance = (
        positives @ (outranked - auc) ** 2 / tp[-1] + negatives @ (outranking - auc) ** 2 / fp[-1]
    )
    return (auc, variance**0.5, positives @ (tp / (tp + fp)), np.abs(tpr - fpr).max()), counted


def point(y, scores, threshold):
    flagged = scores >= threshold
    caught = y[flagged].sum()
    return (
        threshold,
        *plain.exact_limits(caught, flagged.sum()),
        *plain.exact_limits(caught, y.sum()),
    )


def report(path, output=""):
    y, scores = read(path, "y", "s")
    found, (cuts, tp, fp) = figures(y, scores)
    tpr, fpr = tp / tp[-1], fp / fp[-1]
    thresholds = cuts[(tpr - fpr).argmax()], cuts[(tp / (tp + fp + tp[-1])).argmax()], 0.5
    points = [point(y, scores, each) for each in thresholds]
    print(found, points, scores.sum() / y.sum())
    shown = np.linspace(0, len(tp) - 1, 1000).astype(int)
    curves = {"fpr": fpr[shown], "tpr": tpr[shown], "precision": tp[shown] / (tp + fp)[shown]}
    if output.endswith(".xlsx"):
        write_workbook(output, points, curves)
    elif output:
        draw(output, curves, cuts[shown])


def write_workbook(output, points, curves):
    from xlsxwriter import Workbook

    with Workbook(output, {"nan_inf_to_errors": True}) as book:
        pl.DataFrame(np.array(points)).write_excel(book, "points")
        pl.DataFrame(curves).write_excel(book, "curves")
        for place, columns in enumerate([(0, 1), (1, 2)]):
            chart = book.add_chart({"type": "scatter", "subtype": "straight"})
            x, y = (["curves", 1, column, 1000, column] for column in columns)
            chart.add_series({"categories": x, "values": y})
            book.get_worksheet_by_name("curves").insert_chart(20 * place, 5, chart)


def draw(output, curves, cuts):
    from matplotlib.figure import Figure

    figure = Figure((12, 4), 200, layout="constrained")
    roc, precision_recall, ks = figure.subplots(1, 3)
    roc.plot(curves["fpr"], curves["tpr"])
    precision_recall.plot(curves["tpr"], curves["precision"])
    ks.plot(cuts, curves["tpr"], cuts, curves["fpr"])
    figure.savefig(output)


def compare(path):
    y, *models = read(path, "y", "s", "t")
    parts = []
    for scores in models:
        order = scores.argsort()
        print(figures(y, scores, order)[0])
        parts.append(plain.placements(y, scores, order)[1])
    print(np.linalg.norm(parts[0] - parts[1]))


def threshold(path):
    y, scores = read(path, "y", "s")
    found, (cuts, tp, fp) = figures(y, scores)
    print(found, point(y, scores, cuts[(tp + fp).searchsorted(500, "right") - 1]))


def stability(path):
    """PSI, and the chance of one as large from noise."""
    from scipy.special import chdtrc

    (reference,), (current,) = read(path, "s"), read(path, "s")
    psi = plain.psi(reference, current)
    print(psi, chdtrc(9, psi / (1 / len(reference) + 1 / len(current))))


def slices(path):
    frame = pl.read_parquet(path, columns=["y", "s", "country", "channel", "amount"])
    coded = frame.with_columns(pl.col("country").cast(pl.Categorical).to_physical())
    y, scores, *columns = (each.to_numpy() for each in coded)
    print(plain.weakest_value(y, scores, columns))


def monitor(path, first_monday):
    print(plain.by_week(*read(path, "y", "s", "day"), np.datetime64(first_monday), 0.1))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (report, compare, threshold, stability, slices, monitor)}
    jobs[sys.argv[1]](*sys.argv[2:])
