"""A gate's result in sentences, which the terminal and the report share."""

import math
from typing import Any

from nextsample.core.rates import RATES
from nextsample.gating._result import GateResult
from nextsample.gating.subject import Subject
from nextsample.reporting.numbers import percent, points, stated_percent, stated_points

ASSUMPTIONS = (
    "This assumes independent people from the population that the model will serve, none of whom "
    "played a part in choosing it, and one attempt. Each further attempt adds its own risk."
)
_MOST_CHANGES = 4


def _level(result: GateResult) -> str:
    return stated_percent(result.confidence_level)


def _size(result: GateResult, gap: float, *, rounded: Any = round) -> str:
    """Write a gap, with enough digits to show on which side of the standard it lies."""
    scale, digits = (1, 2) if result.min_ratio else (100, 1)
    standard = scale * (result.min_ratio or result.tolerance or 0)
    for places in range(digits, 9):
        shown = rounded(round(scale * gap * 10**places, 6)) / 10**places
        if (shown - standard) * (scale * gap - standard) > 1e-18:
            return f"{shown:.{places}f}"
    return f"{scale * gap:.{digits}f}"


def headline(result: GateResult) -> str:
    """Give the verdict."""
    rates = Subject(result.criterion, result.favourable, result.confidence_level).title
    if result.min_ratio:
        ratio = f"a ratio of at least {result.min_ratio:g}"
        met = f"the {rates} of every two groups have {ratio}"
        broken = f"two groups' {rates} have a ratio under {result.min_ratio:g}"
    else:
        tolerance = stated_points(result.tolerance or 0)
        met = f"the {rates} of every two groups differ by at most {tolerance}"
        broken = f"two groups' {rates} differ by more than {tolerance}"
    if result.outcome == "undecided":
        return (
            f"Undecided: these {result.people:,} people cannot show, at {_level(result)} "
            f"confidence, whether {met}."
        )
    shown = met if result.outcome == "pass" else broken
    return f"{result.outcome.capitalize()}: {shown}, at {_level(result)} confidence."


def _pair(result: GateResult, metric: str, higher: str, lower: str) -> str:
    rates = result.rates.set_index(["metric", "group"]).loc[metric]
    low, high = (
        f"{percent(row['estimate'])} ({row['count']:,.0f} of {row['total']:,.0f}) for {group}"
        for group, row in rates.loc[[lower, higher]].iterrows()
    )
    return f"{RATES[metric].title} is {low} and {high}"


def evidence(result: GateResult) -> list[str]:
    """Say what was seen, and what the truth could be."""
    if not (result.metric and result.highest and result.lowest):
        return ["Fewer than two groups have anyone to count."]
    widest = (result.metric, result.highest, result.lowest)
    low = _size(result, result.interval.low, rounded=math.floor)
    high = _size(result, result.interval.high, rounded=math.ceil)
    if result.min_ratio:
        seen = "no ratio" if math.isnan(result.gap) else f"a ratio of {_size(result, result.gap)}"
        truth = f"The true ratio of the lowest rate to the highest lies from {low} to {high}."
    else:
        seen = f"a gap of {_size(result, result.gap)} points"
        truth = f"The true gap, highest rate minus lowest, lies from {low} to {high} points."
    opening = "At the widest, the" if len(result.rates) > 2 else "The"
    said = [f"{opening} {_pair(result, *widest)}: {seen}.", truth]
    if result.failing and tuple(result.failing.values()) != widest:
        said.append(
            f"The gap that fails the gate is another: the {_pair(result, **result.failing)}."
        )
    return said


def plan(result: GateResult) -> list[str]:
    """Say how large a fresh sample would decide."""
    if result.outcome != "undecided":
        return []
    said, as_seen, if_equal = [], result.people_needed, result.people_needed_if_equal
    if as_seen and not math.isnan(result.gap):
        fails = (
            result.gap < result.min_ratio
            if result.min_ratio
            else result.gap > (result.tolerance or 0)
        )
        said.append(
            f"If the true rates are as seen, a fresh sample of about {as_seen:,} people in each "
            f"group would {'fail' if fails else 'pass'} four times in five."
        )
    elif not math.isnan(result.gap):
        said.append(
            "If the true rates are as seen, they are too near the line for a sample to tell."
        )
    if if_equal and if_equal != as_seen:
        said.append(
            f"If they are equal, a fresh sample of about {if_equal:,} in each group would pass "
            "four times in five."
        )
    return [
        *said,
        "Do not add to these rows and test again: that raises the risk of a wrong verdict.",
    ]


def change(result: GateResult, row: Any) -> str:
    """State a row of `Gate.changes`."""
    gap = f"{RATES[row.metric].title} of {row.group} minus that of {row.reference}"
    if math.isnan(row.estimate):
        return f"The {gap} is undefined."
    chance = ", which could be chance" if row.low <= 0 <= row.high else ""
    return (
        f"The {gap} went from {points(row.baseline, '+')} to {points(row.current, '+')} points: a "
        f"change of {points(row.estimate, '+')} ({points(row.low, '+')} to "
        f"{points(row.high, '+')}){chance}."
    )


def changes(result: GateResult) -> list[str]:
    """Compare with the baseline, the largest changes first."""
    if result.changes is None:
        return []
    rows = result.changes.sort_values("estimate", key=abs, ascending=False, kind="stable")
    said = [change(result, row) for row in rows.head(_MOST_CHANGES).itertuples()]
    if len(rows) > _MOST_CHANGES:
        said.append("The other changes are smaller, and are in the report and the JSON.")
    return said


def pairing(result: GateResult) -> str:
    """Introduce the changes."""
    return (
        f"From the baseline to this model, on the same people (approximate {_level(result)} "
        "intervals, each on its own; they do not affect the verdict):"
    )


def method(result: GateResult) -> str:
    """State the guarantee."""
    risk = stated_percent(1 - result.confidence_level)
    return (
        f"The test is exact: a wrong pass has a chance of at most {risk}, and so has a wrong fail. "
        "Each end of the range for the true value has that risk too."
    )
