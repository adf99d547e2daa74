"""What each kind of result says, in order, before any output decides how it looks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from rarescore.output.cells import Cell, Table
from rarescore.output.formats import printable, spell
from rarescore.output.language import Words
from rarescore.output.tables import Tables
from rarescore.output.wording import leading_point, period_name, rule_name, verdict

if TYPE_CHECKING:
    from rarescore.output.views import Document

DEMO_TEST_SETS = ("original", "ten_times_negatives")
SUMMARY_ROWS = 40
_MOST_SOURCE_NAMES = 8
# In a comparison, these matter only for the model that would be used.
_ADVICE_ON_USE = ("roc_flatters", "poor_default_threshold")


@dataclass(frozen=True)
class Outline:
    title: str
    subject: str
    facts: Sequence[tuple[str, str]]
    verdict: str
    findings: list[str]
    tables: Sequence[Table]
    left_out: list[str]


def outline_of(document: Document, words: Words, most_rows: int | None = None) -> Outline:
    kind = document["kind"]
    describe = Tables(words, most_rows)
    tables = list(_TABLES[kind](document, describe))
    if document.get("requirements"):
        tables.append(describe.requirements(document["requirements"]))
    facts = dict(_facts(document, words))
    return Outline(
        title=words(f"title.{kind}"),
        subject=" · ".join(facts[key] for key in ("file", "current", "score") if key in facts),
        facts=[(words(f"fact.{key}"), text) for key, text in facts.items()],
        verdict=verdict(document, words.lang),
        findings=_findings(document, words)[:most_rows],
        tables=[table for table in tables if table.rows],
        left_out=_left_out(document, words),
    )


def main_evaluation(document: Document) -> Document:
    """The best model of a comparison, the demo's original test set, or the document itself."""
    if document["kind"] == "comparison":
        return document["models"][str(document["table"][0]["model"])]
    return document["original"] if document["kind"] == "demo" else document


def _facts(document: Document, words: Words) -> Iterator[tuple[str, str]]:
    """What was evaluated."""
    subject = main_evaluation(document)
    source = dict(subject["source"])
    if document["kind"] == "comparison":
        source |= {"score": None, "scores": list(document["models"])}
    for key, name in source.items():
        names = name if isinstance(name, list) else [] if name is None else [name]
        if names:
            more = ["..."] if len(names) > _MOST_SOURCE_NAMES else []
            yield key, ", ".join(printable(each, 200) for each in names[:_MOST_SOURCE_NAMES] + more)
    for side, size in (("pos_label", "n_positive"), ("neg_label", "n_negative")):
        if side in subject:
            key = "word.label_rows" if size in subject else "word.label"
            yield side, words(key, label=subject[side], rows=subject.get(size))
    for key in ("n_rows", "n_reference", "n_current"):
        if key in subject:
            yield key, spell(subject[key], "count")
    if subject.get("stated_prevalence") is not None:
        yield "stated_prevalence", spell(subject["stated_prevalence"], "share")
    elif "prevalence" in subject:
        yield "prevalence", spell(subject["prevalence"], "share")
    if "direction" in subject:
        yield "direction", words(f"word.{subject['direction']}")
    segments = subject.get("segments", subject)
    if segments.get("by") is not None:
        by = printable(segments["by"], 200)
        if segments["per"]:
            by = words("word.by_period", by=by, period=period_name(segments["per"], words))
        yield "by", by
    yield "n_dropped", spell(subject["n_dropped"], "count")


def _findings(document: Document, words: Words) -> list[str]:
    """The demo adds the findings of its harder test set, and a comparison those of its models,
    named unless all share one."""
    messages = [finding["message"] for finding in document["findings"]]
    if document["kind"] == "demo":
        label = words("word.ten_times_negatives")
        for finding in document["ten_times_negatives"]["findings"]:
            messages.append(words("join.label", label=label, text=finding["message"]))
    models = document.get("models", {})
    raised_by = defaultdict(list)
    for name, model in models.items():
        is_best = model is main_evaluation(document)
        for finding in model["findings"]:
            if is_best or finding["code"] not in _ADVICE_ON_USE:
                raised_by[finding["message"]].append(name)
    for message, names in raised_by.items():
        if len(names) == len(models):
            messages.append(message)
        elif not any(message in other for other in messages):
            named = words.listing(printable(name, 60) for name in names)
            messages.append(words("join.label", label=named, text=message))
    return list(dict.fromkeys(messages))


