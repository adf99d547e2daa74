from datetime import UTC, date, datetime

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rarescore import InputError
from rarescore.inputs.dates import parse_days, without_time


def days(*values, day_first=None):
    distinct = without_time(pa.array(values))
    return parse_days(distinct, name="when", day_first=day_first).astype(str).tolist()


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


def test_a_timestamp_falls_on_its_local_day():
    stamps = pa.array([datetime(2024, 1, 31, 20, tzinfo=UTC)], pa.timestamp("s", "Asia/Taipei"))
    assert without_time(stamps.dictionary_encode()).to_pylist() == [date(2024, 2, 1)]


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
