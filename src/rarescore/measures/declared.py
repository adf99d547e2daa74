"""Every declared metric, by name."""

from rarescore.measures.calibration import CALIBRATION
from rarescore.measures.confusion import RATES
from rarescore.measures.metric import DeclaredMetric
from rarescore.measures.ranking import RANKING
from rarescore.measures.thresholds import MONEY

METRICS: dict[str, DeclaredMetric] = {**RANKING, **RATES, **MONEY, **CALIBRATION}
