"""From a tally of values as typed to the table of counts, with everyone accounted for."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd

from nextsample._validation import Integers, listing
from nextsample.core.errors import OptionNeeded
from nextsample.core.groups import BLANK
from nextsample.core.names import fold
from nextsample.core.rates import UNKNOWN
from nextsample.core.table import CountTable
from nextsample.counting._columns import Column, Columns
from nextsample.counting._counts import Counts
from nextsample.counting._naming import Cells
from nextsample.counting._scanning import InOrder, Scan
from nextsample.reporting.provenance import Provenance

MAX_PEOPLE = 10**10
_AXES = {"within", "baseline", "time"}  # each is for one tool


def _incomplete(scan: Scan, cells: Cells, is_real: np.ndarray) -> np.ndarray:
    """Mark the cells that lack a value which is needed, and note which. Refuse them unless told."""
    source, tally, read = scan.source, scan.tally, scan.rows.read
    lacking = {c: (cells.codes[c] < 0) & is_real for c in source.counted if c is not source.truth}
    incomplete = np.logical_or.reduce(list(lacking.values()))
    if not incomplete.any():
        return incomplete
    rows = {column: tally.rows[lack].sum() for column, lack in lacking.items() if lack.any()}
    where = "; ".join(f"{c.title} is missing in {n:,} of {read:,} rows" for c, n in rows.items())
    decisions = set(cells.codes[source.prediction][is_real].tolist())
    is_a_mark = scan.threshold is None and decisions == {-1, 1}
    if scan.columns.drop_missing and not is_a_mark:
        cells.notes.append(
            f"Left out {tally.rows[incomplete].sum():,} of {read:,} rows: {where}. If those "
            "people differ from the rest, the intervals do not allow for it."
        )
        return incomplete

    first = tally.first_rows[int(incomplete.argmax())]
    cause = f"Some values are blank or stand for no value: {where} (first in row {first})."
    remedy = "Fill them in, or leave those rows out with {drop_missing}."
    if is_a_mark:
        cause += " Every decision that is filled in is positive."
        remedy = "If a blank decision means no, say so with {blank_is_no}. If not, fill them in."
    if rows.keys() & set(source.groups):
        remedy += " To keep people whose group is blank, use {unknown_blank}."
    elif rows.keys() & set(source.within):
        remedy += " To compare those people with each other, fill in a word such as 'Unknown'."
    for column in source.named:
        if rows.get(column, 0) >= read / 2 and not lacking[column][0]:
            cause += (
                f" If a blank in {column.title} means the same as above, as under merged cells, "
                "fill each name down its rows: leaving them out would lose most people."
            )
    raise OptionNeeded(cause, remedy)


def _absent(scan: Scan, cells: Cells, parts: pd.DataFrame) -> pd.DataFrame:
    """Return the parts of the groups that the table names, and of which nobody is counted."""
    groups = scan.source.groups
    is_named = np.all([cells.codes[column] >= 0 for column in groups], axis=0)
    named = cells.cross(groups, is_named)[1].astype(object)
    absent = named.drop(parts.index)
    left_out = {(column, fold(word)) for column, word in scan.source.leave_out}
    for column in groups:
        unused = pd.Index(cells.names[column]).difference(named[column.name], sort=False)
        unused = [name for name in unused if (column, fold(name)) not in left_out]
        absent = pd.concat([absent, pd.DataFrame({column.name: unused}, unused, dtype=object)])
    return absent[~absent.isin(cells.unknown).any(axis=1)]


def _groups(
    scan: Scan, cells: Cells, kept: np.ndarray
) -> tuple[Integers, pd.DataFrame, pd.DataFrame]:
    """Return each kept cell's group, and the parts of the groups that are counted and absent."""
    if not kept.any():
        raise ValueError("No rows are left: all are left out, incomplete or have a count of 0.")
    if scan.tally.people[kept].sum() > MAX_PEOPLE:
        raise ValueError(f"The counts add up to over {MAX_PEOPLE:,} people. Check the column.")
    codes, parts = cells.cross(scan.source.groups, kept)
    if len(absent := _absent(scan, cells, parts)):
        cells.notes.append(
            f"Not compared, because nobody there is counted: {listing(absent.index, 20)}."
        )
    if len(parts) == 1:
        titles = " by ".join(column.title for column in scan.source.groups)
        cause = f"There is only one group, {parts.index[0]!r}, in {titles}."
        raise ValueError(" ".join([cause, *cells.notes, "A comparison needs at least two."]))
    group_of_cell = np.full(len(kept), np.nan)
    group_of_cell[kept] = codes
    for sample in scan.identifiers.values():
        sample.refuse_repeats(group_of_cell)
    return codes, parts, absent


