"""The scikit-learn estimator, and its path over penalty weights."""

from collections.abc import Iterable
from copy import copy
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from nextsample._validation import (
    Floats,
    Seed,
    check_choice,
    check_count,
    check_number,
    check_penalty_weights,
    check_seed,
)
from nextsample.core.errors import warn_about_data
from nextsample.fairness.learning import FewRowsWarning, TradeoffLearner, widest_gap
from nextsample.fairness.logistic._descent import Descent, Point
from nextsample.fairness.logistic._design import Design, Encoding, Table, from_array
from nextsample.fairness.penalties import Penalty

_RANDOM_START_SCALE = 0.5
_EXTREME_LOSS = 10.0  # the true label was given less than 1 chance in 22,000
_HIDDEN_GAP = 0.01
_threads = cache(ThreadpoolController)


class FairLogisticRegression(TradeoffLearner):
    """Logistic regression that also penalises gaps between groups.

    It minimises a `TradeoffObjective`: by default, the mean log loss plus `penalty_weight` times
    the squared gaps of all pairs of groups. With ``fairness_loss="log"`` and two groups this is
    Eq 14. The objective is not convex, and a small gap on the training rows promises nothing about
    other people. To choose λ by cross-validation, see `best_within`.

    X is an array, a sparse matrix, or a pandas, polars or Arrow table whose text and categorical
    columns are encoded for you. Text that holds numbers, dates or identifiers is refused, unless
    its column is categorical. A category unseen in training counts as the column's commonest,
    and a blank number in a table counts as the median of the training rows. Predicting needs no
    protected attribute.

    Parameters
    ----------
    penalty_weight : float
        λ. At 0 this is plain logistic regression, and `sensitive_features` may be left out.
    criterion : str
        What should be equal: ``"loss"`` in each group, ``"loss_by_label"``, or a key of `CRITERIA`.
        Rates are computed from probabilities, so rates of hard decisions can still differ.
    penalty : Penalty, optional
        A convex function of the cells' means, in place of the squared gaps. It must be least at
        parity. The descent rounds off its kinks, so a gap that it closes stays near 0.0001.
    fairness_loss : {"bounded", "log", "auto"}
        The loss inside the penalty. ``"bounded"`` is the probability of the wrong label, so one
        person can move a cell's mean by at most 1 over its size. With ``"log"`` the fit can close
        a gap by being absurdly wrong about a few people. ``"auto"``, which stored models may hold,
        is ``"log"`` for the two loss criteria and ``"bounded"`` for rates.
    sharpness : float
        Multiplies the log odds inside the bounded fairness loss. Values of about 5 bring the
        rates that are penalised close to those of hard decisions.
    ridge : float
        Adds ``ridge / 2`` times the squared norm of the standardised coefficients.
    init : {"plain", "zeros", "random"}
        The first start: the unpenalised fit, all zeros, or standardised coefficients drawn from a
        normal law with standard deviation 0.5.
    n_init : int
        The number of starts. Those after the first are random, and the lowest minimum is kept.
    max_iter : int
        The most iterations for one start at one weight.
    tol : float
        The descent stops when an iteration lowers the objective by less than this.
    random_state : int, Generator or None
        Seeds the random starts.
    pos_label : optional
        The label that `criterion` calls positive. Not needed for 0/1, -1/+1, true/false or yes/no,
        or where it cannot change the model: then it is the second of `classes_`.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels in sorted order. As in scikit-learn, scores and coefficients favour the second.
    pos_label_
        The label that was taken as positive.
    coef_, intercept_ : ndarray of shape (1, n_coefficients) and (1,)
        In the units of X as it was given.
    coef_names_ : list of str
        The numeric columns, then an indicator for each category but the commonest.
    objective_, loss_, penalty_ : float
        The objective, the mean log loss and the unweighted penalty on the training rows.
    cell_means_ : Series
        The training means or rates that the penalty compares.
    n_iter_ : int
    converged_ : bool

    Warns
    -----
    ConvergenceWarning
        If no minimum was reached, or none exists because the labels can be separated.
    FewRowsWarning
        If a cell has under 10 rows; or, with the log loss, if capping losses at 10 would double
        the widest gap and add at least 0.01 to it.

    Examples
    --------
    >>> from nextsample.datasets import load_german_credit
    >>> data = load_german_credit()
    >>> model = FairLogisticRegression(penalty_weight=50)
    >>> model = model.fit(data.X, data.y, sensitive_features=data.sensitive_features)
    >>> model.cell_means_.round(2).to_dict()
    {'Female': 0.3, 'Male': 0.3}
    """

    def __init__(
        self,
        penalty_weight: float = 1.0,
        *,
        criterion: str = "loss",
        penalty: Penalty | None = None,
        fairness_loss: str = "bounded",
        sharpness: float = 1.0,
        ridge: float = 0.0,
        init: str = "plain",
        n_init: int = 1,
        max_iter: int = 1000,
        tol: float = 1e-7,
        random_state: Seed = None,
        pos_label: Any = None,
    ) -> None:
        self.penalty_weight = penalty_weight
        self.criterion = criterion
        self.penalty = penalty
        self.fairness_loss = fairness_loss
        self.sharpness = sharpness
        self.ridge = ridge
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.pos_label = pos_label

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sensitive_features: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit the model. Rows are matched by position; several group columns mean intersections."""
        walk = Walk(X, y, sensitive_features, sample_weight, model=copy(self))
        self.__dict__ = walk.step(self.penalty_weight)[0].__dict__
        return self

    def decision_function(self, X: Any) -> Floats:
        """Return each row's log odds of the second of `classes_`."""
        check_is_fitted(self, "coef_")
        numbers, indicators = self._encoding.transform(self._table(X, reset=False))
        weights = np.split(self.coef_[0], [numbers.shape[1]])
        return numbers @ weights[0] + indicators @ weights[1] + self.intercept_[0]

    def _table(self, X: Any, *, reset: bool) -> Table:
        X = self._checked(X, reset=reset, dtype=np.float64)
        return X if isinstance(X, pd.DataFrame) else from_array(X)


