"""Exact, fast evaluation of classifiers when the class you care about is rare."""

from rarescore.errors import InputError

__version__ = "0.1.0"
__all__ = ["InputError"]
