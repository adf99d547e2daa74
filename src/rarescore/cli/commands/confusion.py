"""`rarescore confusion`: the rates of a confusion matrix."""

from __future__ import annotations

from typing import Any

import click

from rarescore.cli import options
from rarescore.cli.delivery import Delivery
from rarescore.cli.running import Command


@click.command(cls=Command, own=("The four counts", ""))
@click.option("--tp", type=int, required=True, help="Positives that were flagged.")
@click.option("--fp", type=int, required=True, help="Negatives that were flagged.")
@click.option("--fn", type=int, required=True, help="Positives that were missed.")
@click.option("--tn", type=int, required=True, help="Negatives that were cleared.")
@options.require_option
@options.output_options
def confusion(**given: Any) -> None:
    """Give the rates of a confusion matrix, with their intervals.

    \b
    Examples:
      rarescore confusion --tp 17 --fp 1 --fn 81 --tn 900
    """
    from rarescore.results.counts import from_confusion

    delivery = Delivery(given)
    delivery.protect(())
    delivery.deliver(from_confusion(**given))
