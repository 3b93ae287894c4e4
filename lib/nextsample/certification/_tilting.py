"""One step of a tilt: the least change to a learner's score that narrows one difference."""

from typing import Any

import numpy as np

from nextsample._validation import Floats
from nextsample.certification._part import Part
from nextsample.certification._scoring import Scorer, Teacher
from nextsample.certification._testing import Candidate
from nextsample.certification._tilted import Scorers, TiltedClassifier, cell_chances
from nextsample.fairness.criteria import CRITERIA

_STEPS_A_CELL, _MOST_STEPS = 40, 600


def _labels_compared(part: Part) -> tuple[int | None, ...]:
    return CRITERIA[part.goal.criterion].labels or (None,)


def _having(part: Part, label: int | None) -> np.ndarray:
    return np.ones(len(part.labels), dtype=bool) if label is None else part.labels == label


def _teach_proxies(
    teacher: Teacher, part: Part, positive: Floats
) -> tuple[dict[int | None, list[Scorer]], Floats]:
    """Return scorers of the groups, and each training row's chance of being in each cell."""
    n_groups = len(part.groups)
    proxies, blocks = {}, []
    for label in _labels_compared(part):
        taught = [
            teacher.teach(part.group_codes == group, _having(part, label))
            for group in ([1] if n_groups == 2 else range(n_groups))
        ]
        proxies[label] = [scorer for scorer, _ in taught]
        blocks.append(cell_chances(positive, label, [chances for _, chances in taught]))
    return proxies, np.hstack(blocks)


def _least_push(margin: Floats, slope: Floats, effect: Floats, fall: float) -> float | None:
    """Return the least t at which deciding by ``margin - t * slope`` lowers a difference by `fall`.

    `effect` is what a yes for each person adds to the difference.
    """
    yes = margin > 0
    moving = np.flatnonzero(np.where(yes, slope > 1e-9, slope < -1e-9))
    flips, which = np.unique(margin[moving] / slope[moving], return_inverse=True)
    falls = np.cumsum(np.bincount(which, np.where(yes, effect, -effect)[moving]))
    enough = np.flatnonzero(falls[:-1] >= fall)
    # Half-way to the next person's flip, so that nobody sits on the threshold.
    return float(flips[enough[0] : enough[0] + 2].mean()) if len(enough) else None


def untilted(teacher: Teacher, part: Part) -> tuple[Candidate, Floats]:
    """Return the learner at the threshold that suits the costs, and each training row's chance."""
    label, positive = teacher.teach(part.labels == 1, _having(part, None))
    threshold = 1 / (1 + part.goal.cost_ratio)
    plain = TiltedClassifier(Scorers(label, {}), np.zeros(0), threshold, teacher.classes)
    return Candidate(plain, 0.0, part.score(positive > threshold)), positive


class Tilter:
    """Learns to guess the groups, and then tilts what `untilted` gave by those guesses."""

    def __init__(self, teacher: Teacher, part: Part, start: Candidate, positive: Floats) -> None:
        proxies, self._cells = _teach_proxies(teacher, part, positive)
        self._part, self._positive = part, positive
        self._totals = start.score.totals.T.ravel()
        self._having = [_having(part, label) for label in _labels_compared(part)]
        self.scorers = Scorers(start.model.scorers.label, proxies)
        self.most_steps = min(_STEPS_A_CELL * len(self._totals), _MOST_STEPS)

    def narrow(self, last: Candidate, place: tuple[Any, ...], fall: float) -> Candidate | None:
        """Lower by `fall` the difference at `place` in `Score.differences`, if a tilt can."""
        part, totals, before = self._part, self._totals, last.model
        a, b, rate = place
        first_cell = rate * len(part.groups)
        counts_yes = CRITERIA[part.goal.criterion].event_value == 1
        # Group a's rate is too high beside b's. Each yes weighs 1 / (people in the cell).
        weights = np.zeros(len(totals))
        weights[first_cell + np.array([a, b])] = (1, -1) if counts_yes else (-1, 1)
        weights /= totals
        effect = self._having[rate] * weights[first_cell + part.group_codes]
        direction = len(part.labels) * weights
        margin = before.margin(self._positive, self._cells)
        push = _least_push(margin, self._cells @ direction, effect, fall)
        if push is None:
            return None
        tilts = push * direction + (before.tilts if len(before.tilts) else 0)
        model = TiltedClassifier(self.scorers, tilts, before.threshold, before.labels)
        weight = float(np.abs(tilts * totals).sum() / (2 * len(part.labels)))
        return Candidate(model, weight, part.score(model.margin(self._positive, self._cells) > 0))
