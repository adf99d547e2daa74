"""Dates in SAS, SPSS and Stata, which are numbers that only their display format gives away.

pyreadstat knows few of these formats, and none for months or quarters.
"""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa

from rarescore.inputs.files.cells import from_numbers
from rarescore.inputs.files.numbers import null_where

_WIDTH = r"\d*\.?\d*$"
_SAS_TIMES = r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|[BE]8601D[NTXZ]|NLDATM\w*"
_SAS_DAYS = (
    r"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|(WEEK|WORD)DAT[EX]|JULIAN"
    r"|[BE]8601DA|IS8601DA|NLDATE\w*|EURDF(DD|DE|MY|WDX|WKX)|MINGUO|NENGO|YEAR|QTRR?|MONTH|MONNAME"
    r"|DAY|DOWNAME|WEEKDAY|WEEK[UVW]"
)
_SPSS_DAYS = r"[AEJS]?DATE|MOYR|QYR|WKYR"

# Each package's formats, with the unit of the result and how many of it one stored step is.
_FORMATS = {
    "SAS": [
        (rf"(?i)({_SAS_TIMES}|IS8601D[NTZ]){_WIDTH}", "ms", 1000),
        (rf"(?i)({_SAS_DAYS}){_WIDTH}", "D", 1),
    ],
    "SPSS": [(rf"(DATETIME|YMDHMS){_WIDTH}", "ms", 1000), (rf"({_SPSS_DAYS}){_WIDTH}", "s", 1)],
    "Stata": [
        (r"%-?t[cC]", "ms", 1),
        (r"%-?t?d", "D", 1),
        (r"%-?tw", "W", 1),
        (r"%-?tm", "M", 1),
        (r"%-?tq", "M", 3),
        (r"%-?th", "M", 6),
    ],
}
_ORIGINS = {"SAS": "1960-01-01", "SPSS": "1582-10-14", "Stata": "1960-01-01"}
# Far outside the years 1 to 9999, where a date is refused, and yet safe from overflow.
_MOST_STEPS = {"ms": 1e15, "s": 1e12, "D": 1e7, "W": 1e6, "M": 1e6}


def as_dates(numbers: pa.Array, package: str, display_format: str) -> pa.Array | None:
    """None unless the format shows dates. A week, month, quarter or half is its first day."""
    found = next((f for f in _FORMATS[package] if re.match(f[0], display_format)), None)
    if found is None:
        return None
    _, unit, step = found
    stored = np.frombuffer(numbers.buffers()[1], np.float64, len(numbers))
    most = _MOST_STEPS[unit]
    steps = np.floor(np.nan_to_num(stored).clip(-most / step, most / step) * step).astype(np.int64)
    origin = np.datetime64(_ORIGINS[package])
    if unit == "W":  # Stata's years have exactly 52 weeks.
        times = (origin.astype("M8[Y]") + steps // 52).astype("M8[D]") + 7 * (steps % 52)
    else:
        times = origin.astype(f"M8[{unit}]") + steps
    dates = null_where(numbers.is_null(), from_numbers(times.astype("M8[ms]")))
    return dates if unit == "ms" else dates.cast(pa.date32())
