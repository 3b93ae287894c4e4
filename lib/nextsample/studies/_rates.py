"""The rates that a study compares, for every group, however small."""

import pandas as pd
from numpy.typing import ArrayLike

from nextsample.core.rates import RATES, rates_of
from nextsample.core.table import CountTable
from nextsample.datasets import Dataset
from nextsample.gating.subject import Subject, rate_table

_FEW = 100  # people, among whom a rate can be ten points off by chance


def rate_names(criterion: str) -> dict[str, str]:
    """Return the name in words of each rate that a criterion compares."""
    return {rate: RATES[rate].title for rate in rates_of(criterion)}


def rates_by_group(data: Dataset, decisions: ArrayLike, criterion: str) -> pd.DataFrame:
    """Return a row for each rate and group, with its counts and an exact 95% interval.

    A group with nobody to count keeps its row, and has no estimate.
    """
    groups = pd.Categorical(data.sensitive_features)
    table = CountTable.from_codes(data.y, decisions, group=(groups.codes, groups.categories))
    return rate_table(Subject(criterion, "positive", 0.95), table)


def _extremes(rates: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of the lowest and the highest group, in the rate where they differ most."""
    known = rates.dropna().sort_values("estimate", kind="stable")
    ends = [rows.iloc[[0, -1]] for _, rows in known.groupby("metric") if len(rows) > 1]
    if not ends:
        raise ValueError(
            "Fewer than two groups have anyone to count in the held-out rows. Use more rows, "
            "or set criterion to selection_rate."
        )
    return max(ends, key=lambda pair: pair["estimate"].diff().iloc[1])


def widest_gap(rates: pd.DataFrame) -> float:
    """Return the most by which two groups differ in one rate of `rates_by_group`."""
    return float(_extremes(rates)["estimate"].diff().iloc[1])


def widest_pair(rates: pd.DataFrame) -> str:
    """Name those two groups, with their counts."""
    return " and ".join(
        f"{row['group']} ({row['count']:,} of {row['total']:,})"
        for row in _extremes(rates).to_dict("records")
    )


def scarcest(rates: pd.DataFrame) -> str:
    """Name the group with the fewest people to count, if they are few enough to mislead."""
    smallest = rates.sort_values("total", kind="stable").iloc[0]
    people = f"held-out {RATES[smallest['metric']].people}"
    if smallest["total"] == 0:
        return (
            f"There are no {people} in {smallest['group']}, so no gap can be shown to be small. "
            "`merge_groups` counts several groups as one."
        )
    if smallest["total"] < _FEW:
        return (
            f"The {people} in {smallest['group']} number only {smallest['total']}, so the widest "
            "gap seen may be mostly chance."
        )
    return ""
