"""`certify` as a user meets it, on populations whose true rates are known."""

import pickle
import warnings
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

from nextsample import certify, datasets, group_rates
from nextsample.fairness.limits import gap_limit

POPULATION = datasets.LendingPopulation()
LARGE = POPULATION.sample(24_000, random_state=0)


def attempt(data, **settings):
    settings = {"sensitive_features": data.sensitive_features, "random_state": 0} | settings
    with warnings.catch_warnings(action="error"):
        return certify(data.X, data.y, **settings)


def words(result):
    return " ".join(str(result).split())


@pytest.fixture(scope="module")
def certified():
    return attempt(LARGE)


@pytest.mark.parametrize(
    "criterion",
    [
        "selection_rate",
        "true_positive_rate",
        "false_negative_rate",
        "false_positive_rate",
        "equalized_odds",
    ],
)
def test_each_criterion_against_the_truth_and_a_recount(criterion):
    result = attempt(LARGE, criterion=criterion, tolerance=0.1)
    rates = POPULATION.true_rates(result.model.coef_, result.model.intercept_)
    both = ["true_positive_rate", "false_positive_rate"]
    compared = rates[both if criterion == "equalized_odds" else [criterion]].to_numpy()
    assert result.interval.low <= np.ptp(compared, axis=0).max() <= result.interval.high <= 0.1

    held = LARGE.take(result.held_out)
    decisions = result.model.predict(held.X)
    table = group_rates(
        held.y, decisions, sensitive_features=held.sensitive_features, criterion=criterion
    )
    counts, totals = (table[name].to_numpy().reshape(2, -1) for name in ("count", "total"))
    assert result.gap == pytest.approx(np.ptp(counts / totals, axis=0).max())
    shared = 0.05 / len(result.candidates)
    assert result.interval.high == pytest.approx(gap_limit(counts, totals, shared))
    assert list(result.cells["held_out"]) == list(table["total"])
    assert result.accuracy == np.mean(decisions == held.y) > result.majority_accuracy + 0.1
    assert result.accuracy == result.candidates.query("passed")["accuracy"].max()


def test_the_held_out_half_has_no_say_in_the_candidates(certified):
    other = POPULATION.sample(len(LARGE), random_state=1)
    held = certified.held_out
    result = certify(
        np.where(held[:, None], other.X, LARGE.X),
        np.where(held, other.y, LARGE.y),
        sensitive_features=np.where(held, other.sensitive_features, LARGE.sensitive_features),
        random_state=0,
    )
    trained = ["penalty_weight", "training_gap"]
    pd.testing.assert_frame_equal(result.candidates[trained], certified.candidates[trained])
    assert not result.candidates["gap"].equals(certified.candidates["gap"])


@pytest.mark.parametrize("cost_ratio", [1, 2])
def test_blank_numbers_are_filled_by_the_model_that_is_certified(cost_ratio):
    gaps = LARGE.X.assign(savings=LARGE.X.savings.mask(LARGE.X.index % 9 == 0))
    result = attempt(replace(LARGE, X=gaps), tolerance=0.1, cost_ratio=cost_ratio)
    assert result.outcome == "certified"
    accuracy = np.mean(result.model.predict(gaps) == LARGE.y)
    assert accuracy == pytest.approx(result.accuracy, abs=0.01)
    moved = gaps.assign(savings=gaps.savings + 5 * result.held_out)
    other = attempt(replace(LARGE, X=moved), tolerance=0.1, cost_ratio=cost_ratio)
    assert other.candidates["training_gap"][0] == result.candidates["training_gap"][0]


def test_the_model_is_the_estimator_that_its_parameters_describe(certified):
    training = LARGE.take(~certified.held_out)
    again = clone(certified.model).fit(training.X, training.y, training.sensitive_features)
    restored = pickle.loads(pickle.dumps(certified)).model
    assert np.mean(again.predict(LARGE.X) == restored.predict(LARGE.X)) > 0.99


def test_the_report_has_the_interval_the_cost_and_the_assumptions(certified):
    text = words(certified)
    printed = float(text.split("true gap is at most ")[1][:4]) / 100
    assert certified.interval.high <= printed < certified.interval.high + 0.0001
    assert text.startswith("Certified: majority and minority (by group) are within 5 points")
    for part in (f"{certified.unconstrained_accuracy:.1%} with no constraint", "one attempt"):
        assert part in text
    assert max(map(len, str(certified).splitlines())) <= 80


