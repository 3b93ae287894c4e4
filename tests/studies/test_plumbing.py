import joblib
import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import equalized_odds_difference
from scipy.special import expit

from nextsample import datasets, studies


def table(groups, y):
    X = pd.DataFrame({"x": range(len(y))})
    return datasets.Dataset("t", X, pd.Series(y), pd.Series(groups, dtype="category"))


@pytest.mark.parametrize("seed", range(5))
def test_the_widest_gap_is_fairlearns(seed):
    rng = np.random.default_rng(seed)
    data = table(rng.choice(list("abcd"), 300), rng.integers(2, size=300))
    decisions = rng.integers(2, size=300)
    rates = studies.rates_by_group(data, decisions, "equalized_odds")
    expected = equalized_odds_difference(
        data.y, decisions, sensitive_features=data.sensitive_features
    )
    assert studies.widest_gap(rates) == pytest.approx(expected)


def test_a_group_with_nobody_to_count_is_named_and_not_compared():
    data = table(list("aabbc"), [1, 1, 1, 1, 0])
    rates = studies.rates_by_group(data, [1, 1, 0, 1, 1], "true_positive_rate")
    assert studies.widest_pair(rates) == "b (1 of 2) and a (2 of 2)"
    assert "no held-out truly positive people in c" in studies.scarcest(rates)
    with pytest.raises(ValueError, match="Fewer than two groups"):
        studies.widest_gap(studies.rates_by_group(data, data.y, "false_positive_rate"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("LinearRegression()", "not a classifier"),
        ("make_pipeline(StandardScaler(), SVC(C=-1))", "'C' parameter"),
        ("OutputCodeClassifier(SVC())", "gives no scores"),
    ],
)
def test_a_learner_is_refused_before_any_fit(text, message):
    with pytest.raises(ValueError, match=message):
        studies.named_learners(text, needs_scores=True)


def test_only_a_learner_without_a_seed_is_given_one():
    learners = studies.named_learners("SVC(); SVC(random_state=1)", 7)
    seeds = {name: learner.random_state for name, learner in learners.items()}
    assert seeds == {"SVC": 7, "SVC(random_state=1)": 1}


def test_the_encoder_takes_blanks_new_words_and_further_columns():
    X = pd.DataFrame({"pay": [1.0, np.nan, 3.0], "town": pd.Categorical(["a", None, "b"])})
    later = pd.DataFrame({"id": [1], "town": ["new"], "pay": [np.nan]})
    assert studies.encoder(X).fit(X).transform(later).tolist() == [[0, 0, 0, 0]]


def test_a_saved_model_is_never_replaced(tmp_path):
    path = str(tmp_path / "model.joblib")
    studies.save_model("first", path)
    with pytest.raises((ValueError, OSError), match="exists"):
        studies.save_model("second", path)
    assert joblib.load(path) == "first"


@pytest.mark.parametrize("text", ["LogisticRegression()", "LinearSVC()"])
def test_a_cost_ratio_moves_the_threshold_with_or_without_probabilities(text):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(8000, 1))
    y = (rng.random(8000) < expit(x[:, 0] - 3)).astype(int)
    (learner,) = studies.named_learners(text).values()
    assert studies.at_cost(learner, 1) is learner
    decisions = studies.at_cost(learner, 9).fit(x, y).predict(x)
    assert np.mean(decisions == (expit(x[:, 0] - 3) > 0.1)) > 0.95


def test_scores_are_not_calibrated_on_a_handful_of_people():
    y = pd.Series([0] * 500 + [1] * 5)
    studies.check_calibration(studies.named_learners("LogisticRegression()"), y, 9)
    studies.check_calibration(studies.named_learners("LinearSVC()"), y, 1)
    with pytest.raises(ValueError, match=r"LinearSVC gives only scores.*one has 5"):
        studies.check_calibration(studies.named_learners("LinearSVC()"), y, 9)


def test_the_size_advised_for_a_rare_class_is_the_least_that_is_accepted():
    y = pd.Series([0] * 990 + [1] * 10)
    with pytest.raises(ValueError, match="train_size of at least 666,"):
        studies.check_classes(y, 665, 40)
    studies.check_classes(y, 666, 40)


def test_merged_groups_count_as_one_whatever_their_spelling():
    data = table(["North", "South", "West", "7"], [0, 1, 0, 1])
    groups = studies.merged(data, ["west ", 7]).sensitive_features
    assert groups.tolist() == ["North", "South", "West + 7", "West + 7"]
    assert studies.merged(data, []) is data


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a", "x"], "names 'x', but the groups are 'a', 'b', 'c'"),
        (["a", "A"], "at least two groups"),
        (["a", "b", "c"], "leave one to compare"),
    ],
)
def test_a_merger_that_cannot_be_made_is_refused(names, message):
    with pytest.raises(ValueError, match=message):
        studies.merged(table(list("abc"), [0, 1, 0]), names)


def test_every_learner_that_cannot_learn_is_named_before_the_long_run(capsys):
    X, y = np.arange(200.0).reshape(100, 2) - 50, np.arange(100) % 2
    learners = studies.named_learners("Naive Bayes; KNN 51; MultinomialNB()")
    sizes = {"train_size": 20, "n_train_sets": 5, "random_state": 0}
    with pytest.raises(ValueError, match=r"^KNN 51 failed on 20 .* MultinomialNB failed on 20 "):
        studies.retrain_all(learners, X, y, X[:3], **sizes)
    assert not capsys.readouterr().err
