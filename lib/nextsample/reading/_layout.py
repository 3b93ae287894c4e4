"""The rows of a table that are not people: titles, column names and totals."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise, starmap, takewhile, zip_longest
from operator import not_
from typing import NamedTuple

import pandas as pd

from nextsample.core.names import TOTAL_WORDS, fold, tidy

MAX_COLUMNS = 16_384  # as many as a spreadsheet can hold
_MOST_FOOTERS = 5

Row = Sequence[str]
NUMERIC = re.compile(r"[-+\d.,% ]*")  # or blank
_AMOUNT = r"[^\w\s]{0,2} ?[0-9][0-9.,'’ ]*(?:e[-+]?[0-9]+)? ?[^\w\s]?"


class Header(NamedTuple):
    """The row of column names.

    Attributes
    ----------
    names : list of str
        A column at the left with no name, as pandas writes its index, has the name ``""``.
    row : int
        Its number, from 1.
    matches : int
        How many of the wanted names it has.
    is_data : bool
        Whether even this row, the likeliest, is like those below it, so that there is no header.
    """

    names: list[str]
    row: int = 1
    matches: int = 0
    is_data: bool = False


def _qualified(upper: Row, row: Row) -> list[str]:
    """Put the heading above each repeated name before it, if that tells the columns apart."""
    uses, heading, longer = Counter(row), "", []
    for above, name in zip_longest(upper, row, fillvalue=""):
        heading = above or heading
        longer.append(f"{heading} {name}".strip() if name and uses[name] > 1 else name)
    return longer[: len(row)] if len({"", *longer}) > len({"", *row}) else list(row)


def _names_the_index(upper: Row, lower: Row) -> bool:
    """Whether `lower` fills just the blanks with which `upper` starts, as pandas writes it."""
    blanks = list(takewhile(not_, upper))
    return any(upper) and 0 < len(blanks) == sum(map(bool, lower)) and all(lower[: len(blanks)])


def find_header(head: Sequence[Row], keys: set[str]) -> Header:
    """Choose the row that holds the most `keys`, and then looks most like column names.

    Column names are words that do not come again in their column. Titles have fewer of them, and
    so do data. Of equal rows the first is taken, unless a blank row sets a later one apart.
    Names may be spread over two rows, as under merged headings.
    """
    rows = [tuple(map(fold, row)) for row in head]
    uses = Counter(pair for row in set(rows) for pair in enumerate(row))
    filled = [len(set(row) - {""}) for row in rows]
    words = [
        {cell for i, cell in enumerate(row) if uses[i, cell] == 1 and not NUMERIC.fullmatch(cell)}
        for row in rows
    ]

    def matches(names: Row) -> int:
        return len(keys.intersection(map(fold, names)))

    def merit(i: int) -> tuple[int, int, bool, bool]:
        set_apart = i > 1 and not filled[i - 1] and len(words[i]) == filled[i]
        return matches(rows[i]), len(words[i]), filled[i] > 0, set_apart

    best = max(range(len(rows)), key=merit)
    # A row that is as full, or has the same wanted names, is no title: the table starts there.
    found, _, _, set_apart = merit(best)
    for i, row in enumerate(rows[:best]):
        is_full = filled[i] >= max(filled[best], 2 + set_apart)
        if matches(row) == found and (found > 1 or is_full or row == rows[best]):
            best = i
            break
    # Numbers can be names if they count up, as years do.
    numbers = map(int, filter(re.compile("[0-9]{1,5}").fullmatch, rows[best]))
    counted = sum(b == a + 1 for a, b in pairwise(numbers))
    is_data = keys.isdisjoint(words[best]) and 2 * (len(words[best]) + counted) < filled[best]
    # Unless it is words above numbers, it may be a person's row, under a header that lacks a name.
    if not found and best and filled[best - 1] > 1:
        numeric = [any(map(NUMERIC.fullmatch, filter(None, row))) for row in rows[best:]]
        is_data |= numeric[0] or not any(numeric)

    levels = list(starmap(_qualified, pairwise([[], *(list(map(tidy, row)) for row in head)])))
    last, names = best, levels[best]
    for lower in range(max(best, 1), min(best + 3, len(head) - 1)):
        pairs = zip_longest(levels[lower - 1], levels[lower], fillvalue="")
        stacked = [below or upper for upper, below in pairs]
        uppers = rows[min(best, lower - 1) : lower]
        by_pandas = words[lower] and all(_names_the_index(upper, rows[lower]) for upper in uppers)
        if by_pandas or (matches(stacked) > matches(names) and lower <= best + 1):
            last, names, is_data = lower, stacked, False

    # Values under no name are kept, unless they are an index at the left or a note at the side.
    values = Counter(i for row in rows[last + 1 :] for i, cell in enumerate(row) if cell)
    for i, name in enumerate(names):
        if not name and 2 * values[i] > max(values.values(), default=0) and any(names[:i]):
            names[i] = f"column {i + 1}"
    return Header(names, last + 1, matches(names), is_data)


def find_summary(
    sample: pd.DataFrame, numbers_in: Callable[[pd.Index], pd.DataFrame]
) -> tuple[int, int] | None:
    """Return a last row that sums up the others, and the column that marks it.

    It is known by its first word or by its arithmetic. `sample` has rows from both ends of the
    table. `numbers_in` reads whole columns, and is called only for a row that is in nobody's
    category and has a label or a gap of its own.
    """
    sample = sample.map(fold)
    for number in sample.index[::-1][:_MOST_FOOTERS]:
        row, above = sample.loc[number], sample.loc[: number - 1]
        is_new, kinds, is_amount = above.ne(row).all(), above.nunique(), row.str.fullmatch(_AMOUNT)
        first = row.ne("").idxmax()
        if TOTAL_WORDS.fullmatch(row[first]) and is_new[first]:
            return number, first
        in_category = ~is_new & row.ne("") & kinds.gt(1) & (kinds.eq(2) | ~is_amount)
        marked = is_new & ~row.str.contains(r"\d")
        if len(above) < 3 or in_category.any() or not (marked.any() and is_amount.any()):
            break

        numbers = numbers_in(row.index[is_amount])
        shown, earlier = numbers.loc[number], numbers.loc[: number - 1]
        digits = row[is_amount].str.replace(r"e.*|\D", "", regex=True).astype(float)
        slack = shown.abs() * (0.5 / digits + 1e-9)  # half a unit in the last place shown
        total, varies = earlier.sum(), earlier.nunique() > 1
        totals = (shown - total).abs().le(slack) & ~total.between(earlier.min(), earlier.max())
        hits = totals | ((shown - earlier.mean()).abs().le(slack) & varies)
        if hits.sum() + totals.any() > (varies & ~hits).sum():
            return number, marked.idxmax()
    return None