class Walk:
    """One encoded training set, fitted at one weight after another, each from the last.

    `settings` are those of `FairLogisticRegression`, or else `model` has them.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        groups: Any,
        sample_weight: Any = None,
        model: Any = None,
        **settings: Any,
    ) -> None:
        model = model or FairLogisticRegression(**settings)
        check_choice(model.init, ("plain", "zeros", "random"), "init")
        n_init = check_count(model.n_init, "n_init")
        rng = check_seed(model.random_state)
        loss = model.fairness_loss
        if loss == "auto":
            loss = "log" if model.criterion in ("loss", "loss_by_label") else "bounded"
        self._model = model
        table = model._table(X, reset=True)
        objective = model._objective(X, y, groups, sample_weight, loss)
        model._encoding = encoding = Encoding.learn(table, objective.weights)
        model.coef_names_ = encoding.names
        numbers, indicators = encoding.transform(table)
        design = Design(numbers, indicators, objective.shares)
        self._descent = Descent(
            objective,
            design,
            check_number(model.ridge, "ridge"),
            check_count(model.max_iter, "max_iter"),
            check_number(model.tol, "tol", strict=True),
        )
        self._points = [] if model.init == "random" else [Point(np.zeros(design.n_columns))]
        if model.init == "plain":
            self._advance(0)
        while len(self._points) < n_init:
            self._points.append(Point(_RANDOM_START_SCALE * rng.standard_normal(design.n_columns)))

    def _advance(self, weight: float) -> Point:
        """Move every start on to this weight, and return the lowest minimum."""
        self._descent.objective.penalty_weight = weight
        # These products are too small to gain from threads, which would also change the rounding.
        with _threads().limit(limits=1):
            self._points = [self._descent.downhill(point) for point in self._points]
        return min(self._points, key=lambda point: point.value)

    def step(self, weight: float) -> tuple[FairLogisticRegression, np.ndarray]:
        """Return a copy of the model fitted at this weight, and the rows that it calls positive."""
        point = self._advance(weight)
        model = copy(self._model)
        objective = self._descent.objective
        design = self._descent.design
        model.penalty_weight = weight
        log_odds = design.scores(point.beta)
        coef, intercept = design.in_original_units(model._sign * point.beta)
        model.coef_ = coef[None]
        model.intercept_ = np.array([intercept])
        model.n_iter_ = point.n_iter
        model.converged_ = point.converged
        state = objective.state(log_odds)
        model.cell_means_ = pd.Series(state.means, objective.cells, name="mean")
        model.loss_ = float(objective.shares @ state.losses)
        model.penalty_, _ = objective.phi(state.means)
        shrinkage = self._descent.ridge @ point.beta**2 / 2
        model.objective_ = float(model.loss_ + weight * model.penalty_ + shrinkage)

        at = f"At penalty_weight={weight:g}:"
        separated = np.abs(state.errors).max() < 0.01 and not model.ridge
        if separated or not point.converged:
            remedy = (
                "Set ridge above 0: the labels can be separated."
                if separated
                else "Raise max_iter."
            )
            warn_about_data(f"{at} No minimum was reached. {remedy}", ConvergenceWarning)
        if weight and not objective.bounded:
            capped = objective.members @ np.minimum(state.compared, _EXTREME_LOSS) / objective.sizes
            gap, without = (widest_gap(m, objective.cells) for m in (state.means, capped))
            if without > max(2 * gap, gap + _HIDDEN_GAP):
                warn_about_data(
                    f"{at} A few rows carry the gap: it is {gap:.3f}, but {without:.3f} once "
                    f"losses are capped at {_EXTREME_LOSS:g} (the largest is "
                    f"{state.losses.max():,.0f}). Use fairness_loss='bounded'.",
                    FewRowsWarning,
                )
        return model, log_odds > 0


def penalty_path(
    X: Any,
    y: ArrayLike,
    *,
    sensitive_features: ArrayLike,
    penalty_weights: Iterable[float],
    sample_weight: ArrayLike | None = None,
    **settings: Any,
) -> list[FairLogisticRegression]:
    """Fit a `FairLogisticRegression` for each weight, much faster than one at a time.

    The table is encoded once, and the weights are taken in increasing order, each from the last
    one's minimum. A separate fit may therefore stop at another local minimum.

    Parameters
    ----------
    X, y, sensitive_features, sample_weight
        As for `FairLogisticRegression.fit`.
    penalty_weights : iterable of float
        The values of λ, in any order.
    **settings
        Any other parameter of `FairLogisticRegression`.

    Returns
    -------
    list of FairLogisticRegression
        Fitted models, in the order of `penalty_weights`.

    Examples
    --------
    >>> from nextsample.datasets import load_german_credit
    >>> data = load_german_credit()
    >>> plain, fair = penalty_path(
    ...     data.X, data.y, sensitive_features=data.sensitive_features, penalty_weights=[0, 50]
    ... )
    >>> fair.penalty_ < plain.penalty_, fair.loss_ > plain.loss_
    (True, True)
    """
    weights = check_penalty_weights(penalty_weights)
    walk = Walk(X, y, sensitive_features, sample_weight, penalty_weight=max(weights), **settings)
    models = {weight: walk.step(weight)[0] for weight in sorted(set(weights))}
    return [models[weight] for weight in weights]
