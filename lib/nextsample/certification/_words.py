"""A certificate, or a refusal, in sentences."""

import math
from textwrap import fill
from typing import Any

from nextsample.certification._evidence import Evidence
from nextsample.fairness.planning import round_up
from nextsample.reporting.numbers import stated_percent

_MOST_CELLS_NAMED = 6
_RARE = 0.2
_REASONS = {
    "gap_too_large": "Training did not close the gap while keeping the model useful. More people "
    "alone may not help: the features may not allow it.",
    "no_useful_model": "No model with a small gap was shown to be clearly better than giving "
    "everyone the same decision. That needs more informative features, or more people.",
}
_ASSUMPTIONS = (
    "This assumes independent rows, the same population in use, and one attempt: trying other "
    "seeds or settings on these rows voids it. So does a feature learnt from these rows, such as "
    "a model's score: put that step inside estimator."
)
_PROXY = (
    "The model needs no group to predict, but it uses a proxy for it, which some laws restrict."
)


def at_most(limit: float, tolerance: float) -> str:
    """Round up, so that the printed limit holds too."""
    digits = max(3, 1 - math.floor(math.log10(tolerance)))
    return f"{math.ceil(limit * 10**digits - 1e-9) / 10**digits:.{digits}f}"


def cell_name(cell: Any) -> str:
    """Name a group, or a group and a label."""
    return f"{cell[0]} with label {cell[1]}" if isinstance(cell, tuple) else str(cell)


def verdict(result: Evidence) -> str:
    """Say what was to be certified, and whether it was."""
    name = result.criterion.replace("_", " ").replace("equalized", "equalised")
    return (
        f"{'Not certified' if result.interval is None else 'Certified'}: {name} gap of at most "
        f"{result.tolerance:g}, at {stated_percent(result.confidence_level)} confidence."
    )


def findings(result: Evidence) -> list[str]:
    """Give the gap of the model, or the reason why there is none."""
    if result.interval is not None:
        limit = at_most(result.interval.high, result.tolerance)
        return [f"The held-out gap is {result.gap:.3f}, and the true gap lies from 0 to {limit}."]
    lines = []
    if len(result.candidates):
        best = result.candidates.loc[result.candidates["upper_limit"].idxmin()]
        lines.append(
            f"The nearest candidate's held-out gap is {best['gap']:.3f}, and its true gap "
            f"could be as large as {at_most(best['upper_limit'], result.tolerance)}."
        )
        if not best["useful"] and result.outcome != "no_useful_model":
            lines.append("Nor was it shown to be clearly better than a constant decision.")
    if result.outcome in _REASONS:
        lines.append(_REASONS[result.outcome])
    if result.outcome == "gap_too_large" and result.learner is not None:
        lines.append("Or the learner's scores may be too coarse to tilt, as a single tree's are.")
    rare_label = 1 - result.majority_accuracy < _RARE
    if result.outcome == "no_useful_model" and rare_label and result.cost_ratio == 1:
        lines.append(
            f"One label is rare ({1 - result.majority_accuracy:.1%} of the held-out half). If "
            "missing it is worse than a false alarm, say how much worse with cost_ratio, which "
            "weighs a miss of the positive label."
        )
    elif result.outcome == "too_few_people" and not result.cells["more_people"].any():
        lines.append("There are too few people with one of the labels to train on.")
    return lines


def shortages(result: Evidence) -> list[str]:
    """Name the cells that were too small, and the size of a sample that would do."""
    short = result.cells[result.cells["more_people"] > 0]
    if short.empty:
        return []
    short = short.sort_values("more_people", ascending=False, kind="stable")
    lines = [f"There are {'also ' if result.outcome in _REASONS else ''}too few people in:"]
    for cell, row in short.head(_MOST_CELLS_NAMED).iterrows():
        needed = round_up(row["people"] + row["more_people"])
        lines.append(f"  {cell_name(cell)}: has {row['people']:,}, needs roughly {needed:,}")
    if len(short) > _MOST_CELLS_NAMED:
        lines.append(f"  and {len(short) - _MOST_CELLS_NAMED:,} other cells: see .cells")
    size = "with those numbers, and as many as now in any other cell"
    if result.fresh_rows:
        size = f"of roughly {round_up(result.fresh_rows):,} people, if the groups keep their shares"
    return [
        *lines,
        f"A second attempt needs a fresh sample {size}. These rows do not count towards it, "
        "and it adds its own risk of error.",
    ]


def comparison(result: Evidence) -> tuple[str, dict[str, str]]:
    """Return a heading, and how the model does beside the learner and a constant decision."""
    people = f"{result.held_out.sum():,} held-out people"
    label = f"the positive label is {result.pos_label!r}"
    learner = "unconstrained model" if result.learner is None else "untilted learner"
    if result.cost_ratio == 1:
        heading = f"Accuracy on {people} ({label}):"
        ours, theirs, sign, unit = result.accuracy, result.unconstrained_accuracy, -1, " points"
        values = {"majority guess": result.majority_accuracy}
    else:
        heading = (
            f"Cost per person on {people}, with a false alarm at 1 and a missed positive at "
            f"{result.cost_ratio:g} ({label}):"
        )
        ours, theirs, sign, unit = result.cost, result.unconstrained_cost, 1, " per 100 people"
        values = {"cheaper constant": result.constant_cost or 0.0}
    both = {"certified model": ours, learner: theirs}
    rows = {who: f"{value:.3f}" for who, value in (both | values).items() if value is not None}
    if ours is not None and theirs is not None:
        price = 100 * sign * (ours - theirs)
        rows["certified model"] += (
            f"  (a cost of {price:.1f}{unit})" if price >= 0.05 else "  (no cost)"
        )
    return heading, rows


def conditions(result: Evidence) -> list[str]:
    """Say what a certificate rests on."""
    if result.interval is None:
        return []
    return [_ASSUMPTIONS, _PROXY] if result.uses_proxy else [_ASSUMPTIONS]


def as_text(result: Evidence) -> str:
    """Return the whole report, 80 characters wide."""
    heading, rows = comparison(result)
    lines = [
        verdict(result),
        *findings(result),
        *shortages(result),
        heading,
        *(f"  {who:<21}{value}" for who, value in rows.items()),
        *conditions(result),
    ]
    return "\n".join(fill(line, 80) for line in lines)