def _left_out(document: Document, words: Words) -> list[str]:
    by_reason = defaultdict(list)
    for section, reason in (document.get("left_out") or {}).items():
        by_reason[reason].append(words(f"metric.{section}"))
    return [
        words(f"note.{reason}", sections=words.listing(sections))
        for reason, sections in by_reason.items()
    ]


def _titled(table: Table, qualifier: str, words: Words) -> Table:
    return replace(table, title=words("join.qualified", text=table.title, qualifier=qualifier))


def _evaluation(document: Document, describe: Tables) -> Iterator[Table]:
    yield describe.figures(document)
    if points := document["operating_points"]:
        yield describe.counts(points)
        yield describe.rates(points)
        yield describe.costs(points)
        point = leading_point(document)
        if point["periods"]:
            yield describe.periods(point["periods"])
        yield describe.every_rate(points)
        note = describe.words("note.at_point", point=rule_name(point["rule"], describe.words))
        yield replace(describe.class_report(point["report"]), notes=[note], detail=True)
    yield from _sections(document, describe)


def _threshold(document: Document, describe: Tables) -> Iterator[Table]:
    point = document["operating_points"][0]
    yield describe.counts([point])
    yield describe.chosen_point(point)
    if point["periods"]:
        yield describe.periods(point["periods"])
    yield describe.class_report(point["report"])
    yield describe.every_rate([point])
    yield describe.figures(document)
    yield from _sections(document, describe)


def _sections(document: Document, describe: Tables) -> Iterator[Table]:
    if document.get("partial_auc"):
        yield describe.partial_auc(document["partial_auc"])
    if document.get("gains"):
        yield describe.gains(document["gains"])
    if document.get("calibration"):
        yield from describe.calibration(document["calibration"])
    if document.get("net_benefit"):
        yield describe.net_benefit(document["net_benefit"])
    if document.get("segments"):
        yield from describe.segments(document["segments"])


def _comparison(document: Document, describe: Tables) -> Iterator[Table]:
    yield describe.models(document["table"], main_evaluation(document)["prevalence"])
    yield describe.tests(document["tests"], "comparison")
    models = {row["model"]: document["models"][str(row["model"])] for row in document["table"]}
    points = [leading_point(model) for model in models.values()]
    names = [Cell(name) for name in models]
    note = describe.words("note.at_point", point=rule_name(points[0]["rule"], describe.words))
    is_asked_for = points[0] is main_evaluation(document)["operating_points"][0]
    for table in (describe.counts, describe.rates, describe.costs):
        made = table(points, names)
        headings = [describe.words("column.model"), *made.headings[1:]]
        yield replace(made, headings=headings, notes=[note, *made.notes], detail=not is_asked_for)


def _demo(document: Document, describe: Tables) -> Iterator[Table]:
    words = describe.words
    yield describe.demo_figures({words(f"word.{key}"): document[key] for key in DEMO_TEST_SETS})
    for key in DEMO_TEST_SETS:
        evaluation, qualifier = document[key], words(f"word.{key}_short")
        point = evaluation["operating_points"][0]
        labels = [evaluation["pos_label"], evaluation["neg_label"]]
        matrix = [[point["tp"], point["fn"]], [point["fp"], point["tn"]]]
        yield _titled(describe.confusion(labels, matrix, "at_half"), qualifier, words)
        yield _titled(describe.class_report(point["report"], "at_half"), qualifier, words)


_TABLES: dict[str, Callable[[Document, Tables], Iterator[Table]]] = {
    "evaluation": _evaluation,
    "threshold": _threshold,
    "comparison": _comparison,
    "segments": lambda document, describe: describe.segments(document),
    "stability": lambda document, describe: describe.stability(document),
    "multiclass": lambda document, describe: describe.multiclass(document),
    "demo": _demo,
}
