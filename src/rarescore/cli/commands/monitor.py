"""`rarescore monitor`: each period against a reference."""

from __future__ import annotations

from typing import Any

import click

from rarescore.cli import options
from rarescore.cli.delivery import Delivery
from rarescore.cli.options import CLASSES, ROWS, taken
from rarescore.cli.running import Command
from rarescore.errors import InputError


@click.command(
    cls=Command,
    common="--label --score --truth --on --date --per --reference-until --labels-until "
    "--threshold --require -o --json",
    own=("What to watch", "--date --per --threshold"),
)
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
@options.label_option
@click.option("--no-labels", is_flag=True, help="Watch the scores alone.")
@click.option(
    "--score", metavar="COLUMN", help="The scores. Found for you if the name is a usual one."
)
@click.option("--date", required=True, metavar="COLUMN", help="The day each row was scored.")
@click.option("--per", metavar="PERIOD", help="day, week, month, quarter or year.  [default: week]")
@click.option("--reference-until", required=True, metavar="DAY", help="The reference's last day.")
@click.option("--labels-until", metavar="DAY", help="The last day whose labels are complete.")
@click.option(
    "--threshold",
    type=options.NumberOr(text="grade"),
    help="Also watch recall, precision and the alert rate here.",
)
@click.option(
    "--tolerance",
    multiple=True,
    metavar="SIGNAL=SIZE",
    callback=options.stated_values,
    help="The least change worth an alarm, as in roc_auc=0.05. Repeatable.",
)
@options.scale_options
@options.class_options
@options.row_options
@options.require_option
@options.output_options
@options.file_options
def monitor(file: str, label: str | None, score: str | None, no_labels: bool, **given: Any) -> None:
    """Hold each period against a reference, and say what broke and when.

    For --require, "alarms" counts those still on, and "alarms_raised" the cleared ones too.

    \b
    Examples:
      rarescore monitor scored.csv --date day --reference-until 2026-03-31 \\
          --threshold 0.9 --require "alarms<1"
    """
    from rarescore.cli.guessing import guess_columns, guess_score
    from rarescore.cli.opening import open_file
    from rarescore.results.monitoring import monitor as watch

    if given["log_fpr"]:
        raise InputError("--log-fpr is for ROC charts, and monitor draws none.")
    if no_labels and (label is not None or given["truth"] is not None):
        raise InputError("--no-labels goes with neither --label nor --truth. Leave one out.")
    delivery = Delivery(given)
    source = open_file(file, given, delivery)
    if not no_labels:
        label, (score,) = guess_columns(source, label, () if score is None else (score,), given)
    score = guess_score(source, given) if score is None else score
    own = "date", "per", "reference_until", "labels_until", "threshold", "tolerance"
    delivery.deliver(watch(label, score, data=source, **taken(given, (*own, *CLASSES, *ROWS))))
