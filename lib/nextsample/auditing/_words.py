"""The sentences that the terminal, the notebook and the report share. All are plain text."""

import math
from typing import Any

import pandas as pd

from nextsample.auditing import _vocabulary
from nextsample.auditing._evidence import Evidence
from nextsample.core.rates import RATES
from nextsample.reporting.numbers import (
    in_words,
    percent,
    points,
    ratio,
    several,
    stated_percent,
    stated_points,
)

# The rates that a short table shows, with their headings there.
MAIN_METRICS = {
    "selection_rate": "selection rate",
    "true_positive_rate": "true positive",
    "false_positive_rate": "false positive",
}
FRESH = "Audit it by itself: adding rows to this sample gives chance a second try."
_MOST_NAMED = 3
_FEW = 30  # people
_METHODS = {
    "score": "score intervals (Wilson, Miettinen-Nurminen, Koopman), which are approximate",
    "exact": "exact intervals (Clopper-Pearson), which are guaranteed",
}


def main_metrics(result: Evidence) -> list[str]:
    """Return those of the main rates that some group has."""
    totals = result.overall["total"]
    return [name for name in MAIN_METRICS if totals.get(name, 0)]


def level(result: Evidence) -> str:
    """Write the confidence level."""
    return stated_percent(result.confidence_level)


def tolerance(result: Evidence) -> str:
    """Write the gap that matters."""
    return stated_points(result.tolerance)


def fraction(result: Evidence, metric: str, group: str) -> str:
    """Write a group's rate with its counts."""
    count, total, rate = result.by_group.loc[(metric, group), ["count", "total", "estimate"]]
    return f"{percent(rate)} ({count:,.0f} of {total:,.0f})"


def wanted(result: Evidence) -> str:
    """Say what happened to those with the favourable decision."""
    return _vocabulary.decision(result.counted, int(result.favourable == "positive"))


def setting(result: Evidence) -> str:
    """Say who was audited, what counts as positive, and what people are taken to want."""
    counted = result.counted
    left_out = f" ({counted.excluded:,} left out)" if counted.excluded else ""
    selected = _vocabulary.decision(counted, 1)
    if selected == "got a positive decision":
        selected = f"had the prediction {next(iter(counted.prediction.positive), counted.positive)}"
    if counted.at_median:
        selected += f" of {counted.threshold:.6g}"
    truly = ""
    if counted.truth is not None:
        happened = _vocabulary.outcome(counted, 1)
        if happened == "were truly positive":
            happened = f"had the true label {counted.positive}"
        truly = f", and “truly positive” if they {happened}"
    other = "negative" if result.favourable == "positive" else "positive"
    return (
        f"{result.people:,} people in {len(counted.parts):,} groups{left_out}. They are “selected” "
        f"or “predicted positive” if they {selected}{truly}. The reference group is "
        f"{result.reference}. Those who {wanted(result)} are taken to be better off; if they are "
        f"not, set favourable to {other}."
    )


def _open_question(result: Evidence, row: Any) -> str:
    first, second = (fraction(result, row.metric, g) for g in (row.group, row.reference))
    gap = f"the gap could be {points(row.low, '+')} to {points(row.high, '+')} points"
    if row.low > 0 or row.high < 0:
        cause = "among so many comparisons" if result.comparisons > 1 else "by an exact test"
        gap = f"suggestive, but {cause} it could be chance"
    return (
        f"The {RATES[row.metric].title} is {first} for {row.group} and {second} for "
        f"{row.reference}{'' if math.isnan(row.estimate) else '; ' + gap}. Finding a true gap of "
        f"{round(100 * row.gap, 1):g} points would take a new sample with about {row.fresh:,} "
        f"{RATES[row.metric].people} from each."
    )


def first_question(result: Evidence) -> list[str]:
    """State the open question most worth settling.

    The cheapest is often a tiny group's luck, so known groups come first, then suggestive gaps,
    and then those that rest on more than a few people.
    """
    rows = result.open_questions
    cells = pd.MultiIndex.from_frame(rows[["metric", "group"]])
    is_thin = result.by_group["total"].reindex(cells).to_numpy() < _FEW
    is_suggestive = (rows["low"] > 0) | (rows["high"] < 0)
    rows = rows.assign(
        unknown=rows["group"].isin(result.unknown_groups),
        faint=~is_suggestive,
        luck=~is_suggestive & is_thin,
    ).sort_values(["unknown", "faint", "luck"], kind="stable")
    return [f"{_open_question(result, row)} {FRESH}" for row in rows[:1].itertuples()]


