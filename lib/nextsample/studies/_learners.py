"""The reader's learners, and the reader's table in a form that any of them accepts."""

import io
import math
import warnings
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from nextsample._files import check_destination, write_atomically
from nextsample.orientation import Retrains, make_learners, retrain
from nextsample.studies._columns import as_names, as_numbers

_MOST_CATEGORIES = 20
_FEWEST = 30  # rows of a label, so that each fold of a training set has some
_RISK = 0.05  # that some training set holds one class
ENCODING = (
    "Each learner sees the numbers standardised, with any blank at its column's median, and text "
    f"as up to {_MOST_CATEGORIES} indicators a column, with the rarest values merged."
)


def _check_learner(name: str, learner: Any, needs_scores: bool) -> None:
    if not is_classifier(learner):
        raise ValueError(f"{name} is not a classifier. Name one, such as LogisticRegression().")
    if needs_scores and not any(
        hasattr(learner, scores) for scores in ("predict_proba", "decision_function")
    ):
        raise ValueError(f"{name} gives no scores to tilt or to cut. Name another learner.")
    # scikit-learn checks a learner's settings only in fit, which a study reaches much later.
    for part in [learner, *learner.get_params().values()]:
        if hasattr(part, "_parameter_constraints"):
            part._validate_params()


def named_learners(text: str, seed: int = 0, *, needs_scores: bool = False) -> dict[str, Any]:
    """Return the classifiers that `text` names, with `seed` wherever they have none."""
    learners = {}
    for name, learner in make_learners(text).items():
        _check_learner(name, learner, needs_scores)
        unseeded = [
            key
            for key, value in learner.get_params().items()
            if key.endswith("random_state") and value is None
        ]
        seeded = clone(learner).set_params(**dict.fromkeys(unseeded, seed))
        learners[name.removesuffix("()")] = seeded
    return learners


def at_cost(learner: Any, cost_ratio: float) -> Any:
    """Return the learner, deciding as if a missed positive were worth so many false alarms."""
    if cost_ratio == 1:
        return learner
    if not hasattr(learner, "predict_proba"):
        learner = CalibratedClassifierCV(learner, cv=3, ensemble=False)
    return FixedThresholdClassifier(learner, threshold=1 / (1 + cost_ratio))


def check_calibration(learners: dict[str, Any], y: pd.Series, cost_ratio: float) -> None:
    """Refuse a label too rare for `at_cost` to turn a learner's scores into chances."""
    fewest = y.value_counts().min()
    for name, learner in learners.items():
        if cost_ratio != 1 and fewest < _FEWEST and not hasattr(learner, "predict_proba"):
            raise ValueError(
                f"cost_ratio needs chances, and {name} gives only scores. Calibrating those takes "
                f"{_FEWEST} rows of each label, and one has {fewest}. Name a learner with "
                "probabilities, such as Logistic regression."
            )


def check_classes(y: pd.Series, n_rows: int, n_sets: int) -> None:
    """Refuse labels so uneven that some of these training sets may well hold one class."""
    share = y.value_counts(normalize=True).max()
    if share < 1 and n_sets * share**n_rows > _RISK:
        needed = math.ceil(math.log(_RISK / n_sets) / math.log(share))
        raise ValueError(
            f"One class has {share:.1%} of the rows, so a training set of {n_rows:,} may hold no "
            f"other. That takes a train_size of at least {needed:,}, and a table of five times as "
            "many rows. Or leave some rows of that class out of the file."
        )


def retrain_all(
    learners: dict[str, Any], X: Any, y: Any, X_test: Any, **options: Any
) -> dict[str, Retrains]:
    """Call `retrain` for each learner, after one trial fit of each has found any that fail."""
    failures: list[str] = []

    def attempt(name: str, **changes: Any) -> Any:
        try:
            return retrain(learners[name], X, y, X_test, **options | changes)
        except RuntimeError as error:
            cause = error.__cause__ or error
            failures.append(f"{name} failed on {options['train_size']:,} training rows ({cause}).")

    with warnings.catch_warnings(action="ignore"):
        for name in learners:
            attempt(name, n_train_sets=1, n_repeats=1, progress=False)
    runs = {name: attempt(name, progress=True) for name in learners if not failures}
    if failures:
        raise ValueError(" ".join([*failures, "Change or remove that in learners."]))
    return runs


def encoder(X: pd.DataFrame, decimal: str = "") -> ColumnTransformer:
    """Return an unfitted step that turns a table with these columns into plain numbers."""
    numbers = list(X.select_dtypes(np.number))
    text = [name for name in X if name not in numbers]
    fill = SimpleImputer(strategy="median", keep_empty_features=True)
    indicators = OneHotEncoder(
        max_categories=_MOST_CATEGORIES, handle_unknown="infrequent_if_exist", sparse_output=False
    )
    read = FunctionTransformer(as_numbers, kw_args={"decimal": decimal or None})
    return make_column_transformer(
        (make_pipeline(read, fill, StandardScaler()), numbers),
        (make_pipeline(FunctionTransformer(as_names), indicators), text),
    )


def save_model(model: Any, path: str) -> None:
    """Write a model for ``joblib.load``, whole or not at all, and never over another file."""
    destination, stored = Path(path).expanduser(), io.BytesIO()
    check_destination(destination, overwrite=False)
    joblib.dump(model, stored)
    write_atomically(destination, stored.getvalue())
