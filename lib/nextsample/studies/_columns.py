"""The first step of a study's model, which takes new rows however they were read.

Saved models name these functions, so they stay in this module under these names.
"""

import numpy as np
import pandas as pd

from nextsample.core.errors import OptionNeeded
from nextsample.core.names import MISSING_WORDS, fold
from nextsample.reading import NumberReader


def as_numbers(table: pd.DataFrame, decimal: str | None) -> np.ndarray:
    """Read each column as the study's file was read, so that "£1,250.50" is a number."""
    columns = []
    for name, values in table.items():
        reader = NumberReader(f"column {name!r}", decimal, point_is_decimal=False)
        try:
            columns.append(reader.read(values))
        except OptionNeeded as error:
            cause = error.args[0]
            raise ValueError(f"{cause} Turn that column into numbers first.") from None
    return np.column_stack(columns).astype(float)


def _name(value: object) -> str:
    # pandas reads such words as blank, and both ways of reading must give the same decision.
    return "" if fold(value) in MISSING_WORDS else fold(value)


def as_names(table: pd.DataFrame) -> np.ndarray:
    """Give all spellings of a name one form, so that " NORTH" is not taken for a new name."""
    columns = []
    for _, values in table.items():
        codes, found = pd.factorize(values, use_na_sentinel=False)
        columns.append(np.array([_name(value) for value in found], dtype=object)[codes])
    return np.column_stack(columns)
