"""An exact evaluator for Spark ML's `CrossValidator` and `TrainValidationSplit`."""

from __future__ import annotations

from typing import Any

from pyspark.ml.evaluation import Evaluator
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasLabelCol, HasProbabilityCol, HasWeightCol
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable

from rarescore.errors import InputError, quoted
from rarescore.results.evaluation import evaluate
from rarescore.results.intervals import HEADLINE


class RareEventEvaluator(
    Evaluator,
    HasLabelCol,
    HasProbabilityCol,
    HasWeightCol,
    DefaultParamsReadable,
    DefaultParamsWritable,
):
    """`metricName` is a headline figure; `probabilityCol` holds a number or a vector of two."""

    metricName = Param(Params._dummy(), "metricName", ", ".join(HEADLINE), TypeConverters.toString)

    def __init__(
        self,
        *,
        metricName: str = "average_precision",
        labelCol: str = "label",
        probabilityCol: str = "probability",
        weightCol: str | None = None,
    ) -> None:
        super().__init__()
        self._set(metricName=_checked(metricName), labelCol=labelCol, probabilityCol=probabilityCol)
        if weightCol is not None:
            self._set(weightCol=weightCol)

    def _evaluate(self, dataset: Any) -> float:
        weight = self.getWeightCol() if self.isDefined(self.weightCol) else None
        ev = evaluate(
            self.getLabelCol(), self.getProbabilityCol(), data=dataset, sample_weight=weight
        )
        return getattr(ev, _checked(self.getOrDefault(self.metricName)))


def _checked(name: str) -> str:
    if name not in HEADLINE:
        raise InputError(f"There is no metric {quoted(name)}. Choose from {', '.join(HEADLINE)}.")
    return name