def remainder(result: Evidence) -> str:
    """Count the comparisons that are not findings."""
    verdicts = result.verdicts["verdict"]
    unsettled, small = int((verdicts == "open").sum()), int((verdicts == "small").sum())
    said = []
    if small:
        verb = "is" if small == 1 else "are"
        said.append(f"{several(small, 'gap')} {verb} shown to be under {tolerance(result)}.")
    if unsettled:
        example = ", such as:" if unsettled > 1 else ":"
        said.append(f"The data cannot settle {several(unsettled, 'gap')}{example}")
    return " ".join(said)


def _counted(groups: int) -> str:
    return f"{several(groups, 'group')} {'is' if groups == 1 else 'are'}" if groups else "none is"


def _lowest_ratio(rows: Any) -> str:
    """State the lowest impact ratio of one attribute's rows."""
    others = rows[(rows["group"] != rows["benchmark"]) & (rows["reason"] != "unknown")]
    if others.empty:
        return "there are no two known categories to compare."
    large = others[~others["excluded"]]
    shown = others if large.empty else large
    lowest = next(shown.sort_values("estimate", kind="stable").itertuples())
    said = (
        f"the lowest is {ratio(lowest.estimate, sided=True)} ({ratio(lowest.low)} to "
        f"{ratio(lowest.high)}), for {lowest.group} against {lowest.benchmark}"
    )
    small = others.drop(shown.index)
    said += ", leaving aside small groups" * (not small.empty)
    said += f"; {_counted(int(shown['below'].sum()))} below 0.8."
    if names := small.loc[small["below"], "group"].tolist():
        which = f": {in_words(names)}" * (len(names) <= _MOST_NAMED)
        said += f" Among the small, {_counted(len(names))} below 0.8{which}."
    return said


def impact(result: Evidence) -> list[str]:
    """State the lowest impact ratio of each attribute."""
    table = result.impact_ratios
    if not table["count"].any():
        return [f"Nobody {wanted(result)}, so there is no ratio."]
    said = []
    for attribute, rows in table.groupby("attribute", sort=False):
        by = f" by {attribute}" * (table["attribute"].nunique() > 1)
        sentence = _lowest_ratio(rows)
        if rows["estimate"].isna().all():
            sentence = f"nobody who could be the benchmark {wanted(result)}, so there is no ratio."
        if unknown := int(rows.loc[rows["reason"] == "unknown", "total"].sum()):
            sentence += f" The category is not known for {unknown:,}."
        said.append(f"Impact ratios{by}: {sentence}")
    return said


def impact_meaning(result: Evidence) -> str:
    """Define an impact ratio."""
    return (
        f"An impact ratio is the share of a group who {wanted(result)}, over the highest such "
        "share. Its limits allow for that benchmark having been picked from the data. Four fifths "
        "is a rule of thumb, not a legal finding."
    )


def limiting_cell(result: Evidence) -> str:
    """Name the smallest cell, and give Z_S."""
    table = result.counted.table.keep("group")
    has_outcomes = table.by_truth.any() and not table.outcomes_hidden.any()
    cells = table.by_truth if has_outcomes else table.people[:, None]
    group, label = divmod(int(cells.argmin()), cells.shape[1])
    name, size = table.groups[group], cells[group, label]
    if not has_outcomes:
        return f"The smallest group, {name} with {size:,}, limits the audit."
    z_s = f"{result.z_s:,.1f} ({cells.size**1.5:,.1f} at best)"
    return (
        f"What limits the audit most is that {name} has {size:,} truly "
        f"{'positive' if label else 'negative'} {'person' if size == 1 else 'people'}. "
        f"The sample's concentration, Z_S, is {z_s if size else 'undefined'}."
    )


def method(result: Evidence) -> str:
    """Name the method."""
    return f"Method: {level(result)} {_METHODS[result.method]}."
