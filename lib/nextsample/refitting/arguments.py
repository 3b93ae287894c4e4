"""Checks on the arguments of a run, made before any time is spent on fitting."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone

from nextsample._validation import Integers, check_count, listing
from nextsample.core.errors import warn_about_data
from nextsample.core.names import fold
from nextsample.core.people import align, as_pandas, factorize
from nextsample.refitting.sampling import Rows, draw_train_sets

OR_REPLACE = ", or pass replace=True to resample with replacement"
# Subsets that each take a share f of one pool have about 1 - f times the variance of fresh samples.
_LARGEST_SAFE_SHARE = 0.25


def check_learner(estimator: Any, probabilities: bool) -> None:
    """Refuse what cannot be copied, fitted and asked."""
    if isinstance(estimator, type):
        raise ValueError(f"estimator is a class. Pass an instance, such as {estimator.__name__}().")
    if not all(hasattr(estimator, method) for method in ("fit", "predict", "get_params")):
        raise ValueError(
            f"estimator must be a scikit-learn classifier or pipeline, not {estimator!r:.60}. "
            "It needs fit, predict and get_params."
        )
    clone(estimator)
    if probabilities and not hasattr(estimator, "predict_proba"):
        raise ValueError(
            f"{type(estimator).__name__} has no predict_proba. Use probabilities=False, or wrap "
            "it in CalibratedClassifierCV."
        )


def _table(values: Any, name: str) -> Any:
    if sparse.issparse(values):
        return values.tocsr()
    values = as_pandas(values)
    if not isinstance(values, pd.DataFrame | pd.Series):
        values = np.asarray(values)
    if not values.ndim or not len(values):
        raise ValueError(f"{name} has no rows. Give a table with at least one.")
    return values


def take_rows(X: Any, rows: Any) -> Any:
    """Return the rows at these positions, in the same kind of container."""
    if isinstance(X, pd.DataFrame | pd.Series):
        return X.iloc[rows]
    if sparse.issparse(X):
        return X.tocsr()[rows]
    if isinstance(X, list | tuple):
        return [X[row] for row in rows]
    return X.take(rows) if hasattr(X, "num_rows") else X[rows]  # Arrow; NumPy and polars


@dataclass(frozen=True, eq=False)
class Pool:
    """The people from whom training sets are drawn. `codes` are positions in `classes`."""

    X: Any
    codes: Integers
    classes: NDArray[Any]
    groups: Any

    @classmethod
    def check(cls, X: Any, y: Any, groups: Any) -> "Pool":
        """Check that the tables describe the same people, and match them by any index."""
        table = _table(X, "X")
        rows = X if isinstance(X, pd.DataFrame | pd.Series) else range(table.shape[0])
        if groups is None:
            _, y = align(X=rows, y=y)
        else:
            _, y, groups = align(X=rows, y=y, sensitive_features=groups)
            groups = _table(groups, "sensitive_features")
        return cls(table, *_check_classes(y), groups)

    def take(self, rows: Any) -> tuple[Any, NDArray[Any], Any]:
        """Return the features, labels and groups of some rows."""
        groups = None if self.groups is None else take_rows(self.groups, rows)
        return take_rows(self.X, rows), self.classes[self.codes[rows]], groups

    def check_holdout(self, X_holdout: Any) -> Any:
        """Return a holdout that has the pool's columns."""
        X_holdout = _table(X_holdout, "X_holdout")
        if self.X.shape[1:] != X_holdout.shape[1:]:
            raise ValueError(
                f"X has shape {self.X.shape} but X_holdout has shape {X_holdout.shape}. "
                "Give both the same columns, and a single point as a table of one row."
            )
        return X_holdout

    def draw(self, seed: int, train_size: Any, n_train_sets: Any, replace: bool) -> Rows:
        """Return training sets that a learner can be fitted to. Warn if they overlap much."""
        size = len(self.codes)
        train_size = _check_train_size(train_size, size, replace)
        n_train_sets = check_count(n_train_sets, "n_train_sets")
        train_sets = draw_train_sets(seed, size, train_size, n_train_sets, replace)
        _check_train_sets(train_sets, self.codes, self.classes)
        if not replace and n_train_sets > 1 and (share := train_size / size) > _LARGEST_SAFE_SHARE:
            warn_about_data(
                f"The training sets overlap: each takes {share:.0%} of the pool's {size:,} rows, "
                f"so they show only about {1 - share:.0%} of the variance that fresh samples "
                f"would. Lower train_size{OR_REPLACE}."
            )
        return train_sets


def _check_classes(y: Any) -> tuple[Integers, NDArray[Any]]:
    """Return each row's class as a position, and the classes in order."""
    codes, levels = factorize(y, "y")
    classes = np.array(levels.to_list())
    if len(classes) < 2:
        raise ValueError(f"y holds only one class, {listing(classes)}. Give at least two.")
    if classes.dtype.kind == "f" and (classes % 1).any():
        raise ValueError(f"y holds numbers such as {listing(classes, 3)}. Turn them into classes.")
    if (twins := levels.map(fold).duplicated(keep=False)).any():
        warn_about_data(
            f"{listing(levels[twins])} in y are spelt almost alike, and were kept as separate "
            "classes. If they mean the same, spell them alike."
        )
    return codes, classes


def _check_train_size(train_size: Any, pool_size: int, replace: bool) -> int:
    """Return a number of rows that the pool can supply."""
    if isinstance(train_size, float) and 0 < train_size < 1:
        raise ValueError(
            f"train_size is a number of rows, not a share. For {train_size:g} of the pool, "
            f"pass {round(train_size * pool_size)}."
        )
    if check_count(train_size, "train_size", minimum=2) > pool_size and not replace:
        raise ValueError(
            f"train_size={train_size:,} is larger than the pool, which has {pool_size:,} rows. "
            f"Lower train_size{OR_REPLACE}."
        )
    return int(train_size)


def _check_train_sets(train_sets: Rows, codes: Integers, classes: NDArray[Any]) -> None:
    """Refuse a run in which some training set has only one class."""
    alike = np.flatnonzero(np.ptp(codes[train_sets[:, :16]], axis=1) == 0)  # a quick first sieve
    alike = alike[np.ptp(codes[train_sets[alike]], axis=1) == 0]
    if len(alike):
        counts = np.bincount(codes)
        raise ValueError(
            f"{len(alike):,} of {len(train_sets):,} training sets hold only one class, starting "
            f"with set {alike[0]}. The commonest class, {listing([classes[counts.argmax()]])}, has "
            f"{counts.max():,} of the pool's {len(codes):,} rows. Raise train_size above "
            f"{train_sets.shape[1]:,}, or add rows of the other classes."
        )
