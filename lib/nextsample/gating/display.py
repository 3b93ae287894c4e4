"""What the gate and the monitor show in the same way."""

from typing import Any

from nextsample.reporting.numbers import stated_percent


def settings(result: Any) -> dict[str, str]:
    """Return a result's settings and origin under headings."""
    return {
        "Criterion": result.criterion,
        "Confidence": stated_percent(result.confidence_level),
        "People": f"{result.people:,} compared, {result.excluded:,} left out for a missing value",
        **result.provenance.facts(),
    }
