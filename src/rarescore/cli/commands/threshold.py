"""`rarescore threshold`: a threshold by one rule."""

from __future__ import annotations

from typing import Any

import click

from rarescore.cli import options
from rarescore.cli.delivery import Delivery
from rarescore.cli.options import RULE, taken
from rarescore.cli.running import Command


@click.command(
    cls=Command,
    common="--label --score --positive --direction --truth --min-precision --min-recall "
    "--confidence --max-flagged --date --cost-fp --cost-fn --value -o --json",
)
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
@options.label_option
@click.option(
    "--score", metavar="COLUMN", help="The scores. Found for you if the name is a usual one."
)
@options.rule_options
@options.point_options
@options.scale_options
@options.class_options
@options.count_options
@options.row_options
@options.require_option
@options.output_options
@options.file_options
def threshold(file: str, label: str | None, score: str | None, **given: Any) -> None:
    """Choose a threshold by one rule, and show what it achieves.

    \b
    Examples:
      rarescore threshold scored.csv --min-precision 0.9 --confidence 0.95
      rarescore threshold scored.csv --max-flagged 500 --date day --prevalence 0.002
      rarescore threshold scored.csv --cost-fp 5 --cost-fn amount
      rarescore threshold scored.csv --max-flagged 500 --value amount --case customer
    """
    from rarescore.cli.opening import evaluate_file

    delivery = Delivery(given)
    ev = evaluate_file(file, label, score, given, delivery)
    delivery.deliver(ev.choose(**taken(given, (*RULE, "per"))), **taken(given, options.POINT))
