"""Split, train, test."""

import hashlib
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from nextsample._estimate import ConfidenceInterval
from nextsample._validation import Seed, check_number, check_seed, check_verdict_level
from nextsample.certification._candidates import RIDGE_TIMES_ROWS, try_linear, try_tilting
from nextsample.certification._result import COMPARED, Certification
from nextsample.certification._scoring import CrossFitter
from nextsample.certification._split import Goal, Sample, Score, Split
from nextsample.certification._testing import Trial
from nextsample.core.people import as_pandas, as_table
from nextsample.fairness.cells import name_cells
from nextsample.fairness.criteria import CRITERIA
from nextsample.fairness.logistic import FairLogisticRegression
from nextsample.reporting.provenance import Provenance

_CANDIDATES = {
    "penalty_weight": float, "training_gap": float, "gap": float, "upper_limit": float,
    "accuracy": float, "cost": float, "useful": bool, "passed": bool,
}  # fmt: skip


def _check_for_linear_model(X: Any) -> Any:
    """Return a table that the library's own model can read, whichever rows are held out."""
    if sparse.issparse(X):
        return X
    if not isinstance(X, pd.DataFrame):
        X = np.asarray(X)
        if X.ndim != 2:
            raise ValueError(f"X has shape {X.shape}. Give a row a person and a column a feature.")
        if X.dtype.kind in "SU":
            raise ValueError("X is an array of text. Pass a DataFrame, whose text is encoded.")
    # The model fills a table's blank numbers from its own training rows.
    rest = X.select_dtypes(exclude="number") if isinstance(X, pd.DataFrame) else pd.DataFrame(X)
    for name, missing in rest.isna().sum().items():
        if missing:
            raise ValueError(
                f"Column {name!r} of X is missing in {missing:,} of {len(X):,} rows. "
                "Drop those rows, or give an estimator that accepts or fills missing values."
            )
    return X


def _checksum(sample: Sample) -> str:
    """Return a SHA-256 that changes with any value, a column's name or the rows' order."""
    digest = hashlib.sha256(repr(list(map(str, sample.groups))).encode())
    digest.update(np.array([sample.rows.label, sample.rows.group], dtype="<i8").tobytes())
    X = as_pandas(sample.X)
    if sparse.issparse(X):
        X = dict(zip(("row", "column", "value"), sparse.find(X), strict=True))
    elif isinstance(X, np.ndarray):
        X = X.reshape(len(X), -1)
    for name, column in pd.DataFrame(X).items():
        try:
            hashes = pd.util.hash_pandas_object(column, index=False)
        except TypeError:  # cells that hold lists or dicts
            hashes = pd.util.hash_pandas_object(column.map(repr), index=False)
        digest.update(repr(str(name)).encode() + hashes.to_numpy("<u8").tobytes())
    return digest.hexdigest()


def _names(estimator: Any, y: Any, sensitive_features: Any) -> dict[str, str]:
    """Name the learner by its last step, and the columns if they came with names."""
    while isinstance(estimator, FrozenEstimator | Pipeline):
        estimator = estimator[-1] if isinstance(estimator, Pipeline) else estimator.estimator
    names = {"Learner": "FairLogisticRegression" if estimator is None else type(estimator).__name__}
    for role, values in [("Label column", y), ("Group columns", sensitive_features)]:
        names[role] = ", ".join(name for name in as_table(values, role) if isinstance(name, str))
    return names


def _by_cell(sample: Sample, **columns: np.ndarray) -> pd.DataFrame:
    cells = name_cells(CRITERIA[sample.goal.criterion], sample.groups)
    if isinstance(cells, pd.MultiIndex):
        cells = cells.set_levels(sample.classes[cells.levels[1]], level=1)
    return pd.DataFrame({name: table.ravel() for name, table in columns.items()}, index=cells)


def _changes(before: Score, after: Score) -> pd.DataFrame:
    counts, totals = np.stack([s.table.fractions(list(COMPARED)) for s in (before, after)], axis=1)
    rates = (counts / np.where(totals, totals, np.nan)).reshape(2, -1)
    cells = pd.MultiIndex.from_product([COMPARED, after.table.groups], names=["metric", "group"])
    fewest = np.where(totals.all(axis=0), totals.min(axis=0), totals.max(axis=0))
    return pd.DataFrame({"total": fewest.ravel(), "before": rates[0], "after": rates[1]}, cells)


def _findings(trial: Trial, split: Split) -> dict[str, Any]:
    """Return the fields of a `Certification` that the test decides."""
    held, best, before = split.held, trial.best, trial.unconstrained
    blank, (outcome, needed) = held.score(), trial.outcome(split)
    more = np.maximum(needed - split.people, 0)
    rows = [
        (t.candidate.weight, t.candidate.score.gap, t.score.gap, t.limit, t.score.accuracy,
         t.score.cost, t.useful, t.passed)
        for t in trial.tested
    ]  # fmt: skip
    found = {
        "outcome": outcome,
        "candidates": pd.DataFrame(rows, columns=list(_CANDIDATES)).astype(_CANDIDATES),
        "cells": _by_cell(
            held,
            people=split.people,
            held_out=blank.totals,
            more_people=more,
            fresh_people=(split.people + more) * more.any(),
        ),
        "majority_accuracy": blank.majority_accuracy,
        "constant_cost": blank.constant_cost,
    }
    if before:
        found.update(unconstrained_accuracy=before.accuracy, unconstrained_cost=before.cost)
    if before and best:
        score = best.score
        found["rates"] = _by_cell(held, count=score.counts, total=score.totals, rate=score.rates)
        if best.passed:
            found.update(
                model=best.candidate.model,
                gap=score.gap,
                interval=ConfidenceInterval(
                    0.0, best.limit if trial.n_shares > 1 else held.goal.tolerance
                ),
                accuracy=score.accuracy,
                cost=score.cost,
                changes=_changes(before, score),
            )
    return found