def test_four_groups_in_a_finite_population():
    """Rows drawn with replacement from a table make that table the population."""
    band = np.where(LARGE.X["savings"] > 0, "saver", "other")
    groups = pd.DataFrame({"group": LARGE.sensitive_features, "band": band})
    rows = np.random.default_rng(1).integers(len(LARGE), size=40_000)
    result = attempt(LARGE.take(rows), sensitive_features=groups.iloc[rows], tolerance=0.1)
    true_rates = groups.assign(yes=result.model.predict(LARGE.X)).groupby(["group", "band"]).mean()
    assert "minority / saver" in result.cells.index
    assert np.ptp(true_rates.to_numpy()) <= result.interval.high <= 0.1


def test_no_penalty_is_paid_where_none_is_needed():
    result = attempt(LARGE, sensitive_features=np.arange(len(LARGE)) % 3, tolerance=0.1)
    assert result.model.penalty_weight == 0
    assert "Who paid" not in words(result) and "Worse" not in words(result)


def test_german_credit_is_too_small_and_says_where():
    result = attempt(datasets.load_german_credit(), criterion="equalized_odds")
    assert (result.model, result.interval, result.gap, result.accuracy) == (None,) * 4
    assert result.outcome == "too_few_people"
    assert result.cells["more_people"].idxmax() == ("Female", 0)
    assert "too few people in Female with label 0," in words(result)


def test_only_the_small_cell_is_named():
    result = attempt(POPULATION.sample_cells([6000, 14_000, 40, 60], random_state=0))
    assert list(result.cells["more_people"] > 0) == [False, True]
    assert "too few people in minority," in words(result)
    assert "majority no more 20,000" in words(result)


@pytest.mark.parametrize("signal", ["none", "one person in a hundred", "the group"])
def test_a_constant_or_nearly_constant_model_is_never_a_success(signal):
    rng = np.random.default_rng(0)
    groups, rare = rng.random(20_000) < 0.4, rng.random(20_000) < 0.01
    y = groups if signal == "the group" else rare | (rng.random(20_000) < 0.25)
    feature = {"none": rng.normal(size=20_000), "the group": groups}.get(signal, rare)
    result = certify(1.0 * feature[:, None], y, sensitive_features=groups, random_state=0)
    assert result.model is None
    assert result.outcome == ("gap_too_large" if signal == "the group" else "no_useful_model")


@pytest.mark.parametrize("counts", [[300, 700, 50, 0], [300, 700, 50, 1], [1, 1, 0, 1]])
def test_a_cell_with_nobody_to_spare_is_a_refusal_not_an_error(counts):
    result = attempt(POPULATION.sample_cells(counts, random_state=0), criterion="equalized_odds")
    assert result.outcome == "too_few_people"
    assert result.cells["people"]["minority", 1] == counts[3]
    assert "minority with label 1" in words(result)


def test_an_identifier_as_the_group_gives_a_short_report():
    result = attempt(LARGE.take(slice(500)), sensitive_features=np.arange(500))
    assert "(470 more rows)" in words(result)


def test_kinds_of_input_give_one_result(certified):
    X, y, groups = LARGE.X, LARGE.y, LARGE.sensitive_features
    for table, labels, people in [
        (X.to_numpy().tolist(), np.where(y, "yes", "no"), list(groups)),
        (sparse.csr_array(X.to_numpy()), 2 * y - 1, groups),
        (pa.table(dict(X.items())), y.set_axis(y.index[::-1]), list(groups)),
        (X, y[::-1], groups.sample(frac=1, random_state=0)),
    ]:
        seed = np.random.default_rng(0)
        result = certify(table, labels, sensitive_features=people, random_state=seed)
        assert result.interval == certified.interval
        assert result.pos_label == max(labels)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"criterion": "precision"}, "cells depend on the model"),
        ({"criterion": "equalised_odds"}, "Did you mean 'equalized_odds'"),
        ({"tolerance": 5}, "tolerance must be"),
        ({"tolerance": 0}, "tolerance must be"),
        ({"confidence_level": 95}, "confidence_level must be"),
        ({"confidence_level": 0.5}, "no better than a coin"),
        ({"person": [1, 2, 3, 4, 5, None]}, "person is missing"),
        ({"person": "customer"}, "person must hold one value for each"),
        ({"sensitive_features": ["a"] * 6}, "at least 2 groups"),
        ({"sensitive_features": [*"ababa", None]}, "missing"),
        ({"sensitive_features": None}, "one value for each person"),
        ({"y": [0, 1]}, "Lengths differ"),
        ({"y": [0, 1, 2] * 2}, "Expected two labels in y"),
        ({"y": [1] * 6}, "one class"),
        ({"X": [["a"]] * 6}, "Pass a DataFrame"),
        ({"X": np.arange(6)}, "a column a feature"),
        ({"X": pd.DataFrame({"job": [*"ababa", None]})}, "'job' of X is missing in 1 of 6"),
    ],
)
def test_bad_input_names_the_cause(change, message):
    arguments = {"X": np.eye(6), "y": [0, 1] * 3, "sensitive_features": list("aaabbb")}
    with pytest.raises(ValueError, match=message):
        certify(**arguments | change)


