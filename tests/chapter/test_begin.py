"""A notebook's first cell: what changed, what is refused, and how the table was read."""

import json
from unittest import mock

import matplotlib as mpl
import pandas as pd
import pytest

from nextsample import chapter
from nextsample.chapter import _begin, _inputs, _output

PUBLISHED = json.loads(chapter.PUBLISHED.read_text())["04-audit-size"]


@pytest.fixture(autouse=True)
def shown(monkeypatch):
    """The paragraphs displayed, as (role, text)."""
    found = []

    def display(forms, metadata, raw):
        found.append((metadata["nextsample"]["role"], forms["text/plain"]))

    monkeypatch.setattr(_output, "display", display)
    monkeypatch.setattr(_begin.pd, "set_option", lambda *options: None)
    with mpl.rc_context():
        yield found


@pytest.fixture
def own(tmp_path):
    table = pd.DataFrame(
        {
            "id": [f"A-{1000 + i}" for i in range(60)],
            "income": [None, *[1.5, 2.5, 4.0] * 19, 1.0, 2.0],
            "region": ["North"] * 57 + ["$outh"] * 3,
            "outcome": ["repaid", "lost", "repaid"] * 20,
        }
    )
    table.to_csv(tmp_path / "mine.csv", index=False)
    columns = {"target": "outcome", "positive_label": "lost", "sensitive": "region"}
    return {"data_path": str(tmp_path / "mine.csv"), **columns}


def begin(changes, *rules, **ranges):
    return chapter.begin(PUBLISHED | changes, "04-audit-size", *rules, **ranges)


@pytest.mark.parametrize("changes", [{}, {"variant": 7}])
def test_a_variant_alone_is_still_the_books_run(shown, changes):
    begin(changes)
    chapter.caption("General.", book="Found.")
    assert shown == [("caption", "Found. General.")]


def test_a_change_is_named_and_the_books_findings_go(shown):
    begin({"n_people": 200})
    chapter.caption("General.", book="Found.")
    assert shown[0][0] == "changes"
    assert "`n_people` to 200 (book: 1000)" in shown[0][1]
    assert shown[1:] == [("caption", "General.")]


def test_the_faults_of_single_parameters_come_together_and_before_any_rule():
    changes = {"minority_rate": 95, "n_people": "many", "variant": -1}
    rule = chapter.rule(lambda: changes["n_people"] > 1, "Raise n_people.")
    with pytest.raises(ValueError, match="There are 3 things") as error:
        begin(changes, rule, minority_rate=chapter.between(0, 1))
    for part in ("from 0 to 1, not 95", "whole number", "variant must"):
        assert part in str(error.value)


def test_the_faults_of_rules_and_of_the_table_come_together(own):
    with pytest.raises(ValueError, match=r"(?s)There are 2 things.*n_audits.*'outcom'"):
        begin(own | {"target": "outcom"}, chapter.rule(lambda: False, "Raise n_audits."))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dataset": "abalone"}, "has no groups"),
        ({"exclude": ["age"]}, "go with exclude. Set data_path"),
        ({"data_path": "absent.csv"}, "set target to .*, and sensitive to"),
        ({"data_path": "absent.csv", "target": "y", "sensitive": "g"}, "absent.csv"),
    ],
)
def test_a_table_that_cannot_be_used_is_refused_at_once(changes, message):
    with pytest.raises(ValueError, match=message):
        begin(changes)


def test_a_small_table_is_refused_by_the_name_of_its_small_group(own):
    begin(own, table=chapter.enough(rows=60, per_group=3, per_cell=1))
    with pytest.raises(ValueError, match=r"60 rows, and 61 .* but \$outh has 1\."):
        begin(own, table=chapter.enough(rows=61, per_cell=2))
    with pytest.raises(ValueError, match="no column left"):
        begin(own | {"exclude": ["income"]})


def test_an_existing_file_is_not_a_place_to_write(own):
    with pytest.raises(ValueError, match=r"sheet: .*mine\.csv already exists"):
        begin({"sheet": own["data_path"]}, sheet=chapter.new_file, table=False)


@pytest.mark.filterwarnings("error")
def test_notes_on_a_table_are_sentences(shown, own):
    begin(own)
    data = chapter.chosen_table(PUBLISHED | own)
    assert list(data.X) == ["income"]
    for part in (
        "mine, gives 60 rows and 1 feature.",
        "“lost”, in 33.3%",
        "identifier",
        "after a split",
    ):
        assert part in shown[-1][1]


@pytest.mark.parametrize("name", [(), ("week-3",)])
def test_a_lecturers_own_notebook_is_checked_and_is_not_the_books_run(shown, name):
    chapter.begin({"size": 3}, *name, size=chapter.at_least(1))
    chapter.caption("General.", book="Found.")
    assert shown == [("caption", "General.")]
    with pytest.raises(ValueError, match="size must be at least 1"):
        chapter.begin({"size": 0}, *name, size=chapter.at_least(1))


def test_a_file_is_read_once_a_run_and_its_folder_is_not_shown(shown, own, monkeypatch, tmp_path):
    monkeypatch.setattr(_inputs, "load_file", mock.Mock(wraps=_inputs.load_file))
    for run in (1, 2):
        begin(own)
        chapter.chosen_table(PUBLISHED | own)
        assert _inputs.load_file.call_count == run
    assert "“mine.csv”" in shown[0][1]
    assert tmp_path.name not in str(shown)


def test_people_and_rows_to_leave_out_reach_the_reader(own):
    own |= {"person": "id", "leave_out": ["region=$outh"]}
    table = pd.read_csv(own["data_path"])
    table.loc[:9, "region"] = "East"
    pd.concat([table, table]).to_csv(own["data_path"], index=False)
    assert len(chapter.chosen_table(PUBLISHED | own)) == 57
    with pytest.raises(ValueError, match="such as"):
        begin(own | {"leave_out": ["region"]})


@pytest.mark.parametrize("sizes", [[5, "ten"], (5, 0)])
def test_each_item_of_a_list_typed_in_jupyterlab_is_checked(sizes):
    with pytest.raises(ValueError, match=f"sizes must be at least 1, not {sizes[1]!r}"):
        chapter.at_least(1).check("sizes", sizes)
