"""People who are in a table more than once. Every guarantee needs each to count only once."""

import re
from typing import Any

import numpy as np
import pandas as pd

from nextsample.core.errors import OptionNeeded
from nextsample.core.names import MISSING_WORDS
from nextsample.core.people import as_column, refuse_missing

_PERSON = (
    "person|customer|cust|client|user|member|patient|applicant|candidate|employee|student"
    "|borrower|account|defendant|subject|participant|respondent"
)
_IDENTIFIER = re.compile(
    rf"(.* )?(p?id|uu?id|guid|identifier|key|ssn|mrn|e ?mail( address)?)|id .*|(full )?name"
    rf"|({_PERSON}) ?(id|no|nr|num|number|ref|reference|code|name|hash)?"
)
_MANY = 20  # different values, from which a column may be an identifier
_MOST_FOLLOWED = 4_000
_NEGLIGIBLE = 1.05  # the most by which repeats may multiply a variance, with no question asked
_USUALLY = 0.8  # of the values that repeat, the share that must each keep to one group


def says_independent(person: Any) -> bool:
    """Whether `person` is the word "none", by which a user says that no row repeats anyone."""
    return isinstance(person, str) and person.lower() == "none"


def named_like_an_identifier(column: Any) -> bool:
    """Whether a column's name suggests that it says who each row is about.

    >>> [named_like_an_identifier(name) for name in ("CustomerID", "client no.", "paid")]
    [True, True, False]
    """
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(column)).lower())
    return bool(_IDENTIFIER.fullmatch(" ".join(words)))


def _as_text(identifiers: pd.Series) -> pd.Series:
    if pd.api.types.infer_dtype(identifiers) == "bytes":  # as Parquet holds a UUID
        identifiers = identifiers.map(bytes.hex, na_action="ignore")
    return identifiers.astype("string[pyarrow]")


def _spelt_alike(identifiers: pd.Series) -> pd.Series:
    """Return identifiers as text, whatever kind of file held them. A blank one is missing."""
    text = _as_text(identifiers).str.strip().str.lower().str.removesuffix(".0")
    return text.mask(text.isin([*MISSING_WORDS, ""]))


def fingerprints(identifiers: pd.Series) -> np.ndarray:
    """Return a number for each row that is the same for one person, and is 0 for a blank."""
    codes, names = pd.factorize(_spelt_alike(identifiers))
    numbers = pd.util.hash_array(names.to_numpy(object), categorize=False)
    return np.append(numbers, np.uint64(0))[codes]


class OneRowEach:
    """A repeatable draw of one row for each person, from rows that come a piece at a time.

    Which of a person's rows is drawn depends on their fingerprint and their number of rows alone.

    Parameters
    ----------
    rows : Series
        The number of rows, by fingerprint.
    """

    def __init__(self, rows: pd.Series) -> None:
        self._people = rows.index
        self._to_skip = (rows.index.to_numpy() % rows.to_numpy(np.uint64)).astype(np.int64)

    def drawn(self, people: np.ndarray) -> np.ndarray:
        """Mark the drawn rows among the next ones. Someone who is not in `rows` is never drawn."""
        places = self._people.get_indexer(people)
        earlier = pd.Series(places).groupby(places).cumcount().to_numpy()
        is_drawn = (places >= 0) & (earlier == self._to_skip[places])
        np.subtract.at(self._to_skip, places[places >= 0], 1)
        return is_drawn


def check_person(person: Any) -> np.ndarray:
    """Return each row's fingerprint, and refuse blank identifiers."""
    people = fingerprints(as_column(person, "person"))
    refuse_missing(people == 0, "person")
    return people


def one_row_each(person: Any) -> np.ndarray:
    """Mark one row for each person, drawn repeatably and without regard to any other column.

    >>> int(one_row_each(["ann", "bo", "Ann ", "ann"]).sum())
    2
    """
    people = check_person(person)
    return OneRowEach(pd.Series(people).value_counts()).drawn(people)


class IdentifierSample:
    """The rows of a bounded sample of one column's values, followed through a whole table.

    The sample is every value with a certain ending, which grows whenever there are too many. So a
    person is in it with all of their rows or with none, however far apart those are.
    """

    def __init__(self, column: str) -> None:
        self.column, self._ending = column, ""
        self._rows: pd.DataFrame | None = None  # by identifier and cell

    def add(self, identifiers: pd.Series, cells: np.ndarray) -> None:
        """Follow some more rows. `cells` numbers each row's group, or something finer."""
        text = _as_text(identifiers)
        chosen = text.str.endswith(self._ending).to_numpy(bool, na_value=False)
        rows = pd.DataFrame({"id": text[chosen].array, "cell": cells[chosen], "rows": 1})
        rows, width = pd.concat([self._rows, rows]), len(self._ending)
        while len(names := rows["id"].drop_duplicates()) > _MOST_FOLLOWED:
            width += 1
            self._ending = names.str[-width:].mode().iloc[0]
            rows = rows[rows["id"].str.endswith(self._ending)]
        self._rows = rows.groupby(["id", "cell"], as_index=False).sum()

    def refuse_repeats(self, group_of_cell: np.ndarray) -> None:
        """Ask who the people are, if many values repeat and each keeps to one group.

        A cell whose group is NaN is not counted, so its rows repeat nobody.
        """
        assert self._rows is not None
        groups = pd.Series(group_of_cell[self._rows["cell"]], self._rows.index)
        counted = self._rows.assign(group=groups).dropna()
        by_value = counted.groupby(_spelt_alike(counted["id"]))
        rows, in_one_group = by_value["rows"].sum(), by_value["group"].nunique() == 1
        if len(rows) < _MANY or not in_one_group[rows > 1].mean() >= _USUALLY:
            return
        rows = rows[in_one_group]
        if (rows**2).sum() > _NEGLIGIBLE * rows.sum():
            raise OptionNeeded(
                f"Column {self.column!r} seems to name people, and to repeat them: "
                f"{rows.idxmax()!r:.40} is in {rows.max():,} rows. Rows about one person are not "
                "independent, so counting them all would overstate what the table shows.",
                "To count each person once, give {person}. If every row is another person, give "
                "{independent}.",
                person=self.column,
            )


def refuse_repeats(table: pd.DataFrame, groups: Any) -> None:
    """Ask who the people are, if some column of a whole table plainly repeats them."""
    cells, names = pd.factorize(pd.Series(groups), use_na_sentinel=False)
    for column, values in table.items():
        if named_like_an_identifier(column):
            sample = IdentifierSample(str(column))
            sample.add(values, cells)
            sample.refuse_repeats(np.arange(len(names)))
