"""Arrow's many layouts and extension types, brought down to the few that the checks read."""

from __future__ import annotations

import json
import re
from typing import Any

import pyarrow as pa

from rarescore.errors import InputError, quoted

_FIXED_OFFSET = re.compile(r"(?:GMT|UTC?)?(?:([+-])(\d\d?)(?::?(\d\d))?)?|Z")
_WIDER = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def extension_name(kind: Any) -> str:
    return getattr(kind, "extension_name", "")


def chunks_of(values: Any) -> list[Any]:
    return values.chunks if isinstance(values, pa.ChunkedArray) else [values]


def in_one_piece(values: Any) -> Any:
    if not isinstance(values, pa.ChunkedArray):
        return values
    return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()


def simplified(values: Any) -> Any:
    """The same values in a plain type. Only UUIDs and pandas' own types stay extensions."""
    kind, extension = values.type, extension_name(values.type)
    if extension == "arrow.uuid" or extension.startswith("pandas."):
        return values
    if extension:
        stored = simplified(in_one_piece(values).storage)
        return stored.cast(pa.bool_()) if extension == "arrow.bool8" else stored
    if pa.types.is_run_end_encoded(kind):
        import pyarrow.compute as pc

        return simplified(pc.run_end_decode(values))
    if pa.types.is_dictionary(kind):
        return _one_dictionary(values)
    if pa.types.is_timestamp(kind) and kind.tz:
        return _wall_clock(values)
    if pa.types.is_decimal(kind) and kind.bit_width < 128:
        return values.cast(pa.decimal128(kind.precision, kind.scale))
    if pa.types.is_date64(kind):
        return values.cast(pa.date32(), safe=False)
    if pa.types.is_null(kind):  # the one type that widens no other part's
        return values.cast(pa.bool_())
    return without_views(values)


def without_views(values: Any) -> Any:
    """Few of Arrow's functions take views, and a slice of them holds on to all the text."""
    kind = values.type
    is_view = pa.types.is_string_view(kind) or pa.types.is_binary_view(kind)
    return values.cast(_WIDER[kind]) if is_view else values


def _one_dictionary(values: Any) -> Any:
    kind, chunks = values.type, chunks_of(values)
    if len(chunks) == 1:
        return chunks[0]
    if extension_name(kind.value_type) or any(chunk.dictionary.null_count for chunk in chunks):
        decoded = [chunk.dictionary.take(chunk.indices) for chunk in chunks]  # Arrow cannot unify
        return simplified(pa.chunked_array(decoded, kind.value_type))
    wide = pa.dictionary(pa.int32(), _WIDER.get(kind.value_type, kind.value_type), kind.ordered)
    return values.cast(wide).combine_chunks()


def _wall_clock(times: Any) -> Any:
    """Times as their own zone's clocks show them, so that each falls on its local day."""
    import pyarrow.compute as pc

    kind = times.type
    if offset := _FIXED_OFFSET.fullmatch(kind.tz):
        sign, hours, minutes = offset.groups("0")
        seconds = (3600 * int(hours) + 60 * int(minutes)) * (-1 if sign == "-" else 1)
        return pc.add(times.cast(pa.timestamp(kind.unit)), pa.scalar(seconds, pa.duration("s")))
    try:
        return pc.local_timestamp(times)
    except pa.ArrowInvalid as error:
        raise InputError(
            f"The time zone {quoted(kind.tz)} is not known on this machine. Convert the times to "
            'a zone such as "Asia/Taipei" or "+08:00".'
        ) from error


def with_stated_type(values: Any, field: Any) -> Any:
    """Restore pandas' periods, which are bare numbers until pandas has told Arrow of their type."""
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") != b"pandas.period" or extension_name(values.type):
        return values
    try:
        import pandas as pd
    except ImportError as error:
        raise InputError(
            f"Column {quoted(field.name)} holds pandas periods. Install pandas to read it."
        ) from error
    frequency = json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    return pa.array(pd.array([], pd.PeriodDtype(frequency))).type.wrap_array(values)
