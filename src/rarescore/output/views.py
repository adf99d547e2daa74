"""What the outputs are handed: finished values, already thinned to a drawable size."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Document = dict[str, Any]  # a result's to_dict(), or one of its sections: see docs/json.md


@dataclass(frozen=True)
class Band:
    """Pointwise 95% limits of a curve."""

    x: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Mark:
    """An operating point to mark. `rule` is as in the document; a None threshold flags nothing."""

    rule: str
    threshold: float | None
    threshold_text: str | None
    fpr: float
    recall: float
    precision: float


@dataclass(frozen=True)
class RocView:
    """Join the vertices with straight lines, from (0, 0) to (1, 1)."""

    name: str | None
    fpr: Floats
    tpr: Floats
    roc_auc: float
    band: Band | None = None
    mark: Mark | None = None


@dataclass(frozen=True)
class PrView:
    """From recall 0: each precision holds from the recall before it up to its own."""

    name: str | None
    recall: Floats
    precision: Floats
    average_precision: float
    prevalence: float
    band: Band | None = None
    mark: Mark | None = None


@dataclass(frozen=True)
class KsView:
    """Finite thresholds, strictest first: each rate holds from its threshold up to the next."""

    name: str | None
    thresholds: Floats
    tpr: Floats
    fpr: Floats
    gap: Floats
    ks: float
    peak: Mark
    direction: str
    mark: Mark | None = None


@dataclass(frozen=True)
class ConfusionView:
    """Rows are the true classes, columns the predicted. Of two, the positive comes first."""

    name: str | None
    labels: Sequence[str]
    matrix: Floats
    mark: Mark | None = None


@dataclass(frozen=True)
class DistributionView:
    """Each class's share in each bin, with ascending edges."""

    name: str | None
    labels: Sequence[str]
    edges: Floats
    positives: Floats
    negatives: Floats


@dataclass(frozen=True)
class CostView:
    """Total cost by finite threshold, strictest first, as steps like the K-S view's."""

    name: str | None
    thresholds: Floats
    cost: Floats
    cost_of_flagging_nothing: float
    least_cost: float
    mark: Mark


@dataclass(frozen=True)
class ModelViews:
    """The charts of one model, segment or class."""

    roc: RocView
    pr: PrView
    ks: KsView
    confusion: ConfusionView
    distribution: DistributionView | None = None
    cost: CostView | None = None


@dataclass(frozen=True)
class Scenario:
    """The model with its negatives multiplied. `stops` has an array, a value a stop, for each of
    tp, fp, fn, tn, flagged, precision, recall, fpr, f1 and, where costs were given, cost."""

    negatives_times: int
    prevalence: float
    roc_auc: float
    pr: PrView
    stops: Mapping[str, Floats]


@dataclass(frozen=True)
class Explorer:
    """The exact operating points that the page's threshold control stops at, strictest first.

    The first flags nothing. `jumps` gives the stop of each operating point, by its rule. The first
    scenario is the data as it is.
    """

    thresholds: Sequence[float | None]
    threshold_texts: Sequence[str | None]
    jumps: Mapping[str, int]
    scenarios: Sequence[Scenario]


@dataclass(frozen=True)
class Report:
    """Everything behind a saved figure, page or workbook.

    `models` holds one entry for an evaluation or threshold; one for each model of a comparison,
    best first; the eight largest segments or classes; the demo's two test sets; none for
    stability. `inputs` are the files that must not be overwritten.
    """

    document: Document
    models: Sequence[ModelViews] = ()
    explorer: Explorer | None = None
    stepped_roc: RocView | None = None  # the demo's 19-row sample
    inputs: Sequence[Path] = field(default=())
