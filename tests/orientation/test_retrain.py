"""The refit loop: what it returns, how it seeds, and what it refuses."""

import re
import sys
import time
import warnings
from collections import Counter
from itertools import permutations

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import chisquare
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from nextsample import Retrains, retrain
from nextsample.orientation import make_learners, paper_learners
from nextsample.orientation._learners import is_deterministic
from nextsample.refitting import draw_train_sets, reseeded

SMALL = {"train_size": 40, "n_train_sets": 6, "random_state": 0}


class GlobalGuesser(ClassifierMixin, BaseEstimator):
    """Random, though it has no random_state."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.random.choice(self.classes_, len(X))  # noqa: NPY002


class GroupChecker(ClassifierMixin, BaseEstimator):
    """Predicts 1 only if each row came with its own group."""

    def fit(self, X, y, sensitive_features):
        self.matched_ = np.array_equal(np.asarray(X)[:, 0] > 0, sensitive_features == "high")
        return self

    def predict(self, X):
        return np.full(len(X), int(self.matched_))


def test_predictions_are_those_of_a_plain_loop_in_the_users_labels(problem):
    X, y, holdout = problem
    y = np.array(["bad", "good"])[y]
    run = retrain(LogisticRegression(), X, y, holdout, n_repeats=3, probabilities=True, **SMALL)
    assert run.predictions.shape == (6, 3, 8)
    assert run.train_indices.shape == (6, 40)
    for i, rows in enumerate(run.train_indices):
        model = LogisticRegression().fit(X[rows], y[rows])
        assert (run.predictions[i] == model.predict(holdout)).all()
        assert np.allclose(run.probabilities[i], model.predict_proba(holdout))


def test_a_class_missing_from_a_training_set_gets_probability_zero(problem):
    X, y, holdout = problem
    y = np.r_[0, y[1:] + 1]
    run = retrain(DummyClassifier(), X, y, holdout, probabilities=True, **SMALL)
    shares = [np.bincount(y[rows], minlength=3) / 40 for rows in run.train_indices]
    assert np.allclose(run.probabilities[:, 0, 0], shares)
    assert (run.probabilities[..., 0] == 0).any()


@pytest.mark.parametrize(
    "learner",
    [
        make_pipeline(StandardScaler(), RandomForestClassifier(2, random_state=1)),
        GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 9]}, cv=KFold(2, shuffle=True)),
        make_pipeline(FunctionTransformer(lambda X: X + np.random.randn(*X.shape)), SVC()),  # noqa: NPY002
    ],
    ids=["nested seed", "splitter", "global generator"],
)
def test_repeats_differ_but_the_run_does_not_depend_on_n_jobs(problem, learner):
    before = repr(learner)
    alone = retrain(learner, *problem, n_repeats=3, **SMALL)
    assert (alone.predictions != alone.predictions[:, :1]).any()
    for backend in ("loky", "threading"):
        with joblib.parallel_config(backend):
            shared = retrain(learner, *problem, n_repeats=3, n_jobs=2, **SMALL)
        assert np.array_equal(alone.predictions, shared.predictions)
    assert repr(learner) == before


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_run(problem, tmp_path):
    distributed = pytest.importorskip("distributed")
    forest = RandomForestClassifier(3)
    expected = retrain(forest, *problem, n_repeats=2, **SMALL)
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config("dask"),
    ):
        run = retrain(forest, *problem, n_repeats=2, n_jobs=-1, path=tmp_path / "run", **SMALL)
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed.values()) > 0
    assert np.array_equal(run.predictions, expected.predictions)
    assert np.array_equal(Retrains.load(tmp_path / "run").predictions, expected.predictions)


def test_a_larger_run_begins_with_the_smaller(problem):
    small = retrain(ExtraTreeClassifier(), *problem, n_repeats=2, **SMALL)
    large = retrain(ExtraTreeClassifier(), *problem, n_repeats=3, **SMALL | {"n_train_sets": 9})
    assert np.array_equal(large.predictions[:6, :2], small.predictions)


def test_the_callers_data_and_global_generator_are_untouched(problem):
    X, y, holdout = problem
    kept, state = holdout.copy(), np.random.get_state()[1].copy()  # noqa: NPY002
    retrain(make_pipeline(StandardScaler(copy=False), GlobalGuesser()), X, y, holdout, **SMALL)
    assert np.array_equal(holdout, kept)
    assert np.array_equal(np.random.get_state()[1], state)  # noqa: NPY002


@given(st.integers(2, 300), st.floats(0, 1), st.integers(0, 2**40))
def test_training_sets_are_distinct_rows_of_the_pool(pool_size, share, seed):
    size = max(round(share * pool_size), 1)
    for rows in draw_train_sets(seed, pool_size, size, 3):
        assert len(set(rows) & set(range(pool_size))) == size


@pytest.mark.parametrize(("pool_size", "size"), [(6, 3), (5, 3)])
def test_every_ordered_training_set_is_equally_likely(pool_size, size):
    counts = Counter(map(tuple, draw_train_sets(0, pool_size, size, 12_000).tolist()))
    assert chisquare([counts[rows] for rows in permutations(range(pool_size), size)]).pvalue > 1e-3


def test_seeding_is_what_saved_runs_were_made_with():
    assert draw_train_sets(7, 6, 4, 2).tolist() == [[1, 5, 2, 4], [2, 0, 3, 4]]
    assert reseeded(DecisionTreeClassifier(), 7, 1, 2).random_state == 565112596


def test_only_certainly_deterministic_learners_are_fitted_once(problem, monkeypatch):
    calls, fit = [], SVC.fit
    monkeypatch.setattr(SVC, "fit", lambda *arguments: calls.append(1) or fit(*arguments))
    assert retrain(SVC(), *problem, n_repeats=5, **SMALL).deterministic
    assert len(calls) == 6
    unknown_step = make_pipeline(FunctionTransformer(np.tanh), SVC())
    assert not retrain(unknown_step, *problem, n_repeats=5, **SMALL).deterministic
    assert len(calls) == 6 + 30


@pytest.mark.parametrize(
    "learner",
    [
        DecisionTreeClassifier(random_state=0),
        DummyClassifier(strategy="uniform"),
        KNeighborsClassifier(weights=lambda distances: distances),
        LinearSVC(),
        LogisticRegression(solver="saga"),
        make_pipeline(PCA(2), GaussianNB()),
        type("GaussianNB", (GaussianNB,), {"__module__": "mine"})(),
    ],
)
def test_learners_that_may_be_random_are_not_called_deterministic(learner):
    assert not is_deterministic(learner)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_papers_deterministic_learners_ignore_their_seed(problem):
    X, y, _ = problem
    chosen = [learner for learner in paper_learners().values() if is_deterministic(learner)]
    assert len(chosen) == 9
    for learner in chosen:
        first, second = (reseeded(learner, seed, 0, 0).fit(X[:80], y[:80]) for seed in (0, 1))
        assert np.array_equal(first.predict(X), second.predict(X))


def test_frames_with_categories_are_matched_by_index(problem):
    X, y, _ = problem
    table = pd.DataFrame({"size": X[:, 0], "kind": pd.Categorical(np.where(X[:, 1] > 0, "p", "q"))})
    text = make_column_selector(dtype_include="category")
    encode = make_column_transformer((OneHotEncoder(), text), remainder="passthrough")
    learner = make_pipeline(encode, LogisticRegression())
    run = retrain(learner, table, pd.Series(y)[::-1], table[:50], **SMALL)
    rows = run.train_indices[2]
    assert run.deterministic
    assert (
        run.predictions[2] == clone(learner).fit(table.iloc[rows], y[rows]).predict(table[:50])
    ).all()


def test_sparse_rows_lists_and_text_are_accepted(problem):
    X, y, holdout = problem
    dense = retrain(KNeighborsClassifier(), X.tolist(), y.tolist(), holdout.tolist(), **SMALL)
    thin = retrain(
        KNeighborsClassifier(), sparse.coo_array(X), y, sparse.csr_array(holdout), **SMALL
    )
    assert np.array_equal(dense.predictions, thin.predictions)
    reader = make_pipeline(CountVectorizer(), MultinomialNB())
    run = retrain(
        reader, ["good day", "bad day"] * 80, [True, False] * 80, ["good", "bad"], **SMALL
    )
    assert run.predictions.tolist() == [[[True, False]]] * 6


@pytest.mark.parametrize("learner", [GroupChecker(), make_pipeline("passthrough", GroupChecker())])
def test_groups_reach_a_learner_that_takes_them(problem, learner):
    groups = pd.Series(np.where(problem[0][:, 0] > 0, "high", "low"), dtype="category")
    assert retrain(learner, *problem, sensitive_features=groups, **SMALL).predictions.all()


@pytest.mark.parametrize("learner", [SVC(), GridSearchCV(SVC(), {"C": [1]}, cv=2)])
def test_groups_are_kept_from_a_learner_that_does_not(problem, learner):
    run = retrain(learner, *problem, sensitive_features=problem[1], **SMALL)
    assert np.array_equal(run.predictions, retrain(learner, *problem, **SMALL).predictions)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_convergence_warnings_are_counted_and_reported_once(problem, n_jobs):
    with pytest.warns(ConvergenceWarning, match="12 of 12 fits of LogisticRegression") as caught:
        learner = LogisticRegression(solver="saga", max_iter=1)
        run = retrain(learner, *problem, n_repeats=2, n_jobs=n_jobs, **SMALL)
    assert len(caught) == 1
    assert run.unconverged.sum() == 12


def test_other_warnings_are_passed_on_once(problem):
    step = FunctionTransformer(lambda X: warnings.warn("odd", FutureWarning, stacklevel=1) or X)
    with pytest.warns(FutureWarning, match="odd") as caught:
        retrain(make_pipeline(step, SVC()), *problem, **SMALL)
    assert len(caught) == 1


def test_a_backend_that_cannot_stream_says_so(problem):
    with (
        joblib.parallel_config("multiprocessing"),
        pytest.raises(ValueError, match="Use joblib's default backend, loky"),
    ):
        retrain(SVC(), *problem, n_jobs=2, **SMALL)


def test_progress_counts_fits_and_writes_little_to_a_log(problem, capsys, monkeypatch):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    slow = make_pipeline(FunctionTransformer(lambda X: time.sleep(0.02) or X), SVC())
    retrain(slow, *problem, n_repeats=2, progress=True, **SMALL)
    assert re.findall(r"(\d+)/12", capsys.readouterr().err) == ["0", "12"]
    retrain(ExtraTreeClassifier(), *problem, **SMALL)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"train_size": 201}, "has 200 rows, too few"),
        ({"train_size": 200}, "too few for different training sets.*replace=True"),
        ({"train_size": 200, "replace": False}, "too few for different training sets"),
        ({"train_size": 199}, "would overlap.*Lower train_size to 50.*replace=False"),
        ({"y": ["no", "yes", "Yes", "no"] * 50}, "'Yes', 'yes' in y"),
        ({"train_size": 0.1}, "not a share.*pass 20"),
        ({"n_train_sets": 0}, "n_train_sets must be a whole number"),
        ({"n_repeats": 1.5}, "n_repeats must be a whole number"),
        ({"random_state": -1}, "random_state"),
        ({"y": np.zeros(200)}, "only one class"),
        ({"y": np.arange(200) == 0}, "training sets hold only one class.*Raise train_size"),
        ({"y": np.linspace(0, 1, 200)}, "Turn them into classes"),
        ({"y": [0, 1]}, "Lengths differ"),
        ({"y": [None] + [0, 1] * 99 + [1]}, "y is missing"),
        ({"sensitive_features": ["a"]}, "Lengths differ"),
        ({"X_holdout": np.zeros(5)}, "same columns"),
        ({"X_holdout": np.zeros((0, 5))}, "X_holdout has no rows"),
        ({"estimator": SVC}, r"such as SVC\(\)"),
        ({"estimator": "forest"}, "must be a scikit-learn classifier"),
        ({"probabilities": True}, "SVC has no predict_proba"),
    ],
)
def test_bad_arguments_are_explained(problem, change, message):
    arguments = dict(zip(["X", "y", "X_holdout"], problem, strict=True)) | {"estimator": SVC()}
    with pytest.raises(ValueError, match=message):
        retrain(**arguments | SMALL | change)


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (KNeighborsClassifier(41), "KNeighborsClassifier failed on training set 0.*n_neighbors"),
        (LinearRegression(), "not a classifier"),
        (GroupChecker(), "sensitive_features"),
    ],
)
def test_a_failing_learner_is_named_with_its_reason(problem, learner, message):
    with pytest.raises(RuntimeError, match=message):
        retrain(learner, *problem, **SMALL)


def test_learners_can_be_given_as_text():
    text = "Forest 5; make_pipeline(StandardScaler(), SVC(C=2)); sklearn.svm.SVC(kernel='poly')"
    forest, pipeline, machine = make_learners(text).values()
    assert (forest.n_estimators, pipeline[-1].C, machine.kernel) == (5, 2, "poly")
    assert make_learners({"mine": machine}) == {"mine": machine}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("KNN11", "Did you mean 'KNN 11'"),
        ("RandomForest()", "Did you mean .RandomForest"),
        ("SVC(C=", "Cannot make a learner"),
        ("math.sqrt(4)", "not an estimator class"),
        ("", "learners is empty"),
    ],
)
def test_bad_learner_text_is_explained(text, message):
    with pytest.raises(ValueError, match=message):
        make_learners(text)
