"""Bounds on fairness overfitting from a learner's capacity on every possible input."""

import numpy as np
import pandas as pd

from nextsample._validation import check_level, check_number
from nextsample.fairness.bounds import Bound
from nextsample.fairness.bounds.inputs import ByCell, check_counts, describe, range_width
from nextsample.fairness.penalties import LossRange, Penalty


def gap_capacity_bound(
    counts: ByCell,
    capacity: float,
    *,
    loss_range: LossRange = (0, 1),
    confidence_level: float | None = None,
) -> Bound:
    r"""Bound the distance between a learner's training gap and its true gap.

    With the capacity :math:`I` in nats, the average distance for two cells is at most
    :math:`c \sqrt{(1/n_a + 1/n_b)(I + \log 2)/2}`. That is smaller than `capacity_bound`, by a
    factor of up to :math:`\sqrt 2`. For :math:`J` cells it bounds the largest error among all their
    gaps: the two smallest cells count, and :math:`\log 2` becomes :math:`\log J(J - 1)`.

    Parameters
    ----------
    counts : one number for each cell
        The people in the training set, for each of the cells that are compared.
    capacity, loss_range
        As for `capacity_bound`. The capacity must be that on **every possible input**.
    confidence_level : float, optional
        Bound the distance with this probability, and not on average. At 0.95 the bound is about
        4.5 times as wide.

    Returns
    -------
    Bound
        Its term ``"chance"`` is the bound at capacity 0, and ``"capacity"`` is the rest.

    Examples
    --------
    >>> gap_capacity_bound({"a": 100, "b": 400}, 3)
    Error of the gap: at most 0.132, on average
      capacity  0.066
      chance    0.066
    """
    sizes, nats = check_counts(counts), check_number(capacity, "capacity") * np.log(2)
    if len(sizes) < 2:
        raise ValueError("A gap needs two cells. Give a count for each.")
    width, variances = range_width(loss_range), 1 / sizes.nsmallest(2)
    signed_gaps = np.log(len(sizes) * (len(sizes) - 1))
    if confidence_level is None:
        at_zero, at_capacity = signed_gaps, signed_gaps + nats
    else:
        risk = 1 - check_level(confidence_level)
        at_zero = signed_gaps + np.log(2) / risk
        at_capacity = at_zero + nats / risk
    chance, total = width * np.sqrt(variances.sum() * np.array([at_zero, at_capacity]) / 2)
    terms = pd.Series({"capacity": total - chance, "chance": chance})
    shares = (variances / variances.sum()).reindex(sizes.index, fill_value=0)
    parts = pd.DataFrame(np.outer(shares, terms), sizes.index, terms.index)
    trivial = 2 * width  # the two gaps can have opposite signs
    return Bound(
        terms, parts, confidence_level=confidence_level, trivial=trivial, name="Error of the gap"
    )


def capacity_bound(
    counts: ByCell, capacity: float, *, penalty: Penalty, loss_range: LossRange = (0, 1)
) -> Bound:
    r"""Bound the average distance between a learner's training penalty and its true penalty.

    With the capacity :math:`I` in nats, the bound is :math:`K c Z_S \sqrt{(I + \log 2)/(2n)}`. It
    holds on average over training sets with these counts, and says nothing of any one of them.
    For a gap, `gap_capacity_bound` is sharper.

    Parameters
    ----------
    counts : one number for each cell
        The people in the training set. Cells that `penalty` does not read cost nothing.
    capacity : float
        In bits, on a holdout that lists **every possible input**. The capacity on a few points
        can be far smaller, and gives no bound. The base 2 logarithm of the number of models that
        the learner could return is always large enough.
    penalty : Penalty
    loss_range : pair of float
        The lowest and highest fairness loss possible.

    Returns
    -------
    Bound
        Its term ``"chance"`` is the bound at capacity 0, and ``"capacity"`` is the rest.

    Examples
    --------
    >>> from nextsample import Gap
    >>> capacity_bound({"a": 100, "b": 400}, 3, penalty=Gap(("a", "b")))
    Error of the penalty: at most 0.177, on average
      capacity  0.088
      chance    0.088
    """
    sizes, bits = check_counts(counts), check_number(capacity, "capacity")
    facts = describe(penalty, sizes.index, loss_range)
    chance = (
        facts.lipschitz * range_width(loss_range) * (np.log(2) / (2 * sizes[facts.read])) ** 0.5
    )
    parts = pd.DataFrame({"capacity": chance * (np.sqrt(bits + 1) - 1), "chance": chance})
    return Bound(parts.sum(), parts, trivial=facts.trivial, name="Error of the penalty")
