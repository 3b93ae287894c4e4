"""What a user says about their columns, and where those columns are found."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nextsample._validation import check_choice, check_number, listing
from nextsample.core.errors import OptionNeeded
from nextsample.core.groups import Bands
from nextsample.core.names import fold
from nextsample.core.people import align, as_column, as_table
from nextsample.core.repeats import named_like_an_identifier, says_independent
from nextsample.reading import NumberReader, TableFile

MAX_GROUP_COLUMNS = 10
# The arguments that go by other names where they are arrays.
ARRAY_NAMES = {
    "truth": "y_true",
    "prediction": "y_pred",
    "groups": "sensitive_features",
    "time": "periods",
    "count": "counts",
    "positive_label": "pos_label",
}
_ROLES = ("truth", "prediction", "groups", "within", "baseline", "time", "count", "person")
_SEVERAL = ("groups", "within")


def as_list(values: Any) -> list[Any]:
    """Return nothing, one value or several as a list."""
    if values is None:
        return []
    several = isinstance(values, Iterable) and not isinstance(values, str | bytes)
    return list(values) if several else [values]


@dataclass(frozen=True, kw_only=True, eq=False)
class Columns:
    """What the columns of a table of decisions mean. The audit, gate and monitor all take these.

    With a file, a column is given by its name. Otherwise it is an array, a list, or a pandas,
    polars or Arrow column, and some keywords take the names in brackets. Pandas objects are matched
    by index.

    Parameters
    ----------
    prediction : (y_pred)
        The decisions, or scores if there is a `threshold`.
    groups : (sensitive_features)
        Each person's group. Several columns mean their intersections, named ``"F / Young"``.
        Names that differ only in case or spaces are one group.
    truth : (y_true), optional
        What really happened. Someone whose outcome is missing counts for selection rates alone.
    count : (counts), optional
        How many people each row stands for. Survey weights are not counts.
    person : optional
        Who each row is about. Each person then counts once. ``"none"`` says that nobody is in the
        table twice, where it looks as if somebody is.
    within, baseline, time : optional
        The audit's strata, the gate's old model, and the monitor's dates (periods).
    positive_label : (pos_label), optional
        The positive one of two labels that the decisions and the outcomes share. Not needed for
        0/1, -1/+1, true/false or yes/no.
    positive_prediction, positive_truth : value or list, optional
        One column's own words for positive. Its other words are then negative.
    threshold : float or "median", optional
        The predictions are scores. Positive is this or more, or strictly above their median.
    favourable : {"positive", "negative"}, optional
        The decision that people want.
    bands : mapping, optional
        Cuts that turn a column of numbers into groups or strata, as in ``{"age": [40]}``.
    unknown : value or list, optional
        Further names or codes that mean a group is not known. ``""`` keeps blanks as such a group.
    leave_out : mapping, optional
        Rows to drop before anything else, as in ``{"status": ["Withdrawn"]}``. They are counted.
    blank_is_no : bool
        A blank decision is a negative one.
    drop_missing : bool
        Leave out rows that lack a value, which are otherwise refused. A row that lacks only its
        outcome is always kept.
    sheet, encoding, decimal : str, optional
        As in `nextsample.reading.read_table`.
    """

    path: str | Path | None = None
    prediction: Any
    groups: Any
    truth: Any = None
    count: Any = None
    person: Any = None
    within: Any = None
    baseline: Any = None
    time: Any = None
    positive_label: Any = None
    positive_prediction: Any = None
    positive_truth: Any = None
    threshold: Any = None
    favourable: str | None = None
    bands: Mapping[Any, Any] | None = None
    unknown: Any = None
    leave_out: Mapping[Any, Any] | None = None
    blank_is_no: bool = False
    drop_missing: bool = False
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None

    @classmethod
    def of_arrays(cls, **arguments: Any) -> "Columns":
        """Take the arguments under the names that they have as arrays."""
        usual = {name: role for role, name in ARRAY_NAMES.items()}
        return cls(**{usual.get(name, name): value for name, value in arguments.items()})

    def __post_init__(self) -> None:
        for name, example in [("bands", "{'age': [40]}"), ("leave_out", "{'sex': ['Other']}")]:
            if not isinstance(getattr(self, name), Mapping | None):
                raise ValueError(f"Give {name} as in {example}, not {getattr(self, name)!r}.")
        if self.favourable is not None:
            check_choice(self.favourable, ("positive", "negative"), "favourable decision")
        check_choice(self.decimal or ".", [".", ","], "decimal mark")
        if self.count is not None and "person" in self.roles:
            cause = "A row cannot both stand for several people and name one."
            raise self.question(cause, "Leave out {count} or {person}.")
        if self.threshold is None:
            return
        if not self.at_median:
            check_number(self.threshold, "threshold", low=-np.inf)
        if self.blank_is_no or as_list(self.positive_prediction):
            option = "blank_is_no" if self.blank_is_no else "positive_prediction"
            cause = "With a threshold the predictions are scores, and a high one is positive."
            raise OptionNeeded(cause, f"Leave out {{{option}}} or {{threshold}}.")

    @property
    def at_median(self) -> bool:
        """Whether the threshold is the scores' median."""
        return isinstance(self.threshold, str) and self.threshold == "median"

    @property
    def roles(self) -> dict[str, Any]:
        """The columns that are given, by the part that they play."""
        given = {role: getattr(self, role) for role in _ROLES}
        if says_independent(self.person):
            del given["person"]
        return {r: v for r, v in given.items() if v is not None or r in ("prediction", "groups")}

    def question(self, cause: str, remedy: str, **values: Any) -> ValueError:
        """Make an `OptionNeeded` that names the options as this user gave them."""
        error = OptionNeeded(cause, remedy, **values)
        return ValueError(error.worded(ARRAY_NAMES)) if self.path is None else error


