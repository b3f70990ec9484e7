"""Numbers and dates as they are written around the world."""

from datetime import UTC, date, datetime

import pytest

from tests.harness.contents import typed
from tests.harness.files import csv_text

DAYS = [date(2031, 1, 25), date(2031, 2, 3)]


@pytest.fixture
def column(read):
    """Loads values as a column of a semicolon-delimited file, and returns them with the warnings."""

    def load(values, *flags):
        table = read("t.csv", csv_text([("id", "v"), *enumerate(values)], delimiter=";"), "--delimiter", ";", *flags)
        assert table.report["status"] == "loaded"
        return table.column("v"), table.warnings

    return load


GUESSED = {
    "decimal comma": (["3,40", "-0,5", "12"], [3.4, -0.5, 12.0]),
    "points between thousands": (["1.234,5", "1.000.000,25"], [1234.5, 1000000.25]),
    "commas between thousands": (["1,234.5", "1,000,000"], [1234.5, 1000000.0]),
    "spaces between thousands": (["1 234,5", "2\u00a0000,25", "3\u202f000,75"], [1234.5, 2000.25, 3000.75]),
    "apostrophes between thousands": (["1'234.5", "12.25"], [1234.5, 12.25]),
    "one value settles the rest": (["1,234", "2,5"], [1.234, 2.5]),
    "padded numbers": (["  1", " 20 "], [1, 20]),
    "day first": (["25/01/2031", "03/02/2031"], DAYS),
    "month first": (["1/25/2031", "2/3/2031"], DAYS),
    "dots": (["01.02.2031", "3.4.2031"], [date(2031, 2, 1), date(2031, 4, 3)]),
    "dashes": (["25-01-2031", "03-02-2031"], DAYS),
    "year first": (["2031/01/25", "2031/2/3"], DAYS),
    "short month names": (["25-Jan-2031", "3 FEB 2031"], DAYS),
    "long month names": (["January 25, 2031", "Feb 3, 2031"], DAYS),
    "twelve-hour clock": (
        ["1/25/2031 12:05 AM", "2/3/2031 4:05:06 PM"],
        [datetime(2031, 1, 25, 0, 5), datetime(2031, 2, 3, 16, 5, 6)],
    ),
}


@pytest.mark.parametrize(("written", "meant"), GUESSED.values(), ids=GUESSED)
def test_a_spelling_with_one_reading_is_read_and_reported(column, written, meant):
    values, warnings = column(written)
    assert typed([values]) == typed([meant])
    assert "t.csv" in warnings or "column v" in warnings


AMBIGUOUS = {
    "day or month first": (["03/04/2025", "05/06/2025"], "--date-format"),
    "thousands or decimals": (["1,234", "5,678"], "--decimal-comma"),
}


@pytest.mark.parametrize(("written", "option"), AMBIGUOUS.values(), ids=AMBIGUOUS)
def test_two_readings_stay_text_and_the_warning_names_the_option(column, written, option):
    values, warnings = column(written)
    assert values == written
    assert option in warnings


def test_a_quoted_comma_between_commas_may_be_a_list(read):
    table = read("t.csv", 'id,v\n1,"3,40"\n2,"1,2"\n')
    assert table.column("v") == ["3,40", "1,2"]
    assert "--decimal-comma" in table.warnings


def test_a_point_before_three_digits_between_semicolons_is_read_as_written_with_a_warning(column):
    values, warnings = column(["1.234", "12"])
    assert values == [1.234, 12.0]
    assert "--decimal-comma" in warnings


PLAIN_POINTS = {
    "between commas": ("a,b\n1.234,1\n", []),
    "another value shows it": ("a;b\n1.234;1\n3.40;2\n", []),
    "another column shows it": ("a;b\n1.234;3.40\n", []),
    "the option says so": ("a;b\n1.234;1\n", ["--decimal-point"]),
}


@pytest.mark.parametrize(("text", "flags"), PLAIN_POINTS.values(), ids=PLAIN_POINTS)
def test_a_point_that_is_not_in_doubt_gets_no_warning(read, text, flags):
    table = read("t.csv", text, *flags)
    assert table.column("a")[0] == 1.234
    assert "--decimal" not in table.warnings


SETTLED = {
    "points between thousands": ("1.234", ["--decimal-comma"], 1234),
    "day first": ("03/04/2025", ["--date-format", "%d/%m/%Y"], date(2025, 4, 3)),
    "month first": ("03/04/2025", ["--date-format", "MM/DD/YYYY"], date(2025, 3, 4)),
    "short year": ("03.04.25", ["--date-format", "%d.%m.%y"], date(2025, 4, 3)),
    "digits only": ("20250403", ["--date-format", "%Y%m%d"], date(2025, 4, 3)),
    "decimal comma": ("1,234", ["--decimal-comma"], 1.234),
    "decimal point": ("1,234", ["--decimal-point"], 1234),
}


@pytest.mark.parametrize(("written", "flags", "meant"), SETTLED.values(), ids=SETTLED)
def test_the_option_settles_it(column, written, flags, meant):
    assert typed([column([written], *flags)[0]]) == typed([[meant]])


TEXT = {
    "leading zeros": ["00417", "52010"],
    "phone numbers": ["+442071234567", "+15551234567"],
    "grouped phone numbers": ["555 123 456", "601 234 567"],
    "addresses": ["10.100.200.150", "192.168.100.200"],
    "versions": ["1.2.3", "2025.1.3"],
    "both date orders": ["25/01/2031", "01/25/2031"],
    "a day that does not exist": ["2031-02-28", "2031-02-30"],
    "two-digit years": ["25/01/31", "03/02/31"],
    "with and without an offset": ["2031-02-03T04:05:00Z", "2031-02-03T04:05:00"],
    "units": ["5%", "$3.50", "12 kg"],
    "null markers": ["NA", "null", "NULL", "-", "1"],
    "yes and no": ["yes", "no"],
    "numbers among words": ["1.50", "1e3", "TRUE", "n/a"],
}


@pytest.mark.parametrize("written", TEXT.values(), ids=TEXT)
def test_what_only_resembles_a_number_or_date_stays_as_written(column, written):
    assert column(written)[0] == written


def test_iso_spellings_need_no_guess(column):
    values, warnings = column(["2031-02-03T04:05Z", "2031-02-03 06:06:07.25+02:00"])
    assert values == [datetime(2031, 2, 3, 4, 5, tzinfo=UTC), datetime(2031, 2, 3, 4, 6, 7, 250000, tzinfo=UTC)]
    assert warnings == ""
