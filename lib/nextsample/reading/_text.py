"""Text files. Python decodes them, Arrow parses them, and we refuse what Arrow would misread."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, filterfalse, starmap
from json import detect_encoding
from statistics import mode
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow

from nextsample._validation import listing
from nextsample.core.errors import OptionNeeded
from nextsample.core.names import fold, tidy
from nextsample.reading._layout import MAX_COLUMNS, NUMERIC, Row, find_header
from nextsample.reading._stored import Stored

BLOCK, MAX_LINE = 1 << 22, 10_000_000  # characters
_END_LINES = 100  # at each end of a table: the column names and any totals are judged by these
# A byte that cannot be decoded stays in its cell as an escape, and matters only if it is needed.
UNDECODED = r"\\udc[89a-f][0-9a-f]"
SET_ENCODING = (
    "Save the file as 'CSV UTF-8', or set {encoding}: cp1252 for Western Europe and the Americas, "
    "cp1250 for Central Europe, cp1251 for Cyrillic, cp932 for Japanese, gbk or big5 for Chinese, "
    "cp949 for Korean, mac-roman for an old Mac, or utf-16-le."
)
# In these patterns, a comma stands for the separator.
_PADDED_CELL = r'(?<![^,\n]) *("(?:[^"]|"")*+"?)'
_WHOLE_CELLS = r'(?:[^"]++|(?<=[^,\n])"|"(?:[^"]++|"")*+")*+'
_LONG_CELL = (
    r'((?:[^"]++|(?<=[^,\n])"|"(?:[^"\n]|"")*+")*+)'  # all up to a quoted cell of several lines,
    r'(?:"((?:[^"]++|"")*+)(" *+(?![^,\n]))?(?=(.*)))?'  # its text, its end, the rest of its line
)


def _shapes(row: Row) -> set[tuple[int, str]]:
    return {(i, re.sub(r"[-+]?\d[\d.,]*", "0", fold(cell))) for i, cell in enumerate(row) if cell}


def _bare(cells: pd.Series) -> pd.Series:
    return cells.str.strip().str.strip("-=:+\u200b\0").str.lower()


def _read(file: IO[str], size: int = 0) -> str:
    """Read `size` characters and the rest of that line."""
    text = file.read(size)
    rest = file.readline(MAX_LINE)
    if len(text) - text.rfind("\n") + len(rest) > MAX_LINE:
        raise ValueError(
            f"The file has a line of over {MAX_LINE:,} characters, which is the limit. "
            "Check that it is a table with one person on each line."
        )
    text += rest
    if not text.isascii():
        text = text.replace("\ufeff", "").encode(errors="backslashreplace").decode()
    return text + "\n" if text[-1:].strip("\n") else text


def _is_blank(row: Row) -> bool:
    """Whether a row is empty, or is a rule of dashes such as Markdown puts under the names."""
    return bool(re.fullmatch(r"[ |]*|(?=.*(---|===|:-|-:))[-=:+| ]*", tidy(" ".join(row))))


def open_text(stored: Stored, keys: set[str], encoding: str | None) -> "Delimited":
    """Take the separator that fits best. The comma is last, being the commonest inside cells."""
    marked = detect_encoding(stored.start)  # which knows only the forms of Unicode
    encoding = (encoding or marked) if marked == "utf-8" else marked
    *ways, spaced = (Delimited(stored.open, keys, separator, encoding) for separator in "\t;|, ")
    best = max(ways, key=lambda way: way.fit)
    # Spaces serve only to show that a file such as german.data has no header.
    return spaced if best.width == 1 and spaced.header.is_data else best


class Delimited:
    """Rows of text, which `source` opens afresh on each call. `keys` are the wanted names.

    Attributes
    ----------
    fit : tuple
        How well the separator suits the first rows, for comparison with another.
    has_escapes : bool
        Whether a backslash has been read. If not, no cell need be searched for an escape.
    """

    has_escapes = False

    def __init__(
        self, source: Callable[[], IO[bytes]], keys: set[str], separator: str, encoding: str
    ) -> None:
        self._source = source
        self.separator = separator
        self._encoding = encoding
        with self._open() as file:
            head = self._split("".join(_read(file) for _ in range(_END_LINES)))
            if "\0" in "".join(head[0]):
                raise UnicodeError
        self.header = names, top, matches, _ = find_header(head, keys)
        self._known = _bare(pd.Series(["", *names, *chain(*head[:top])], dtype="string[pyarrow]"))
        rows = [list(map(fold, row)) for row in head]
        self._top = rows[:top]
        self._body = {
            number: row
            for number, row in enumerate(rows, 1)
            if not (_is_blank(row) or row in self._top)
        }
        self._usual = set().union(*map(_shapes, self._body.values()))
        width = mode(map(len, self._body.values() or [names]))
        self.fit = matches, min(width, len(names)) > 1, list(map(len, head)).count(width)
        # The names or the rows may end in separators with nothing after them.
        self.width = max([width, *(i for i, name in enumerate(names, 1) if name)])

    @contextmanager
    def _open(self) -> Iterator[IO[str]]:
        try:
            yield io.TextIOWrapper(self._source(), self._encoding, "surrogateescape")
        except (LookupError, UnicodeError):
            raise OptionNeeded(f"The file is not text in {self._encoding}.", SET_ENCODING) from None

    def _split(self, text: str) -> list[Row]:
        """Split a few lines, which need not be of one width, to see how they are laid out."""
        rows: list[Row] = []
        with suppress(csv.Error):
            for row in csv.reader(
                io.StringIO(text), delimiter=self.separator, skipinitialspace=True
            ):
                rows.append(row[: MAX_COLUMNS + 1])  # enough for a refusal
        return rows or [[text]]

    def _pattern(self, pattern: str) -> re.Pattern[str]:
        return re.compile(pattern.replace(",", self.separator))

    def frames(self, names: list[str]) -> Iterator[pd.DataFrame]:
        """Yield each block's people, by row number, with every column of these names.

        It is quickest if the first of them has few different values.
        """
        columns = pd.Index(self.header.names)
        first = 1
        wanted = pd.unique(columns.get_indexer_for(names))
        needed = [*wanted, *range(len(columns), self.width)]
        self._last: deque[Any] = deque(maxlen=2)  # the last blocks that held people
        with self._open() as file:
            while text := _read(file, BLOCK):
                table, ragged, is_plain = self._parse(text, first, needed)
                if not is_plain:
                    text = self._one_line_each(text, first, file)
                    table, ragged, _ = self._parse(text, first, needed)
                self.has_escapes |= "\\" in text
                odd = self._rows(text, first, sorted(ragged.union(*self._odd(table))))
                skipped = [n for n, row in odd if not self._is_person(n, row, n in ragged)]
                if len(people := table.drop(skipped, errors="ignore") if skipped else table):
                    self._last.append((text, first, people.index[-_END_LINES:]))
                    yield people[wanted].set_axis(columns[wanted], axis=1)
                first += len(table) + len(ragged)

    def ends(self) -> pd.DataFrame:
        """Return the first rows and the last people that `frames` gave, with all their cells."""
        rows = self._body | dict(chain(*starmap(self._rows, self._last)))
        named = (dict(zip(self.header.names, row, strict=False)) for row in rows.values())
        return pd.DataFrame(named, list(rows)).sort_index()

    def _rows(self, text: str, first: int, numbers: list[int]) -> Iterator[tuple[int, Row]]:
        """Yield some of a block's rows with all their cells, and not only the needed ones."""
        lines = text.split("\n") if len(numbers) else []
        return ((n, self._split(lines[n - first])[0]) for n in numbers)

    def _parse(
        self, text: str, first: int, needed: list[int]
    ) -> tuple[pd.DataFrame, set[int], Any]:
        """Return the rows of the right width, the others' numbers, and whether the text is plain.

        It is plain if each row is one line, and no space comes before a quotation mark.
        """
        ragged = set()
        data = text.encode()

        def set_aside(row: arrow.InvalidRow) -> str:
            ragged.add(first + row.number - 1)
            return "skip"

        types = {str(i): "string" for i in range(self.width)}
        table = arrow.read_csv(
            pa.py_buffer(data),
            arrow.ReadOptions(column_names=list(types), use_threads=False, block_size=len(data)),
            arrow.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow.ConvertOptions(
                column_types=types, check_utf8=False, include_columns=map(str, needed)
            ),
        ).to_pandas(types_mapper=pd.ArrowDtype)
        numbers = pd.RangeIndex(len(table) + len(ragged)) + first
        table.columns = needed
        table.index = numbers.difference(list(ragged))
        # NumPy counts the lines, and looks for a pair of bytes, far sooner than Python does.
        is_plain = (
            len(numbers) == np.count_nonzero(np.frombuffer(data, "u1") == ord("\n"))
            and all(
                0x2220 not in np.frombuffer(data, "<u2", (len(data) - 1) // 2, i) for i in (0, 1)
            )
            and self._pattern(_WHOLE_CELLS).fullmatch(text, text.rfind("\n", 0, -1) + 1)
        )
        return table, ragged, is_plain

    def _one_line_each(self, text: str, first: int, file: IO[str]) -> str:
        """Make a block plain, reading on if it ends inside a cell, and refuse stray quotes."""
        unpadded = partial(self._pattern(_PADDED_CELL).sub, r"\1")
        more = io.StringIO()
        last = text = unpadded(text)
        while not self._pattern(_WHOLE_CELLS).fullmatch(last) and more.tell() < MAX_LINE:
            last = unpadded('"' + _read(file))  # the next line starts inside that cell
            if not more.write(last[1:]):
                break
        plain = ""
        for before, cell, end, after in self._pattern(_LONG_CELL).findall(text + more.getvalue()):
            plain += before
            if cell and (not end or self._are_rows(before.rpartition("\n")[2] + cell + after)):
                number = first + plain.count("\n")
                further = cell.count("\n")
                raise ValueError(
                    f"A quotation mark in row {number} makes one cell of that line and "
                    f"{further} more, but it is not closed properly or those lines look like rows "
                    "of the table. Remove the stray marks, or give the table as a workbook."
                )
            plain += cell and f'"{cell}"'.replace("\n", " ")
        return plain

    def _are_rows(self, lines: str) -> bool:
        """Whether lines are as wide as the table and, if only two, hold what its columns hold."""
        rows = list(filter(None, self._split(lines)))
        full = [row for row in rows if len(row) == self.width > 1]
        familiar = all(self._usual & _shapes(row) for row in full)
        return 2 * len(full) > max(len(rows), 2) and (len(full) > 2 or familiar)

    def _odd(self, table: pd.DataFrame) -> Iterator[pd.Index]:
        """Yield the rows that may not be people, which alone are looked at one by one.

        They are at the top, or have something beyond the last name, or have nothing but blanks and
        words from the top.
        """
        yield table.loc[: self.header.row].index
        for i in range(len(self.header.names), self.width):
            yield table.index[table[i] != ""]
        for i in table:
            values = pd.Series(table[i].unique())
            if (values := values[_bare(values).isin(self._known)]).empty:
                return
            table = table[table[i].isin(values)]
        yield table.index

    def _is_person(self, number: int, row: Row, is_ragged: bool) -> bool:
        """Pass over titles, blank rows and the header, and refuse a row of the wrong width."""
        if number <= self.header.row or _is_blank(row):
            return False
        cells = list(map(fold, row))
        names = self.header.names
        words = set(filterfalse(NUMERIC.fullmatch, self._top[-1]))
        if cells in self._top or 2 * len(words.intersection(cells)) > max(len(words), 1):
            if [cells] != self._top:
                raise ValueError(
                    f"Row {number} holds a title or the column names again, as if two exports were "
                    "joined. Check that their columns are in one order, and delete those rows."
                )
            return False
        if is_ragged or any(cells[len(names) :]):
            raise ValueError(
                f"The table has {min(self.width, len(names))} columns, but row {number} has "
                f"{len(row)}: {listing(row, 5)}. Put quotation marks round any text that holds "
                "the separator, and delete rows that are not data."
            )
        return True
