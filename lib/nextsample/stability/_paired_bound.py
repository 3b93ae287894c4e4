"""A bound on fairness overfitting from what a learner's decisions reveal about pairs of rows."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import rel_entr

from nextsample._estimate import Estimate
from nextsample._validation import Floats, Integers, Seed, check_count, check_seed
from nextsample.core.groups import check_groups
from nextsample.core.labels import check_labels
from nextsample.fairness.bounds import Bound
from nextsample.orientation import mean_estimate
from nextsample.refitting.arguments import Pool, check_learner
from nextsample.refitting.fitting import Learning
from nextsample.refitting.loop import refit
from nextsample.refitting.sampling import root_seed
from nextsample.stability._holdout import events, two_cells

_SHUFFLES = 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PairedBound(Bound):
    """An estimated `Bound` on how far a gap moves, on average, from training rows to others.

    It has a term for each of the two groups.

    Attributes
    ----------
    observed : Estimate
        What is bounded: the gap on the unseen halves minus the gap on the training halves, averaged
        over the splits. Its standard error covers the coins, and not the choice of the table.
    pairs : DataFrame
        For each pair in the two cells: its ``group``, the positions of its ``first`` and ``second``
        rows, and the ``information`` in bits that its two decisions carry about its coin.
    floor : Series
        For each group, the term that the same fits give when they are matched with the wrong
        throws of the coins. Nothing is then revealed, so this much is the estimator's own error. A
        term near its floor shows no information, and more splits would lower it.
    """

    observed: Estimate
    pairs: pd.DataFrame
    floor: pd.Series


def _pair_up(strata: Integers, rng: np.random.Generator) -> Integers:
    """Return random pairs of rows from one stratum, leaving out each stratum's odd row."""
    rows = [rng.permutation(np.flatnonzero(strata == stratum)) for stratum in np.unique(strata)]
    return np.concatenate([part[: len(part) // 2 * 2] for part in rows]).reshape(-1, 2)


def _coin_information(coins: Integers, decisions: NDArray[Any]) -> Floats:
    """Each pair's plug-in information in nats, from its 2-by-4 table of coins and decisions."""
    n_splits, n_pairs = coins.shape
    entry = 8 * np.arange(n_pairs) + 4 * coins + 2 * decisions[..., 0] + decisions[..., 1]
    joint = np.bincount(entry.ravel(), minlength=8 * n_pairs).reshape(n_pairs, 2, 4) / n_splits
    apart = joint.sum(axis=1, keepdims=True) * joint.sum(axis=2, keepdims=True)
    return np.maximum(rel_entr(joint, apart).sum(axis=(1, 2)), 0)


def _with_reversals(throws: Integers) -> Integers:
    return np.concatenate([throws, 1 - throws])


def paired_information_bound(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    sensitive_features: ArrayLike,
    criterion: str,
    groups: tuple[Hashable, Hashable],
    n_splits: int = 200,
    pos_label: Any = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> PairedBound:
    """Estimate a bound on how far a signed gap overfits on average, for any learner and features.

    The rows of each cell are paired at random. In each split a coin picks the member of each pair
    that trains, so the result concerns training sets of **half** the table. The more the two
    decisions about a pair reveal of its coin, the larger the bound.

    Parameters
    ----------
    estimator : scikit-learn classifier or pipeline
        Copied, reseeded and given the groups as in `retrain`.
    X, y, sensitive_features
        One table, with two classes.
    criterion, groups, pos_label
        As for `gap_distribution`.
    n_splits : int
        An even number of fits: each throw of the coins is also used reversed. Too few make the
        estimate too high, by up to about ``sqrt(3 / n_splits)`` for each group: see ``floor``.
    random_state : int, Generator or None
    n_jobs, progress
        As for `retrain`. The result does not depend on them.

    Returns
    -------
    PairedBound
        An estimate from one table, and so not a certificate. It limits the size of the average
        shift, and not the size of the shift for one model.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from nextsample.datasets import LendingPopulation
    >>> data = LendingPopulation().sample(200, random_state=0)
    >>> bound = paired_information_bound(
    ...     KNeighborsClassifier(1), data.X, data.y, sensitive_features=data.sensitive_features,
    ...     criterion="true_positive_rate", groups=("majority", "minority"), n_splits=20,
    ...     random_state=0)
    >>> 0 < bound.observed.statistic < bound.value
    True
    """
    check_learner(estimator, probabilities=False)
    if check_count(n_splits, "n_splits", minimum=4) % 2:
        raise ValueError(f"n_splits must be even, since splits come in twos. Use {n_splits + 1}.")
    if sensitive_features is None:
        raise ValueError("A gap needs each person's group: pass sensitive_features.")
    pool = Pool.check(X, y, sensitive_features)
    (positive,) = check_labels(y=pool.classes, pos_label=pos_label)
    labels, (group_codes, all_names) = positive[pool.codes], check_groups(pool.groups)
    rule, cells, names = two_cells(labels, (group_codes, all_names), criterion, groups)
    learning = Learning(estimator, pool, pool.X, root_seed(random_state))
    rng = check_seed(learning.seed)
    pairs = _pair_up(2 * group_codes + (labels if rule.given else 0), rng)
    throws = rng.integers(2, size=(n_splits // 2, len(pairs)))
    coins = _with_reversals(throws)

    def prepare(split: int) -> Any:
        return learning.prepare(rng.permutation(pairs[np.arange(len(pairs)), coins[split]]), split)

    fits = refit(prepare, range(n_splits), name=learning.name, n_jobs=n_jobs, progress=progress)
    decisions = np.array([positive.astype(np.int8)[fit.codes][pairs] for fit in fits])
    counted = events(rule, decisions, labels[pairs]).astype(np.int8)
    shift = (1 - 2 * coins) * (counted[..., 1] - counted[..., 0])  # unseen minus trained on
    nats = _coin_information(coins, decisions)

    sides = [np.isin(pairs[:, 0], cell) for cell in cells]
    gap_shift = shift[:, sides[0]].mean(axis=1) - shift[:, sides[1]].mean(axis=1)

    def by_group(information: Floats) -> pd.Series:
        return pd.Series([np.sqrt(2 * information[side]).mean() for side in sides], names)

    terms = by_group(nats)
    mismatched = (_with_reversals(rng.permutation(throws)) for _ in range(_SHUFFLES))
    floor = sum(by_group(_coin_information(wrong, decisions)) for wrong in mismatched) / _SHUFFLES
    kept = np.concatenate([np.flatnonzero(side) for side in sides])
    table = {
        "group": names.repeat([side.sum() for side in sides]),
        "first": pairs[kept, 0],
        "second": pairs[kept, 1],
        "information": nats[kept] / np.log(2),
    }
    return PairedBound(
        terms,
        terms.to_frame("information"),
        trivial=2.0,  # a signed gap can move from -1 to 1
        name="Shift of the gap (estimated bound)",
        observed=mean_estimate(gap_shift.reshape(2, -1).mean(axis=0)),
        pairs=pd.DataFrame(table),
        floor=floor,
    )
