"""A known table, written in many ways and cut into pieces anywhere, reads back the same."""

import csv
import io
from unittest.mock import patch

import numpy as np
import openpyxl
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import nextsample as ns
from nextsample.monitoring import monitor_file
from nextsample.reading import TableFile, _text, read_table

NAMES = ["town", "hired", "score", "note"]
TOWNS = ["Łódź", "Leeds", "Saint Denis, Réunion", 'The "Rock"', "北京"]
NOTES = ["", "ok", "5'11\"", "two\nlines", "a;b|c\td", '"\n"', "one\n\nthree\nfour"]
people = st.lists(
    st.tuples(
        st.sampled_from(TOWNS),
        st.sampled_from(["yes", "no"]),
        st.sampled_from([0.5, 0.25, 0.125, 1.5, 1234.5]),
        st.sampled_from(NOTES),
    ),
    min_size=1,
    max_size=12,
)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    rows=people,
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32", "gb18030", "utf-16-be"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    titles=st.sampled_from([[], [["Hiring, 2024"], []], [["Made by", "payroll"], ["Rows", "5"]]]),
    fillers=st.lists(st.tuples(st.integers(0, 12), st.sampled_from([[], [" "], [""] * 4, NAMES]))),
    space=st.sampled_from(["", " ", "\xa0"]),
    trailing=st.booleans(),
    block=st.integers(1, 200),
)
def test_any_mixture_of_habits_gives_the_same_people_on_the_same_rows(
    tmp_path_factory, rows, separator, mark, encoding, line_end, quoting, titles, fillers, space,
    trailing, block,
):  # fmt: skip
    lines = [
        [space + town + space, hired + space, space + str(score).replace(".", mark), note]
        + [""] * trailing
        for town, hired, score, note in rows
    ]
    body = list(lines)
    for place, filler in fillers[:3]:
        body.insert(place, [] if titles and filler is NAMES else filler)
    written = [*titles, NAMES, *body]
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, quoting=quoting).writerows(written)
    path = tmp_path_factory.getbasetemp() / "habits.txt"
    path.write_bytes(stream.getvalue().replace("\r\n", line_end).encode(encoding))

    named = encoding if encoding in ("gb18030", "utf-16-be") else None
    with patch.object(_text, "BLOCK", block):
        file = TableFile(path, NAMES[:3], encoding=named)
        table = file.whole()
    assert [file.typed(table[name]).tolist() for name in NAMES[:3]] == [
        *map(list, zip(*rows, strict=True))
    ][:3]
    assert list(table["note"]) == [row[3].replace("\n", " ") for row in rows]
    assert list(table.index) == [n for n, row in enumerate(written, 1) if row in lines]


@settings(max_examples=8, deadline=None, derandomize=True)
@given(
    rows=people, top=st.integers(0, 3), left=st.integers(0, 2), mark=st.sampled_from([None, ","])
)
def test_a_workbook_gives_the_same_people_wherever_they_stand(
    tmp_path_factory, rows, top, left, mark
):
    book = openpyxl.Workbook()
    for row in [*[["Hiring"]] * top, *([None] * left + list(row) for row in [NAMES, *rows])]:
        book.active.append(row)
    book.save(path := tmp_path_factory.getbasetemp() / "placed.xlsx")
    table = read_table(path, decimal=mark)
    assert table[NAMES[:3]].to_numpy().tolist() == [list(row[:3]) for row in rows]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    spelling=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y %H:%M", "%d %b %Y", "%d.%m.%Y"]),
    block=st.integers(300, 3000),
)
def test_dates_in_any_spelling_give_the_same_counts(tmp_path_factory, spelling, block):
    rng = np.random.default_rng(0)
    days = pd.date_range("2025-01-01 09:30", periods=120)
    table = pd.DataFrame({"g": rng.choice(["a", "b"], 120), "d": rng.integers(2, size=120)})
    path = tmp_path_factory.getbasetemp() / "dates.csv"
    table.assign(day=days.strftime(spelling)).to_csv(path, index=False)
    with patch.object(_text, "BLOCK", block):
        read = monitor_file(path, prediction="d", groups="g", time="day", tolerance=0.1)
    given = ns.monitor(None, table.d, sensitive_features=table.g, periods=days, tolerance=0.1)
    assert read.to_dict()["periods"] == given.to_dict()["periods"]
