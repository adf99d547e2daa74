"""Decide which rows are positive, and refuse labels that leave it in doubt."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Bools
from rarescore.errors import InputError, counted_rows, option, quoted
from rarescore.inputs.categories import encode
from rarescore.inputs.containers import Column
from rarescore.inputs.names import as_whole_number, plain_name
from rarescore.inputs.source import folded_text
from rarescore.inputs.two_values import two_values

LabelCounts = dict[Any, int]

_NEGATIVES_OF: dict[Any, tuple[Any, ...]] = {1: (0, -1), "yes": ("no",), "y": ("n",), "是": ("否",)}
_GAPS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n")
_WORDS = {"true": True, "false": False} | dict.fromkeys(_GAPS)
_NUMBER = re.compile(r"[+-]?(\d{1,18}([.,]\d{0,30})?|[.,]\d{1,30})(e[+-]?\d{1,2})?", re.ASCII)
# Enough to list in an error, or to hold every class, without keeping a column of scores.
_MOST_COUNTED = 5_000


def folded(label: Any) -> Any:
    """What a label in a file means: case and outer spaces aside, and "1.0" as 1. None is a gap."""
    if not isinstance(label, str):
        return label
    text = folded_text(label).replace("−", "-")
    if not _NUMBER.fullmatch(text):
        return _WORDS.get(text, text)
    if text.lstrip("+-").isdigit():
        return int(text)
    number = float(text.replace(",", "."))
    return int(number) if number.is_integer() else number


def is_conventional_pair(first: Any, second: Any) -> bool:
    first, second = folded(first), folded(second)
    return second in _NEGATIVES_OF.get(first, ()) or first in _NEGATIVES_OF.get(second, ())


class LabelRule(NamedTuple):
    """Says of any one label whether it is positive, so that batches need not confer.

    `title` names the labels in errors. `hint` is added where a label is not found. `others`
    says what any further label is: an "error", "negative", or one to "drop".
    """

    pos_label: Any = None
    in_file: bool = False
    title: str = "y_true"
    hint: str = ""
    neg_label: Any = None
    others: str = "error"

    def meaning(self, label: Any) -> Any:
        """The same for 7 and "7", which two parts of a column, or a column's name, may hold."""
        if not isinstance(label, str | bytes):
            return label
        return folded(plain_name(label)) if self.in_file else as_whole_number(plain_name(label))

    def is_positive(self, label: Any) -> bool:
        if self.pos_label is not None:
            return bool(self.meaning(label) == self.meaning(self.pos_label))
        if self.neg_label is not None and self.others == "error":
            return not self.is_negative(label)
        return folded(label) in _NEGATIVES_OF

    def is_negative(self, label: Any) -> bool:
        """Whether it is the named negative or, without one, the usual partner of the positive."""
        if self.neg_label is not None:
            return bool(self.meaning(label) == self.meaning(self.neg_label))
        positives = _NEGATIVES_OF if self.pos_label is None else [folded(self.pos_label)]
        return any(folded(label) in _NEGATIVES_OF.get(each, ())[:1] for each in positives)

    def other_rows(self, column: Column) -> Bools | None:
        """The rows to drop for their label."""
        if self.others != "drop":
            return None
        codes, names = encode(column)
        return np.array(list(map(self._is_other, names)), bool).take(codes)

    def _is_other(self, label: Any) -> bool:
        is_known = self.meaning(label) is None or self.is_positive(label)
        return not is_known and not self.is_negative(label)

    def read(self, column: Column) -> tuple[Bools, Bools | None, LabelCounts]:
        """The positive rows, the missing rows if any, and how often each label occurs."""
        pair = two_values(column) if column.missing is None and len(column.values) else None
        if pair is not None:
            is_second, first, second, n_second = pair
            counts = {first: len(is_second) - n_second, second: n_second}
            first_is, second_is = self.is_positive(first), self.is_positive(second)
            if self.meaning(first) is not None and self.meaning(second) is not None:
                if not n_second:
                    return np.full(len(is_second), first_is), None, {first: len(is_second)}
                if first_is == second_is:
                    return np.full(len(is_second), first_is), None, counts
                return is_second if second_is else ~is_second, None, counts
        codes, names, missing, counts = self.tabulate(column)
        positive = np.array([name in counts and self.is_positive(name) for name in names], bool)
        return positive.take(codes), missing, counts

    def read_classes(
        self, column: Column, classes: Sequence[Any]
    ) -> tuple[Array, Bools | None, LabelCounts]:
        """As `read`, with each row's place among `classes`, or -1."""
        codes, names, missing, counts = self.tabulate(column)
        place = self.places(classes)
        places = np.array([place.get(self.meaning(name), -1) for name in names], np.int16)
        return places.take(codes), missing, counts

    def places(self, classes: Sequence[Any]) -> dict[Any, int]:
        """Each class's place, by meaning. A column named "1.0" or "True" is that number's too."""
        numbers = {folded(label): code for code, label in enumerate(classes)}
        places = {label: code for label, code in numbers.items() if isinstance(label, int | float)}
        return places | {self.meaning(label): code for code, label in enumerate(classes)}

    def tabulate(
        self, column: Column, repeats: Array | None = None
    ) -> tuple[Array, list[Any], Bools | None, LabelCounts]:
        codes, names = encode(column)
        rows = np.bincount(codes, repeats, len(names))
        gaps = np.array([self.meaning(name) is None for name in names], bool)
        counts: LabelCounts = {}
        for code in np.flatnonzero(rows * ~gaps)[:_MOST_COUNTED]:
            counts[names[code]] = counts.get(names[code], 0) + int(rows[code])
        return codes, names, gaps.take(codes) if rows[gaps].any() else None, counts

    def merged(self, counts: LabelCounts) -> LabelCounts:
        """Counts by meaning, each under its commonest spelling."""
        if not self.in_file and len(set(map(type, counts))) < 2:
            return counts
        spelling: dict[Any, Any] = {}
        merged: LabelCounts = {}
        for label in sorted(counts, key=lambda label: (-counts[label], str(label))):
            meaning = self.meaning(label)
            name = spelling.setdefault(
                meaning, label.strip() if isinstance(meaning, str) else meaning
            )
            merged[name] = merged.get(name, 0) + counts[label]
        return merged

    def refuse_many(self, counts: LabelCounts, *, is_whole: bool = True) -> None:
        """Unless the counts are those of the whole column, the message leaves them out."""
        if len(counts) <= 2 or len(counts := self.merged(counts)) <= 2:
            return
        found = described(counts, with_rows=is_whole)
        if any(isinstance(label, float) and not label.is_integer() for label in counts):
            raise InputError(
                f"The labels are continuous: {self.title} holds {found}. "
                "Are the arguments swapped? The true classes come first, then the scores."
            )
        if self.others != "error":
            return
        # Classes recur, whereas counts of positives seldom do.
        are_whole = all(type(label) is int and label >= 0 for label in counts)
        if are_whole and max(counts) > len(counts) > sum(counts.values()) / 2:
            raise InputError(
                f"The labels look like counts: {self.title} holds {found}. For positives by score "
                "or grade, use --positive-count with --count (from_counts in Python)."
            )
        raise InputError(
            f"There are more than two labels: {self.title} holds {found}. Correct any stray "
            f"values; or add {option('other_labels', 'drop')} or "
            f"{option('other_labels', 'negative')}; or give one score column a class "
            "(evaluate_multiclass in Python)."
        )

    def refuse_lone_positives(self, counts: LabelCounts) -> None:
        """For rows whose blank labels are awaited, and so are not negatives."""
        counts = self.merged(counts)
        if len(counts) == 1 and all(map(self.is_positive, counts)):
            raise InputError(
                f"No row is labelled negative: {self.title} holds only {described(counts)}, and a "
                "blank is a label that has not arrived. If a blank means a negative, fill it in, "
                "or list the positives in a second file (--truth, or join in Python). To watch "
                "the scores alone, use --no-labels (y_true=None in Python)."
            )

    def settle(self, counts: LabelCounts, unlisted: int = 0) -> tuple[Any, Any]:
        """The positive and the negative label. `unlisted` rows are negatives without one."""
        counts = self.merged(counts)
        self.refuse_many(counts)
        has_negative = self.neg_label is None or any(map(self.is_negative, counts))
        if not has_negative and not unlisted:
            raise self._absent("neg_label", counts)
        if self.others != "error" or (unlisted and len(counts) == 1):
            return self._settle_among_others(counts, unlisted)
        if len(counts) < 2:
            raise self._one_class(counts)
        first, second = counts
        if self.pos_label is self.neg_label is None and not is_conventional_pair(first, second):
            rare, common = sorted(counts, key=counts.__getitem__)
            raise InputError(
                f"The positive label is ambiguous: {self.title} holds {described(counts)}, and "
                f"neither is obviously the class of concern. Add {option('pos_label', rare)} or "
                f"{option('pos_label', common)}. {self.hint}".strip()
            )
        if self.is_positive(first):
            return first, second
        if self.is_positive(second):
            return second, first
        raise self._absent("pos_label", counts)

    def _settle_among_others(self, counts: LabelCounts, unlisted: int) -> tuple[Any, Any]:
        positives = list(filter(self.is_positive, counts))
        if self.pos_label is not None and not positives:
            raise self._absent("pos_label", counts)
        rest = [label for label in counts if label not in positives]
        negatives = list(filter(self.is_negative, rest)) if self.others == "drop" else rest
        is_guess = self.pos_label is None and not unlisted and not any(map(self.is_negative, rest))
        if not rest and not unlisted:
            raise self._one_class(counts)
        if len(positives) != 1 or is_guess or not (negatives or unlisted):
            side = "negative" if len(positives) == 1 and not is_guess else "positive"
            raise InputError(
                f"The {side} label is ambiguous: {self.title} holds {described(counts)}. "
                f"Name it with {option(side[:3] + '_label')}."
            )
        return positives[0], negatives[0] if len(negatives) == 1 else "rest"

    def _one_class(self, counts: LabelCounts) -> InputError:
        return InputError(
            f"There is only one class: {self.title} holds {described(counts)}. "
            "Include rows of both classes."
        )

    def _absent(self, keyword: str, counts: LabelCounts) -> InputError:
        return InputError(
            f"{option(keyword, getattr(self, keyword))} is not among the labels: {self.title} "
            f"holds {described(counts)}. Name one of those. {self.hint}".strip()
        )


def described(counts: LabelCounts, most: int = 6, *, with_rows: bool = True) -> str:
    labels = sorted(counts, key=lambda label: -counts[label])
    shown = [
        f"{quoted(label)} ({counted_rows(counts[label])})" if with_rows else quoted(label)
        for label in labels[:most]
    ]
    if len(labels) > most:
        shown.append("others")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]])) or "nothing"
