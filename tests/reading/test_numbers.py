"""Typed numbers, against Python's own formatting."""

from unittest.mock import patch

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextsample.reading._numbers import NumberReader


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=5),
    st.sampled_from([(",", "."), (".", ","), ("\u202f", ","), ("'", "."), ("", ","), ("", ".")]),
    st.integers(0, 4),
)
def test_a_column_is_read_rightly_or_refused_as_ambiguous(wholes, marks, places):
    numbers = [float(f"{whole}e-{places}") for whole in wholes]
    style = str.maketrans({",": marks[0], ".": marks[1]})
    text = pd.Series([f"{number:,.{places}f}".translate(style) for number in numbers])
    assert NumberReader("x", marks[1]).read(text).tolist() == numbers
    try:
        read = NumberReader("x", point_is_decimal=False).read(text)
    except ValueError as error:
        assert "could be a decimal mark" in str(error)
    else:
        assert read.tolist() == numbers


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    texts=st.lists(
        st.text("0123456789.,-+e", max_size=5)
        | st.sampled_from(["12", "0.5", "0,5", "NA", ".", "inf", "1e999", "0x1", "5%", " 1"]),
        min_size=1,
        max_size=3,
    ),
    decimal=st.sampled_from([None, ".", ","]),
)
def test_numbers_read_in_one_step_are_those_read_one_by_one(texts, decimal):
    def read():
        reader = NumberReader("x", decimal)
        try:
            numbers = reader.read(pd.Series(texts, dtype=pd.ArrowDtype(pa.string())))
        except ValueError as error:
            return str(error)
        return str(numbers.tolist()), vars(reader)

    quick = read()
    with patch.object(NumberReader, "_bare", side_effect=pa.ArrowInvalid):
        assert quick == read()


def test_a_percentage_is_the_same_float_as_its_fraction():
    text = pd.Series([f"{i // 10}.{i % 10}%" for i in range(1000)])
    assert NumberReader("x").read(text).tolist() == [float(f"0.{i:03}") for i in range(1000)]


def test_a_later_piece_cannot_change_the_decimal_mark():
    reader = NumberReader("x")
    reader.read(pd.Series(["0,5"]))
    assert reader.read(pd.Series(["1,234"])).tolist() == [1.234]
    with pytest.raises(ValueError, match=r"Row 7 of x holds '0\.5'.*',' as the decimal mark"):
        reader.read(pd.Series(["0.5"], index=[7]))


def test_a_column_is_held_to_one_currency():
    reader = NumberReader("x")
    assert reader.read(pd.Series(["$5", "-$6", "7"])).tolist() == [5, -6, 7]
    with pytest.raises(ValueError, match=r"'\$5', .*'50¢'.*one currency"):
        reader.read(pd.Series(["50¢"]))


@pytest.mark.parametrize(
    "text", ["5€50", "1_0", "1,2,3", "0x1F", "1 2", "12abc", "1e", "+", "3/4", "£"]
)
def test_near_misses_are_not_numbers(text):
    with pytest.raises(ValueError, match="not a number"):
        NumberReader("x").read(pd.Series(["1", text]))


def test_a_duration_is_not_read_as_its_ticks():
    with pytest.raises(ValueError, match="not a number"):
        NumberReader("x").read(pd.Series([1], dtype=pd.ArrowDtype(pa.duration("s"))))
