"""`rarescore slices`: where a model does clearly worse."""

from __future__ import annotations

from typing import Any

import click

from rarescore.cli import options
from rarescore.cli.delivery import Delivery
from rarescore.cli.options import taken
from rarescore.cli.running import Command


@click.command(
    cls=Command,
    common="--label --score --positive --direction --columns --threshold --require -o --json",
    own=("The search", "--threshold --bins"),
)
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
@options.label_option
@click.option(
    "--score", metavar="COLUMN", help="The scores. Found for you if the name is a usual one."
)
@click.option(
    "--columns",
    "--by",
    "columns",
    multiple=True,
    metavar="A,B,C",
    help="The columns to search. Repeatable.  [default: all the others]",
)
@click.option(
    "--categorical",
    multiple=True,
    metavar="A,B",
    help="Those whose numbers are codes, and have no order.",
)
@click.option(
    "--threshold",
    type=options.NumberOr(text="grade"),
    help="Search for low recall here, in place of low ROC AUC.",
)
@click.option(
    "--metric",
    type=click.Choice(["roc_auc", "recall"], case_sensitive=False),
    help="Without --threshold, recall is that of the K-S point.",
)
@click.option("--bins", type=int, help="The bins of numbers and dates.  [default: 8]")
@click.option("--min-gap", type=float, help="The least gap worth reporting.  [default: 0.05]")
@click.option("--pairs/--no-pairs", default=True, help="Whether to try pairs of conditions.")
@options.scale_options
@options.class_options
@options.count_options
@options.row_options
@options.require_option
@options.output_options
@options.file_options
def slices(file: str, label: str | None, score: str | None, **given: Any) -> None:
    """Find the slices of FILE on which the model does clearly worse than on the rest.

    Where no slice is weak, the chance that any is reported is at most 5%.

    \b
    Examples:
      rarescore slices scored.csv --columns country,age,channel -o slices.html
      rarescore slices scored.parquet --threshold 0.9 --require "slices<1"
    """
    from rarescore.cli.opening import evaluate_source, open_file

    delivery = Delivery(given)
    how = taken(given, ("threshold", "metric", "bins", "min_gap", "pairs"))
    source = open_file(file, given, delivery)
    columns, codes = (
        options.listed_columns(given.pop(key), source.columns) for key in ("columns", "categorical")
    )
    ev = evaluate_source(source, label, score, given)
    if not columns:
        used = {*ev.analysis.provenance.names.values()}
        columns = [name for name in source.columns if name not in used]
    delivery.deliver(ev.weak_slices(columns, categorical=codes, **how))
