"""Store what a release puts inside users' saved models, with the figures that it gave.

Run it with that release installed: `python tests/integrations/store_models.py`. Only rarescore's
own objects are pickled, because the training tools' pickles do not outlive their versions.
"""

import json
import pickle
import shutil
import tempfile
from pathlib import Path

import rarescore as rs
from rarescore.integrations.boosting import lightgbm_metric, xgboost_metric
from rarescore.integrations.metric import Metric

SETTINGS = {
    "roc_auc": {},
    "average_precision": {},
    "ks": {},
    "partial_auc": {"max_fpr": 0.5},
    "recall_at_precision": {"min_precision": 0.8},
    "precision_at_budget": {"max_flagged": 4},
}
# Class 1 is the commoner, which a newly made boosting metric would question.
LABELS = [0, 1, 0, 1, 1, 0, 1, 1]
SCORES = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]


def store_metrics(folder):
    metrics, figures = {}, {}
    for name, settings in SETTINGS.items():
        metrics[f"plain {name}"] = Metric(name, **settings)
        metrics[f"scorer {name}"] = rs.scorer(name, **settings)._score_func
        metrics[f"lightgbm {name}"] = lightgbm_metric(name, **settings)
        metrics[f"xgboost {name}"] = xgboost_metric(name, **settings)
    for key, metric in metrics.items():
        figures[key] = [
            metric.__name__,
            (metric if callable(metric) else metric.score)(LABELS, SCORES),
        ]
    (folder / "metrics.pickle").write_bytes(pickle.dumps(metrics, protocol=4))
    record = {"labels": LABELS, "scores": SCORES, "figures": figures}
    (folder / "figures.json").write_text(json.dumps(record) + "\n")


def store_evaluator(folder):
    from pyspark.sql import SparkSession

    from rarescore.integrations.spark import RareEventEvaluator

    settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"}
    spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    evaluator = RareEventEvaluator(
        metricName="ks", labelCol="y", probabilityCol="b", weightCol="weight"
    )
    with tempfile.TemporaryDirectory() as scratch:
        evaluator.save(f"{scratch}/evaluator")
        (part,) = Path(scratch).glob("evaluator/metadata/part-*")
        (folder / "evaluator" / "metadata").mkdir(parents=True)
        shutil.copy(part, folder / "evaluator" / "metadata" / "part-00000")
    spark.stop()


if __name__ == "__main__":
    release = Path(__file__).with_name("stored") / rs.__version__
    release.mkdir(parents=True)
    store_metrics(release)
    store_evaluator(release)
