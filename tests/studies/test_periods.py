from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearword import InvalidFile
from nearword.files.periods import period_of, read_dates

STYLES = [
    "%Y",
    "c. %Y?",
    "%Y%m%d",
    "%Y-%m",
    "%d/%m/%Y",
    "%m.%d.%Y %H:%M:%S.1234",
    "%B %d, %Y",
    "%Y-%m-%dT%H:%M:%S.%f+0100",
    "%a, %d %b %Y %H:%M:%S -0500",
    "%a %b %d %H:%M:%S +0000 %Y",
    "%a %b %d %H:%M:%S %Y",
    "%a %b %d %Y %H:%M:%S GMT+0100",
]


@given(st.datetimes().filter(lambda moment: moment.year >= 1000))
def test_a_date_falls_in_its_year_however_it_is_written(moment):
    assert {period_of(moment.strftime(style), 1, "date") for style in STYLES} == {str(moment.year)}


def test_periods_start_at_multiples_of_their_length():
    assert period_of("1859", 10, "date") == period_of("1851 or 1852", 10, "date") == "1850-1859"
    assert period_of("1790s", 50, "date") == "1750-1799"
    assert period_of("n.d.", 10, "date") == ""


@pytest.mark.parametrize("value", ["3/5/53", "1848-1852", "19th century", "44319"])
def test_a_doubtful_date_is_refused(value):
    with pytest.raises(InvalidFile, match=f"sent holds '{value}'"):
        period_of(value, 10, "sent")


@given(
    st.lists(st.dates(date(1000, 1, 1))),
    st.sampled_from(
        ["%d/%m/%Y", "%m/%d/%Y 10:30", "%d.%m.%Y", "%Y/%m/%d", "%a, %d %b %Y", "%B %d, %Y"]
    ),
)
def test_one_late_day_settles_a_column_of_dates(days, style):
    days = [*days, date(1993, 5, 13)]
    assert read_dates([*(day.strftime(style) for day in days), "n.d."], "sent") == [*days, None]


@pytest.mark.parametrize("values", [["5/3/1993", "6/3/1993"], ["13/3/1993", "3/13/1993"]])
def test_dates_in_no_one_order_are_refused_but_keep_their_years(values):
    with pytest.raises(InvalidFile, match="period=1"):
        read_dates(values, "sent")
    assert {period_of(value, 1, "sent") for value in values} == {"1993"}


def test_an_order_that_does_not_matter_is_not_asked_for():
    assert read_dates(["1/1/1990", "1/1/1991"], "sent") == [date(1990, 1, 1), date(1991, 1, 1)]
