"""The logistic model on other people's labels and columns."""

import tracemalloc
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from nextsample import FairLogisticRegression, penalty_path
from nextsample.datasets import LendingPopulation
from nextsample.fairness.logistic import _design

PEOPLE = LendingPopulation(0.3).sample(900, random_state=0)
X, Y, GROUPS = PEOPLE.X, PEOPLE.y.to_numpy(), PEOPLE.sensitive_features
WORDS = np.array(["denied", "approved"])[Y]
RATES = {"criterion": "true_positive_rate"}


def fit(X=X, y=Y, **settings):
    return FairLogisticRegression(20, **settings).fit(X, y, GROUPS)


def test_the_named_label_is_the_positive_one_and_classes_stay_sorted():
    named, numbered = fit(y=WORDS, pos_label="approved", **RATES), fit(**RATES)
    assert (named.classes_.tolist(), named.pos_label_) == (["approved", "denied"], "approved")
    assert named.cell_means_.equals(numbered.cell_means_)
    assert named.predict_proba(X)[:, 0] == pytest.approx(numbered.predict_proba(X)[:, 1])
    assert np.array_equal(named.predict(X) == "approved", numbered.predict(X))
    (walked,) = penalty_path(
        X, WORDS, sensitive_features=GROUPS, penalty_weights=[20], pos_label="approved", **RATES
    )
    assert walked.coef_ == pytest.approx(named.coef_)


def test_the_positive_label_is_asked_for_only_where_it_matters():
    with pytest.raises(ValueError, match=r"which label is the positive.*pos_label"):
        fit(y=WORDS, **RATES)
    with warnings.catch_warnings(action="error"):
        for criterion in ("loss", "loss_by_label", "selection_rate", "equalized_odds"):
            unasked, named = (fit(y=y, criterion=criterion) for y in (WORDS, Y))
            assert unasked.coef_ == pytest.approx(-named.coef_, abs=1e-5)
        assert fit(y=np.array(["no", "Yes"])[Y], **RATES).pos_label_ == "Yes"
    with pytest.raises(ValueError, match="does not occur"):
        fit(y=WORDS, pos_label="granted")


def test_decimals_are_numbers():
    exact = X.map(lambda value: Decimal(str(value)))
    assert fit(exact).coef_ == pytest.approx(fit().coef_)
    exact.iloc[0, 0] = X.iloc[0, 0]
    assert fit(exact).coef_ == pytest.approx(fit().coef_)


DAYS = pd.date_range("2020-01-01", periods=30).repeat(30)


@pytest.mark.parametrize(
    ("column", "kind"),
    [
        (DAYS.date, "dates"),
        (DAYS.strftime("%d/%m/%Y"), "dates"),
        ([f"A{i}" for i in range(900)], "identifiers"),
        ([f"{i % 30 / 10}" for i in range(900)], "numbers as text"),
        (["?", "$1,200", "$950", "$80.50"] * 225, "numbers as text"),
    ],
)
def test_text_that_is_no_category_is_refused_unless_declared_one(column, kind):
    with pytest.raises(ValueError, match=f"'odd' seems to hold {kind}"):
        fit(X.assign(odd=column))
    declared = _design.Encoding.learn(X.assign(odd=pd.Categorical(column)), np.ones(900))
    assert len(declared.names) == 3 + len(set(column))


def test_a_refused_fit_leaves_the_model_as_it_was():
    model = fit()
    with pytest.raises(ValueError, match="NaN"):
        model.fit(X.assign(more=np.inf), Y, GROUPS)
    assert np.array_equal(model.predict(X), fit().predict(X))


@pytest.mark.parametrize("kind", [float, "Float64", object])
def test_a_blank_number_counts_as_the_median_of_the_training_rows(kind):
    gaps = X.assign(income=X.income.mask(X.index % 7 == 0))
    filled = gaps.fillna({"income": gaps.income.median()})
    model = fit(gaps.astype({"income": kind}))
    assert model.coef_ == pytest.approx(fit(filled).coef_)
    richer = gaps.assign(income=gaps.income + 100).astype({"income": kind})
    assert model.decision_function(richer)[::7] == pytest.approx(
        model.decision_function(filled)[::7]
    )


def test_weights_are_repeated_rows():
    table = X.assign(band=np.where(X.iloc[:, 0] > 0, "high", "low"))
    weights = np.random.default_rng(0).integers(3, size=900) * np.where(table.band == "low", 4, 1)
    rows = np.arange(900).repeat(weights)
    weighted, repeated = (FairLogisticRegression(20, ridge=0.1, **RATES) for _ in range(2))
    weighted.fit(table, Y, GROUPS, sample_weight=weights)
    repeated.fit(table.iloc[rows], Y[rows], GROUPS.iloc[rows])
    assert weighted.coef_ == pytest.approx(repeated.coef_)


def test_an_array_has_no_index_to_disagree_with():
    shuffled = PEOPLE.y.sample(frac=1, random_state=0)
    model = FairLogisticRegression(0).fit(X.loc[shuffled.index].to_numpy(), shuffled)
    assert model.coef_ == pytest.approx(FairLogisticRegression(0).fit(X, Y).coef_, abs=1e-3)


def test_a_sparse_fit_is_the_dense_one(monkeypatch):
    table = np.c_[X.clip(lower=0), np.zeros(900), np.full(900, 0.1)]
    dense = fit(table)
    monkeypatch.setattr(_design, "_LARGEST_DENSE_COPY", 0)
    thin = sparse.csr_array(table)
    assert fit(thin).predict_proba(thin) == pytest.approx(dense.predict_proba(table), abs=1e-4)


def test_a_wide_sparse_matrix_is_refused_without_being_made_dense():
    rows = np.arange(20_000)
    table = sparse.csr_array((np.ones(20_000), (rows, rows % 5000)))
    tracemalloc.start()
    with pytest.raises(ValueError, match="5,000 sparse columns"):
        FairLogisticRegression(0).fit(table, rows % 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
