"""`rarescore stability`: the drift between two samples."""

from __future__ import annotations

from typing import Any

import click

from rarescore.cli import options
from rarescore.cli.delivery import Delivery, require_each_option
from rarescore.cli.options import ROWS, taken
from rarescore.cli.running import Command
from rarescore.errors import InputError


@click.command(cls=Command, own=("What to compare", "--threshold --bins"))
@click.argument("reference", type=click.Path(allow_dash=True, readable=False))
@click.argument("current", type=click.Path(allow_dash=True, readable=False))
@click.option(
    "--score", metavar="COLUMN", help="The scores. Found for you if the name is a usual one."
)
@click.option(
    "--features",
    multiple=True,
    metavar="A,B,C",
    help="Further columns, to rank by how far they moved. Repeatable.",
)
@click.option(
    "--categorical", multiple=True, metavar="A,B", help="Features whose numbers are only codes."
)
@click.option(
    "--bins",
    metavar="N|E1,E2",
    callback=options.split_numbers,
    help="How many quantile bins, or the scores' edges.  [default: 10]",
)
@click.option(
    "--threshold", type=options.NumberOr(text="grade"), help="Also watch the share that this flags."
)
@options.scale_options
@options.row_options
@options.require_option
@require_each_option
@options.output_options
@options.file_options
def stability(reference: str, current: str, score: str | None, **given: Any) -> None:
    """Measure how far the scores in CURRENT have drifted from those in REFERENCE (PSI).

    \b
    Examples:
      rarescore stability development.csv march.csv --score points --require "psi<0.1"
      rarescore stability development.csv march.csv --features age,region \\
          --require "features_moved<1"
    """
    from rarescore.cli.guessing import guess_score
    from rarescore.cli.opening import open_file
    from rarescore.results.stability import stability as measure_stability

    if given["log_fpr"]:
        raise InputError("--log-fpr is for ROC charts, and stability draws none.")
    delivery = Delivery(given)
    sources = [open_file(file, given, delivery) for file in (reference, current)]
    score = guess_score(sources[0], given) if score is None else score
    keywords = taken(given, ("bins", "threshold", "direction", "order", *ROWS))
    for key in "features", "categorical":
        keywords[key] = options.listed_columns(given.pop(key), sources[0].columns)
    delivery.deliver(measure_stability(*sources, score=score, **keywords))
