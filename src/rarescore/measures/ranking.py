"""The metrics of a whole ranking, each a formula on a tally."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from rarescore.arrays import Floats
from rarescore.measures import influence
from rarescore.measures.ks import ks
from rarescore.measures.metric import DeclaredMetric
from rarescore.measures.precision_recall import average_precision, pr_auc
from rarescore.measures.roc import roc_auc
from rarescore.tally.tally import Cells, Tally


@dataclass(frozen=True, kw_only=True)
class RankingMetric(DeclaredMetric):
    """`chance` is its value for pure noise, where None stands for the prevalence."""

    influence: Callable[[Cells, Tally], Floats]
    chance: float | None = None


RANKING = {
    "roc_auc": RankingMetric(roc_auc, "mean", influence=influence.of_roc_auc, chance=0.5),
    "average_precision": RankingMetric(
        average_precision, "precision", influence=influence.of_average_precision
    ),
    "ks": RankingMetric(ks, "maximum", influence=influence.of_ks, chance=0.0),
    "pr_auc": RankingMetric(pr_auc, "precision", influence=influence.of_pr_auc),
}
# What models, segments and classes are compared on. Gini is ROC AUC on another scale.
COMPARED = ("roc_auc", "average_precision", "ks")
HEADLINE = (*COMPARED, "gini", *(name for name in RANKING if name not in COMPARED))
