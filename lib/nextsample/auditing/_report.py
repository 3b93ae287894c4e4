"""An audit's report, written for someone who has not read the book."""

import numpy as np

from nextsample.auditing import _report_gaps, _report_impact, _report_scores, _report_strata
from nextsample.auditing import _words as words
from nextsample.auditing._answer import answer
from nextsample.auditing._cells import MOST_LISTED, named
from nextsample.auditing._evidence import Evidence
from nextsample.auditing._impact import FEWEST
from nextsample.core.rates import UNKNOWN
from nextsample.reporting.markup import (
    MOST_ROWS,
    Html,
    bullets,
    definitions,
    join,
    section,
    table,
    tag,
)
from nextsample.reporting.numbers import several, stated_percent
from nextsample.reporting.page import page

_ASSUMPTIONS = [
    "The people are an independent sample of those you want to speak about, each counted once. "
    "If the table holds everyone, the rates are facts about them, and the intervals describe "
    "the process that would handle the next people.",
    "The model, its threshold, the groups and any strata were fixed before anyone looked at this "
    "sample. On a model's own training data, the intervals do not hold.",
    "Groups and outcomes were recorded correctly, and equally well for everyone. A rate that "
    "needs outcomes describes only the people whose outcome is known.",
    "The groups may differ in ways that the audit was not given, so a gap does not show its cause.",
]


def _summary(result: Evidence) -> Html:
    headline, statements = answer(result)
    source, notes = result.provenance.file, [note for note in result.notes if note not in headline]
    return join(
        tag("h1", "Are groups treated differently?"),
        tag("div", tag("p", headline), bullets(statements + words.impact(result)), class_="answer"),
        tag("p", f"An audit of {source}: " if source else "", words.setting(result), class_="lead"),
        tag("p", words.remainder(result)),
        bullets(words.first_question(result)),
        tag(
            "p",
            "Gaps are in percentage points: 30% against 20% is 10 points. A difference need not be "
            "unfair or unlawful, and an audit cannot say why it arose.",
        ),
        tag("h3", "About the data") if notes else "",
        bullets(notes),
    )


def _counts(result: Evidence) -> Html:
    counted = result.counted.table.keep("group")
    by_truth = {"": counted.counts.sum(axis=1)}
    guide = words.limiting_cell(result)
    if result.counted.truth is not None:
        by_truth = {"Truly positive": counted.counts[:, 1], "Truly negative": counted.counts[:, 0]}
        if counted.counts[:, UNKNOWN].any():
            by_truth["No outcome"] = counted.counts[:, UNKNOWN]
    if "Z_S" in guide:
        guide += (
            " Z_S is lowest when every group has the same number of people with each outcome, and "
            "falls fastest when the scarcest kind gains people. (It adds up the square root of "
            "everyone ÷ their number, for each group and outcome.)"
        )
    head = [
        named(truth, side) if truth else side.capitalize()
        for truth in by_truth
        for side in ("selected", "not selected")
    ]
    cells = np.hstack([part[:, ::-1] for part in by_truth.values()])
    order = np.arange(len(cells))
    if len(cells) > MOST_ROWS:
        order = np.argsort(counted.people, kind="stable")
        guide += " The smallest groups come first."
    if tiny := int((counted.people < FEWEST).sum()):
        guide += (
            f" With fewer than {FEWEST} people in {several(tiny, 'group')}, these counts could "
            "reveal a person's result. Merge such groups before you share this report."
        )
    rows = [
        [named(counted.groups[i], f"{cells[i].sum():,} in all"), *(f"{n:,}" for n in cells[i])]
        for i in order[:MOST_LISTED]
    ]
    return section("Who was counted", tag("p", guide), table(["Group", *head], rows, of=len(cells)))


def _method(result: Evidence) -> Html:
    counted, risk = result.counted, stated_percent(1 - result.confidence_level)
    facts = {
        **result.provenance.facts(),
        **{f"{role.capitalize()} column": name for role, name in counted.columns.items()},
        "Group columns": ", ".join(list(counted.parts)),
        **({"Within": ", ".join(counted.within)} if counted.within else {}),
        "Tolerance": words.tolerance(result),
        "People": f"{result.people:,} audited, {counted.excluded:,} left out",
    }
    made = " (each gap, and each measure's spread)" if len(counted.parts) > 2 else ""
    return section(
        "Method and assumptions",
        tag(
            "p",
            f"{words.method(result)} Each interval is for one number, except that those of a "
            "spread, or of one table of impact ratios, hold for all its groups together. A gap is "
            "called more than chance only if both its own test and Fisher's exact test pass Holm's "
            f"correction for the {several(result.comparisons, 'comparison')} made{made}. The risk "
            f"that “Rates and gaps” says “differs” anywhere that the true rates are equal is at "
            f"most {risk}. A like risk is shared among the gaps that are called within "
            f"{words.tolerance(result)}.",
        ),
        tag("p", "All of this assumes the following."),
        bullets(_ASSUMPTIONS),
        definitions(facts),
    )


_SECTIONS = (
    _summary,
    _report_strata.like_for_like,
    _report_impact.impact_ratios,
    _report_gaps.rates_and_gaps,
    _report_scores.scores,
    _report_gaps.spreads,
    _report_gaps.each_column,
    _report_gaps.open_questions,
    _counts,
    _method,
)


def as_page(result: Evidence) -> str:
    """Return the whole report."""
    title = " of ".join(filter(None, ["Audit", result.provenance.file]))
    return page(title, join(*(part(result) for part in _SECTIONS)))
