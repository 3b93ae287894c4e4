"""A file of any supported kind as a table."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from tqdm import tqdm

from nextsample._validation import check_choice, listing, suggestion
from nextsample.core.errors import OptionNeeded
from nextsample.core.names import fold, merge_spellings, tidy
from nextsample.reading._calamine import UNCALCULATED
from nextsample.reading._layout import MAX_COLUMNS, NUMERIC, find_summary
from nextsample.reading._numbers import NumberReader
from nextsample.reading._parquet import Parquet
from nextsample.reading._stored import PARQUET, Stored
from nextsample.reading._text import SET_ENCODING, UNDECODED, Delimited, open_text
from nextsample.reading._workbook import open_sheet

PROGRESS_AFTER = 1.0  # seconds


class UnreadableColumn(OptionNeeded):
    """A fault in one column. The table could be read without that column."""


def _refuse_headings(values: pd.Series) -> None:
    """Refuse a column that gives each of its words once, at the top of a run of blanks."""
    cells = list(map(tidy, values.head(1000)))
    words = list(filter(None, cells))
    once_each = 2 <= len(set(words)) == len(words) < len(cells) / 2
    if once_each and cells[0] and not any(map(NUMERIC.fullmatch, words)):
        raise ValueError(
            f"Column {values.name!r} gives each of {listing(words, 4)} once and is blank below it, "
            "as merged cells are when saved as text. Give the workbook itself, or fill each name "
            "down its rows."
        )


class TableFile:
    """An opened table. Its kind is judged by its content, and `wanted` helps to find its header.

    A row that `leave_out` names is not refused as a row of totals. The caller drops it.

    Attributes
    ----------
    stored : Stored
        The bytes, with their ``name`` and ``checksum()``.
    names : list of str
        The columns.
    notes : list of str
        What was done in order to read it. Reading the rows may add to them.
    """

    def __init__(
        self,
        path: str | Path,
        wanted: Sequence[str] = (),
        *,
        sheet: str | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
        leave_out: Mapping[str, Any] | None = None,
    ) -> None:
        check_choice(decimal or ".", [".", ","], "decimal mark")
        self._decimal = decimal
        self._leave_out = leave_out or {}
        self.stored = stored = Stored(Path(path).expanduser())
        self.notes: list[str] = []
        self._source: Delimited | Parquet
        self._keys = keys = set(map(fold, wanted))
        self._is_workbook = stored.start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
        if self._is_workbook:
            self._source, self.notes = open_sheet(stored, keys, sheet)
        elif sheet is not None:
            raise OptionNeeded(f"{stored.name} is not a workbook.", "Leave out {sheet}.")
        elif stored.parts or stored.start.startswith(PARQUET):
            self._source = Parquet(stored)
        else:
            self._source = open_text(stored, keys, encoding)

        self.names, row, _, is_data = self._source.header
        if not any(self.names):
            raise ValueError(f"{stored.name} is empty. Export the table again.")
        if len(self.names) > MAX_COLUMNS:
            raise ValueError(
                f"The table has too many columns: the limit is {MAX_COLUMNS:,}. "
                "Check that it has one person on each row, and keep only the columns you need."
            )
        if is_data:
            raise ValueError(
                f"{stored.name} seems to have no header that names every column: row {row} holds "
                f"{listing(self.names, 4)}, like the other rows. Add a first row that names each "
                "column in words, and separate columns by commas."
            )
        if row > 1:
            self.notes.append(f"The column names are on row {row}. Rows above were skipped.")

    def locate(self, name: str) -> str:
        """Return a column's own name. Case and stray spaces matter only to break a tie."""
        alike = {other for other in self.names if other and fold(other) == fold(name)}
        if len(found := alike & {tidy(name)} or alike) == 1:
            return found.pop()
        if re.search(UNDECODED, "".join(self.names)):
            raise OptionNeeded("The column names cannot be decoded.", SET_ENCODING)
        known = list(filter(None, self.names))
        advice = " Separate columns by commas, semicolons, tabs or bars." if len(known) == 1 else ""
        raise ValueError(
            f"There is no column {name!r}.{suggestion(name, known)} "
            f"The columns are {listing(known, 20)}.{advice}"
        )

    def pieces(self, names: Collection[str], spare: Collection[str] = ()) -> Iterator[pd.DataFrame]:
        """Yield these columns a few rows at a time, as stored, and indexed by row number.

        Columns that share one of `names` must hold the same. Those with a `spare` name come too,
        and nothing in them causes a refusal. A second thread reads ahead, so finish or drop one
        reading before you start another.
        """
        frames = self._source.frames([*names, *spare])
        bar = tqdm(desc="Reading", unit=" rows", delay=PROGRESS_AFTER, leave=False, disable=None)
        with bar, ThreadPoolExecutor(1) as pool:
            if (frame := next(frames, None)) is None:
                raise ValueError(f"There are no rows in {self.stored.name}. Give at least one.")
            for name, values in frame.items():
                if fold(name) in self._keys:
                    _refuse_headings(values)
            while frame is not None:
                coming = pool.submit(next, frames, None)
                firsts: dict[str, pd.Series] = {}
                for name, values in frame.items():
                    if name in names:
                        self._check(values, firsts.setdefault(name, values))
                yield frame
                bar.update(len(frame))
                frame = coming.result()
        if isinstance(self._source, Delimited):
            self._refuse_totals(self._source.ends())

    def _check(self, values: pd.Series, namesake: pd.Series) -> None:
        def refuse(faulty: pd.Series, fault: str, remedy: str) -> None:
            if faulty.any():
                cause = f"Row {faulty.idxmax()} of column {values.name!r} {fault}."
                raise UnreadableColumn(cause, remedy)

        if values.dtype == object:
            refuse(values.dropna()[:1].map(is_list_like), "holds lists", "Give it plain values.")
        if self._source.has_escapes:
            refuse(
                (values.name + values).str.contains(UNDECODED), "cannot be decoded", SET_ENCODING
            )
            refuse(
                values == UNCALCULATED,
                "is a formula with no stored value",
                "Open the file in a spreadsheet, recalculate it and save it.",
            )
        if values is not namesake and not values.equals(namesake):
            differs = values.map(fold) != namesake.map(fold)
            refuse(differs, "differs from another column of that name", "Rename one.")

    def _refuse_totals(self, ends: pd.DataFrame) -> None:
        named = [
            number
            for column, values in self._leave_out.items()
            for number, cell in ends[self.locate(column)].items()
            if fold(cell) in map(fold, np.ravel(values))
        ]

        def numbers_in(names: pd.Index) -> pd.DataFrame:
            cells = pd.concat(self._source.frames(names)).drop(named, errors="ignore")
            numbers = {}
            for name, values in cells.items():
                with suppress(ValueError):  # a column that nobody asked for may hold anything
                    numbers[name] = self.number_reader(name).attempt(values)[0]
            return pd.DataFrame(numbers, cells.index, names, float)

        if found := find_summary(ends.drop(named), numbers_in):
            number, name = found
            raise OptionNeeded(
                f"Row {number} looks like a row of totals or averages, not a person.",
                f"{'Drop it with {leave_out}' if name else 'Delete it'}, or move the row up if it "
                "is a person.",
                leave_out={name: [tidy(ends.loc[found])]},
            )

    def whole(self, spare: Collection[str] = ()) -> pd.DataFrame:
        """Return every column that has a name, as stored, with `spare` ones as in `pieces`."""
        table = pd.concat(self.pieces([n for n in self.names if n and n not in spare], spare))
        return table.loc[:, ~table.columns.duplicated()]

    def number_reader(self, name: str) -> NumberReader:
        """Return a reader for the numbers in one column."""
        point_is_decimal = self._source.separator == ","
        return NumberReader(f"column {name!r}", self._decimal, point_is_decimal, self._is_workbook)

    def as_text(self, values: pd.Series) -> pd.Series:
        """Return one of the `whole` table's columns as names, each in one spelling."""
        values = values.astype(object)
        names, notes = merge_spellings(values.value_counts().to_dict(), f"column {values.name!r}")
        self.notes += notes
        return values.map(names)

    def typed(self, values: pd.Series) -> pd.Series:
        """Return such a column as numbers if it holds numbers, and otherwise as names."""
        if values.dtype.kind in "iu":
            return values
        if values.dtype.kind == "m":
            return values / pd.Timedelta(days=1)
        reader = self.number_reader(values.name)
        numbers, unread = reader.attempt(values)
        found = pd.Series(numbers, values.index, name=values.name)
        # Codes such as 2, 3, 4, "5 or more" are names. One word among many numbers is a slip.
        if unread.any() and found.nunique() >= max(12, 10 * values[unread].nunique()):
            raise reader.refusal(values[unread])
        # As floats, long identifiers would run together.
        is_long = found.abs() >= 2**53
        fractions = found % 1
        has_lost_digits = values[is_long].astype(str).str.fullmatch(r" *[-+]?\d+ *").any()
        if unread.any() or (has_lost_digits and not fractions.any()):
            return self.as_text(values)
        return found if (is_long | fractions.ne(0)).any() else found.astype(np.int64)


def read_table(
    path: str | Path,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read a whole CSV, TSV, spreadsheet or Parquet file, with its numeric columns as numbers.

    Title rows, blank rows and an index with no name are left out. Spellings of one name that
    differ in case or spaces are merged. ``attrs["notes"]`` of the result says what was done.

    Parameters
    ----------
    path : str or Path
        The file, which may be compressed, a folder of Parquet, or ``"-"`` for standard input.
    sheet : str, optional
        The sheet to read, if a workbook has several.
    encoding : str, optional
        Needed only for text that is not in Unicode.
    decimal : {".", ","}, optional
        Needed only if a column's values, such as ``1,234``, do not show their decimal mark.
    """
    file = TableFile(path, sheet=sheet, encoding=encoding, decimal=decimal)
    table = file.whole().apply(file.typed).reset_index(drop=True)
    table.attrs["notes"] = file.notes
    return table
