"""Every declared metric, by name."""

from rarescore.measures.calibration import CALIBRATION
from rarescore.measures.confusion import RATES
from rarescore.measures.metric import DeclaredMetric
from rarescore.measures.ranking import RANKING
from rarescore.measures.roc import gini, roc_auc
from rarescore.measures.thresholds import MONEY

METRICS: dict[str, DeclaredMetric] = {
    **RANKING,
    "gini": DeclaredMetric(lambda tally: gini(roc_auc(tally)), "mean", range=(-1.0, 1.0)),
    **RATES,
    **MONEY,
    **CALIBRATION,
}