@dataclass(frozen=True, eq=False)
class Column:
    """One column: its `name`, its `title` in messages, and the reader of any numbers in it."""

    name: str | None
    title: str
    numbers: NumberReader


Piece = dict[Column, pd.Series]


@dataclass(frozen=True, eq=False, kw_only=True)
class Source:
    """The columns that were found, and a way to read their rows, afresh on each call.

    `spare` columns have no role. They are read only to see whether somebody is counted twice.
    """

    read: Callable[[list[Column], list[Column]], Iterable[Piece]]  # the needed, and the spare
    groups: list[Column]
    prediction: Column
    within: list[Column] = field(default_factory=list)
    truth: Column | None = None
    baseline: Column | None = None
    time: Column | None = None
    count: Column | None = None
    person: Column | None = None
    leave_out: list[tuple[Column, Any]]
    bands: Mapping[Column, Bands]
    spare: Sequence[Column] = ()
    file: TableFile | None = None

    @property
    def named(self) -> list[Column]:
        """The columns of groups and of strata."""
        return self.groups + self.within

    @property
    def counted(self) -> list[Column]:
        """Every column that has a role."""
        optional = [self.truth, self.baseline, self.time, self.count, self.person]
        return [*self.groups, self.prediction, *self.within, *filter(None, optional)]


def _called(name: Any, columns: Sequence[Column], option: str) -> list[Column]:
    """Find the columns that an option names. A lone array with no name goes by any."""
    named = [c for c in columns if fold(c.name) in (fold(name), f"column {fold(name)}")]
    unnamed = [c for c in columns if c.name == "column 0"]
    if not (named or len(unnamed) == 1):
        known = listing(column.name for column in columns if column.name)
        raise ValueError(f"There is no column {name!r} for {option}. Choose from {known}.")
    return named or unnamed


def _source(
    columns: Columns, found: dict[str, list[Column]], find: Callable[..., Any], **rest: Any
) -> Source:
    """Check the columns that were `found` for each role. `find` lists those with some name."""
    if not 0 < len(found["groups"]) <= MAX_GROUP_COLUMNS:
        raise ValueError(
            f"There are {len(found['groups'])} columns of groups. "
            f"Give from 1 to {MAX_GROUP_COLUMNS}."
        )
    bands = {
        column: Bands.at(cuts, column.title)
        for name, cuts in (columns.bands or {}).items()
        for column in _called(name, found["groups"] + found.get("within", []), "bands")
    }
    leave_out = [
        (column, value)
        for name, values in (columns.leave_out or {}).items()
        for column in find(name)
        for value in as_list(values)
    ]
    roles: dict[str, Any] = {r: some if r in _SEVERAL else some[0] for r, some in found.items()}
    return Source(**roles, bands=bands, leave_out=leave_out, **rest)


def _of_arrays(columns: Columns) -> Source:
    arguments = {ARRAY_NAMES.get(role, role): values for role, values in columns.roles.items()}
    found: dict[str, list[Column]] = {role: [] for role in columns.roles}
    piece: Piece = {}
    for role, argument, given in zip(found, arguments, align(**arguments), strict=True):
        several = role in _SEVERAL
        table = as_table(given, argument) if several else as_column(given, argument).to_frame()
        if table.columns.has_duplicates:
            raise ValueError(f"Two columns of {argument} have one name. Rename one.")
        for key, values in table.items():
            title = f"{argument} column {key!r}" if several and list(table) != [0] else argument
            name = key if isinstance(key, str) else f"column {key}" if several else None
            column = Column(name, title, NumberReader(title, columns.decimal))
            found[role].append(column)
            piece[column] = values
    find = partial(_called, columns=list(piece), option="leave_out")
    return _source(columns, found, find, read=lambda *_: [piece])


def _of_file(columns: Columns, path: str | Path) -> Source:
    names = {role: list(map(str, as_list(given))) for role, given in columns.roles.items()}
    wanted = [name for some in names.values() for name in some] + list(columns.leave_out or {})
    file = TableFile(
        path,
        wanted,
        sheet=columns.sheet,
        encoding=columns.encoding,
        decimal=columns.decimal,
        leave_out=columns.leave_out,
    )
    everything = [Column(name, f"column {name!r}", file.number_reader(name)) for name in file.names]

    def find(*wanted: str) -> list[Column]:
        return [everything[file.names.index(file.locate(name))] for name in wanted]

    found = {role: find(*some) for role, some in names.items()}
    used = [column for some in found.values() for column in some]
    if twice := [column for column in used if used.count(column) > 1]:
        raise ValueError(f"Column {twice[0].name!r} is named twice. Give each column one role.")
    spare = [
        column
        for column in everything
        if column.name and column.name not in [c.name for c in used] and columns.person is None
        if columns.count or named_like_an_identifier(column.name)
    ]

    def read(needed: list[Column], spare: list[Column]) -> Iterator[Piece]:
        for frame in file.pieces([str(c.name) for c in needed], [str(c.name) for c in spare]):
            waiting = defaultdict(list)  # spare columns may share a name
            for name, values in frame.items():
                waiting[name].append(values)
            yield {column: waiting[column.name].pop(0) for column in needed + spare}

    return _source(columns, found, find, read=read, spare=spare, file=file)


def open_source(columns: Columns) -> Source:
    """Find the columns, in the file or among the arrays."""
    return _of_arrays(columns) if columns.path is None else _of_file(columns, columns.path)
