"""A monitor's state on a terminal and as a page."""

import math

import pandas as pd

from nextsample.core.rates import RATES
from nextsample.gating.display import settings
from nextsample.monitoring import _words as words
from nextsample.monitoring._chart import gap_chart
from nextsample.monitoring._result import MonitorResult, period_name
from nextsample.reporting.markup import (
    Html,
    bullets,
    definitions,
    join,
    section,
    table,
    tag,
    with_interval,
)
from nextsample.reporting.numbers import points, stated_percent
from nextsample.reporting.page import page
from nextsample.reporting.text import paragraphs

_LATEST, _MOST_CHARTS = 6, 32


def _series(result: MonitorResult) -> list[tuple[str, pd.DataFrame]]:
    """Return each gap's title and its periods: those in alarm first, then the widest on average."""
    alarmed = [(row.metric, {row.higher, row.lower}) for row in result.alarms.itertuples()]
    ranked = []
    for (metric, group, other), gaps in result.gaps.groupby(
        ["metric", "group", "reference"], sort=False
    ):
        pair = (metric, {group, other})
        rank = alarmed.index(pair) if pair in alarmed else len(alarmed)
        title = f"{RATES[metric].title.capitalize()}: {group} minus {other}"
        ranked.append(((rank, -abs(gaps["estimate"].fillna(0).mean())), title, gaps))
    return [(title, gaps) for _, title, gaps in sorted(ranked, key=lambda entry: entry[0])]


def _signed(*values: float) -> list[str]:
    return [points(value, "+") for value in values]


def _latest(result: MonitorResult, width: int) -> str:
    title, gaps = _series(result)[0]
    rows = []
    for period, gap in zip(result.periods.itertuples(), gaps.itertuples(), strict=True):
        seen = "{} ({} to {})".format(*_signed(gap.estimate, gap.low, gap.high))
        seen = "" if math.isnan(gap.estimate) else seen
        rows.append([period_name(period.period), f"{period.people:,}", seen, period.status])
    latest = pd.DataFrame(rows[-_LATEST:], columns=["period", "people", "gap, points", "status"])
    level = stated_percent(result.confidence_level)
    heading = paragraphs(width, [f"{title}, with each period's own {level} interval:"])
    return f"{heading}\n{latest.to_string(index=False)}"


def as_text(result: MonitorResult, width: int) -> str:
    """Return the alarm or its absence, and the latest periods of the gap that matters most."""
    top = paragraphs(
        width, [words.headline(result), *(f"* {line}" for line in words.details(result))]
    )
    notes = [f"Note: {note}" for note in words.not_judged(result) + result.notes]
    ending = f"{result.definitions} {words.method(result)} {words.ASSUMPTIONS}"
    return "\n\n".join([top, _latest(result, width), paragraphs(width, [ending], notes)])


def _own_statuses(result: MonitorResult, gaps: pd.DataFrame) -> list[str]:
    """Return the periods' statuses for one pair of groups, whatever the others' alarms."""
    metric, *pair = gaps[["metric", "group", "reference"]].iloc[0]
    alarms = result.alarms[result.alarms["metric"] == metric]
    own = alarms.loc[alarms["higher"].isin(pair) & alarms["lower"].isin(pair), "period"]
    has_begun = result.periods["period"].isin(own).cummax()
    status = result.periods["status"]
    return status.mask((status == "alarm") & ~has_begun, "no alarm").tolist()


def _charts(result: MonitorResult) -> Html:
    series = _series(result)
    guide = (
        "Each dot is one period's gap in percentage points, and its line is that period's own "
        "approximate interval. Dashed lines mark the tolerance, and hollow dots are not judged. "
        "Over many periods some lines will miss the true gap by chance, so only an alarm counts."
    )
    if len(series) > _MOST_CHARTS:
        guide += f" The first {_MOST_CHARTS} of {len(series):,} gaps are drawn. The JSON has all."
    charts = [
        tag(
            "div",
            tag("h3", title),
            gap_chart(gaps, _own_statuses(result, gaps), result.tolerance, f"{title}, by period"),
            class_="metric",
        )
        for title, gaps in series[:_MOST_CHARTS]
    ]
    return section("Each gap over time", tag("p", guide), *charts)


def _alarms(result: MonitorResult) -> Html:
    if len(result.alarms) < 2:
        return Html()
    rows = [
        [period_name(row.period), RATES[row.metric].title, row.lower, row.higher]
        for row in result.alarms.itertuples()
    ]
    return section("Pairs in alarm", table(["From", "Measure", "Lower", "Higher"], rows))


def _evidence(value: float) -> str:
    if math.isnan(value):
        return ""
    return "over 1,000" if value > 1000 else "under 0.01" if value < 0.01 else f"{value:.3g}"


def _history(result: MonitorResult) -> Html:
    title, gaps = _series(result)[0]
    rows = [
        [
            join(period_name(period.period), tag("small", f"{period.people:,} people")),
            ""
            if math.isnan(gap.estimate)
            else with_interval(*_signed(gap.estimate, gap.low, gap.high)),
            join(period.status, tag("small", _evidence(period.evidence))),
        ]
        for period, gap in zip(result.periods.itertuples(), gaps.itertuples(), strict=True)
    ]
    guide = (
        f"The latest period is first, and the gap is that of the first chart ({title}). Evidence "
        "gathers over periods, for the pair of groups that has most. The alarm goes on when it "
        f"reaches {1 / (1 - result.confidence_level):.4g}."
    )
    head = ["Period", "Gap, points", join("Status", tag("small", "evidence"))]
    return section("Period by period", tag("p", guide), table(head, rows[::-1]))


def as_page(result: MonitorResult) -> str:
    """Return the whole report."""
    chosen = {"Tolerance": f"{result.tolerance:g}", "Period": result.every or "as labelled"}
    body = join(
        tag("h1", "Has a gap opened?"),
        tag("p", result.definitions, class_="lead"),
        tag(
            "div", tag("p", words.headline(result)), bullets(words.details(result)), class_="answer"
        ),
        bullets(words.not_judged(result) + result.notes),
        _charts(result),
        _alarms(result),
        _history(result),
        section(
            "Method and assumptions",
            tag("p", f"{words.method(result)} {words.ASSUMPTIONS}"),
            definitions(chosen | settings(result)),
        ),
    )
    return page("Monitor: " + ("alarm" if len(result.alarms) else "no alarm"), body)