def certify(
    X: Any,
    y: ArrayLike,
    *,
    sensitive_features: ArrayLike,
    criterion: str = "selection_rate",
    tolerance: float = 0.05,
    confidence_level: float = 0.95,
    random_state: Seed = None,
    estimator: Any = None,
    pos_label: Any = None,
    cost_ratio: float = 1,
    person: Any = None,
    source: str | None = None,
) -> Certification:
    """Train a model whose true gap between groups is within a tolerance, or say why not.

    A random half of the people trains some candidates: `FairLogisticRegression` along λ, or your
    `estimator` with its score tilted. The other half tests them exactly, and the best that passes
    is returned. Its errors there must also cost a tenth less than any constant decision's.

    The chance of getting a model whose true gap is above its interval, or whose true cost is
    no lower than a constant decision's, is at most ``1 - confidence_level``, at any sample size.
    This needs independent people from the population on which the model will be used, and **one
    attempt**: fix the features, the settings and the seed before looking at a result. The chance
    is over all attempts, refusals included. No feature may have been learnt from these rows, as
    another model's score or a target encoding is: put such steps inside `estimator`.

    Parameters
    ----------
    X : array-like or DataFrame of shape (n_samples, n_features)
        An `estimator` gets it as it is. Without one, text and categorical columns are encoded.
    y : array-like of shape (n_samples,)
        Two labels.
    sensitive_features : array-like of shape (n_samples,) or (n_samples, n_attributes)
        Each person's group, of any number. Several columns mean their intersections. pandas
        objects are matched by index. The model does not need the groups to predict. A declared
        category that nobody is in is a group with too few people.
    criterion : str
        ``"selection_rate"``, ``"true_positive_rate"``, ``"false_negative_rate"``,
        ``"false_positive_rate"``, or ``"equalized_odds"`` for both true and false positive rates.
    tolerance : float
        The most by which any two groups' true rates may differ.
    confidence_level : float
        Above 0.5.
    random_state : int, Generator or None
        Seeds the split, and any ``random_state`` that `estimator` leaves at None.
    estimator : scikit-learn classifier or pipeline, optional
        It needs ``predict_proba`` or ``decision_function``, and is cloned, never changed. Copies
        of it also learn to guess the group, and the model uses that proxy, which some laws
        restrict. A fitted model inside scikit-learn's ``FrozenEstimator`` is never refitted, and
        **the rows must be new to it**, and to any gate that it has been through.
    pos_label : object, optional
        The positive label. Labels such as 0/1 and yes/no need none. Others need it for a true or
        false positive rate, a false negative rate or a `cost_ratio`.
    cost_ratio : float
        How many false alarms a missed positive is worth. For a rare label, try the number of
        negatives for each positive. With no `estimator`, any value but 1 tilts a logistic
        regression.
    person : array-like of shape (n_samples,) or str, optional
        Who each row is about, or the name of that column of X. All of a person's rows go to one
        half. Training uses them all, and the test one each. ``"none"`` says that nobody repeats,
        where a column of X makes it look so.
    source : str, optional
        The name of the file or table, for the certificate.

    Returns
    -------
    Certification
        Its ``model`` is None when nothing can be certified.

    Examples
    --------
    >>> from nextsample.datasets import LendingPopulation
    >>> def attempt(n_people, **more):
    ...     data = LendingPopulation().sample(n_people, random_state=0)
    ...     groups = data.sensitive_features
    ...     return certify(data.X, data.y, sensitive_features=groups, random_state=0, **more)
    >>> attempt(50_000).interval.high <= 0.05
    True
    >>> small = attempt(1_000)
    >>> small.model, small.outcome, small.cells["more_people"].idxmax()
    (None, 'too_few_people', 'minority')
    >>> from sklearn.naive_bayes import GaussianNB
    >>> attempt(50_000, estimator=GaussianNB()).model
    TiltedClassifier(GaussianNB())
    """
    tolerance = check_number(tolerance, "tolerance", high=1, strict=True)
    check_verdict_level(confidence_level)
    goal, rng = (
        Goal(criterion, tolerance, 1 - confidence_level, cost_ratio),
        check_seed(random_state),
    )
    everyone = Sample.check(X, y, sensitive_features, person, pos_label, goal)
    if estimator is None:
        everyone = replace(everyone, X=_check_for_linear_model(as_pandas(X)))
    split = Split(everyone, rng)
    if estimator is None and cost_ratio != 1:
        ridge = RIDGE_TIMES_ROWS / len(split.train.rows)
        estimator = FairLogisticRegression(0, ridge=ridge, tol=1e-6)
    if estimator is None:
        found = _findings(try_linear(split), split)
        del found["candidates"]["cost"]
    else:
        found = _findings(try_tilting(split, CrossFitter(estimator, split.train, rng)), split)
        found["learner"] = " ".join(repr(estimator).split())
    return Certification(
        **found,
        held_out=split.held_out,
        counted=everyone.rows.counted.copy(),
        criterion=criterion,
        tolerance=tolerance,
        confidence_level=float(confidence_level),
        pos_label=everyone.classes.tolist()[1],
        cost_ratio=float(cost_ratio),
        seed=int(random_state) if isinstance(random_state, Integral) else None,
        names=_names(estimator, y, sensitive_features),
        provenance=Provenance(_checksum(everyone), source),
    )
