"""Rows that lack a value: refused, or left out and accounted for."""

from collections.abc import Mapping

import numpy as np

from nextsample._validation import Integers, listing
from nextsample.core.errors import OptionNeeded
from nextsample.counting._columns import Column, Roles
from nextsample.counting._meanings import Labels, Names
from nextsample.counting._rules import Rules
from nextsample.counting._scanning import Scan


def _blank_may_mean_no(roles: Roles, rules: Rules, labels: Labels) -> bool:
    """Whether the decisions are a mark or nothing."""
    decisions = labels.codes[roles.prediction]
    return rules.threshold is None and set(decisions.tolist()) == {-1, 1}


def _may_be_merged(scan: Scan, lacking: Mapping[Column, np.ndarray], roles: Roles) -> list[str]:
    """Point out groups or strata that start with a name and are mostly blank after it."""
    titles = [
        column.title
        for column in [*roles.groups, *roles.within]
        if column in lacking
        and not lacking[column][0]
        and scan.tally.rows[lacking[column]].sum() > scan.rows / 2
    ]
    return [
        f"If a blank in {title} means the same as above, as under merged cells, fill each name "
        "down its rows: leaving them out would lose most people."
        for title in titles
    ]


def keep_complete(
    scan: Scan, codes: Mapping[Column, Integers], roles: Roles, rules: Rules, labels: Labels
) -> tuple[np.ndarray, list[str]]:
    """Return which cells have every value that is needed, and notes on the rest."""
    tally = scan.tally
    lacking = {c: found < 0 for c, found in codes.items() if c is not roles.truth and -1 in found}
    if not lacking:
        return np.ones(len(tally.rows), bool), []
    incomplete = np.logical_or.reduce(list(lacking.values()))
    where = "; ".join(
        f"{column.title} is missing in {tally.rows[lacking[column]].sum():,} of {scan.rows:,} rows"
        for column in roles.all
        if column in lacking
    )
    marks = _blank_may_mean_no(roles, rules, labels)
    merged = _may_be_merged(scan, lacking, roles)
    if not rules.drop_missing:
        first = tally.first_rows[int(incomplete.argmax())]
        remedy = "Fill them in, or leave those rows out with {drop_missing}."
        if marks:
            remedy = "If a blank decision means no, say so with {blank_is_no}. " + remedy.replace(
                "Fill", "If not, fill"
            )
        if lacking.keys() & set(roles.groups):
            remedy += " To keep people whose group is blank, use {unknown_blank}."
        elif lacking.keys() & set(roles.within):
            remedy += " To compare those people with each other, fill in a word such as 'Unknown'."
        cause = f"Some values are blank or stand for no value: {where} (first in row {first})."
        raise OptionNeeded(" ".join([cause, *merged]), remedy)
    notes = [
        f"Left out {tally.rows[incomplete].sum():,} of {scan.rows:,} rows: {where}. If those "
        "people differ from the rest, the intervals do not allow for it."
    ]
    if marks:
        notes.append(
            f"Every decision that is filled in is positive. If a blank in {roles.prediction.title} "
            "means no, read it so with --blank-is-no (in Python, blank_is_no=True)."
        )
    return ~incomplete, notes + merged


def lost_groups(
    everyone: list[str], kept: list[str], columns: Mapping[Column, Names], complete: np.ndarray
) -> list[str]:
    """Name the groups of which no row is left."""
    lost = [name for name in everyone if name not in set(kept)]
    for column in columns.values() if len(columns) > 1 else []:
        left = set(column.codes[complete].tolist())
        lost += [column.names[c] for c in np.unique(column.codes) if c >= 0 and c not in left]
    if not lost:
        return []
    return [f"Not audited, because every row has a missing value: {listing(lost, 20)}."]
