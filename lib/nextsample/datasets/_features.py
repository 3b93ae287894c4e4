"""The columns of a reader's file that a model can learn from."""

import re

import numpy as np
import pandas as pd

from nextsample._validation import listing
from nextsample.core.groups import BLANK
from nextsample.core.names import MISSING_WORDS, fold
from nextsample.core.repeats import named_like_an_identifier

_FEWEST_IDENTIFIERS = 20  # fewer different values than this could well be categories
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})"
    r"|(19|20)\d\d([-/](0[1-9]|1[0-2])|(0[1-9]|1[0-2])[0-3]\d)"
    rf"|(\d\d?(st|nd|rd|th)?[ -]?)?{_MONTH}[ -]?(\d\d?(st|nd|rd|th)?,? )?(\d\d|\d{{4}}))"
    r"(,?[ t]\d\d?:\d\d.*)?|\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?"
)
# What programs call a row number, and names that an identifier shares with measurements.
_ROW_NUMBER = re.compile(r"(?i)index|level_\d|unnamed: [\d.]+|\.\.\.\d+|row[\W_]?(n[ou]\w*)?")
_MAY_IDENTIFY = re.compile(
    r"(?i)(^|[\W_])(no|nr|num|ref|idx)\.?$|(number|code|index|serial|phone|#)$"
)
_NUMBER_WITH_TEXT = r"([<>~≈≤≥$£€] ?|[A-Z]{3} )?[-+]?\d.{0,15}"


def _is_named(name: str) -> bool:
    return named_like_an_identifier(name) or bool(_ROW_NUMBER.fullmatch(name))


def holds_dates(stored: pd.Series) -> bool:
    """Whether nine in ten of a column's first different values are dates or times of day."""
    values = set(map(fold, stored.dropna().unique()[:200])) - {"", *MISSING_WORDS}
    return sum(bool(_DATE.fullmatch(value)) for value in values) >= max(0.9 * len(values), 1)


def holds_identifiers(name: str, values: pd.Series) -> bool:
    """Whether a column surely tells people apart and says nothing else about them.

    Text does if most of it is different. Whole numbers do if they count the rows from the first,
    or if they are mostly different and the column is called something like "id".
    """
    filled, is_named = values.dropna(), _is_named(name)
    if filled.nunique() <= max(len(filled) / 2, 2 if is_named else _FEWEST_IDENTIFIERS - 1):
        return False
    if not pd.api.types.is_numeric_dtype(filled):
        return True
    counts_rows = filled.iloc[0] in (0, 1) and filled.diff()[1:].eq(1).all()
    return bool(counts_rows or (is_named and filled.mod(1).eq(0).all()))


def doubt_about(name: str, values: pd.Series) -> str:
    """Say why a column could be either a measurement or something that must not be learned."""
    filled, is_named = values.dropna(), _is_named(name)
    distinct = filled.drop_duplicates()
    if len(distinct) < _FEWEST_IDENTIFIERS:
        return ""
    is_sure, is_text = holds_identifiers(name, values), filled.dtype.kind not in "iuf"
    if is_sure and (is_named or not is_text):
        return ""
    if is_named and len(distinct) > len(filled) / _FEWEST_IDENTIFIERS:
        return "could be an identifier"
    if is_text:
        mixed = distinct[distinct.str.fullmatch(_NUMBER_WITH_TEXT)]
        if len(mixed) > len(distinct) / 10:
            return f"mixes numbers with text, as in {max(mixed, key=len)!r}. Remove any units"
    elif len(distinct) > len(filled) / 2 and filled.mod(1).eq(0).all():
        # Measurements this close together would tie at least seven times, on average.
        too_few_ties = len(filled) ** 2 > 14 * np.ptp(filled.to_numpy(float))
        in_order = filled.is_monotonic_increasing or filled.is_monotonic_decreasing
        is_long = filled.median() >= 1e7
        if (
            _MAY_IDENTIFY.search(name)
            or is_long
            or (filled.is_unique and (too_few_ties or in_order))
        ):
            return "could be an identifier or a row number"
    return ""


def name_blanks(features: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Make blank text a category of its own.

    Blank numbers stay. Whatever we put there would be learnt from rows that are later held out.
    """
    gaps = features.loc[:, features.isna().any()]
    numbers = list(gaps.select_dtypes("number"))
    words = dict.fromkeys(gaps.columns.difference(numbers), BLANK)
    if numbers:
        notes.append(f"Blank numbers in {listing(numbers)} are left to be filled after a split.")
    if words:
        notes.append(f"A blank counts as a category of its own in {listing(words)}.")
    return features.fillna(words)
