"""A piece of one column, turned into codes for its distinct values."""

import datetime
import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nextsample._validation import Floats, listing
from nextsample.core.errors import OptionNeeded
from nextsample.core.groups import Bands, means_unknown
from nextsample.core.labels import LabelColumn, too_many_labels
from nextsample.core.names import MISSING_WORDS, fold
from nextsample.counting._columns import Column

MAX_GROUPS = 5_000
# As typed, before spellings are merged. Past these, a file is refused without reading on.
_MAX_NAMES, _MAX_LABELS, _MAX_DAYS = 100_000, 200, 40_000

# A time of day and all that follows it, but for a year at the very end.
_TIME = (
    r"(?:(?:,? +(?:at +)?|T)\d{1,2}(?::\d{2}|\.\d{2}\.\d{2}$|\d{4}(?:Z|[+-]\d+)?$)"
    r"|:\d{2}:\d{2}:\d{2}).*?( (?:19|20)\d\d)?$"
)
_ISO_DAY = r"^\d{4}-\d{2}-\d{2}[T ]$"
_FIRST_UNIX_TIME = 631_152_000  # 1990


class Factor(NamedTuple):
    """Each row's position in `values`, or -1 for no value."""

    codes: np.ndarray
    values: Sequence[Any]

    def among(self, wanted: Collection[Any]) -> np.ndarray:
        """Mark the rows that hold one of these values, in any spelling. ``""`` marks blanks."""
        keys = set(map(fold, wanted))
        return np.array([fold(value) in keys for value in [*self.values, ""]])[self.codes]


def too_many_groups(columns: Sequence[Column]) -> ValueError:
    """Make the error for columns with too many different values."""
    titles = " by ".join(column.title for column in columns)
    return OptionNeeded(
        f"There are over {MAX_GROUPS:,} groups in {titles}, which is the limit: is this an "
        "identifier?",
        "Choose a column that people share, or put its values in bands with {bands}.",
    )


def as_typed(column: Column, values: pd.Series) -> Factor:
    """Take the values as they are."""
    if isinstance(values.dtype, pd.CategoricalDtype) and len(values.cat.categories) <= _MAX_LABELS:
        return Factor(values.array.codes, list(values.cat.categories))
    try:
        codes, found = pd.factorize(values)
    except TypeError:
        raise ValueError(f"Give one plain value a row in {column.title}.") from None
    return Factor(codes, list(found))


def as_labels(column: Column, values: pd.Series, *, may_be_scores: bool) -> Factor:
    """Take a column of decisions or outcomes."""
    factor = as_typed(column, values)
    if len(factor.values) > _MAX_LABELS:
        raise too_many_labels(LabelColumn(column.title, factor.values, may_be_scores=may_be_scores))
    return factor


def as_names(column: Column, values: pd.Series, bands: Bands | None, unknown: list[Any]) -> Factor:
    """Take a column of groups or strata. In bands, a word or code for "not known" stays apart."""
    if bands is None:
        factor = as_typed(column, values)
        if len(factor.values) > _MAX_NAMES:
            raise too_many_groups([column])
        return factor
    numbers, unread = column.numbers.attempt(values)
    codes, names = bands.assign(numbers), bands.names
    for word in unknown:
        if (coded := numbers == pd.to_numeric(word, errors="coerce")).any():
            codes[coded] = len(names)
            names.append(word)
    word_codes, words = pd.factorize(values[unread].astype(object))
    stray = ~np.array([means_unknown(word, unknown) for word in words], bool)[word_codes]
    if stray.any():
        raise column.numbers.refusal(values[unread][stray])
    codes[unread] = len(names) + word_codes
    return Factor(codes, [*names, *words])


def as_people(column: Column, values: pd.Series) -> Floats:
    """Return how many people each row stands for, with NaN where that is missing."""
    people = column.numbers.read(values).astype(np.float64)
    wrong = (people < 0) | (people > np.floor(people))
    example = values.iloc[int(wrong.argmax())] if wrong.any() else column.numbers.signs.get("%")
    if example is not None:
        raise ValueError(
            f"Counts must be whole numbers of people, 0 or more, but {column.title} holds "
            f"{listing([example])}. Survey weights cannot be used, because these intervals do not "
            "hold for them. Audit the unweighted rows."
        )
    return people


def _from_digits(values: pd.Series) -> pd.Series:
    """Read times that are all digits: Unix times in any unit, or those like 20250331093000."""
    given = values.dropna()
    if given.empty or not re.fullmatch(r"\d{9,19}(\.\d*)?", first := fold(given.iloc[0])):
        return values
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    if not all(fold(word) in {*MISSING_WORDS, ""} for word in values[numbers.isna()].unique()):
        return values
    digits = len(first.partition(".")[0])
    seconds = numbers / 1000 ** ((digits - 8) // 3)
    latest = datetime.datetime.now().timestamp() + 366 * 86_400
    if seconds.min() >= _FIRST_UNIX_TIME and seconds.max() <= latest:
        return pd.to_datetime(seconds // 86_400, unit="D")
    has_a_day = digits in (10, 12, 14) and first.startswith(("19", "20"))
    return numbers // 10 ** (digits - 8) if has_a_day else values


def _without_times(text: Any) -> Any:
    """Cut the time from each date. ISO dates are cut by position, which is far quicker."""
    starts = pc.utf8_slice_codeunits(text, 0, 11).dictionary_encode()
    if pc.all(pc.match_substring_regex(starts.dictionary, _ISO_DAY)).as_py():
        days = pc.utf8_slice_codeunits(starts.dictionary, 0, 10)
        return pa.DictionaryArray.from_arrays(starts.indices, days)
    return pc.replace_substring_regex(text, _TIME, r"\1").dictionary_encode()


def _day(value: Any) -> Any:
    if isinstance(value, datetime.datetime):
        return value.date()
    return _without_times(pa.array([value]))[0].as_py() if isinstance(value, str) else value


def _days(column: Column, values: pd.Series) -> Factor:
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, days = _days(column, pd.Series(values.cat.categories))
        return Factor(np.append(codes, -1)[values.array.codes], days)
    values = _from_digits(values)
    if pd.api.types.is_datetime64_any_dtype(values):
        values = values.dt.tz_localize(None).dt.normalize()  # some zones' days have no midnight
    elif pd.api.types.infer_dtype(values) == "string":
        text = pa.array(values, pa.large_string(), from_pandas=True)
        days = _without_times(text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text)
        return Factor(days.indices.fill_null(-1).to_numpy(), days.dictionary.to_pylist())
    elif values.dtype == object:  # a list, whose values may be of mixed types
        codes, distinct = pd.factorize(values)
        values = pd.Series(np.array([*map(_day, distinct), None], object)[codes], dtype=object)
    return as_typed(column, values)


def as_days(column: Column, values: pd.Series) -> Factor:
    """Take each row's day as it is written, or its label. Times would make every row different."""
    days = _days(column, values)
    if len(days.values) > _MAX_DAYS:
        raise ValueError(
            f"There are over {_MAX_DAYS:,} different values in {column.title}. Give dates, such "
            "as 2025-03-31, or a label for each period."
        )
    return Factor(np.where(days.among([*MISSING_WORDS, "", "nat"]), -1, days.codes), days.values)
