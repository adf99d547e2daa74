"""The page's threshold control. Every text and position is made here: the script only swaps."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rarescore.output.cells import style_of
from rarescore.output.formats import spell
from rarescore.output.outline import main_evaluation
from rarescore.output.plots.inline import InlineChart, InlineCharts
from rarescore.output.plots.panels import Panel
from rarescore.output.views import Document, Explorer, Report, Scenario
from rarescore.output.wording import leading_point, rule_name


@dataclass(frozen=True)
class Control:
    """`data` is what the script is given; the template reads the first stop from it too."""

    evaluation: Document
    roc: InlineChart
    pr: list[InlineChart]
    ks: InlineChart
    jumps: list[tuple[str, int]]
    start: int
    data: dict[str, Any]


def control_of(report: Report, explorer: Explorer, charts: InlineCharts) -> Control:
    words = charts.lettering.words
    evaluation, model = main_evaluation(report.document), report.models[0]
    roc = charts.draw(Panel("roc", [replace(model.roc, name=None, mark=None)]))
    ks = charts.draw(Panel("ks", [replace(model.ks, name=None, mark=None)]))
    as_is, *others = explorer.scenarios
    original = replace(as_is.pr, name=None, mark=None)
    pr = [charts.draw(Panel("pr", [original]))]
    for scenario in others:
        name = words("page.more_negatives", times=scenario.negatives_times)
        pair = [
            replace(original, name=words("page.as_is"), band=None),
            replace(scenario.pr, name=name),
        ]
        # Drawn in turn, so that the original sets the scale and the fall shows.
        pr.append(charts.draw(*(Panel("pr", [view]) for view in pair)))

    beyond_every_score = np.inf if model.ks.direction == "higher" else -np.inf
    thresholds = [beyond_every_score if each is None else each for each in explorer.thresholds]
    recall, fpr = as_is.stops["recall"], as_is.stops["fpr"]
    data = {
        "thresholds": [text or words("word.flag_nothing") for text in explorer.threshold_texts],
        "markers": {
            "roc": _moves(roc, fpr, recall),
            "ks-line": _moves(ks, thresholds, np.inf),
            "ks-tpr": _moves(ks, thresholds, recall),
            "ks-fpr": _moves(ks, thresholds, fpr),
        },
        "scenarios": [_scenario(*pair) for pair in zip(explorer.scenarios, pr, strict=True)],
    }
    jumps = [(rule_name(rule, words), stop) for rule, stop in explorer.jumps.items()]
    start = explorer.jumps[leading_point(evaluation)["rule"]]
    return Control(evaluation, roc, pr, ks, jumps, start, data)


def _scenario(scenario: Scenario, pr: InlineChart) -> dict[str, Any]:
    figures = {
        "prevalence": scenario.prevalence,
        "roc_auc": scenario.roc_auc,
        "average_precision": scenario.pr.average_precision,
    }
    return {
        "times": scenario.negatives_times,
        "figures": {key: spell(value, style_of(key)) for key, value in figures.items()},
        "stops": {
            key: [spell(value, style_of(key)) for value in values.tolist()]
            for key, values in scenario.stops.items()
        },
        "markers": {"pr": _moves(pr, scenario.stops["recall"], scenario.stops["precision"])},
    }


def _moves(chart: InlineChart, x: Any, y: Any) -> list[str | None]:
    """A marker's place at each stop, or None where it has none, as for an undefined precision."""
    places = zip(*chart.places(x, y), strict=True)
    return [None if math.isnan(across + down) else f"{across} {down}" for across, down in places]