def _further_axis(scan: Scan, cells: Cells, kept: np.ndarray) -> dict[str, Any]:
    """Return the kept cells' codes, and the names, along the axis that one tool adds."""
    source = scan.source
    if source.within:
        codes, strata = cells.cross(source.within, kept)
        return {"stratum": (codes, strata.index)}
    if source.time:
        codes, days = scan.tally.factor(source.time)
        return {"period": (codes[kept], pd.Index(days, dtype=object))}
    return {"baseline": (cells.codes[source.baseline][kept], [0, 1])} if source.baseline else {}


def _refuse_one_side(scan: Scan, table: CountTable) -> None:
    """Refuse a threshold that gives everyone the same decision."""
    negative, positive = table.counts.reshape(-1, 2).sum(axis=0)
    if scan.threshold is None or (negative and positive):
        return
    column, (low, high) = scan.source.prediction, scan.score_range
    raise OptionNeeded(
        f"The scores in {column.title} run from {low:g} to {high:g}, so a threshold of "
        f"{scan.threshold:g} selects {'everyone' if positive else 'nobody'}."
        + " Percentages are read as fractions: 0.5 for 50%."
        * ("%" in column.numbers.signs),
        "Give a {threshold} inside that range.",
    )


def _checksum(table: CountTable) -> str:
    if "period" in table.axes:  # the only axis whose order follows that of the rows
        days = [str(day) for day in table.axes["period"]]
        table = table.regroup("period", days, sorted(set(days)))
    names = repr({axis: list(map(str, names)) for axis, names in table.axes.items()})
    return hashlib.sha256(names.encode() + table.counts.astype("<i8").tobytes()).hexdigest()


def _assemble(scan: Scan) -> Counts:
    """Give the cells their meanings, choose those that count, and add them up."""
    columns, source, tally, cells = scan.columns, scan.source, scan.tally, Cells(scan)
    decisions = cells.codes[source.prediction]
    truth = cells.codes[source.truth] if source.truth else np.full_like(decisions, -1)
    truth = np.where(truth < 0, UNKNOWN, truth)
    for subtotals in scan.subtotals.values():
        subtotals.refuse_totals(3 * truth + decisions)

    weight = source.count or source.person
    is_real = ~tally.factor(weight).among([False]) if weight else np.ones(len(truth), bool)
    incomplete = _incomplete(scan, cells, is_real)
    kept = is_real & ~incomplete
    groups, parts, absent = _groups(scan, cells, kept)
    axes = {"group": (groups, parts.index)} | _further_axis(scan, cells, kept)
    table = CountTable.from_codes(truth[kept], decisions[kept], tally.people[kept], **axes)
    _refuse_one_side(scan, table)
    if source.truth and (unknown := table.counts[..., UNKNOWN, :].sum()):
        cells.notes.append(
            f"The outcome in {source.truth.title} is missing for {unknown:,} of "
            f"{table.people.sum():,} people. They count for selection rates, and for no other."
        )

    file = source.file
    named = {role: getattr(source, role) for role in columns.roles if file}
    return Counts(
        table=table,
        parts=parts,
        absent=absent,
        unknown={
            column: [name for name in cells.unknown[column] if name in names.cat.categories]
            for column, names in parts.items()
        },
        within=[str(column.name) for column in source.within],
        prediction=cells.meanings[source.prediction],
        truth=cells.meanings[source.truth] if source.truth else None,
        positive=cells.positive,
        threshold=scan.threshold,
        at_median=columns.at_median,
        favourable=columns.favourable,
        scores=scan.scores.by_group(kept, groups, truth[kept]),
        weighted_rows=int(tally.rows[kept].sum()) if source.count else None,
        blank_counts=int(tally.rows[incomplete & (tally.people == 0)].sum()),
        excluded=int(tally.people[incomplete].sum()),
        left_out={f"{c.name} = {word or BLANK}": n for (c, word), n in scan.rows.left_out.items()},
        repeats=int(tally.rows[~is_real].sum()) if source.person else 0,
        first_rows=tally.first_rows_of(source.time) if source.time else {},
        notes=cells.notes + (file.notes if file else []),
        columns={role: str(c.name) for role, c in named.items() if isinstance(c, Column)},
        provenance=Provenance(file.stored.checksum(), file.stored.name)
        if file
        else Provenance(_checksum(table)),
    )


def count(columns: Columns, axis: str, *, in_order: InOrder | None = None) -> Counts:
    """Count the people in a file or in arrays.

    Parameters
    ----------
    columns : Columns
    axis : {"within", "baseline", "time"}
        The further column that the tool can use. With the audit's, scores are kept too.
    in_order : callable, optional
        Sorts a log's days, so that each person counts on their first.
    """
    if unused := (_AXES - {axis}) & columns.roles.keys():
        raise TypeError(f"{unused.pop()} is an argument of another tool.")
    try:
        return _assemble(Scan(columns, in_order, keep_scores=axis == "within"))
    except OptionNeeded as error:
        raise columns.question(*error.args, **error.values) from None
