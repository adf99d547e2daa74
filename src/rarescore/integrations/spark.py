"""An exact evaluator for Spark ML's `CrossValidator` and `TrainValidationSplit`."""

from __future__ import annotations

from typing import Any, Self

from pyspark.ml.evaluation import Evaluator
from pyspark.ml.param import Param, TypeConverters
from pyspark.ml.param.shared import HasLabelCol, HasProbabilityCol, HasWeightCol
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable

from rarescore.errors import InputError, quoted
from rarescore.measures.ranking import HEADLINE
from rarescore.results.evaluation import evaluate


class RareEventEvaluator(
    Evaluator,
    HasLabelCol,
    HasProbabilityCol,
    HasWeightCol,
    DefaultParamsReadable,
    DefaultParamsWritable,
):
    """Judge a Spark model's predictions by an exact figure, for which higher is better.

    Args:
        metricName: A headline figure, such as "average_precision", "roc_auc" or "ks".
        labelCol: The true classes, with 1 as the class of concern.
        probabilityCol: The scores: numbers, or vectors of two.
        weightCol: How many rows each row stands for.

    Raises:
        InputError: There is no such metric.

    Examples:
        >>> RareEventEvaluator(metricName="ks").setLabelCol("fraud").getLabelCol()
        'fraud'
    """

    def __init__(
        self,
        *,
        metricName: str = "average_precision",
        labelCol: str = "label",
        probabilityCol: str = "probability",
        weightCol: str | None = None,
    ) -> None:
        super().__init__()
        self.metricName = Param(self, "metricName", ", ".join(HEADLINE), TypeConverters.toString)
        self._set(metricName=_checked(metricName), labelCol=labelCol, probabilityCol=probabilityCol)
        if weightCol is not None:
            self._set(weightCol=weightCol)

    def getMetricName(self) -> str:
        """The figure that `evaluate` returns."""
        return self.getOrDefault(self.metricName)

    def setMetricName(self, value: str) -> Self:
        """Set `metricName`, and return this evaluator."""
        return self._set(metricName=_checked(value))

    def setLabelCol(self, value: str) -> Self:
        """Set `labelCol`, and return this evaluator."""
        return self._set(labelCol=value)

    def setProbabilityCol(self, value: str) -> Self:
        """Set `probabilityCol`, and return this evaluator."""
        return self._set(probabilityCol=value)

    def setWeightCol(self, value: str) -> Self:
        """Set `weightCol`, and return this evaluator."""
        return self._set(weightCol=value)

    def _evaluate(self, dataset: Any) -> float:
        weight = self.getWeightCol() if self.isDefined(self.weightCol) else None
        ev = evaluate(
            self.getLabelCol(), self.getProbabilityCol(), data=dataset, sample_weight=weight
        )
        return getattr(ev, _checked(self.getMetricName()))


def _checked(name: str) -> str:
    if name not in HEADLINE:
        raise InputError(f"There is no metric {quoted(name)}. Choose from {', '.join(HEADLINE)}.")
    return name
