"""A trade's words, laid over the one catalogue.

A glossary's `terms` replace words wherever they stand in a message, the longest match first. Its
other groups replace the few whole messages that need more than that. An empty one is not said.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

_TERMS = "terms."
# Of a placeholder, only the two forms of a plural are words.
_PLACEHOLDER = re.compile(r"(\{\w+:(?=[^}]*\|)|\{[^}]*\})")


def in_own_words(catalogue: Mapping[str, str], glossary: Mapping[str, str]) -> dict[str, str]:
    terms = {
        key.removeprefix(_TERMS).lower(): word
        for key, word in glossary.items()
        if key.startswith(_TERMS)
    }
    longest_first = "|".join(map(_whole, sorted(terms, key=len, reverse=True)))
    pattern = re.compile(longest_first, re.IGNORECASE)

    def own(match: re.Match[str]) -> str:
        word = terms[match[0].lower()]
        return word[0].upper() + word[1:] if match[0][:2].istitle() else word

    def reworded(message: str) -> str:
        pieces = _PLACEHOLDER.split(message)
        pieces[::2] = [pattern.sub(own, text) for text in pieces[::2]]
        return "".join(pieces)

    return {key: glossary.get(key, reworded(message)) for key, message in catalogue.items()}


def _whole(term: str) -> str:
    """An English term is not part of a longer word, an option or a name in code."""
    return rf"(?<![\w-]){re.escape(term)}(?![\w=(-])" if term.isascii() else re.escape(term)
