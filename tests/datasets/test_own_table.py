"""A reader's untidy table as a dataset for a chapter."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from nextsample.datasets import load_file

N = 60
TABLE = pd.DataFrame(
    {
        "ref": [f"A-{i}" for i in range(N)],
        "row": np.arange(N),
        "customer_id": np.arange(N) ** 2,
        "applied": pd.date_range("2024-01-01", periods=N // 6).repeat(6),
        "income": [Decimal(i * i) / 4 if i % 10 else None for i in range(N)],
        "debt": np.arange(N) * 37 % 1000,
        "housing": ["own", "rent", None] * (N // 3),
        "region": ["North", "South"] * (N // 2 - 1) + ["West", "West"],
        "sex": ["F", "F", "M", "M"] * (N // 4),
        "repaid": ["yes", "no", "yes"] * (N // 3),
    }
)


def load(tmp_path, table, kind="csv", **options):
    getattr(table, f"to_{kind}")(path := tmp_path / "loans.xlsx", index=False)
    with pytest.warns(UserWarning) as caught:
        data = load_file(path, **{"target": "repaid", "sensitive": "region"} | options)
    assert str(caught[0].message) == f"loans.xlsx: {' '.join(data.notes)}"
    return data


@pytest.mark.parametrize("kind", ["csv", "excel", "parquet"])
def test_features_are_usable_and_every_change_is_said(tmp_path, kind):
    table = TABLE.astype({"income": float}) if kind == "excel" else TABLE
    data = load(tmp_path, table, kind, exclude="sex")
    income = TABLE.income.astype(float)
    assert list(data.X) == ["income", "debt", "housing"]
    assert data.X.income.equals(income)
    assert list(data.X.housing[:3]) == ["own", "rent", "(blank)"]
    assert data.classes == ("no", "yes")
    assert data.notes == (
        "Not features, being identifiers or free text: 'ref', 'row', 'customer_id'.",
        "Not features, being dates or times: 'applied'.",
        "Blank numbers in 'income' are left to be filled after a split.",
        "A blank counts as a category of its own in 'housing'.",
    )


def test_no_row_shapes_the_features_of_another(tmp_path):
    richer = TABLE.assign(income=TABLE.income.mask(TABLE.row >= 20, Decimal(10**4)))
    assert load(tmp_path, richer).X[:20].income.equals(load(tmp_path, TABLE).X[:20].income)


def test_blanks_can_be_kept(tmp_path):
    assert load(tmp_path, TABLE, keep_blanks=True).X.isna().sum().sum() == 26


def test_dropped_rows_stay_aligned_and_a_lost_group_must_be_named(tmp_path):
    table = TABLE.assign(repaid=TABLE.repaid.mask((TABLE.region == "West") | (TABLE.row == 3)))
    table.to_csv(tmp_path / "lost.csv")
    with pytest.raises(ValueError, match=r"No row of 'West'.*leave_out"):
        load_file(tmp_path / "lost.csv", target="repaid", sensitive="region", drop_missing=True)
    with pytest.raises(ValueError, match="'wset' does not occur"):
        load_file(tmp_path / "lost.csv", target="repaid", leave_out={"region": "Wset"})
    data = load(tmp_path, table, drop_missing=True, leave_out={"region": ["west"]})
    kept = table.dropna(subset="repaid")
    assert list(data.X.debt) == list(kept.debt)
    assert list(data.sensitive_features) == list(kept.region)
    assert list(data.y) == list(kept.repaid == "yes")
    assert data.X.index.equals(data.y.index) and data.y.index.equals(data.sensitive_features.index)
    assert "2 of 60 rows were left out" in data.notes[0] and "1 of 58 rows" in data.notes[1]


@pytest.mark.parametrize("columns", [["region", "sex"], "region, sex"])
def test_several_classes_and_columns_of_groups(tmp_path, columns):
    table = TABLE.assign(grade=["band 10", "band 2", "Band 2", "band 1"] * (N // 4))
    data = load(tmp_path, table, target="grade", sensitive=columns, multiclass=True)
    assert [name.lower() for name in data.classes] == ["band 1", "band 2", "band 10"]
    assert list(data.y[:4]) == [2, 1, 1, 0]
    assert list(data.sensitive_features) == list(TABLE.region + " / " + TABLE.sex)


def test_all_problems_come_together(tmp_path):
    table = TABLE.astype({"debt": object})
    table.loc[4, "repaid"], table.loc[[7, 9], "region"], table.loc[20, "debt"] = None, None, "lots"
    table.to_csv(path := tmp_path / "loans.csv", index=False)
    with pytest.raises(ValueError, match="has 4 problems") as caught:
        load_file(path, target="repaid", sensitive="region", exclude=["sx"])
    for problem in [
        "no column 'sx'",
        "'repaid' is missing in 1 of 60 rows, first in row 6",
        "'region' is missing in 2 of 60 rows, first in row 9",
        "Row 22 of column 'debt' holds 'lots'",
    ]:
        assert problem in str(caught.value)
    with pytest.raises(ValueError, match="too many to be classes"):
        load_file(path, target="ref", multiclass=True)


@pytest.mark.parametrize("positive", ["hired", ["Hired", "Offered"]])
def test_a_target_of_several_words_is_split_at_the_positive_ones(tmp_path, positive):
    table = TABLE.assign(repaid=["Hired", "Rejected", "Withdrawn", "Offered"] * (N // 4))
    data, several = load(tmp_path, table, positive_label=positive), isinstance(positive, list)
    assert list(data.y[:4]) == [1, 0, 0, several]
    assert data.classes[1] == ("Hired or Offered" if several else "Hired")
    assert "Rejected or Withdrawn" in data.notes[0] and "counts as negative" in data.notes[0]


def test_a_target_with_one_label_is_refused(tmp_path):
    TABLE.assign(repaid=["x", None] * (N // 2)).to_csv(path := tmp_path / "loans.csv")
    with pytest.raises(ValueError, match=r"one label: 'x'\. If a blank"):
        load_file(path, target="repaid", positive_label="x", drop_missing=True)


@pytest.mark.parametrize("kind", ["excel", "parquet"])
def test_durations_are_numbers_and_times_of_day_are_left_out(tmp_path, kind):
    hours = pd.to_timedelta(np.arange(N) * 7, unit="h")
    table = TABLE[["region", "repaid"]].assign(wait=hours, at=(pd.Timestamp(0) + hours).time)
    data = load(tmp_path, table, kind)
    assert list(data.X) == ["wait"]
    np.testing.assert_allclose(data.X.wait, np.arange(N) * 7 / 24)


@pytest.mark.parametrize(("kind", "cell"), [("excel", "=1+1"), ("parquet", [1, 2])])
def test_an_unreadable_feature_is_named_with_the_way_round_it(tmp_path, kind, cell):
    table = TABLE.astype({"income": float}).assign(a=[cell] * N, b=[cell] * N)
    getattr(table, f"to_{kind}")(path := tmp_path / "loans.xlsx", index=False)
    with pytest.raises(ValueError, match=r"column 'a'.*name that column in exclude"):
        load_file(path, target="repaid")
    assert len(load(tmp_path, table, kind, exclude="a, b")) == N


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["1", "-1", "1", "-1"], [1, 0, 1, 0]),
        (["Y", "no", "yes", "N"], [1, 0, 1, 0]),
        (["yes", "no", "none", "no"], [2, 0, 1, 0]),
        (["pear", "fig", "pear", "fig"], [1, 0, 1, 0]),
    ],
)
def test_a_familiar_pair_of_labels_keeps_its_sides_among_any_classes(tmp_path, labels, expected):
    table = TABLE.assign(grade=labels * (N // 4))
    assert list(load(tmp_path, table, target="grade", multiclass=True).y[:4]) == expected


def sorted_sample(**columns):
    """Noise, from a table that was sorted by its label, so that a row number gives it away."""
    rng = np.random.default_rng(0)
    rows = rng.choice(10_000, 600, replace=False)
    table = pd.DataFrame({"noise": rng.random(600), "repaid": rows >= 5000, "region": rows % 2})
    return table.assign(**{name: make(rows) for name, make in columns.items()})


@pytest.mark.parametrize("name", ["Unnamed: 0", "index", "level_0", "RowNumber", "ssn", "CustID"])
def test_a_saved_index_or_an_identifier_is_left_out(tmp_path, name):
    data = load(tmp_path, sorted_sample(**{name: lambda rows: rows + 10**8 * (name == "ssn")}))
    assert list(data.X) == ["noise"] and repr(name) in data.notes[0]


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("X", lambda rows: rows),
        ("taxpayer", lambda rows: 10**8 + rows * 77_777),
        ("platelet number", lambda rows: rows // 7),
        ("n", lambda rows: np.sort(rows) ** 2 // 10 + np.arange(600)),
        ("weight", lambda rows: [f"{row / 100} kg" for row in rows]),
        ("height", lambda rows: [f"{5 + row % 2}'{row // 2 % 12}\"" for row in rows]),
    ],
)
def test_a_doubtful_column_is_asked_about_and_either_answer_settles_it(tmp_path, name, make):
    sorted_sample(**{name: make}).to_csv(path := tmp_path / "t.csv", index=False)
    with pytest.raises(ValueError, match=rf"exclude=\['{name}'\].*features=\['{name}'\]"):
        load_file(path, target="repaid")
    assert list(load_file(path, target="repaid", exclude=[name]).X) == ["noise", "region"]
    assert list(load_file(path, target="repaid", features=[name]).X) == ["noise", "region", name]


def test_ordinary_measurements_are_features_with_no_question(tmp_path):
    rng = np.random.default_rng(0)
    table = sorted_sample().assign(
        income=rng.lognormal(10.5, 0.7, 600).round(),
        price=rng.integers(100_000, 900_000, 600),
        age=rng.integers(18, 90, 600),
        body_mass_index=rng.normal(25, 4, 600).round(1),
        region_id=rng.integers(8, size=600),
        term=rng.choice(["36 months", "60 months"], 600),
    )
    table.to_csv(path := tmp_path / "t.csv", index=False)
    assert list(load_file(path, target="repaid").X) == list(table.drop(columns="repaid"))


def test_repeated_people_are_asked_about_and_count_once(tmp_path):
    table = sorted_sample().assign(customer=np.arange(600) // 4, region=np.arange(600) // 300)
    table.to_csv(path := tmp_path / "t.csv", index=False)
    with pytest.raises(ValueError, match="person='customer'"):
        load_file(path, target="repaid", sensitive="region", exclude="customer")
    assert len(load_file(path, target="repaid", person="none", exclude="customer")) == 600

    once = load(tmp_path, table, person="customer")
    assert list(once.X) == ["noise"] and once.person is None and "75%" in once.notes[0]
    drawn = np.abs(once.X.to_numpy() - table.noise.to_numpy()).argmin(axis=1)
    assert list(table.customer[drawn]) == list(range(150))
    assert list(once.y) == list(table.repaid[drawn])

    everyone = load_file(path, target="repaid", person="customer", keep_repeats=True)
    train, test = everyone.split(0.2, random_state=0)
    assert (len(train), len(test)) == (480, 120) and not set(train.person) & set(test.person)
