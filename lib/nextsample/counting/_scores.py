"""Any number of scores in bounded memory.

A float's bits, read as an integer, are in the order of the floats. Dropping the last few bits
makes bins that are narrow wherever the scores are small, whatever their scale. We drop as few as
will do, so the bins do not depend on the order of the rows, and few scores are kept exactly.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nextsample._validation import Floats, Integers
from nextsample.core.rates import UNKNOWN

MOST_BINS = 8_192
_FEWEST_BINS, _MOST_COUNTS = 16, 4_000_000
_MAGNITUDE = np.int64(2**63 - 1)


def _flip_negatives(bits: Integers) -> Integers:
    return bits ^ ((bits >> 63) & _MAGNITUDE)


@dataclass(frozen=True, eq=False)
class ScoreCounts:
    """People by group, truth (0, 1 or unknown) and bin of scores, in rising order.

    A bin holds scores from its `low` to its `high`. The two are equal if no scores were merged.
    """

    counts: Integers
    low: Floats
    high: Floats


class ScoreHistogram:
    """People by cell and bin, added up over pieces."""

    def __init__(self) -> None:
        self.people = np.zeros((0, 0))
        self.dropped_bits = 0
        self._keys = np.zeros(0, np.int64)
        self._range = (np.inf, -np.inf)

    def add(self, scores: np.ndarray, cells: Integers, n_cells: int, people: Floats | None) -> None:
        """Count a piece. Missing scores are passed over."""
        if (missing := np.isnan(scores)).any():
            scores, cells = scores[~missing], cells[~missing]
            people = None if people is None else people[~missing]
        scores = np.add(scores, 0.0, dtype=np.float64)  # which also makes -0 and 0 one score
        low, high = self._range
        self._range = (scores.min(initial=low), scores.max(initial=high))
        codes, found = pd.factorize(_flip_negatives(scores.view(np.int64)) >> self.dropped_bits)

        room = int(np.clip(_MOST_COUNTS // max(n_cells, 1), _FEWEST_BINS, MOST_BINS))
        keys, more_bits = np.sort(np.concatenate([self._keys, found])), 0
        while len(keys := keys[np.diff(keys, prepend=keys[:1] - 1) != 0]) > room:
            keys, more_bits = keys >> 1, more_bits + 1

        if more_bits or self.people.shape != (n_cells, len(keys)):
            earlier, self.people = self.people, np.zeros((n_cells, len(keys)))
            moved = np.searchsorted(keys, self._keys >> more_bits)
            np.add.at(self.people[: len(earlier)].T, moved, earlier.T)
        places = cells * len(keys) + np.searchsorted(keys, found >> more_bits)[codes]
        np.add.at(self.people.ravel(), places, 1.0 if people is None else people)
        self._keys = keys
        self.dropped_bits += more_bits

    @property
    def edges(self) -> tuple[Floats, Floats]:
        """The lowest and highest score that each bin can hold."""
        first = self._keys << self.dropped_bits
        last = first + ((1 << self.dropped_bits) - 1)
        low, high = (_flip_negatives(bits).view(np.float64) for bits in (first, last))
        return np.fmax(low, self._range[0]), np.fmin(high, self._range[1])

    def by_group(self, cells: np.ndarray, groups: Integers, truth: Integers) -> ScoreCounts | None:
        """Add up the chosen cells, given their groups and truths. None if no score was kept."""
        if not self.people.size:
            return None
        people = self.people[cells]
        counts = np.zeros((groups.max() + 1, UNKNOWN + 1, people.shape[1]))
        np.add.at(counts, (groups, truth), people)
        used = people.any(axis=0)
        low, high = self.edges
        return ScoreCounts(counts[..., used].astype(np.int64), low[used], high[used])


def middle_scores(
    pieces: Callable[[], Iterable[tuple[np.ndarray, Floats | None]]],
) -> tuple[float, float] | None:
    """Return the two middle scores exactly, which are one if the number of people is odd.

    `pieces` yields scores and people, afresh on each call. Each reading narrows the search to the
    bins that hold the middle. Two are enough for ten million different scores or so.
    """
    low, high, below, everyone = np.float64(-np.inf), np.float64(np.inf), 0.0, 0.0
    while True:
        histogram = ScoreHistogram()
        for scores, people in pieces():
            inside = (scores >= low) & (scores <= high)
            weights = None if people is None else np.nan_to_num(people[inside])
            histogram.add(scores[inside], np.zeros(inside.sum(), np.intp), 1, weights)
        reached = below + np.cumsum(histogram.people.sum(axis=0))
        if not (everyone := everyone or reached.max(initial=0)):
            return None
        first, second = np.searchsorted(reached, [(everyone + 1) // 2, everyone // 2 + 1])
        lows, highs = histogram.edges
        low, high = lows[first], highs[second]
        if not histogram.dropped_bits:
            return float(low), float(high)
        below = reached[first - 1] if first else below
