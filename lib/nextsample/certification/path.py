"""What a learner would decide as its gap is tilted away. It describes, and certifies nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nextsample._validation import Seed, check_seed
from nextsample.certification._part import Goal, Part
from nextsample.certification._scoring import FEWEST, Teacher, check_estimator
from nextsample.certification._testing import Candidate
from nextsample.certification._tilting import Tilter, untilted
from nextsample.core.groups import check_groups

_NEAR = 0.03  # of the first gap: how close to its aim a tilt must come


def _reach(last: Candidate, tilter: Tilter, aim: float, slack: float) -> Candidate | None:
    """Narrow the widest pair in turn until no pair is over the aim, or give up."""
    for _ in range(tilter.most_steps):
        if last.score.gap <= aim + slack:
            return last
        differences, _errors = last.score.differences()
        widest = np.unravel_index(differences.argmax(), differences.shape)
        # Half the way, since narrowing one pair moves the others.
        fall = max(slack, (last.score.gap - aim) / 2)
        if (narrower := tilter.narrow(last, widest, fall)) is None:
            return None
        last = narrower
    return None


def tilt_path(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    X_new: Any,
    *,
    sensitive_features: ArrayLike,
    criterion: str,
    cost_ratio: float,
    shares: Sequence[float],
    random_state: Seed,
) -> dict[float, np.ndarray]:
    """Return the decisions on `X_new` once each rising share of the training gap is closed.

    The labels are 0 and 1, and every group needs someone to count. The path ends early where
    tilting can do no more, and is empty if a label is too rare to learn.
    """
    labels, rng = np.asarray(y), check_seed(random_state)
    if np.bincount(labels, minlength=2).min() < FEWEST:
        return {}
    goal = Goal(criterion, tolerance=0, risk=0, cost_ratio=cost_ratio)  # nothing is tested
    part = Part(labels, *check_groups(sensitive_features), goal)
    teacher = Teacher(check_estimator(estimator, rng), X, np.arange(2), rng)
    start, positive = untilted(teacher, part)
    tilter = Tilter(teacher, part, start, positive)
    chances, first_gap = tilter.scorers(X_new), start.score.gap

    path, last = {}, start
    for share in shares:
        reached = _reach(last, tilter, (1 - share) * first_gap, _NEAR * first_gap)
        if reached is None:
            break
        last = reached
        path[share] = (last.model.margin(*chances) > 0).astype(int)
    return path
