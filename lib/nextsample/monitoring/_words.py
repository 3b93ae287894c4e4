"""A monitor's state in sentences, which the terminal and the report share."""

from typing import Any

from nextsample.core.rates import RATES
from nextsample.gating.subject import Subject
from nextsample.monitoring._result import JUDGED, MonitorResult, period_name
from nextsample.reporting.numbers import percent, several, stated_percent, stated_points

ASSUMPTIONS = (
    "This assumes that people are independent within a period, and that the tolerance, the periods "
    "and the log's start were fixed beforehand. Rates and the groups' shares may drift."
)
_MOST_ALARMS, _MOST_NAMED = 3, 4
_NOT_JUDGED = {
    "unfinished": "Not judged yet, because the log stops before its end: {}.",
    "waiting": "Not judged yet, because over a tenth of the outcomes are not in: {}. If they will "
    "never come, --drop-missing (in Python, drop_missing=True) goes on without them.",
    "no comparison": "Not judged, because fewer than two groups have anyone to count: {}.",
    "empty": "Nobody is in the log for: {}.",
}


def _when(result: MonitorResult, period: Any) -> str:
    name = period_name(period)
    return f"period {name}" if result.every is None and name.replace(".", "").isdigit() else name


def _named(periods: list[Any]) -> str:
    names = [period_name(period) for period in periods]
    if len(names) > _MOST_NAMED:
        return f"{len(names):,} periods from {names[0]} to {names[-1]}"
    return ", ".join(names)


def _tolerance(result: MonitorResult) -> str:
    return stated_points(result.tolerance)


def headline(result: MonitorResult) -> str:
    """Say whether there is an alarm."""
    if len(result.alarms):
        first = result.alarms.iloc[0]
        margin = f"more than {_tolerance(result)} " if result.tolerance else ""
        return (
            f"Alarm in {_when(result, result.alarm)}: in that period or an earlier one, the "
            f"{RATES[first['metric']].title} for {first['lower']} was {margin}below that for "
            f"{first['higher']}."
        )
    judged = result.periods.loc[result.periods["status"].isin(JUDGED), "period"].tolist()
    if not judged:
        return "No period can be judged yet, so the monitor can say nothing about the gap."
    rates = Subject(result.criterion, result.favourable, result.confidence_level).title
    return (
        f"No alarm after {several(len(judged), result.every or 'period')}, up to "
        f"{_when(result, judged[-1])}: the log has not shown a gap of more than "
        f"{_tolerance(result)} in {rates}."
    )


def _pair(result: MonitorResult, alarm: Any, period: Any) -> str:
    rates = result.rates[
        (result.rates["metric"] == alarm.metric) & (result.rates["period"] == period)
    ]
    return " and ".join(
        f"{percent(row.estimate)} ({row.count:,} of {row.total:,}) for {row.Index}"
        for row in rates.set_index("group").loc[[alarm.lower, alarm.higher]].itertuples()
    )


def details(result: MonitorResult) -> list[str]:
    """Give the counts behind each alarm, or say what no alarm means."""
    judged = result.periods.loc[result.periods["status"].isin(JUDGED), "period"].tolist()
    if not len(result.alarms):
        caution = (
            "That does not show that the gap is small: it may be wider, with too few people to "
            "reveal it. To show that a gap is small, put a fresh sample through the gate."
        )
        return [caution] if judged else []
    first, *others = result.alarms.itertuples()
    said = [f"In {_when(result, first.period)} it was {_pair(result, first, first.period)}."]
    if judged[-1] != first.period:
        said.append(
            f"In {_when(result, judged[-1])}, the latest judged, it was "
            f"{_pair(result, first, judged[-1])}."
        )
    said += [
        f"Also in alarm, from {_when(result, alarm.period)}: the {RATES[alarm.metric].title} for "
        f"{alarm.lower} against the higher one for {alarm.higher}."
        for alarm in others[:_MOST_ALARMS]
    ]
    if len(others) > _MOST_ALARMS:
        said.append(f"The report and the JSON list all {len(others) + 1:,} pairs in alarm.")
    return [*said, "An alarm stays on. Once its cause is mended, start a new log."]


def not_judged(result: MonitorResult) -> list[str]:
    """Account for the periods that have no verdict."""
    by_status = result.periods.groupby("status")["period"].agg(list)
    return [
        sentence.format(_named(by_status[status]))
        for status, sentence in _NOT_JUDGED.items()
        if status in by_status
    ]


def method(result: MonitorResult) -> str:
    """State the guarantee."""
    risk = stated_percent(1 - result.confidence_level)
    return (
        f"If no period's true gap is above {_tolerance(result)}, the chance of ever raising an "
        f"alarm is at most {risk}, however long the log grows."
    )
