"""Learners: the paper's twenty, those given as text, and what is known to be true of one."""

import ast
import importlib
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import all_estimators

from nextsample._validation import check_choice, suggestion
from nextsample.refitting import parts

# A list of what is known to be safe, by class name within scikit-learn. Having no random_state
# proves nothing, since a learner may use a global generator, and a subclass may do anything.
_SAFE_WHEN: dict[str, Callable[[Any], bool]] = {
    "DummyClassifier": lambda model: model.strategy in ("prior", "most_frequent", "constant"),
    "LinearSVC": lambda model: model.dual is False and model.penalty == "l2",
    "LogisticRegression": lambda model: (
        model.solver in ("lbfgs", "newton-cg", "newton-cholesky")
        or (model.solver == "auto" and not model.l1_ratio)  # lbfgs, from scikit-learn 1.10
    ),
    "PCA": lambda model: model.svd_solver in ("full", "covariance_eigh"),
    "RidgeClassifier": lambda model: model.solver not in ("sag", "saga"),
    "SVC": lambda model: getattr(model, "probability", False) in (False, "deprecated"),
} | dict.fromkeys(
    [
        "BernoulliNB",
        "ColumnTransformer",
        "ComplementNB",
        "GaussianNB",
        "KNeighborsClassifier",
        "LinearDiscriminantAnalysis",
        "MaxAbsScaler",
        "MinMaxScaler",
        "MultinomialNB",
        "NearestCentroid",
        "Normalizer",
        "OneHotEncoder",
        "OrdinalEncoder",
        "Pipeline",
        "PolynomialFeatures",
        "QuadraticDiscriminantAnalysis",
        "RobustScaler",
        "SimpleImputer",
        "StandardScaler",
        "make_column_selector",
    ],
    lambda model: True,
)
_PLAIN = (type(None), str, int, float, slice, np.generic, np.ndarray, np.random.RandomState)


def paper_learners() -> dict[str, Any]:
    """Return the twenty learners of the paper's Table 1 by name, unfitted and in its order.

    Examples
    --------
    >>> paper_learners()["KNN 11"]
    KNeighborsClassifier(n_neighbors=11)
    """
    return {
        **{f"KNN {k}": KNeighborsClassifier(k) for k in (1, 3, 11, 49, 51)},
        **{f"Forest {size}": RandomForestClassifier(size) for size in (1, 5, 10, 25, 100)},
        "Naive Bayes": GaussianNB(),
        "Decision tree": DecisionTreeClassifier(),
        "Logistic regression": LogisticRegression(max_iter=2000),
        "SGD hinge": SGDClassifier(loss="hinge", max_iter=2000),
        "SGD log": SGDClassifier(loss="log_loss", max_iter=2000),
        "MLP 1 layer": MLPClassifier(max_iter=2000),
        "MLP 3 layers": MLPClassifier((150, 100, 50), max_iter=2000),
        "SVC linear kernel": SVC(kernel="linear", max_iter=2000),
        # The dual solver was scikit-learn's default when the paper was written.
        "LinearSVC": LinearSVC(dual=True, max_iter=2000),
        "SVC RBF": SVC(max_iter=2000),
    }


def _build(node: ast.expr) -> Any:
    """Evaluate literals and calls of estimator classes, and nothing else."""
    if isinstance(node, ast.List | ast.Tuple):
        return (list if isinstance(node, ast.List) else tuple)(map(_build, node.elts))
    if not isinstance(node, ast.Call):
        return ast.literal_eval(node)
    module, _, name = ast.unparse(node.func).rpartition(".")
    if module:
        maker = getattr(importlib.import_module(module), name)
        if not (isinstance(maker, type) and hasattr(maker, "get_params")):
            raise ValueError(f"{module}.{name} is not an estimator class.")
    else:
        makers = dict(all_estimators()) | {"make_pipeline": make_pipeline}
        if name not in makers:
            raise ValueError(f"scikit-learn has no {name}.{suggestion(name, makers)}")
        maker = makers[name]
    return maker(*map(_build, node.args), **{str(k.arg): _build(k.value) for k in node.keywords})


def _learner(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    if "(" not in given:
        check_choice(given, paper_learners(), "learner")
        return paper_learners()[given]
    try:
        return _build(ast.parse(given, mode="eval").body)
    except (AttributeError, ImportError, SyntaxError, TypeError, ValueError) as error:
        raise ValueError(
            f"Cannot make a learner from {given!r} ({error}). Write a class with plain values, "
            "such as 'ExtraTreesClassifier(n_estimators=20)'."
        ) from None


def make_learners(learners: Any) -> dict[str, Any]:
    """Turn a notebook's ``learners`` parameter into estimators by name.

    Parameters
    ----------
    learners : str, list or dict
        A list of learners, a dict of them by name, or text with semicolons between them. Each is
        an estimator, a name from `paper_learners`, or a call such as ``"SVC(C=10)"`` or
        ``"make_pipeline(StandardScaler(), SVC())"``. Give a class from outside scikit-learn with
        its module, which is then imported: ``"my_module.MyClassifier()"``.

    Examples
    --------
    >>> make_learners("KNN 3; SVC(C=10)")
    {'KNN 3': KNeighborsClassifier(n_neighbors=3), 'SVC(C=10)': SVC(C=10)}
    """
    if isinstance(learners, str):
        learners = [part.strip() for part in learners.split(";") if part.strip()]
    if not isinstance(learners, Mapping):
        learners = learners if isinstance(learners, list | tuple) else [learners]
        learners = {" ".join(str(learner).split()): learner for learner in learners}
    if not learners:
        raise ValueError("learners is empty. Name at least one, such as 'KNN 11'.")
    return {str(name): _learner(learner) for name, learner in learners.items()}


def _objects(learner: Any) -> list[Any]:
    """The parts of a learner, without plain values and their types, such as a ``dtype``."""
    return [
        part
        for part, _ in parts(learner)
        if not issubclass(part if isinstance(part, type) else type(part), _PLAIN)
    ]


def is_deterministic(learner: Any) -> bool:
    """Say whether a learner and all its parts are known to use no randomness."""
    return all(
        type(part).__module__.startswith("sklearn.")
        and _SAFE_WHEN.get(type(part).__name__, lambda model: False)(part)
        for part in _objects(learner)
    )


def is_stock(learner: Any) -> bool:
    """Say whether a learner is all scikit-learn's code, so that its parameters say what it does."""
    # Frozen models and scorers are scikit-learn's, but may hold anything.
    return all(
        re.match(r"sklearn\.(?!frozen|metrics\._scorer)", str(getattr(part, "__module__", "")))
        for part in _objects(learner)
    )
