"""The types of the public arguments."""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias, TypedDict

from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from rarescore.inputs.files import File


class DataFrame(Protocol):
    """A pandas, Polars, Arrow or Spark frame."""

    @property
    def columns(self) -> object: ...


Column: TypeAlias = ArrayLike | str
Data: TypeAlias = "str | os.PathLike[str] | File | Mapping[str, ArrayLike] | DataFrame"
Direction = Literal["higher", "lower"]
Missing = Literal["error", "drop"]
OtherLabels = Literal["error", "drop", "negative"]
Order: TypeAlias = Sequence[Hashable]
Period = Literal["day", "week", "month", "quarter", "year"]
Language = Literal["en", "zh-TW", "zh-CN"]
FieldName = Literal["credit", "clinical"]
RankingMetric = Literal["roc_auc", "gini", "average_precision", "pr_auc", "ks"]
Method = Literal["delong", "bootstrap"]
Alternative = Literal["two-sided", "less", "greater"]
Bins: TypeAlias = int | Sequence[float]


class Rule(TypedDict, total=False):
    """The keywords of `Evaluation.choose`."""

    maximize: str | None
    beta: float | None
    min_precision: float | None
    min_recall: float | None
    max_fpr: float | None
    confidence: float | None
    max_flagged: float | None
    date: Column | None
    per: Period | None
    cost_fp: Column | None
    cost_fn: Column | None


class Contents(Rule, total=False):
    """What an evaluation's or a point's report holds. A comparison's takes a rule, too."""

    threshold: object  # a number or a Point; in a comparison, also a dict by model
    margin: float | Mapping[str, float]
    approval: float
    by: object  # a column or Segments
    value: Column | None
    case: Column | None
    review: object  # a number or a Point
    partial_auc: float | None
    against: Mapping[str, float]
    reference: Hashable  # a segment, or True for the usual one
    gains: bool | Bins | Mapping[str, Sequence[float]]  # or {"shares": [0.01, 0.05]}
    strategy: bool | Bins
    calibration: object  # True, Bins or a Calibration
    grade: Column | None
    net_benefit: bool | Sequence[float]
