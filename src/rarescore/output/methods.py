"""The short note on methods that closes the page and the workbook's summary."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from rarescore.output.language import Words
from rarescore.output.outline import main_evaluation
from rarescore.output.views import Document


def methods_of(document: Document, words: Words) -> list[str]:
    subject = main_evaluation(document)
    if document["kind"] == "stability":
        notes = [words("method.psi")]
    else:
        notes = [words("method.flagging"), words("method.figures")]
    if subject["source"].get("weight") or subject.get("stated_prevalence") is not None:
        notes.append(words("method.weights"))
    notes.append(words("method.intervals"))
    intervals = [(key, each["method"]) for key, each in subject.get("intervals", {}).items()]
    for point in subject.get("operating_points", [])[:1]:
        intervals += [(key, point["intervals"][key]["method"]) for key in ("precision", "recall")]
    tests = [(test["metric"], test["method"]) for test in document.get("tests") or ()]
    for key, used in (("interval_names", intervals), ("test_names", tests)):
        if used:
            notes.append(words(f"method.{key}", methods=_by_method(used, words)))
    return notes


def _by_method(used: Iterable[tuple[str, str]], words: Words) -> str:
    figures = defaultdict(list)
    for figure, method in dict.fromkeys(used):
        figures[method].append(words(f"column.{figure}"))
    return words("join.clauses").join(
        words("join.qualified", text=method, qualifier=words("join.comma").join(names))
        for method, names in figures.items()
    )
