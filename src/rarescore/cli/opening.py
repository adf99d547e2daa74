"""From a command's files and options to a source of rows, and to an evaluation of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rarescore.cli.delivery import Delivery
from rarescore.cli.guessing import guess_class_column, guess_columns, guess_score
from rarescore.cli.options import CLASSES, FILE, ROWS, taken
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.files import File, FileSource
from rarescore.inputs.source import folded_text


def open_file(path: str, given: dict[str, Any], delivery: Delivery) -> Any:
    settings = {name: given[name] for name in FILE}
    truth, keys = given.pop("truth", None), taken(given, ("on", "unmatched"))
    if truth is None and keys:
        raise InputError(f"{option(next(iter(keys)))} goes with --truth.")
    source = (
        FileSource(File(path, **settings)) if truth is None else _join(path, truth, settings, keys)
    )
    delivery.protect(source.paths)
    return source


def _join(path: str, truth: str, settings: dict[str, Any], keys: dict[str, Any]) -> Any:
    """--sheet is the first file's, and each --where is for the files that have its column."""
    from rarescore.inputs.joining import join

    where = settings.pop("where") or {}
    files = {"scores": (path, settings), "truth": (truth, settings | {"sheet": None})}
    if where and "-" in (path, truth):
        raise InputError("With --truth and --where, give files, not standard input.")
    has = {
        side: set(map(folded_text, FileSource(File(name, **own)).columns)) if where else set()
        for side, (name, own) in files.items()
    }
    has["scores"] |= set(map(folded_text, where)) - has["truth"]  # for it to refuse by name
    sides = {
        side: File(
            name, where={c: v for c, v in where.items() if folded_text(c) in has[side]}, **own
        )
        for side, (name, own) in files.items()
    }
    if "on" not in keys and "-" not in (path, truth):
        _refuse_unnamed_key(*(FileSource(side).columns for side in sides.values()))
    return join(sides["scores"], sides["truth"], **keys)


def _refuse_unnamed_key(scores: Sequence[str], truth: Sequence[str]) -> None:
    """A lone column that the scores have too is a list of keys, and not labels by position."""
    if len(truth) == 1 < len(scores) and truth[0] in scores:
        raise InputError(
            f"The --truth file holds only {quoted(truth[0])}, which the scores have too. If it "
            f"lists the positives, add {option('on', truth[0])}."
        )


def evaluate_file(
    file: str, label: str | None, score: str | None, given: dict[str, Any], delivery: Delivery
) -> Any:
    return evaluate_source(open_file(file, given, delivery), label, score, given)


def evaluate_source(
    source: Any, label: str | None, score: str | None, given: dict[str, Any]
) -> Any:
    from rarescore.results.evaluation import evaluate

    if given["positives"] is not None or given["negatives"] is not None:
        return _evaluate_counts(source, label, score, given)
    label, (score,) = guess_columns(source, label, () if score is None else (score,), given)
    return evaluate(label, score, data=source, **taken(given, (*CLASSES, *ROWS)))


def _evaluate_counts(source: Any, label: Any, score: str | None, given: dict[str, Any]) -> Any:
    from rarescore.results.counts import from_counts

    score = guess_score(source, given) if score is None else score
    labelling = {"label": label, **given}
    if extra := taken(labelling, ("label", "pos_label", "neg_label", "other_labels")):
        raise InputError(f"A table of counts has no labels. Leave out {option(next(iter(extra)))}.")
    keywords = taken(given, ("positives", "negatives", *CLASSES, *ROWS))
    return from_counts(score, data=source, **keywords)


def evaluate_classes(
    file: str, label: str | None, scores: Sequence[str], given: dict[str, Any], delivery: Delivery
) -> Any:
    from rarescore.results.multiclass import evaluate_multiclass

    source = open_file(file, given, delivery)
    keywords, labels = taken(given, ("direction", "other_labels", *ROWS)), given.pop("labels")
    for name, value in given.items():
        if name not in FILE and value is not None and value is not False:
            raise InputError(
                f"{option(name)} is for one score column. Several --score columns are one a "
                "class; to compare models, use rarescore compare."
            )
    classes = list(scores) if labels is None else labels.split(",")
    label = guess_class_column(source, scores, classes, keywords) if label is None else label
    return evaluate_multiclass(label, list(scores), classes, data=source, **keywords)
