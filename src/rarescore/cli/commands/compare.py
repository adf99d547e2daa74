"""`rarescore compare`: several models on the same rows."""

from __future__ import annotations

from typing import Any

import click

from rarescore.cli import options
from rarescore.cli.delivery import Delivery
from rarescore.cli.options import CLASSES, ROWS, RULE, taken
from rarescore.cli.running import Command


@click.command(
    cls=Command,
    common="--label --score --positive --direction --cluster --metric --baseline --require "
    "-o --json",
    own=("The comparison", "--threshold --approval --calibration"),
)
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
@options.label_option
@click.option(
    "--score",
    "scores",
    multiple=True,
    required=True,
    metavar="COLUMN",
    help="A model's scores. Repeat it for each model.",
)
@click.option(
    "--metric",
    metavar="FIGURE",
    callback=lambda ctx, param, name: name and name.lower(),
    help="The one that decides: roc_auc, average_precision, ks, gini, pr_auc, recall, "
    "specificity or cost.",
)
@click.option("--baseline", metavar="COLUMN", help="The model that the others are held against.")
@click.option(
    "--method",
    type=click.Choice(["delong", "bootstrap"], case_sensitive=False),
    help="A test to match other tools.",
)
@click.option(
    "--threshold",
    multiple=True,
    metavar="[COLUMN=]T",
    help="Test recall and specificity here: for all models, or one. Repeatable.",
)
@click.option(
    "--margin",
    multiple=True,
    metavar="[FIGURE=]M",
    help="Test non-inferiority: how much worse a model may be, as in 0.05. Repeatable.",
)
@click.option("--approval", type=float, help="Give the swap set at this approval rate: 0.8.")
@click.option(
    "--calibration", is_flag=True, help="Add calibration, for the models that are probabilities."
)
@options.model_scale_options
@options.class_options
@options.row_options
@options.rule_options
@options.require_option
@options.output_options
@options.file_options
def compare(file: str, label: str | None, scores: tuple[str, ...], **given: Any) -> None:
    """Say which of several models is better on the same rows, if the data can tell.

    A budget adds a test of recall, and costs a test of cost. --require applies to every model
    but the --baseline, and with one it may name a difference from it. --margin and --approval
    hold each model to the --baseline or, without one, the first --score to each of the others.

    \b
    Examples:
      rarescore compare scored.csv --label fraud --score champion --score challenger
      rarescore compare scored.csv --score a --score b --cluster customer --max-flagged 500
      rarescore compare cohort.sav --score a --baseline b --field clinical \\
          --threshold a=0.5 --threshold b=3 --margin 0.05
      rarescore compare scored.csv --score new --baseline old --metric average_precision \\
          --require "average_precision.difference.low>-0.01" -o summary.md
    """
    from rarescore.cli.guessing import guess_columns
    from rarescore.cli.opening import open_file
    from rarescore.results.comparison import compare as compare_models

    delivery = Delivery(given)
    source = open_file(file, given, delivery)
    if (baseline := given["baseline"]) is not None:
        same = [score for score in scores if score.casefold() == baseline.casefold()]
        given["baseline"] = baseline if baseline in scores or not same else same[0]
        scores = scores if same else (baseline, *scores)
    label, _ = guess_columns(source, label, scores, given)
    for name, convert in ("direction", str.lower), ("order", options.split_grades):
        given[name] = options.by_model(given[name], scores, convert)
    given["threshold"] = options.by_model(given["threshold"], scores, _threshold)
    given["margin"] = _margins(given["margin"])
    terms = ("per", "metric", "baseline", "method", "threshold", "margin", "approval")
    keywords = taken(given, (*CLASSES, *ROWS, *RULE, *terms))
    models = compare_models(label, list(scores), data=source, **keywords)
    delivery.deliver(models, calibration=given["calibration"] or delivery.needs_calibration or None)


def _threshold(text: str) -> Any:
    return options.NumberOr(text="grade").convert(text, None, None)


def _margins(texts: tuple[str, ...]) -> Any:
    """One number, or a dict by figure."""
    parts = (text.lower().rpartition("=") for text in texts)
    found = {name: options.NumberOr().convert(number, None, None) for name, _, number in parts}
    if "" in found and len(texts) > 1:
        raise click.UsageError("Give one --margin, or name each figure: --margin recall=0.1.")
    return found.get("", found or None)
