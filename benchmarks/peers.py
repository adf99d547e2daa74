"""Data of many shapes, and the other libraries' ways to each figure."""

import numpy as np
import polars as pl
import polars_ds
import scors
from rapidstats import metrics as rapidstats
from scipy.special import expit
from scipy.stats import ks_2samp
from sklearn import metrics as sklearn

SHAPES = {
    "probabilities": lambda latent: expit(latent - 4),
    "logits": lambda latent: 3 * latent - 5,
    "float32": lambda latent: expit(latent - 4).astype(np.float32),
    "crowded near 0": lambda latent: expit(4 * latent - 25),
    "crowded near 1": lambda latent: expit(2 * latent + 18),
    "three decimals": lambda latent: expit(latent - 2).round(3),
    "ten distinct values": lambda latent: (2 * latent).round().clip(-4, 5),
    "heavy tails": lambda latent: np.sinh(np.sinh(latent) / 2),
    "integers": lambda latent: (600 + 60 * latent).astype(np.int64),
}


def scored(random, rows, prevalence, shape="probabilities"):
    y = (random.random(rows) < prevalence).astype(np.int64)
    y[random.choice(rows, 4, replace=False)] = 0, 1, 1, 1
    return y, SHAPES[shape](random.normal(size=rows) + 1.5 * y)


def for_figure(figure, y, scores, weights=None):
    """Each peer's call. Their inputs are converted beforehand, outside the timing."""
    labels = y.astype(bool)
    floats = scores if scores.dtype.kind == "f" else scores.astype(float)
    if figure == "ks":
        return {
            "rapidstats": lambda: rapidstats.max_ks(labels, floats),
            "SciPy": lambda: ks_2samp(floats[labels], floats[~labels], method="asymp").statistic,
        }
    calls = {
        "scikit-learn": lambda: getattr(sklearn, f"{figure}_score")(
            y, scores, sample_weight=weights
        ),
        "scors": lambda: getattr(scors, figure)(labels, floats, weights=weights),
        "rapidstats": lambda: getattr(rapidstats, figure)(labels, floats, weights),
    }
    if weights is None:
        frame = pl.DataFrame({"y": y.astype(np.uint32), "s": floats})
        query = (
            polars_ds.query_roc_auc("y", "s")
            if figure == "roc_auc"
            else polars_ds.query_binary_metrics("y", "s").struct.field("avg_precision")
        )
        calls["polars-ds"] = lambda: frame.select(query).item()
    return calls


def for_groups(y, scores, groups):
    """The mean ROC AUC, by rows, of the groups that have both classes."""
    frame = pl.DataFrame({"y": y.astype(np.uint32), "s": scores, "group": groups})

    def by_polars_ds():
        each = frame.group_by("group").agg(
            area=polars_ds.query_roc_auc("y", "s"), rows=pl.len(), positives=pl.col("y").sum()
        )
        judged = each.filter(pl.col("positives").is_between(0, pl.col("rows"), closed="none"))
        return np.average(judged["area"], weights=judged["rows"])

    return {"polars-ds": by_polars_ds}


def three_figures(y, scores):
    return [
        call(y, scores)
        for call in (rapidstats.roc_auc, rapidstats.average_precision, rapidstats.max_ks)
    ]


def three_of(ev):
    return [ev.roc_auc, ev.average_precision, ev.ks]
