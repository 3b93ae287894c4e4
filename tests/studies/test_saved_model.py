"""A study's model is saved with joblib, and then meets rows that the study did not read."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

from nextsample import studies

FIXTURES = Path(__file__).parent / "fixtures"
CLEAN = pd.DataFrame(
    {
        "pay": [22500.0, 1250.5, np.nan, 900.0],
        "town": pd.Categorical(["North", "South", None, "N/A"]),
        "children": pd.Categorical(["2", "3", "4 or more", "2"]),
    }
)


def test_money_and_other_spellings_are_encoded_as_the_clean_values_are():
    raw = pd.DataFrame(
        {
            "pay": ["£22,500", "£1,250.50", "n/a", "900"],
            "town": [" NORTH", "south", "", np.nan],
            "children": [2, 3.0, "4 Or More", "2"],
        }
    )
    encode = studies.encoder(CLEAN).fit(CLEAN)
    assert encode.transform(raw).tolist() == encode.transform(CLEAN).tolist()


@pytest.mark.parametrize(("text", "decimal"), [("£22,500", "."), ("22.500 €", ",")])
def test_a_doubtful_number_is_read_by_the_studys_decimal_mark_or_refused(text, decimal):
    one = CLEAN.head(1).assign(pay=text)
    encode = studies.encoder(CLEAN, decimal).fit(CLEAN)
    assert encode.transform(one).tolist() == encode.transform(CLEAN.head(1)).tolist()
    with pytest.raises(ValueError, match=r"column 'pay'.*Turn that column into numbers"):
        studies.encoder(CLEAN).fit(CLEAN).transform(one)


def test_a_stored_model_still_makes_the_decisions_that_were_certified():
    """Never remake these files to pass: a certified model cannot be refitted."""
    rows = pd.read_csv(FIXTURES / "model-1.csv")
    model = joblib.load(FIXTURES / "model-1.joblib")
    assert model.tilts.any()
    assert model.predict(rows).tolist() == rows["decision"].tolist()
