"""What the studies say about a lender's table, with a rare label and a few unknown people."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from nextsample.publishing.running import execute
from nextsample.publishing.sources import find_chapter, read_notebook

pytestmark = pytest.mark.slow


@pytest.fixture
def run(tmp_path):
    rng = np.random.default_rng(0)
    sex = np.where(np.arange(6000) < 30, "Unknown", rng.choice(["F", "M"], 6000))
    debt = rng.normal(size=6000) + 4 * (sex == "Unknown")
    loan = np.where(rng.random(6000) < expit(debt - 3), "defaulted", "repaid")
    pd.DataFrame({"sex": sex, "debt": debt, "loan": loan}).to_csv(tmp_path / "t.csv", index=False)
    table = {"data_path": str(tmp_path / "t.csv"), "target": "loan", "sensitive": "sex"}
    settings = {"positive_label": "defaulted", "learners": "Logistic regression", "quick": True}

    def run(study, **values):
        notebook = read_notebook(find_chapter(study))
        result = execute(notebook, table | settings | values, progress=False)
        outputs = [output for cell in result.cells for output in cell.get("outputs", [])]
        return " ".join(output.get("data", {}).get("text/markdown", "") for output in outputs)

    return run


def test_the_gap_beside_a_verdict_is_between_the_groups_that_it_judged(run):
    said = run("study-retrain", cost_ratio=9, tolerance=0.1)
    assert "“pass” for all" in said
    assert "The verdicts and gaps leave out Unknown" in said
    assert "decides alike for everyone" not in said
    widest = said.partition("The widest gap seen runs from ")[2].split()[2]
    assert float(widest) < 10


def test_a_saved_report_names_the_positive_label_in_the_tables_own_word(run, tmp_path):
    said = run("study-debias", cost_ratio=9, report_path=str(tmp_path / "report.html"))
    assert "Counting the smallest groups as one" in said
    assert "defaulted" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_path_is_the_readers_learner_on_the_merged_groups(run):
    said = run("study-debias", cost_ratio=9, learners="Naive Bayes", merge_groups="unknown,M")
    assert "as Naive Bayes is tilted" in said
    assert "Unknown + M" in said.replace("\\", "")
    assert "The tilt leaves out" not in said
