"""Finding the cells that hold one of the user's own codes for a missing value."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from rarescore.inputs.arrow import simplified
from rarescore.inputs.files.columns import BatchContext, StoredColumn
from rarescore.inputs.files.numbers import null_where

# Longer ids would be equal as floats, so they are compared as text.
_NUMBER = r"^-?\d{1,15}([.,]\d*)?(e[-+]?\d{1,3})?$"
_MIDNIGHT = r"[ t]00:00:00(\.0*)?$"


class MissingCodes:
    def __init__(self, codes: Iterable[object]) -> None:
        self._texts = _folded(pa.array(map(str, codes), pa.string()))
        self._numbers = []
        for text in self._texts.to_pylist():
            with suppress(ValueError):
                self._numbers.append(float(text.replace(",", ".")))

    def found_in(self, cells: pa.Array) -> pa.Array:
        """True, false or null for each cell."""
        cells = simplified(cells)
        if pa.types.is_dictionary(cells.type):
            return self.found_in(cells.dictionary).take(cells.indices)
        if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
            return self._among_numbers(cells)
        try:
            text = _folded(StoredColumn("").convert(cells, BatchContext(str)).cast(pa.string()))
        except pa.ArrowException:  # no code spells a list, or bytes that are not text
            return pa.nulls(len(cells), pa.bool_())
        numbers = null_where(pc.invert(pc.match_substring_regex(text, _NUMBER)), text)
        numbers = pc.replace_substring(numbers, ",", ".").cast(pa.float64())
        return pc.or_kleene(pc.is_in(text, self._texts), self._among_numbers(numbers))

    def _among_numbers(self, cells: pa.Array) -> pa.Array:
        codes = pa.array(self._numbers, pa.float64())
        if pa.types.is_floating(cells.type):  # -99.9 was rounded when it was stored
            codes = codes.cast(cells.type).cast(pa.float64())
        wide = cells.cast(pa.float64(), safe=False)
        each = (pc.equal(wide, code) for code in codes)
        return reduce(pc.or_kleene, each, pa.nulls(len(cells), pa.bool_()))


def _folded(text: pa.Array) -> pa.Array:
    if pc.string_is_ascii(text).false_count:
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-")
    text = pc.utf8_lower(pc.utf8_trim_whitespace(text))
    return pc.replace_substring_regex(text, _MIDNIGHT, "")
