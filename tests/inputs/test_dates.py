from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rarescore as rs
from rarescore import InputError
from rarescore.inputs.dates import parse_days, without_time


def days(*values, day_first=None):
    distinct = without_time(pa.array(values)).to_pylist()
    return parse_days(distinct, name="when", day_first=day_first).astype(str).tolist()


def segment_days(column):
    rows = np.arange(len(column))
    return rs.evaluate(rows % 2, rows).by(column, per="day").table()["segment"].tolist()


@pytest.mark.parametrize(
    "value",
    [
        *("2024-01-31", "2024/1/31", "31.01.2024", "1/31/24", "31-Jan-2024", "Jan 31, 2024"),
        *("2024年1月31日", "2024-01-31T23:59:00+02:00", "1/31/2024 1:05 PM", "31JAN2024:10:00:00"),
        *("20240131", 20240131, 20240131.0, date(2024, 1, 31), datetime(2024, 1, 31, 23, 59)),
    ],
)
def test_spellings_of_a_day(value):
    assert days(value) == ["2024-01-31"]


@pytest.mark.parametrize("value", ["2024-04", 202404, "Apr-24", "04/2024", "2024Q2"])
def test_a_period_is_its_first_day(value):
    assert days(value) == ["2024-04-01"]


@pytest.mark.parametrize(
    "value",
    [
        *("21OCT2025", "21OCT25:10:00:00", "21OCT2025:10:00:00", "20251021T1030", b"2025-10-21"),
        *("Oct 21 23:00:00 2025", "Tue Oct 21 23:00:00 GMT+8 2025", "2025-10-21 23:00 GMT+8"),
        *("2025-10-21+08:00", "2025-10-21Z", "2025-10-21 GMT+8"),
    ],
)
def test_only_the_time_is_cut_off(value):
    assert days(value) == ["2025-10-21"]


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        *(
            (zone, "2024-02-01")
            for zone in ("Asia/Taipei", "GMT+8", "+08:00", "UTC+05:30", "+0400")
        ),
        *((zone, "2024-01-31") for zone in ("UTC", "Z", "GMT-8", "Etc/GMT+8", "+03:59")),
    ],
)
def test_a_timestamp_falls_on_its_local_day(zone, day):
    stamps = pa.array([datetime(2024, 1, 31, 20, tzinfo=UTC)] * 2).cast(pa.timestamp("s", zone))
    assert segment_days(stamps) == segment_days(stamps.dictionary_encode()) == [day]


def test_an_unknown_zone_is_named():
    with pytest.raises(InputError, match="Nowhere/Else"):
        segment_days(pa.array([0, 1]).cast(pa.timestamp("s", "Nowhere/Else")))


def test_each_row_keeps_its_own_offset():
    text = ["2024-01-31T23:30-05:00", "2024-02-01T12:30+08:00"]  # one and the same moment
    times = list(map(datetime.fromisoformat, text))
    for column in text, times, list(map(pd.Timestamp, text)), [text[0], times[1]]:
        assert segment_days(column) == ["2024-01-31", "2024-02-01"]


@pytest.mark.parametrize(
    ("frequency", "expected"),
    [("D", ["2024-02-01", "2024-02-02"]), ("Q-MAR", ["2024-01-01", "2024-04-01"])],
)
def test_pandas_periods_start_on_their_first_day(frequency, expected):
    periods = pd.Series([*pd.period_range("2024-02-01", periods=2, freq=frequency), None])
    for column in periods, periods.astype(object), periods.astype("category"), pa.array(periods):
        assert segment_days(column) == [*expected, "(missing)"]


def test_order_comes_from_the_column_or_the_option():
    assert days("01/02/2024", "13/02/2024")[0] == "2024-02-01"
    assert days("01/02/2024", day_first=False) == ["2024-01-02"]
    with pytest.raises(InputError, match=r"01/02/2024.*day_first"):
        days("01/02/2024")
    with pytest.raises(InputError, match="one way"):
        days("13/02/2024", "02/13/2024")


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(st.text("0123459/-. :TqJan年", max_size=11), min_size=1, max_size=3))
def test_any_text_gives_days_or_an_input_error(texts):
    try:
        parsed = days(*texts)
    except InputError:
        return
    assert len(parsed) == len(texts)
    assert "NaT" not in parsed
