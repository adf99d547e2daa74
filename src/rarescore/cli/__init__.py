"""The command line."""

import click

from rarescore import __version__
from rarescore.cli.commands.compare import compare
from rarescore.cli.commands.confusion import confusion
from rarescore.cli.commands.demo import demo
from rarescore.cli.commands.examples import examples
from rarescore.cli.commands.monitor import monitor
from rarescore.cli.commands.report import report
from rarescore.cli.commands.slices import slices
from rarescore.cli.commands.stability import stability
from rarescore.cli.commands.threshold import threshold
from rarescore.cli.running import Commands


@click.group(
    cls=Commands,
    commands=[report, threshold, compare, slices, stability, monitor, confusion, demo, examples],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="rarescore")
def main() -> None:
    """How good is a classifier when the class you care about is rare?

    \b
    Examples:
      rarescore demo -o demo.html
      rarescore report scored.csv --label fraud --score score -o report.html

    After a command, -h lists its common options and --help all of them.

    Exit status is 0, 1 for an unmet --require, 2 for bad input, or higher for other failures.

    \b
    For shell completion, add this to ~/.bashrc (or use zsh_source, fish_source):
      eval "$(_RARESCORE_COMPLETE=bash_source rarescore)"
    """
