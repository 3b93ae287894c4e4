"""A reader's own file as a `Dataset`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nextsample._validation import listing
from nextsample.core.errors import warn_about_data
from nextsample.core.groups import check_groups, in_natural_order
from nextsample.core.labels import LabelColumn, decide_labels
from nextsample.core.names import MISSING_WORDS, doubts_about_groups, fold, tidy
from nextsample.core.repeats import fingerprints, one_row_each, refuse_repeats, says_independent
from nextsample.datasets._dataset import Dataset, text_as_categories
from nextsample.datasets._features import doubt_about, holds_dates, holds_identifiers, name_blanks
from nextsample.reading import TableFile, UnreadableColumn

_MOST_CLASSES = 200
_MOST_WORDS = 20  # in a target of which one word is positive and all the rest negative
Columns = str | Sequence[str] | None


class _Problems(list[str]):
    """What is wrong with a table, gathered so that one visit to the file can mend it all."""

    @contextmanager
    def noting(self, advice: str = "") -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self.append(f"{error} {advice}".strip())

    def raise_any(self, file_name: str) -> None:
        if len(self) > 1:
            items = "".join(f"\n{i}. {problem}" for i, problem in enumerate(self, 1))
            raise ValueError(f"{file_name} has {len(self)} problems.{items}") from None
        if self:
            raise ValueError(self[0]) from None


def _as_names(given: Columns, known: Sequence[str] = ()) -> list[str]:
    """Take a list of columns, or text that is one column's name or has commas between several."""
    if isinstance(given, str):
        given = [given] if fold(given) in map(fold, known) else given.split(",")
        given = list(filter(tidy, given))
    return [] if given is None else list(map(tidy, given))


def _two_labels(names: pd.Series, positive: Any) -> tuple[pd.Series, list[str]]:
    """Return 0, 1 or NaN for each row, and the column's words for each label."""
    title, distinct = f"column {names.name!r}", names.value_counts().index  # the commonest first
    words = set(map(fold, distinct)) - MISSING_WORDS
    own = list(positive) if isinstance(positive, list | tuple) else []
    if positive is not None and 2 < len(words) <= _MOST_WORDS:
        own = own or [positive]
    column = LabelColumn(title, list(distinct), own, "positive_label")
    (sides,), _ = decide_labels([column], None if own else positive)
    y = names.map(sides.get)
    if y.nunique() < 2:
        raise ValueError(
            f"All of {title} has one label: {listing(sides)}. If a blank stands for the other, "
            "fill it in."
        )
    classes = ([name for name in sides if sides[name] == side] for side in (0, 1))
    return y, [" or ".join(found if own else found[:1]) for found in classes]


def _any_classes(names: pd.Series) -> tuple[pd.Series, list[str]]:
    """Return each row's class as 0, 1, 2 and so on, or NaN, and the classes' names."""
    found = [name for name in names.dropna().unique() if fold(name) not in MISSING_WORDS - {"none"}]
    if "none" not in map(fold, found):
        with suppress(ValueError):  # a pair such as -1/1 or N/yes is read as it is everywhere else
            return _two_labels(names, None)
    if not 2 <= len(found) <= min(_MOST_CLASSES, max(len(names) / 2, 2)):
        raise ValueError(
            f"There are {len(found):,} different values in column {names.name!r}, too many to be "
            "classes or too few. Name a column of classes as target, or put these in bands."
        )
    classes = sorted(found, key=in_natural_order)
    return names.map({name: code for code, name in enumerate(classes)}), classes


def _complete_rows(
    needed: pd.DataFrame, drop_missing: bool, problems: _Problems, notes: list[str]
) -> pd.Series:
    """Return which rows have a label, a group and a person."""
    blank = needed.isna()
    for name, rows in blank.items():
        if rows.any():
            lack = (
                f"Column {name!r} is missing in {rows.sum():,} of {len(rows):,} rows, first in row "
                f"{rows.idxmax()}."
            )
            if drop_missing:
                notes.append(f"{lack} Those rows were left out.")
            else:
                problems.append(f"{lack} Fill them in, or leave them out with drop_missing=True.")
    return ~blank.any(axis=1)


