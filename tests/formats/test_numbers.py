"""Numbers are read by their whole column, wherever that is."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearword
from nearword import InvalidFile, read_ratings
from nearword.files.numbers import read_numbers
from nearword.questions.groups.covariates import Column, Periods, read_covariates, reading_warnings
from nearword_trainer.corpus.metadata import clean_value


def covariate(values, period=None):
    column = Column("income", list(map(clean_value, values)), np.arange(len(values)))
    return read_covariates([column], period and Periods(period))[0]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,523", "455"], [1523, 455]),
        (["1,523", "4,5"], [1.523, 4.5]),
        (["1,523", "0,455"], [1.523, 0.455]),
        (["1,523", "4.5"], [1523, 4.5]),
        (["1,523", "1,200,000", "12,34,567"], [1523, 1_200_000, 1_234_567]),
        (["1.523", "2.000,5"], [1523, 2000.5]),
        (["1.523", "12.000", "455", "870"], [1523, 12_000, 455, 870]),
        (["1.523", "2.125", "999"], [1.523, 2.125, 999]),
        (["(1,523)", "４５５", "455"], [-1523, 455, 455]),
        (["$1,523", "-$455", "NA"], [1523, -455, None]),
        (["1\xa0523,5 €", "\u22124 €"], [1523.5, -4]),
    ],
)
def test_the_column_decides(cells, numbers):
    read = covariate(cells)
    assert [None if code < 0 else read.numbers[code] for code in read.codes] == numbers
    assert read.doubt is None


@given(
    st.lists(st.floats(-1e9, 1e9), min_size=1),
    st.sampled_from([1, 2, 4]),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_formatted_numbers_read_back(numbers, digits, marks):
    cells = [f"{n:,.{digits}f}".translate(str.maketrans(",.", marks)) for n in numbers]
    assert read_numbers(cells, "x") == ([round(n, digits) for n in numbers], None)


def test_a_doubt_about_the_unit_is_told_and_one_about_the_order_is_refused():
    assert "1523 or 1.523" in " ".join(reading_warnings([covariate(["1,523", "23,400"])]))
    with pytest.raises(InvalidFile, match="income holds 1,523"):
        covariate(["1,523", "7"])


def test_different_units_are_not_one_quantity():
    assert covariate(["$5", "£5"]).numbers is None


def test_grouped_numbers_are_banded():
    assert covariate(["1,523", "455"], 1000).levels == ["455-999", "1000-1523"]


@pytest.mark.parametrize(("separator", "first"), [(",", 1523), (";", 1.523)])
def test_a_files_separator_settles_it(tmp_path, separator, first):
    path = tmp_path / "a.csv"
    path.write_text('word1|word2|score\na|b|"1,523"\nc|d|7\n'.replace("|", separator))
    assert [found.rating for found in read_ratings(path)] == [first, 7]
    path.write_text('word|V1|V2\na|"1,523"|2\nb|7|3\n'.replace("|", separator))
    assert nearword.import_vectors(path, tmp_path / "m").space.vectors[0, 0] == np.float32(first)