def test_many_random_groups_are_too_small_and_not_too_different():
    groups = np.random.default_rng(0).integers(200, size=10_000)
    assert attempt(LARGE.take(slice(10_000)), sensitive_features=groups).outcome == "too_few_people"


def test_a_refusal_gives_the_size_of_the_whole_fresh_sample():
    result = attempt(POPULATION.sample_cells([6000, 14_000, 40, 60], random_state=0))
    majority, minority = result.cells["fresh_people"]
    assert majority == 20_000
    assert minority == 100 + result.cells.loc["minority", "more_people"]
    assert result.fresh_rows == pytest.approx(20_100 * minority / 100, abs=1)


@pytest.mark.parametrize("estimator", [None, GaussianNB()])
def test_the_rate_is_that_of_the_label_called_positive(estimator):
    labels = np.where(LARGE.y, "approved", "denied")
    settings = {"criterion": "true_positive_rate", "estimator": estimator, "random_state": 0}
    settings["sensitive_features"] = LARGE.sensitive_features
    result = certify(LARGE.X, labels, pos_label="approved", **settings)
    counted = LARGE.take(result.held_out & (labels == "approved"))
    approved = pd.Series(result.model.predict(counted.X) == "approved")
    rates = approved.groupby(np.asarray(counted.sensitive_features)).mean()
    assert result.gap == pytest.approx(np.ptp(rates))


@pytest.mark.parametrize(
    ("settings", "matters"),
    [
        ({"criterion": "true_positive_rate"}, True),
        ({"criterion": "false_positive_rate"}, True),
        ({"criterion": "false_negative_rate"}, True),
        ({"cost_ratio": 2}, True),
        ({"criterion": "selection_rate"}, False),
        ({"criterion": "equalized_odds"}, False),
    ],
)
def test_the_positive_label_is_asked_for_only_where_it_matters(settings, matters):
    data = replace(LARGE, y=LARGE.y.map({1: "approved", 0: "denied"})).take(slice(6000))
    if matters:
        with pytest.raises(ValueError, match="Name it with pos_label"):
            attempt(data, **settings)
        return
    unnamed, named = (attempt(data, **settings, pos_label=p) for p in (None, "approved"))
    assert unnamed.outcome == named.outcome
    assert list(unnamed.candidates["gap"]) == pytest.approx(list(named.candidates["gap"]), abs=1e-3)


def test_a_declared_group_with_no_rows_gets_no_certificate(certified):
    groups = LARGE.sensitive_features
    result = attempt(LARGE, sensitive_features=groups.cat.add_categories("third"))
    assert (result.outcome, result.cells["people"]["third"]) == ("too_few_people", 0)
    assert "too few people in third" in words(result) and "remove that category" in words(result)
    nobody_unknown = attempt(LARGE, sensitive_features=groups.cat.add_categories("Unknown"))
    assert nobody_unknown.gap == certified.gap


def test_who_paid_against_a_recount(certified):
    train, held = LARGE.take(~certified.held_out), LARGE.take(certified.held_out)
    plain = clone(certified.model).set_params(penalty_weight=0).fit(train.X, train.y)
    for metric, changes in certified.changes.groupby("metric"):
        for when, model in [("before", plain), ("after", certified.model)]:
            given = {"sensitive_features": held.sensitive_features, "criterion": metric}
            rates = group_rates(held.y, model.predict(held.X), **given)["rate"]
            assert list(changes[when]) == pytest.approx(list(rates), abs=1e-3)
        before, after = np.ptp(changes[["before", "after"]].to_numpy(), axis=0)
        named = f"({metric.replace('_', ' ')}) widens from {100 * before:.1f}" in words(certified)
        assert named == (after - before >= 0.01)
    assert "Worse:" in words(certified)
    moved = certified.changes.loc["selection_rate", "minority"]
    assert f"from {moved['before']:.1%} to {moved['after']:.1%} for minority" in words(certified)


def test_decimals_are_numbers(certified):
    result = certify(
        LARGE.X.map(Decimal), LARGE.y, sensitive_features=LARGE.sensitive_features, random_state=0
    )
    assert result.accuracy == certified.accuracy


def test_numbers_held_as_text_are_not_taken_for_categories():
    table = LARGE.X.assign(savings=LARGE.X["savings"].round(1).astype(str))
    with pytest.raises(ValueError, match="'savings'"):
        attempt(replace(LARGE, X=table))
