import pytest

from rarescore.report.formats import formatted, formatted_limits, printable


@pytest.mark.parametrize(
    ("value", "style", "expected"),
    [
        (0.74321, "figure", "0.743"),
        (0.00123, "figure", "0.0012"),
        (0.99996, "figure", "0.99996"),
        (1.0, "figure", "1.000"),
        (-0.0, "signed", "0.000"),
        (0.0123, "signed", "+0.012"),
        (3e-12, "figure", "3.00e-12"),
        (None, "figure", "n/a"),
        ("Infinity", "figure", "inf"),
        (0.0981, "share", "9.8%"),
        (0.00102, "share", "0.10%"),
        (0.9998, "share", "99.98%"),
        (1234567.0, "count", "1,234,567"),
        (12.34, "count", "12.3"),
        (0.0004, "p", "<0.001"),
        (650.0, "score", "650"),
        (0.99999123, "score", "0.99999123"),
        (2**60 + 1, "score", "1152921504606846977"),
    ],
)
def test_spelling(value, style, expected):
    assert formatted(value, style) == expected


def test_limits_take_the_decimals_of_their_estimate():
    assert formatted_limits(0.0052, (0.00221, 0.01839), "figure") == "[0.0022, 0.0184]"


def test_limits_around_zero_do_not_round_to_a_point():
    assert formatted_limits(0, (0, 0.00021), "figure") == "[0.00000, 0.00021]"


def test_undefined_limits_are_left_out():
    assert formatted_limits(None, (None, None), "figure") == ""


def test_control_characters_are_escaped_and_wide_spaces_kept():
    assert printable("a\x1b[31m\n台\u3000灣") == "a\\x1b[31m\\n台\u3000灣"


def test_a_long_name_keeps_its_end():
    assert printable("gradient_boosting_depth_12", 15) == "gradien...th_12"
