"""The headline races, in one process."""

import tempfile
from functools import partial

import numpy as np
import pandas as pd
import peers
import polars as pl
from harness import Race
from peers import scored, three_figures, three_of
from sklearn import metrics as sklearn

import rarescore as rs

LARGE = 10_000_000


def headline(random):
    races = [(share, "probabilities", False, 40) for share in (0.001, 0.003)]
    races += [(0.01, shape, False, 30) for shape in list(peers.SHAPES)[:5]]
    races += [(0.002, shape, True, 30) for shape in ("probabilities", "crowded near 1")]
    races += [(0.1, "probabilities", False, 10), (0.5, "probabilities", False, 8)]
    for prevalence, shape, weighted, target in [*races, (0.01, "three decimals", False, 8)]:
        y, scores = scored(random, LARGE, prevalence, shape)
        weights = random.lognormal(size=LARGE) if weighted else None
        figures = ["roc_auc", "average_precision", "ks"][: 2 if weighted else 3]
        for figure in figures if shape in ("probabilities", "three decimals") else figures[:1]:
            ours = partial(getattr(rs.metrics, f"{figure}_score"), y, scores, sample_weight=weights)
            work = f"`{figure}_score`, {100 * prevalence:g}%, {shape}" + ", weights" * weighted
            rivals = peers.for_figure(figure, y, scores, weights)
            yield Race(work, LARGE, ours, rivals, target, tolerance=1e-6)


def many_models(random):
    """At most 15 times as long is a ratio of 1/15."""
    y, scores = scored(random, 100_000, 0.01)
    rivals = [scores * random.lognormal(0, 0.5, len(y)) for _ in range(50)]

    def verdict(count):
        return rs.compare(y, dict(enumerate(rivals[:count]))).verdict

    five = {"that on 5": partial(verdict, 5)}
    yield Race("Verdict on 50 models", len(y), partial(verdict, 50), five, 1 / 15, None)


def page(random):
    y, scores = scored(random, LARGE, 0.003)
    with tempfile.TemporaryDirectory() as folder:
        yield Race(
            "A whole page, against one bare ROC AUC",
            LARGE,
            lambda: rs.evaluate(y, scores).save(f"{folder}/page.html"),
            peers.for_figure("roc_auc", y, scores),
            1,
            None,
        )


def limit(random):
    """Within 8x of one plain read is a ratio of 1/8."""
    y, scores = scored(random, LARGE, 0.001)
    for labels in y.astype(bool), y:
        read = {"one read of both arrays": lambda labels=labels: (labels.max(), scores.max())}
        ours = partial(rs.metrics.roc_auc_score, labels, scores)
        yield Race(f"`roc_auc_score`, 0.1%, {labels.dtype} labels", LARGE, ours, read, 1 / 8, None)


def evaluate(random):
    rows = 3_000_000
    y, scores = scored(random, rows, 0.004)
    for name, wrap in ("NumPy", np.asarray), ("pandas", pd.Series), ("Polars", pl.Series):
        columns, text = (wrap(y), wrap(scores)), wrap(np.where(y, "fraud", "genuine"))
        yield Race(
            f"`evaluate`, three figures, {name}",
            rows,
            lambda columns=columns: three_of(rs.evaluate(*columns)),
            {"rapidstats": partial(three_figures, *columns)},
            20,
        )
        yield Race(
            f"`evaluate`, text labels, {name}",
            rows,
            lambda text=text, scores=columns[1]: three_of(
                rs.evaluate(text, scores, pos_label="fraud")
            ),
            {
                "rapidstats": lambda text=text, scores=columns[1]: three_figures(
                    text == "fraud", scores
                )
            },
            10,
        )


def drop_ins(random):
    sizes = {"roc_auc_score": (700, 70_000), "average_precision_score": (700, 70_000)}
    sizes |= dict.fromkeys(["roc_curve", "precision_recall_curve"], (3_000_000,))
    for name in sizes:
        for rows in sizes[name]:
            y, scores = scored(random, rows, 0.02)
            ours, theirs = (
                partial(getattr(module, name), y, scores) for module in (rs.metrics, sklearn)
            )
            if "curve" in name:
                ours, theirs = (lambda call=call: call()[1] for call in (ours, theirs))
            yield Race(
                f"`{name}`, 2%", rows, ours, {"scikit-learn": theirs}, 3 if "curve" in name else 20
            )


