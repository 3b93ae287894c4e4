"""Counting the people who share each combination of values, as typed, over any number of pieces."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from nextsample._validation import Floats, Integers, listing
from nextsample.core.errors import OptionNeeded
from nextsample.core.names import TOTAL_WORDS, fold, tidy
from nextsample.counting._columns import Column
from nextsample.counting._factors import Factor

_DENSE = 1 << 22  # the most combinations that are given a place before we know that they occur
_MOST_NAMES = 1_000  # a column with more different values is not searched for totals
_TOTAL = re.compile(rf"(.* )?({TOTAL_WORDS.pattern})")
_MAY_BE_A_TOTAL = re.compile(r"(all|both|every|overall|combined|total)\b.*|everyone")
_FEWEST_SUMMED = 20  # with fewer people, a sum that is not called one could be chance


def _combine(factors: list[Factor]) -> tuple[Integers, int]:
    """Return one code a row for its combination of values, and a number above every code."""
    key, size = np.zeros(len(factors[0].codes), np.int64), 1
    for codes, values in factors:
        key *= len(values) + 1
        key += codes
        key += 1  # no value has the code -1
        size *= len(values) + 1
        if size > _DENSE:
            key, distinct = pd.factorize(key)
            size = len(distinct)
    return key, size


class Tally:
    """The cells met so far. A cell is one combination of values, and gives them no meaning.

    Attributes
    ----------
    rows, people : ndarray
        How many are in each cell.
    first_rows : list
        The name of each cell's first row. Cells are in that order.
    """

    def __init__(self, columns: list[Column]) -> None:
        self._numbering: dict[Column, dict[Any, int]] = {column: {} for column in columns}
        self._cells = pd.MultiIndex.from_arrays([np.zeros(0, np.intp)] * len(columns))
        self.rows, self.people = np.zeros(0, np.int64), np.zeros(0)
        self.first_rows: list[Any] = []

    def factor(self, column: Column) -> Factor:
        """Return each cell's value in one column."""
        place = list(self._numbering).index(column)
        return Factor(self._cells.get_level_values(place).to_numpy(), list(self._numbering[column]))

    def first_rows_of(self, column: Column) -> dict[Any, Any]:
        """Return the name of the first row with each value of one column."""
        codes, values = self.factor(column)
        firsts = zip(*np.unique(codes, return_index=True), strict=True)
        return {values[code]: self.first_rows[cell] for code, cell in firsts if code >= 0}

    def _lasting_codes(self, column: Column, factor: Factor, rows: Integers) -> Integers:
        """Translate these rows' codes, which hold for one piece, into codes that hold for all."""
        numbering, lasting = self._numbering[column], np.full(len(factor.values) + 1, -1)
        codes = factor.codes[rows]
        for code in pd.unique(codes[codes >= 0]):
            lasting[code] = numbering.setdefault(factor.values[code], len(numbering))
        return lasting[codes]

    def add(
        self,
        factors: Mapping[Column, Factor],
        row_names: pd.Index,
        people: Floats | None,
    ) -> Callable[[], Integers]:
        """Count a piece, in which each row stands for `people` or for one person.

        Returns a function that gives each row's cell, which is seldom needed.
        """
        key, size = _combine(list(factors.values()))
        first = np.full(size, len(key))
        np.minimum.at(first, key, np.arange(len(key)))
        first = np.sort(first[first < len(key)])
        present = key[first]

        found = pd.MultiIndex.from_arrays(
            [self._lasting_codes(column, factors[column], first) for column in self._numbering]
        )
        places = self._cells.get_indexer(found)
        if (new := places < 0).any():
            places[new] = len(self._cells) + np.arange(new.sum())
            self._cells = self._cells.append(found[new]) if len(self._cells) else found
            self.first_rows += list(row_names[first[new]])
            self.rows = np.pad(self.rows, (0, new.sum()))
            self.people = np.pad(self.people, (0, new.sum()))

        rows = np.bincount(key, minlength=size)
        self.rows[places] += rows[present]
        self.people[places] += (rows if people is None else np.bincount(key, people, size))[present]
        cell_of_key = np.zeros(size, np.intp)
        cell_of_key[present] = places
        return lambda: cell_of_key[key]


class Subtotals:
    """People by cell and by their value in one column, to find rows that add up the others."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self._people: list[pd.Series] | None = []

    def add(self, values: pd.Series, cells: Integers, people: Floats | None) -> None:
        """Count some more rows."""
        if self._people is None:
            return
        plain = values.map(tidy) if values.dtype == object else values  # it may hold lists
        codes, found = pd.factorize(plain, use_na_sentinel=False)
        if len(found) > _MOST_NAMES:
            self._people = None
        elif len(found):
            sums = pd.Series(people).groupby([codes, cells]).sum()
            self._people.append(sums.rename(dict(enumerate(map(tidy, found))), level=0))

    def refuse_totals(self, result_of_cell: Integers) -> None:
        """Refuse a value that is called a total, or whose people are those of all the others.

        `result_of_cell` numbers each cell's outcome and decision.
        """
        if not self._people:
            return
        people = pd.concat(self._people)
        names, cells = (people.index.get_level_values(level) for level in (0, 1))
        table = people.groupby([names, result_of_cell[cells]]).sum().unstack(fill_value=0)
        table = table[table.any(axis=1)]
        surplus = 2 * table - table.sum()
        is_the_sum = ~surplus.any(axis=1) & (table.sum(axis=1) >= _FEWEST_SUMMED)
        totals = [
            name
            for name in (table.index if len(table) > 1 else [])
            if _TOTAL.fullmatch(fold(name))
            or (_MAY_BE_A_TOTAL.fullmatch(fold(name)) and surplus.loc[name].min() >= 0)
            or (is_the_sum[name] and len(table.drop(name).drop_duplicates()) > 1)
        ]
        if totals:
            raise OptionNeeded(
                f"The rows with {listing(totals)} in {self.column.title} seem to be totals of "
                "other rows, so people would be counted twice.",
                "Drop them with {leave_out}. If nobody is counted twice, give {independent}.",
                leave_out={self.column.name: totals},
            )
