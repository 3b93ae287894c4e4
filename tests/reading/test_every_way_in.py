"""The audit, the gate, the monitor and `load_file` read a file alike, and refuse it alike."""

import gzip
import hashlib
import json
import re
import warnings

import numpy as np
import pandas as pd
import pytest

from nextsample.auditing import audit_file
from nextsample.cli import main
from nextsample.datasets import load_file

TABLE = pd.DataFrame(
    {
        "region": np.repeat(["North", "South"], 12),
        "hired": list("YYYN" * 3 + "YNNN" * 3),
        "date": ["2025-01-15", "2025-02-15", "2025-03-31"] * 8,
        "age": 20 + np.arange(24) % 7 * 5,
        "pay": np.arange(24) ** 2 / 8,
    }
)
TEXT = TABLE.to_csv(index=False, lineterminator="\n")
COMMANDS = {
    "audit": [],
    "gate": ["--tolerance", "0.05"],
    "monitor": ["--tolerance", "0.05", "--time", "date"],
}
PROVENANCE = {"notes", "file", "checksum", "created", "date", "data"}


def without_provenance(pairs):
    return {key: value for key, value in pairs if key not in PROVENANCE}


@pytest.fixture
def run(tmp_path, capsys):
    """Return the result of one way in, or its refusal as text."""

    def through(way, content, *options):
        path = tmp_path / "table.xlsx"
        if callable(content):
            content(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if way == "load_file":
            try:
                with warnings.catch_warnings(action="ignore"):
                    data = load_file(path, target="hired", sensitive="region")
            except ValueError as error:
                return str(error)
            return data.X.assign(y=data.y, group=data.sensitive_features).to_dict()
        columns = ["--prediction", "hired", "--group", "region"]
        status = main([way, str(path), *columns, *COMMANDS[way], *options, "--json"])
        out, error = capsys.readouterr()
        return error if status == 2 else json.loads(out, object_pairs_hook=without_provenance)

    return through


SAME = {
    "compressed": gzip.compress(TEXT.encode()),
    "joined": pd.concat([TABLE, TABLE.region], axis=1).to_csv(index=False),
    "merged": TABLE.set_index(["region", "hired"]).to_excel,
}
REFUSED = {
    "totals or averages.*leave.out.*region.*Moyenne": TEXT
    + f"Moyenne,,,{TABLE.age.mean():.1f},{TABLE.pay.mean():.1f}\n",
    "row 3 .* 3 more": TEXT.replace(",0.125\n", ',"\n').replace(",2.0\n", ',"\n'),
    "missing in 1 of 25": TEXT + "--,--,--,--,--\n",
    "merged cells": TABLE.assign(region=TABLE.region.drop_duplicates()).to_csv(index=False),
    "recalculate": TABLE.assign(hired="=1>0").to_excel,
    "Stata": TABLE.to_stata,
}


@pytest.mark.parametrize("way", [*COMMANDS, "load_file"])
def test_a_table_in_another_form_gives_the_same_result(run, way):
    plain = run(way, TEXT)
    assert isinstance(plain, dict)
    for form, content in SAME.items():
        assert run(way, content) == plain, form


@pytest.mark.parametrize("way", [*COMMANDS, "load_file"])
def test_a_misleading_file_is_refused_with_its_cause(run, way):
    for cause, content in REFUSED.items():
        assert re.search(cause, run(way, content))


@pytest.mark.parametrize("way", COMMANDS)
def test_a_mark_or_nothing_needs_one_option(run, way):
    marked = TEXT.replace(",Y,", ",x,").replace(",N,", ",,")
    for options in ([], ["--drop-missing"]):
        assert "--blank-is-no" in run(way, marked, *options)
    result = run(way, marked, "--blank-is-no")
    assert isinstance(result, dict)
    assert result == run(way, marked, "--blank-is-no", "--positive-prediction", "x")
    assert "does not occur" in run(way, marked, "--blank-is-no", "--positive", "hired")


def test_names_that_head_their_runs_are_not_just_called_blank(run):
    region = pd.Series(["North", "South"] * 2, [0, 6, 12, 18])
    assert "as under merged cells" in run("audit", TABLE.assign(region=region).to_csv())


def test_merged_outcomes_saved_as_text_are_not_taken_for_unknown_ones(run):
    text = TABLE.assign(stayed=pd.Series(["yes", "no"], [0, 10])).to_csv(index=False)
    assert "merged cells" in run("audit", text, "--truth", "stayed")


def test_a_spreadsheets_numbers_for_days_are_asked_about_and_then_read(run):
    serials = TABLE.assign(date=[45672, 45703.5, 45747] * 8).to_csv(index=False)
    assert "the first being 2025-01-15. If they are, set --every" in run("monitor", serials)
    assert run("monitor", serials, "--every", "month") == run("monitor", TEXT)


@pytest.mark.parametrize(
    "kind",
    [str, lambda n: n.to_bytes(16) + b"\xff", lambda n: 2**60 + n],
    ids=["text", "bytes", "long"],
)
def test_people_are_told_apart_by_any_kind_of_identifier(run, kind):
    table = pd.concat([TABLE.assign(id=pd.Series(map(kind, range(24)), dtype=object))] * 3)
    table = pd.concat([table, TABLE[:1].assign(id=None)]).assign(tags=[[1]] * 73)
    assert "--person id" in run("audit", table.to_parquet)
    assert run("audit", table.to_parquet, "--person", "id", "--drop-missing")["rows"] == 24


def test_either_of_two_columns_called_id_may_repeat_people(run):
    table = pd.concat([TABLE.assign(id=range(24))] * 3, ignore_index=True)
    visits = pd.Series(range(72), name="id")
    for columns in ([visits, table], [table, visits]):
        assert "repeat them" in run("audit", pd.concat(columns, axis=1).to_csv(index=False))


def test_a_workbooks_scores_are_numbers_when_people_repeat(run):
    table = TABLE.assign(hired=TABLE.pay / 100, id=np.arange(24) // 2)
    options = ["--threshold", "0.2", "--person", "id", "--decimal", ","]
    as_text = table.to_csv(index=False, sep=";", decimal=",")
    assert run("audit", table.to_excel, *options) == run("audit", as_text, *options)
    assert run("audit", table.to_excel, *options)["rows"] == 12


def test_a_column_of_lists_does_not_stop_a_table_of_counts(run):
    table = TABLE.assign(n=3, tags=[[1], []] * 12)
    assert run("audit", table.to_parquet, "--count", "n")["rows"] == 72


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_checksum_is_that_of_the_file_as_it_was_given(tmp_path, pack):
    (path := tmp_path / "table").write_bytes(content := pack(TEXT.encode()))
    result = audit_file(path, prediction="hired", groups="region")
    assert result.to_dict()["checksum"] == hashlib.sha256(content).hexdigest()
