"""Every function and command, at three sizes, against a peer or the plain way of doing it."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import peers
import plain
import polars as pl
import pyarrow as pa
from harness import Race, python
from peers import scored, three_figures, three_of
from processes import BARE_FIGURES, COLUMNS, command, rarescore
from scipy.special import softmax
from sklearn import metrics as sklearn

import rarescore as rs

SIZES = [1000, 100_000, 10_000_000]


def _race(work, rows, ours, rivals, tolerance=1e-6):
    return Race(work, rows, ours, rivals, 2 if rows >= 100_000 else None, tolerance)


def shapes(random):
    for rows in SIZES:
        y, scores = scored(random, rows, 0.01)
        ascending, grouped = scores.argsort(), y.argsort()
        inputs = (
            {
                "sorted": lambda: (y[ascending], scores[ascending]),  # noqa: B023
                "reverse-sorted": lambda: (y[ascending[::-1]], scores[ascending[::-1]]),  # noqa: B023
                "positives in one block": lambda: (y[grouped], scores[grouped]),  # noqa: B023
                "positives in the majority": partial(scored, random, rows, 0.9),
                "balanced": partial(scored, random, rows, 0.5),
            }
            | {
                shape: partial(scored, random, rows, 0.01, shape)
                for shape in list(peers.SHAPES)[-3:]
            }
        )
        for name, make in inputs.items():
            pair = make()
            ours = partial(rs.metrics.roc_auc_score, *pair)
            yield _race(f"`roc_auc_score`, {name}", rows, ours, peers.for_figure("roc_auc", *pair))
        for share in 0.01, 0.5:
            pair, weights = scored(random, rows, share), random.lognormal(size=rows)
            ours = partial(rs.metrics.average_precision_score, *pair, sample_weight=weights)
            rivals = peers.for_figure("average_precision", *pair, weights)
            yield _race(f"`average_precision_score`, weights, {share:.0%}", rows, ours, rivals)


def containers(random):
    def from_data(data):
        return three_of(rs.evaluate("y", "s", data=data))

    def from_frame(read):
        frame = read()
        return three_figures(frame["y"], frame["s"])

    for rows in SIZES:
        y, scores = scored(random, rows, 0.01)
        frame = pl.DataFrame({"y": y, "s": scores})
        text = np.where(y, "yes", "no")
        columns = {
            "lists": (y.tolist(), scores.tolist()),
            "Arrow": (pa.array(y), pa.array(scores)),
            "object labels": (text.astype(object), scores),
            "categorical labels": (pd.Series(text, dtype="category"), scores),
        }
        for name, (labels, values) in columns.items():
            yield _race(
                f"`evaluate`, {name}",
                rows,
                lambda labels=labels, values=values: three_of(rs.evaluate(labels, values)),
                {"rapidstats": partial(plain.converted, labels, values, is_text="labels" in name)},
            )
        with tempfile.TemporaryDirectory() as folder:
            frame.write_csv(csv := Path(folder) / "scored.csv")
            frame.write_parquet(parquet := Path(folder) / "scored.parquet")
            sources = {
                "CSV": (csv, partial(pl.read_csv, csv)),
                "Parquet": (parquet, partial(pl.read_parquet, parquet)),
                "lazy frame": (pl.scan_parquet(parquet), partial(pl.read_parquet, parquet)),
            }
            for name, (data, read) in sources.items():
                rival = {"Polars, rapidstats": partial(from_frame, read)}
                yield _race(f"`evaluate`, {name}", rows, partial(from_data, data), rival)


def questions(random):
    for rows in SIZES:
        yield from _questions(random, rows)


def _questions(random, rows):
    """Our side always starts from the arrays, as theirs does."""
    y, scores = scored(random, rows, 0.01)
    rival, amounts = scores * random.lognormal(0, 0.5, rows), random.lognormal(4, 1, rows)
    customer, country = (
        random.integers(0, min(rows // 4, 50_000), rows),
        random.choice(list("ABCDEFGH"), rows),
    )
    classes = random.integers(0, 4, rows)
    by_class = softmax(random.normal(size=(rows, 4)) + np.eye(4)[classes], axis=1)
    budget, ev = rows // 100, partial(rs.evaluate, y, scores)
    races = {
        "`roc_curve()`": (
            lambda: ev().roc_curve().tpr[-1],
            lambda: sklearn.roc_curve(y, scores)[1][-1],
        ),
        "`partial_auc()`": (
            lambda: ev().partial_auc(0.1, True),
            lambda: sklearn.roc_auc_score(y, scores, max_fpr=0.1),
        ),
        "`at()`, with ROC AUC": (
            lambda: [(each := ev()).at(0.1).f1, each.roc_auc],
            lambda: [sklearn.f1_score(y, scores >= 0.1), peers.rapidstats.roc_auc(y, scores)],
        ),
        '`choose("f1")`': (lambda: ev().choose("f1").f1, partial(plain.best_f1, y, scores)),
        "`choose(min_recall)`": (
            lambda: ev().choose(min_recall=0.8).precision,
            partial(plain.precision_at_recall, y, scores, 0.8),
        ),
        "`choose(max_flagged)`": (
            lambda: ev().choose(max_flagged=budget).tp,
            partial(plain.found_in_budget, y, scores, budget),
        ),
        "`choose(cost_fn=column)`": (
            lambda: ev().choose(cost_fp=1, cost_fn=amounts).cost / rows,
            lambda: plain.least_cost(y, scores, amounts) / rows,
        ),
        "DeLong interval": (
            lambda: ev().interval(method="delong").low,
            partial(plain.delong_low, y, scores, None),
        ),
        "DeLong interval, clusters": (
            lambda: ev(cluster=customer).interval(method="delong").low,
            partial(plain.delong_low, y, scores, customer),
        ),
        "`compare().test()`": (
            lambda: (
                rs.compare(y, {"a": scores, "b": rival}).test("a", "b", method="delong").statistic
            ),
            partial(plain.paired_delong, y, scores, rival),
        ),
        "`gains()`": (lambda: ev().gains()["positives"], partial(plain.deciles, y, scores)),
        "`calibration()`": (
            lambda: [
                getattr(each, name)
                for each in [ev().calibration()]
                for name in ("brier", "log_loss", "slope")
            ],
            partial(plain.calibration, y, scores),
        ),
        "`net_benefit()`": (
            lambda: ev().net_benefit(plain.RISKS)["model"],
            partial(plain.net_benefit, y, scores),
        ),
        "`stability()`": (
            lambda: rs.stability(scores, rival).psi,
            partial(plain.psi, scores, rival),
        ),
        "`by()`, 8 text segments": (
            lambda: ev().by(country).table()["roc_auc"],
            partial(plain.by_segment, y, scores, country),
        ),
        "`evaluate_multiclass()`": (
            lambda: rs.evaluate_multiclass(classes, by_class).roc_auc(),
            partial(sklearn.roc_auc_score, classes, by_class, multi_class="ovr"),
        ),
    }
    for work, (ours, theirs) in races.items():
        tolerance = None if rows < 100_000 else 1e-3
        yield _race(work, rows, ours, {"NumPy, pandas, scikit-learn": theirs}, tolerance)


def each_command(random):
    for rows in SIZES:
        y, scores = scored(random, rows, 0.01)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "scored.parquet"
            pl.DataFrame({"y": y, "s": scores, "t": scores * random.random(rows)}).write_parquet(
                path
            )
            lines = {
                "report": ["report", path, *COLUMNS],
                "report -o report.xlsx": [
                    "report",
                    path,
                    *COLUMNS,
                    "-o",
                    Path(folder) / "report.xlsx",
                ],
                "report -o report.png": [
                    "report",
                    path,
                    *COLUMNS,
                    "-o",
                    Path(folder) / "report.png",
                ],
                "compare": ["compare", path, *COLUMNS, "--score", "t"],
                "threshold": ["threshold", path, *COLUMNS, "--max-flagged", "500"],
                "stability": ["stability", path, path, "--score", "s"],
            }
            bare = python("-c", BARE_FIGURES, path)
            for work, line in lines.items():
                yield command(
                    f"`{work}`",
                    rows,
                    rarescore(*line),
                    "Polars, rapidstats: three bare figures",
                    bare,
                )
    loading = python("-c", "import sklearn.linear_model")
    yield command("`demo`", 5000, rarescore("demo"), "importing scikit-learn", loading)
