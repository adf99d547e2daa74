"""Plain functions, with scikit-learn's arguments and values. They copy and keep nothing.

docs/switching.md lists where they differ from scikit-learn's, and why.
"""

from rarescore.metrics.curves import precision_recall_curve, roc_curve
from rarescore.metrics.grouped import grouped_roc_auc_score
from rarescore.metrics.scores import (
    average_precision_score,
    ks_score,
    precision_at_budget_score,
    recall_at_precision_score,
    roc_auc_score,
)

__all__ = [
    "average_precision_score",
    "grouped_roc_auc_score",
    "ks_score",
    "precision_at_budget_score",
    "precision_recall_curve",
    "recall_at_precision_score",
    "roc_auc_score",
    "roc_curve",
]
