"""The command line."""

from rarescore.cli.commands import main

__all__ = ["main"]
