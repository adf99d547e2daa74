"""What a trade puts first, and what it does without. Its words are in glossaries/."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from rarescore.errors import InputError, option, quoted


class Field(NamedTuple):
    """Without `headline` or `compared` metrics, the usual ones are shown.

    `rates` are given for every operating point, and `all_rates` for a chosen one. `sections` come
    first, in this order. Rates, rules and sections in `unused` are shown only if asked for. A field
    that `publishes` gets a journal's figure and a methods paragraph. One that `has_samples` lists
    segments in the order development, hold-out, out of time.
    """

    name: str | None = None
    headline: tuple[str, ...] = ()
    compared: tuple[str, ...] = ()
    rates: tuple[str, ...] = ("precision", "recall", "f1")
    all_rates: tuple[str, ...] = ("flagged", "precision", "recall", "specificity", "fpr", "f1")
    sections: tuple[str, ...] = ()
    unused: Collection[str] = ()
    publishes: bool = False
    has_samples: bool = False

    def used(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name not in self.unused]


GENERAL = Field()
_OF_MACHINE_LEARNING = ("f1", "mcc", "g_mean", "default")
_FIELDS = [
    GENERAL,
    Field(
        "credit",
        headline=("gini", "ks", "roc_auc", "average_precision"),
        compared=("gini", "ks", "roc_auc"),
        rates=("recall", "fpr", "precision"),
        all_rates=("flagged", "recall", "fpr", "precision"),
        sections=(
            "against",
            "segments",
            "samples",
            "comparison",
            "swaps",
            "gains",
            "strategy",
            "calibration",
        ),
        unused=(*_OF_MACHINE_LEARNING, "net_benefit"),
        has_samples=True,
    ),
    Field(
        "clinical",
        headline=("roc_auc", "average_precision"),
        compared=("roc_auc", "average_precision"),
        rates=("recall", "specificity", "precision", "npv"),
        all_rates=("recall", "specificity", "precision", "npv", "lr_positive", "lr_negative"),
        sections=(
            "points",
            "comparison",
            "cutoffs",
            "margins",
            "segments",
            "calibration",
            "net_benefit",
        ),
        unused=(*_OF_MACHINE_LEARNING, "lift"),
        publishes=True,
    ),
]


def field_named(name: str | None) -> Field:
    for each in _FIELDS:
        if str(each.name) == str(name and str(name).lower()):
            return each
    choices = " or ".join(option("field", each.name) for each in _FIELDS[1:])
    raise InputError(f"There is no field {quoted(name)}. Use {choices}.")