def uncertainty(random):
    from MLstatkit import Delong_test
    from rapidstats import Bootstrap

    rows = 1_000_000
    y, scores = scored(random, rows, 0.005)
    rival = scores * random.lognormal(0, 0.1, rows)

    def bootstrap():
        interval = rs.evaluate(y, scores).interval(method="bootstrap", resamples=1000)
        return interval.low, interval.high

    def delong():
        return abs(
            rs.compare(y, {"a": scores, "b": rival}).test("a", "b", method="delong").statistic
        )

    resampled = {"rapidstats": lambda: Bootstrap(1000, seed=0).roc_auc(y, scores)[::2]}
    yield Race("1,000 bootstrap resamples, 0.5%", rows, bootstrap, resampled, 200, 0.002)
    yield Race(
        "Paired DeLong test, 0.5%",
        rows,
        delong,
        {"MLstatkit": lambda: abs(Delong_test(y, scores, rival)[0])},
        20,
        1e-6,
    )


def segments(random):
    rows = 3_000_000
    y, scores = scored(random, rows, 0.01)
    frame = pd.DataFrame({"y": y, "s": scores, "segment": random.integers(0, 200, rows)})

    def ours():
        table = rs.evaluate("y", "s", data=frame).by("segment").table()
        return np.c_[table["roc_auc"], table["average_precision"]]

    def theirs():
        figures = sklearn.roc_auc_score, sklearn.average_precision_score
        return [
            [figure(part.y, part.s) for figure in figures] for _, part in frame.groupby("segment")
        ]

    yield Race(
        "200 segments, ours with intervals and rates",
        rows,
        ours,
        {"pandas, scikit-learn": theirs},
        5,
    )


def groups(random):
    """The first race has the target. The others vary one thing each."""
    rows, usual = 1_000_000, (20_000, 0.01, "probabilities", "integer")
    races = [usual, *((size, *usual[1:]) for size in (10, 200_000))]
    races += [(20_000, share, *usual[2:]) for share in (0.1, 0.5)]
    races += [(*usual[:2], shape, "integer") for shape in ("ten distinct values", "crowded near 1")]
    races += [(*usual[:3], kind) for kind in ("sparse", "text")]
    for race in races:
        size, prevalence, shape, kind = race
        y, scores = scored(random, rows, prevalence, shape)
        ids = random.integers(0, size, rows)
        if kind != "integer":
            ids = random.integers(0, 2**62, size)[ids]
        ids = pl.Series(ids).cast(pl.String) if kind == "text" else ids
        yield Race(
            f"`grouped_roc_auc_score`, {size:,} {kind} ids, {100 * prevalence:g}%, {shape}",
            rows,
            partial(rs.metrics.grouped_roc_auc_score, y, scores, ids),
            peers.for_groups(y, scores, ids),
            200 if race == usual else None,
        )
        if kind == "integer" and size == usual[0]:
            yield Race(
                f"`by().table()` with intervals, {size:,} groups, {100 * prevalence:g}%, {shape}",
                rows,
                partial(_mean_area_by_table, y, scores, ids),
                peers.for_groups(y, scores, ids),
                10 if race == usual else None,
            )


def _mean_area_by_table(y, scores, ids):
    table = rs.evaluate(y, scores).by(ids).table()
    judged = ~np.isnan(table.roc_auc)
    return np.average(table.roc_auc[judged], weights=(table.n_positive + table.n_negative)[judged])


def boosting(random):
    import lightgbm

    from rarescore.integrations.boosting import lightgbm_metric

    rows = 400_000
    features = random.normal(size=(rows, 10))
    y = features[:, :5].sum(axis=1) + 2 * random.normal(size=rows) > 7

    def fit(metric, feval=None):
        train, valid = (lightgbm.Dataset(features[half::2], y[half::2]) for half in (0, 1))
        settings = {"objective": "binary", "metric": metric, "verbose": -1}
        model = lightgbm.train(settings, train, valid_sets=[valid], feval=feval)
        return model.best_score["valid_0"]["average_precision"]

    ours = partial(fit, "None", lightgbm_metric("average_precision"))
    yield Race(
        "LightGBM fit, 100 rounds",
        rows,
        ours,
        {"its own metric": partial(fit, "average_precision")},
        1,
        1e-6,
    )
