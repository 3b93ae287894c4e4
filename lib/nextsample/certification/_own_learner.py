"""Candidates from the user's learner: tilt its score step by step, and test in a fixed sequence.

Only the training half chooses the candidates and their order, by scores from copies that did not
see the row. A poor choice can cost a certificate, but cannot make a false one.
"""

from typing import Any

import numpy as np

from nextsample.certification._part import LEAST_GAIN, Part, Score
from nextsample.certification._scoring import FEWEST, Teacher
from nextsample.certification._testing import Candidate, Trial, in_sequence
from nextsample.certification._tilting import Tilter, untilted

_SAFE = 4.5  # standard errors to spare, beyond the test's own, at which tilting stops
_FINEST = 1 / 15  # of the tolerance: how far a step near it moves the gap
_HOPELESS = 1.5  # tolerances: a test whose margin alone is wider is not worth tilting for


def _is_safe(score: Score) -> bool:
    """Aim at half the tolerance, since the refitted learner differs from the copies that scored."""
    return score.forecast(score.goal.critical_value() + _SAFE) <= score.goal.tolerance / 2


def _is_hopeless(score: Score) -> bool:
    margin = score.goal.critical_value() * score.differences()[1].min(axis=0).max()
    return bool(margin > _HOPELESS * score.goal.tolerance)


def _tilt(start: Candidate, tilter: Tilter) -> list[Candidate]:
    """From no tilt, keep narrowing the pair of groups that is likeliest to fail the test."""
    goal, path = start.score.goal, [start]
    for _ in range(tilter.most_steps):
        last = path[-1]
        differences, errors = last.score.differences()
        limits = differences + goal.critical_value() * errors
        worst = np.unravel_index(limits.argmax(), limits.shape)
        fall = max(_FINEST * goal.tolerance, (differences[worst] - goal.tolerance) / 3)
        if _is_safe(last.score) or differences[worst] < fall / 2 or not last.score.looks_useful:
            break
        if (narrower := tilter.narrow(last, worst, fall)) is None:
            break
        path.append(narrower)
    return path


def _safety(score: Score) -> float:
    """Return the standard errors to spare, on the gap or on usefulness, whichever is tighter."""
    goal = score.goal
    differences, errors = score.differences()
    on_gap = ((goal.tolerance - differences) / errors).min() - goal.critical_value()
    # It differs from the cheaper constant on the people who get the other decision.
    negatives, positives = score.confusion.sum(axis=1)
    others = score.confusion[:, int(goal.cost_ratio * positives < negatives)]
    error = np.sqrt(1 + others[0] + goal.cost_ratio**2 * others[1]) / score.confusion.sum()
    gain = score.constant_cost - score.cost
    on_cost = gain / error - goal.critical_value()
    return float(min(on_gap, on_cost, _SAFE + (gain - LEAST_GAIN * score.constant_cost) / error))


def _sequence(path: list[Candidate]) -> list[Candidate]:
    """Start with the candidate likeliest to pass, and go back towards no tilt."""
    useful = [candidate for candidate in path if candidate.score.looks_useful]
    if not useful:
        return []
    safest = max(useful, key=lambda candidate: _safety(candidate.score))
    return useful[useful.index(safest) :: -1]


def try_own_learner(teacher: Teacher, part: Part, X_held: Any, held: Part) -> Trial:
    """Train and order the candidates on one half, and test them on the other."""
    if np.bincount(part.labels, minlength=2).min() < FEWEST:
        return Trial()
    start, positive = untilted(teacher, part)
    plain, scorers, path = start.model, start.model.scorers, [start]
    gave_up = _is_hopeless(start.score)
    if start.score.looks_useful and not gave_up and not _is_safe(start.score):
        tilter = Tilter(teacher, part, start, positive)
        scorers, path = tilter.scorers, _tilt(start, tilter)

    candidates, chances = _sequence(path), scorers(X_held)
    scores = (held.score(candidate.model.margin(*chances) > 0) for candidate in candidates)
    if part.goal.cost_ratio == 1:
        own_decisions = np.asarray(plain.estimator_.predict(X_held)) == teacher.classes[1]
    else:
        own_decisions = plain.margin(*chances) > 0
    return Trial(in_sequence(candidates, scores), held.score(own_decisions), gave_up=gave_up)