def _groups(names: pd.DataFrame, kept: pd.Series, notes: list[str]) -> pd.Series:
    """Return the kept rows' groups. What is learned or certified covers every group."""
    title = " / ".join(names.columns)
    crossed = names.dropna()
    codes, found = check_groups(crossed, minimum=1)
    groups = pd.Series(found[codes], crossed.index, "category", title)
    for _, values in [*names.items(), (title, groups)]:
        if lost := sorted(set(values.dropna()) - set(values[kept])):
            raise ValueError(
                f"No row of {listing(lost, 20)} in {values.name!r} would be left. Fill in their "
                "missing values, or name them in leave_out."
            )
    if len(found) < 2:
        raise ValueError(f"Column {title!r} holds only {listing(found)}. Give at least 2 groups.")
    for name, values in names.items():
        notes += doubts_about_groups(list(values.dropna().unique()), f"column {name!r}")
    return groups


def _features(
    file: TableFile, stored: pd.DataFrame, forced: list[str], once: Any, problems: _Problems
) -> pd.DataFrame:
    """Return the columns that a model can use, judged by the rows `once`, and note the others."""
    features, unused = {}, defaultdict(list)
    for name, cells in stored.items():
        with problems.noting(f"To do without {name!r}, name it in exclude."):
            if name in forced:
                features[name] = file.typed(cells)
            elif holds_dates(cells):
                unused["dates or times"].append(name)
            elif (values := file.typed(cells)).isna().all():
                unused["empty"].append(name)
            elif doubt := doubt_about(name, values[once]):
                problems.append(
                    f"Column {name!r} {doubt}. Set exclude={[name]} to do without it, or "
                    f"features={[name]} to learn from it as it is."
                )
            elif holds_identifiers(name, values[once]):
                unused["identifiers or free text"].append(name)
            else:
                features[name] = values
    file.notes += (
        f"Not features, being {kind}: {listing(names, 20)}." for kind, names in unused.items()
    )
    return pd.DataFrame(features, stored.index)


