"""`rarescore demo`: the imbalance experiment."""

from __future__ import annotations

from typing import Any

import click

from rarescore.cli import options
from rarescore.cli.delivery import Delivery
from rarescore.cli.running import Command


@click.command(cls=Command)
@options.output_options
def demo(**given: Any) -> None:
    """Show why ROC flatters: one model, then the same with ten times the negatives.

    \b
    Examples:
      rarescore demo -o demo.png
    """
    from rarescore.results.demo import run_demo

    delivery = Delivery(given)
    delivery.protect(())
    delivery.deliver(run_demo())
