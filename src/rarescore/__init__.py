"""Exact, fast evaluation of classifiers when the class you care about is rare."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rarescore.errors import InputError

if TYPE_CHECKING:
    from rarescore import metrics
    from rarescore.inputs.files import File
    from rarescore.inputs.joining import join
    from rarescore.integrations.classifiers import compare_classifiers, evaluate_classifier
    from rarescore.integrations.sklearn import scorer
    from rarescore.results.accumulator import Accumulator
    from rarescore.results.calibration import Calibration, correct_probabilities
    from rarescore.results.comparison import Comparison, compare
    from rarescore.results.counts import from_confusion, from_counts
    from rarescore.results.evaluation import Evaluation, evaluate
    from rarescore.results.finding import Finding
    from rarescore.results.folds import FoldComparison
    from rarescore.results.monitoring import Monitoring, monitor
    from rarescore.results.multiclass import Multiclass, evaluate_multiclass
    from rarescore.results.multilabel import Multilabel, evaluate_multilabel
    from rarescore.results.point import Point
    from rarescore.results.review_band import ReviewBand
    from rarescore.results.segments import Segments
    from rarescore.results.slices import WeakSlices
    from rarescore.results.stability import Stability, stability
    from rarescore.results.swap_set import SwapSet
    from rarescore.results.table import Table
    from rarescore.uncertainty.differences import Difference
    from rarescore.uncertainty.interval import Interval
    from rarescore.uncertainty.margins import NonInferiority

__version__ = "0.2.0"
__all__ = [
    "Accumulator", "Calibration", "Comparison", "Difference", "Evaluation", "File", "Finding",
    "FoldComparison", "InputError", "Interval", "Monitoring", "Multiclass", "Multilabel",
    "NonInferiority", "Point", "ReviewBand", "Segments", "Stability", "SwapSet", "Table",
    "WeakSlices", "compare", "compare_classifiers", "correct_probabilities", "evaluate",
    "evaluate_classifier", "evaluate_multiclass", "evaluate_multilabel", "from_confusion",
    "from_counts", "join", "metrics", "monitor", "scorer", "stability",
]  # fmt: skip

# Each name loads when first used, so that a program pays only for the parts it calls.
_HOMES = {
    "inputs.files": ["File"],
    "inputs.joining": ["join"],
    "integrations.sklearn": ["scorer"],
    "integrations.classifiers": ["compare_classifiers", "evaluate_classifier"],
    "results.accumulator": ["Accumulator"],
    "results.calibration": ["Calibration", "correct_probabilities"],
    "results.folds": ["FoldComparison"],
    "results.multilabel": ["Multilabel", "evaluate_multilabel"],
    "results.comparison": ["Comparison", "compare"],
    "results.counts": ["from_confusion", "from_counts"],
    "results.evaluation": ["Evaluation", "evaluate"],
    "results.finding": ["Finding"],
    "results.monitoring": ["Monitoring", "monitor"],
    "results.multiclass": ["Multiclass", "evaluate_multiclass"],
    "results.point": ["Point"],
    "results.review_band": ["ReviewBand"],
    "results.segments": ["Segments"],
    "results.slices": ["WeakSlices"],
    "results.stability": ["Stability", "stability"],
    "results.swap_set": ["SwapSet"],
    "results.table": ["Table"],
    "uncertainty.differences": ["Difference"],
    "uncertainty.interval": ["Interval"],
    "uncertainty.margins": ["NonInferiority"],
}


def _load(name: str) -> Any:
    if name == "metrics":
        return import_module("rarescore.metrics")
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"rarescore.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module 'rarescore' has no attribute {name!r}")


if not TYPE_CHECKING:  # so that type checkers still catch a misspelt name
    __getattr__ = _load


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