def load_file(
    path: str | Path,
    *,
    target: str,
    positive_label: Any = None,
    sensitive: Columns = None,
    exclude: Columns = None,
    features: Columns = None,
    leave_out: Mapping[str, Any] | None = None,
    person: str | None = None,
    keep_repeats: bool = False,
    drop_missing: bool = False,
    keep_blanks: bool = False,
    multiclass: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Dataset:
    """Load your own table. The columns that you do not name become the features.

    Identifiers, dates and empty columns are left out, and a column that may be an identifier is
    asked about. Blank text is a category of its own. A blank number stays NaN, so that no row that
    you later hold out can shape a model. Each such step is a sentence in the result's ``notes``,
    and they are given together as a warning. One error lists all the table's problems.

    Parameters
    ----------
    path : str or Path
        A CSV, TSV, spreadsheet or Parquet file.
    target : str
        The column of true labels.
    positive_label : optional
        The value of `target` that counts as 1, or a list of them. All others count as 0. Not
        needed for 0/1, -1/+1, true/false or yes/no.
    sensitive : str or list of str, optional
        The column of groups. Several columns give their intersections.
    exclude : str or list of str, optional
        Columns that are not features. Here and in `sensitive`, ``"a, b"`` means ``["a", "b"]``.
    features : str or list of str, optional
        Columns that are features whatever they look like. The others are still features too.
    leave_out : dict, optional
        For each column, the values whose rows are left out.
    person : str, optional
        The column that says whose each row is. One row of each person is kept. ``"none"`` says
        that the rows are independent.
    keep_repeats : bool
        Keep all of each person's rows, and return the column as the result's ``person``.
    drop_missing : bool
        Leave out rows with no label or no group, which are otherwise refused.
    keep_blanks : bool
        Leave blank text as NaN too, for a learner that handles it itself.
    multiclass : bool
        Unless there is a `positive_label`, take any number of classes and number them from 0.
    sheet, encoding, decimal : str, optional
        As in `nextsample.reading.read_table`.
    """
    problems, leave_out = _Problems(), leave_out or {}
    wanted = [target, *_as_names(sensitive)]
    file = TableFile(
        path, wanted, sheet=sheet, encoding=encoding, decimal=decimal, leave_out=leave_out
    )
    notes = file.notes

    def find(given: Columns) -> list[str]:
        names = []
        for name in _as_names(given, file.names):
            with problems.noting():
                names.append(file.locate(name))
        return list(dict.fromkeys(names))

    labelled, grouped, excluded, forced = map(find, [[target], sensitive, exclude, features])
    who, filters = (
        find([person] if person and not says_independent(person) else []),
        find([*leave_out]),
    )
    needed = [*labelled, *grouped, *who]
    if len(set(needed)) < len(needed):
        problems.append("Two of target, sensitive and person are one column. Give each its own.")
    try:
        table = file.whole(sorted(set(excluded) - {*needed, *filters}))
    except UnreadableColumn as error:
        problems.append(f"{error} If it is not needed, name that column in exclude.")
        problems.raise_any(file.stored.name)
    named = pd.Series(False, table.index)
    for name, values in zip(filters, leave_out.values(), strict=False):
        cells, words = table[name].astype(object).map(fold), set(map(fold, np.ravel(values)))
        named |= cells.isin(words)
        if absent := words - set(cells):
            problems.append(f"{listing(absent)} does not occur in {name!r}. Check leave_out.")
    if leave_out:
        notes.append(f"As asked, {named.sum():,} of {len(table):,} rows were left out.")
        table = table[~named]

    roles = pd.DataFrame(
        {name: file.as_text(table[name]) for name in labelled + grouped}, table.index
    )
    for name in who:
        roles[name] = table[name].mask(fingerprints(table[name]) == 0)
    for name in labelled:
        with problems.noting():
            positive = None if positive_label == "" else positive_label
            if multiclass and positive is None:
                roles[name], classes = _any_classes(roles[name])
            else:
                roles[name], classes = _two_labels(roles[name], positive)
                if " or " in classes[0]:
                    notes.append(f"In column {name!r}, {classes[0]} counts as negative.")
    kept = _complete_rows(roles, drop_missing, problems, notes)
    once = ~roles[who[0]].duplicated() if who else np.ones(len(table), bool)
    X = _features(file, table.drop(columns=needed + excluded), forced, once, problems)
    groups = None
    with problems.noting():
        if grouped and (drop_missing or kept.all()):
            groups = _groups(roles[grouped], kept, notes)[kept]
        if not person:
            refuse_repeats(
                table[kept].drop(columns=needed), kept[kept] if groups is None else groups
            )
    problems.raise_any(file.stored.name)

    rows = roles.index[kept]
    if who and not keep_repeats:
        drawn = one_row_each(roles.loc[rows, who[0]])
        notes.append(f"Each person counts once, so {1 - drawn.mean():.0%} of the rows are unused.")
        rows, who = rows[drawn], []

    def chosen(part: Any) -> Any:
        return None if part is None else part.loc[rows].reset_index(drop=True)

    X, y = chosen(X), chosen(roles[labelled[0]]).astype(int).rename(target)
    groups, people = chosen(groups), chosen(roles[who[0]] if who else None)
    X = text_as_categories(X if keep_blanks else name_blanks(X, notes))
    if notes:
        warn_about_data(f"{file.stored.name}: {' '.join(notes)}")
    return Dataset(Path(file.stored.name).stem, X, y, groups, tuple(notes), tuple(classes), people)
