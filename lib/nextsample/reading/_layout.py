"""The rows of a table that are not people: titles, column names and totals."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, pairwise, repeat, starmap, takewhile, zip_longest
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


def _qualified(upper: Row, row: list[str]) -> list[str]:
    """Put the heading above each repeated name before it, if that tells the columns apart."""
    uses = Counter(row)
    heading = ""
    longer = []
    for name, above in zip(row, chain(upper, repeat("")), strict=False):
        heading = above or heading
        longer.append(f"{heading} {name}".strip() if name and uses[name] > 1 else name)
    return longer if len(set(longer)) > len(uses) else row


def _names_the_index(upper: Row, lower: Row) -> bool:
    """Whether `lower` fills just the blanks with which `upper` starts, as pandas writes it."""
    blanks = len(list(takewhile(not_, upper)))
    return any(upper) and all(lower[:blanks]) and not any(lower[blanks:])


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
    counted = sum(b == a + 1 or 1900 < a < b < 2100 for a, b in pairwise(numbers))
    has_few_words = keys.isdisjoint(words[best]) and 2 * (len(words[best]) + counted) < filled[best]
    # The row above may be a header that lacks a name. Words above numbers leave no doubt.
    has_a_rival = not found and best > 0 and filled[best - 1] > 1
    own, *lower_ones = (any(map(NUMERIC.fullmatch, filter(None, row))) for row in rows[best:])
    is_data = (has_few_words or has_a_rival) and (own or not (words[best] and any(lower_ones)))

    levels = list(starmap(_qualified, pairwise([[], *(list(map(tidy, row)) for row in head)])))
    last = best
    names = levels[best]
    for lower in range(max(best, 1), min(best + 3, len(head) - 1)):
        pairs = zip_longest(levels[lower - 1], levels[lower], fillvalue="")
        stacked = [below or upper for upper, below in pairs]
        uppers = rows[min(best, lower - 1) : lower]
        by_pandas = all(_names_the_index(upper, rows[lower]) for upper in uppers)
        # A name that is merged down stands in both rows, and nowhere else.
        twice = {cell for i, cell in enumerate(rows[best]) if cell and uses[i, cell] == 2}
        is_merged = lower > best and twice and twice == set(rows[lower]) - words[lower] - {""}
        is_next = lower <= best + 1 and (is_merged or matches(stacked) > matches(names))
        if words[lower] and (by_pandas or is_next):
            last, names, is_data = lower, stacked, False

    # Values under no name are kept, unless they are an index at the left or a note at the side.
    values = Counter(i for row in rows[last + 1 :] for i, cell in enumerate(row) if cell)
    for i, name in enumerate(names):
        if not name and 2 * values[i] > max(values.values(), default=0) and any(names[:i]):
            names[i] = f"column {i + 1}"
    return Header(names, last + 1, matches(names), is_data)


def find_summary(
    sample: pd.DataFrame, numbers_in: Callable[[pd.Index], pd.DataFrame]
) -> tuple[int, str] | None:
    """Return a last row that sums up the others, and the column that marks it.

    It is known by its first word or by its arithmetic. `sample` has rows from both ends of the
    table. `numbers_in` reads whole columns, and is called only for a row that is in nobody's
    category and has a label or a gap of its own.
    """
    sample = sample.map(fold)
    for number in sample.index[::-1][:_MOST_FOOTERS]:
        row = sample.loc[number]
        above = sample.loc[: number - 1]
        is_new = above.ne(row).all()
        kinds = above.nunique()
        is_amount = row.str.fullmatch(_AMOUNT)
        first = row.ne("").idxmax()
        if TOTAL_WORDS.fullmatch(row[first]) and is_new[first]:
            return number, first
        if not is_amount.any():  # as in a footnote, which may stand under the totals
            continue
        in_category = ~is_new & row.ne("") & kinds.gt(1) & (kinds.eq(2) | ~is_amount)
        marked = is_new & ~row.str.contains(r"\d")
        if len(above) < 3 or in_category.any() or not marked.any():
            break

        numbers = numbers_in(row.index[is_amount])
        shown = numbers.loc[number]
        earlier = numbers.loc[: number - 1]
        digits = row[is_amount].str.replace(r"e.*|\D", "", regex=True).astype(float)
        slack = shown.abs() * (0.5 / digits + 1e-9)  # half a unit in the last place shown
        total = earlier.sum()
        varies = earlier.nunique() > 1
        totals = (shown - total).abs().le(slack) & ~total.between(earlier.min(), earlier.max())
        hits = totals | ((shown - earlier.mean()).abs().le(slack) & varies)
        if hits.sum() + totals.any() > (varies & ~hits).sum():
            return number, marked.idxmax()
    return None
