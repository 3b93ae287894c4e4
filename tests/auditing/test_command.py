"""``nextsample audit``, its JSON and its report."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
from markupsafe import escape

import nextsample as ns
from nextsample._versions import our_version
from nextsample.auditing import audit_file
from nextsample.cli import _tools, main
from nextsample.reading import _parquet, _text

FIXTURES = Path(__file__).parent / "fixtures"
LOANS = FIXTURES / "loans.csv"
COLUMNS = ["--truth", "repaid", "--prediction", "score", "--group", "branch"]
SCORED = [*COLUMNS, "--threshold", "0.5"]
ORIGIN = dict.fromkeys(["notes", "file", "checksum", "date"])
AWKWARD = ["<b>x</b>", "$a$", "=1+1", "{{x}}", "\"'\\n", "</style><script>"]


@pytest.fixture
def command(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")

    def run(*arguments):
        status = main(["audit", *map(str, arguments)])
        return status, *capsys.readouterr()

    return run


def assert_holds(new, old):
    """Keys may be added to the format, but none may go or change its meaning."""
    if isinstance(old, dict):
        for key in old:
            assert_holds(new[key], old[key])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == (pytest.approx(old, abs=1e-6) if isinstance(old, float) else old)


def test_json_keeps_format_2(command, tmp_path):
    table = pd.concat([pd.read_csv(LOANS)] * 12, ignore_index=True)
    table["product"] = ["car", "home", "car", "home", "home"] * 28 + ["boat"] * 4
    table.to_csv(path := tmp_path / "loans.csv", index=False, lineterminator="\n")
    options = ["--within", "product", "--favourable", "positive", "--leave-out", "branch=Hill"]
    status, out, err = command(path, *SCORED, *options, "--json")
    assert (status, err) == (0, "")
    new, old = json.loads(out), json.loads((FIXTURES / "format-2.json").read_bytes())
    for stored in (new, old):
        del stored["spreads"][-1]["expected_if_equal"]  # which is simulated
    assert_holds(new, old)
    assert new["checksum"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert new["version"] == our_version() and date.fromisoformat(new["date"])


def test_format_1_holds_but_for_three_keys_and_a_few_peoples_wider_limits(command):
    new = json.loads(command(LOANS, *SCORED, "--json")[1])
    old = json.loads((FIXTURES / "format-1.json").read_bytes())
    del old["format"], old["four_fifths"], old["notes"]
    for row in old["open_questions"]:
        del row["more"], row["more_reference"]
    for stored in (new, old):
        stored["open_questions"].sort(key=lambda row: (row["metric"], row["group"]))
    for now, before in zip(
        new["rates"] + new["overall"], old["rates"] + old["overall"], strict=True
    ):
        if before["total"]:
            assert now["low"] <= before.pop("low") + 1e-6 < before.pop("high") <= now["high"] + 1e-6
    simulated = old["spreads"][-1].pop("expected_if_equal")
    assert new["spreads"][-1]["expected_if_equal"] == pytest.approx(simulated, abs=0.02)
    assert_holds(new, old)


@pytest.mark.parametrize("form", ["messy", "percent", "xlsx", "parquet", "pieces"])
def test_every_form_of_a_file_gives_the_same_numbers(command, tmp_path, monkeypatch, form):
    table, path = pd.read_csv(LOANS), tmp_path / f"loans.{form}"
    if form == "messy":
        text = table.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
        text = text.replace("branch;repaid", "Branch;Repaid ").replace(
            "Harbour;no;0,8", "HARBOUR ;No;0,8"
        )
        text = "Loans, spring;;\r\n;;\r\n" + text.replace("Hill", ";;\r\nHill")
        path.write_bytes(text.encode("utf-8-sig"))
    elif form == "percent":
        twice = pd.DataFrame("x", table.index, ["note", "note"])
        table["score"] = table["score"].map("{:.0%}".format)
        pd.concat([table, twice], axis=1).to_csv(path, sep="\t")
    elif form == "xlsx":
        with pd.ExcelWriter(path) as book:
            pd.DataFrame({"About": ["Spring loans"]}).to_excel(book, sheet_name="Cover")
            table.to_excel(book, sheet_name="Loans", startrow=2)
    else:
        monkeypatch.setattr(_text, "BLOCK", 40)
        monkeypatch.setattr(_parquet, "BATCH_ROWS", 2)
        (table.to_csv if form == "pieces" else table.astype({"score": "float32"}).to_parquet)(path)
    results = [json.loads(command(file, *SCORED, "--json")[1]) for file in (LOANS, path)]
    for row in results[1]["impact_ratios"]:
        row["attribute"] = row["attribute"].lower()
    assert_holds(results[1] | ORIGIN, results[0] | ORIGIN)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (COLUMNS, "set --threshold"),
        ([*SCORED, "--group", "brunch"], "no column 'brunch'. Did you mean 'branch'?"),
        ([*SCORED, "--group", "BRANCH"], "'branch' is named twice"),
        ([*SCORED, "--positive", "paid"], "Give one of those as --positive"),
        ([*SCORED, "--reference", "Hil"], "Did you mean 'Hill'?"),
        ([*SCORED, "--sheet", "May"], "Leave out --sheet"),
        ([*SCORED, "--report", "out.pdf"], "must end in .html"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(command, arguments, message):
    status, out, err = command(LOANS, *arguments, "--json")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_blank_groups_name_their_column(command, tmp_path):
    path = tmp_path / "blanks.csv"
    path.write_text("g,p\nA,1\nA,1\nA,0\nB,1\nB,0\nB,0\n,1\n,1\n")
    arguments = [path, "--group", "g", "--prediction", "p"]
    assert re.search(
        "'g' is missing in 2 of 8 rows .first in row 8.*--drop-missing", command(*arguments)[2]
    )
    assert json.loads(command(*arguments, "--drop-missing", "--json")[1])["excluded"] == 2


@pytest.mark.parametrize(("text", "number"), [("0,5", 0.5), ("56.7%", 0.567), ("0,125", 0.125)])
def test_a_threshold_may_be_typed_like_the_scores(text, number):
    assert _tools.number(text) == number


def test_the_example_in_the_help_works(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make, run = map(shlex.split, _tools._AUDIT.replace("\\\n", "").splitlines()[1:3])
    exec(make[2], {})
    status, out, _ = command(*run[2:-2])
    assert status == 0 and max(map(len, out.splitlines())) <= 100
    text = " ".join(out.split())
    assert text.startswith(
        "Worse off: African-American. They more often had decile 5 or more: 58.8"
    )
    for phrase in ["805 of 1,795", "349 of 1,488", "reoffended = 1", "with Caucasian", "Wilson"]:
        assert phrase in text


def test_the_command_is_light_and_survives_an_ascii_terminal():
    program = (
        "import sys; from nextsample.cli import main; main(sys.argv[1:]);"
        "print({'sklearn', 'matplotlib', 'scipy.stats', 'openpyxl', 'papermill'} & {*sys.modules})"
    )
    result = subprocess.run(
        [sys.executable, "-c", program, "audit", LOANS, *SCORED],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        text=True,
    )
    assert "C\\xf4te" in result.stdout and result.stdout.endswith("set()\n"), result.stderr


def test_the_report_keeps_text_as_text_and_holds_no_row(command, tmp_path):
    path, report = tmp_path / "{x} & $y$.csv", tmp_path / "{x}.html"
    rows = [
        (f"person-{i}", AWKWARD[i % 6], "FM"[i % 5 > 1], i % 7 > 2, 0.1234 * (i % 9))
        for i in range(90)
    ]
    pd.DataFrame(rows, columns=["name", "branch", "<i>", "repaid", "score"]).to_csv(path)
    arguments = [path, *SCORED, "--group", "<i>", "--reference", f"{AWKWARD[4]} / F", "--json"]
    status, out, _ = command(*arguments, "--report", report, "--show-small")
    assert status == 0 and json.loads(out)["rows"] == 90
    page = report.read_text(encoding="utf-8")
    assert all(escape(f"{name} / F") in page for name in AWKWARD) and escape(path.name) in page
    assert not re.search(r"<b>|<i>|<script|person-|0\.1234|https?:|src=|\bnan\b", page)
    assert str(tmp_path) not in page
    assert hashlib.sha256(path.read_bytes()).hexdigest() in page
    assert page.count("<h2>") == 7
    assert page.count("<circle") > 100

    report.write_text("mine")
    status, out, err = command(*arguments, "--report", report)
    assert (status, out, report.read_text()) == (2, "", "mine") and "--overwrite" in err


def test_the_report_never_replaces_its_input(command, tmp_path):
    path = tmp_path / "loans.html"
    path.write_bytes(LOANS.read_bytes())
    assert "is the input" in command(path, *SCORED, "--report", path, "--overwrite")[2]


@pytest.mark.parametrize(
    ("groups", "truth", "selected"),
    [(2, None, 0), (2, 0, 1), (2, "mixed", 0), (70, None, 1), (70, 0, 0), (70, "mixed", 1)],
)
def test_every_section_copes_with_empty_cells(groups, truth, selected):
    labels = {None: None, 0: [0] * 2 * groups, "mixed": [0, 1] * groups}[truth]
    names = sorted([*range(groups)] * 2)
    result = ns.audit(labels, [selected] + [0] * (2 * groups - 1), sensitive_features=names)
    page = result.report_html(show_small=True).split("</style>")[1]
    assert not re.search(r"\b(nan|inf|None)\b", page + repr(result))
    assert "The groups are too small to show." in result.report_html()
    assert ("<details>" in page) == (groups > 2)


def test_names_are_shown_as_typed_in_text_and_notebooks():
    result = ns.audit(None, [0, 1] * 6, sensitive_features=AWKWARD * 2)
    assert all(name in repr(result) and escape(name) in result._repr_html_() for name in AWKWARD)


def test_audit_file_equals_audit():
    table = pd.read_csv(LOANS)
    direct = ns.audit(
        table["repaid"], table["score"], sensitive_features=table["branch"], threshold=0.5
    )
    read = audit_file(LOANS, prediction="score", groups="branch", truth="repaid", threshold=0.5)
    assert read.to_dict() | ORIGIN == direct.to_dict() | ORIGIN
