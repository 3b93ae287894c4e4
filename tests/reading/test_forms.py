"""A table saved in any common way gives the clean table, or a message that names the cause."""

import io
import re
import zipfile

import openpyxl
import pandas as pd
import pytest

from nextsample.datasets import load_file
from nextsample.reading import _text, read_table

CLEAN = pd.DataFrame(
    {
        "town": ["Málaga", "Leeds", "Leeds", "Saint Denis, Réunion", "Málaga"],
        "hired": ["yes", "no", "yes", "no", "no"],
        "score": [0.5, 0.25, 0.125, 0.875, 1.0],
        "age": [31, 45, 28, 52, 39],
    }
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def rewritten(content, pattern, replacement):
    stream, changes = io.BytesIO(), 0
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(stream, "w") as new:
        for name in old.namelist():
            xml, count = re.subn(pattern, replacement, old.read(name))
            new.writestr(name, xml)
            changes += count
    assert changes
    return stream.getvalue()


def strict(content):
    """The workbook under the names of Strict Open XML."""
    usual = rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006"
    return rewritten(content, usual, rb"purl.oclc.org/ooxml/\1")


ROWS = [list(CLEAN), *CLEAN.to_numpy().tolist()]


@pytest.mark.parametrize(
    "content",
    [
        "sep=,\n" + TEXT,
        TEXT.rstrip() + "\n\n\n\x1a",
        TEXT.replace(",yes", ", yes").replace('",', '" ,'),
        TEXT.replace("Leeds,no", "leeds,NO"),
        TEXT.replace("Málaga,no", "Ma\u0301laga,no"),
        TEXT.replace("0.5,", "50%,").replace("0.125", "12.5 %"),
        TEXT.replace("0.5,", "5E-1,"),
        "Person,,Result,\n" + TEXT,
        CLEAN.to_csv(),
        TEXT.replace("Leeds,yes", "\ufefftown,hired,score,Age\nLeeds,yes"),
        TEXT.replace("\n", ",\n").replace("age,", "age"),
        TEXT.replace("age", "age,,"),
        TEXT.replace(",yes", ', "yes"').replace("\n", "\r\r\n"),
        TEXT.replace("Leeds,no", "Leeds_x000D_,no"),
        workbook(Data=[*ROWS[:2], ["Leeds_x000D_", *ROWS[2][1:]], *ROWS[3:]]),
        rewritten(workbook(Data=ROWS), b'ref="A1:D6"', b'ref="A1:B2"'),
        rewritten(workbook(Data=ROWS), rb"<fill>.*?</fill>", b"<fill/>"),
        strict(workbook(Data=ROWS)),
        TEXT.encode("utf-16-be"),
        workbook(Data=ROWS),
        workbook(Empty=[], Data=[["Hiring"], [], *[[None, *row] for row in ROWS]]),
        workbook(Data=[[str(cell).replace(".", ",") for cell in row] for row in ROWS]),
        CLEAN.to_parquet(),
        CLEAN.astype({"town": "category"}).set_axis([9, 3, 4, 1, 0]).to_parquet(),
    ],
    ids=range(24),
)
def test_other_forms_give_the_clean_table(save, content):
    pd.testing.assert_frame_equal(read_table(save(content)), CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        (TEXT.replace('"', ""), "4 columns, but row 5 has 5"),
        (TEXT.replace(",45", ""), "4 columns, but row 3 has 3"),
        (TEXT + "Source: payroll\n", "row 7 has 1"),
        (TEXT + "Total,,2.75,195\n", r"Row 7 looks like a row of totals.*{'town': \['Total'\]}"),
        (TEXT + "hired,town,age,score\nno,Leeds,3,0.5\n", "Row 7 holds .* names again"),
        (("Hiring,,,\n" + TEXT) * 2, "Row 8 holds a title"),
        ('a,b,c\n"x,y,1\nx,"y,z",1\n', "row 2 .* not closed properly"),
        ("town,b\nŁódź,1\nŚląsk,0\n".encode("cp1250"), "Row 2 of column 'town'.*cp1250"),
        ("sex,b\n男,1\n女,0\n".encode("big5"), "set encoding"),
        (TEXT.encode("cp1252"), "set encoding"),
        ("город,b\nМосква,1\n".encode("utf-16-le"), "set encoding"),
        ('a,b\n1,"x\n2,y\n3,z\n', "quotation mark"),
        ("a,b\nx,0,5\ny,0,7\n", "2 columns, but row 2 has 3"),
        (
            TEXT.replace("age", "score"),
            "Row 2 of column .score. differs from another column",
        ),
        ("a;b\nx;1.234\ny;12\n", "'1.234' could be a decimal mark"),
        ('a,b\nx,"1,234"\ny,12\n', "'1,234' could be a decimal mark"),
        ("a,b\nx,50%\ny,40\n", "scale is unclear"),
        ("a,b\n" + "".join(f"x,{i}\n" for i in range(20)) + "y,about 3\n", "Row 22.*'about 3'"),
        ("город,b\nМосква,1\n".encode("cp1251"), "set encoding"),
        ("sex,b\n男,1\n女,0\n".encode("cp932"), "set encoding"),
        ("a,b\nSüd,1\n".encode() + "Süd,0\n".encode("cp1252"), "Row 3 .* cannot be decoded"),
        (b"\xd0\xcf\x11\xe0" + bytes(50), r"has a password"),
        (b"\x1f\x8b" + bytes(50), "cut short"),
        ('[{"a": 1}]', "JSON"),
        (workbook(Data=ROWS)[:-300], "damaged"),
        (CLEAN.to_parquet()[:-30], "damaged"),
        (CLEAN.to_parquet(compression=None).replace(b"yes", b"y\xffs"), "damaged"),
        (pd.DataFrame({"a": [[1], [2]]}).to_parquet(), "holds lists"),
        (workbook(May=ROWS, June=ROWS), "'May', 'June' could each be the table"),
    ],
    ids=range(31),
)
def test_what_is_broken_or_ambiguous_is_refused(save, content, message):
    with pytest.raises(ValueError, match=message):
        read_table(save(content))


def test_options_settle_what_is_ambiguous(save):
    thousands = save("a;b\nx;1.234\ny;12\n")
    assert list(read_table(thousands, decimal=",")["b"]) == [1234, 12]
    assert list(read_table(thousands, decimal=".")["b"]) == [1.234, 12]
    russian = save("город,b\nМосква,1\n".encode("cp1251"))
    assert read_table(russian, encoding="cp1251")["город"][0] == "Москва"
    with pytest.raises(ValueError, match="not text in klingon"):
        read_table(russian, encoding="klingon")
    months = save(workbook(May=ROWS, June=ROWS[:3]))
    assert len(read_table(months, sheet="june")) == 2
    with pytest.raises(ValueError, match=r"on July\. The sheets are 'May', 'June'"):
        read_table(months, sheet="July")


def test_a_decimal_mark_never_changes_a_cell_that_is_a_number(save):
    path = save(workbook(Data=[["a"], [1.234], ["1.234"]]))
    assert list(read_table(path, decimal=",")["a"]) == [1.234, 1234]
    with pytest.raises(ValueError, match="could be a decimal mark"):
        read_table(path)
    mixed = save(workbook(Data=[["a", "b"], [0.25, 1.234], ["0,5", 2], [-1.5e-7, 1e22]]))
    assert read_table(mixed).to_dict("list") == {"a": [0.25, 0.5, -1.5e-7], "b": [1.234, 2, 1e22]}


def test_a_number_in_a_workbook_is_one_name_with_the_same_text(save):
    path = save(workbook(Data=[["grade"], [1.5], ["1.5"], [0.125], ["1,2"]]))
    assert list(read_table(path)["grade"]) == ["1.5", "1.5", "0.125", "1,2"]


def test_a_large_measurement_stays_a_number(save):
    assert list(read_table(save("a,b\nx,1.2E+19\ny,2\n"))["b"]) == [1.2e19, 2]


def test_a_header_in_another_case_may_end_the_file_and_a_path_is_no_escape(save):
    table = read_table(save("a,b,2020\n" + "x,C:\\udc\\y,1\n" * 9 + "A,B,2020\n"))
    assert list(table["b"]) == ["C:\\udc\\y"] * 9


def test_codes_stay_names_and_gaps_stay_missing(save):
    table = read_table(save("doors,pay,region\n2,£1 200,NA\n5more,n/a,EU\n4,,None\n"))
    assert list(table["doors"]) == ["2", "5more", "4"]
    assert table["pay"][0] == 1200 and table["pay"][1:].isna().all()
    assert list(table["region"]) == ["NA", "EU", "None"]


@pytest.mark.parametrize(
    "name", ["home  town", '"home\ntown"', "ΝΟΜΟΣ", "İl", "Re\u0301gion_x000D_"]
)
def test_a_header_that_comes_again_is_skipped_however_it_is_spelt(save, name):
    once = TEXT.replace("town", name)
    assert list(read_table(save(once + "\u2003,,,\n" + once))["age"]) == [*CLEAN["age"]] * 2


@pytest.mark.parametrize(
    ("first", "kind"), [(2**53, "Int64"), (-(2**62), "Int64"), (10**19, "UInt64")]
)
def test_long_whole_numbers_keep_every_digit(save, first, kind):
    numbers = [str(first), str(first + 1)]
    table = read_table(save(f"id,x\n{numbers[0]},1\n{numbers[1]},\n,3\n"))
    assert table["id"].dropna().tolist() == numbers
    stored = pd.DataFrame({"id": pd.array([first, first + 1, None], kind)}).to_parquet()
    assert read_table(save(stored))["id"].dropna().tolist() == numbers


def test_a_padded_cell_is_read_after_a_long_cell_that_crosses_a_border(save, monkeypatch):
    monkeypatch.setattr(_text, "BLOCK", 1)
    assert list(read_table(save('a,b\n"x\ny", "yes"\nz,no\n'))["b"]) == ["yes", "no"]


def test_a_category_called_total_is_not_a_totals_row(save):
    assert len(read_table(save("loss,paid\nTotal,1\nPartial,0\nTotal,1\n"))) == 3


def test_notebooks_get_the_same_cleaning_and_are_told(save):
    path = save("Hiring\n\nTown;Hired;Score\nLeeds;Yes;0,5\nLEEDS ;no;1\nYork;YES;2\nLeeds;No;3\n")
    with pytest.warns(UserWarning, match="Spellings were merged in column 'Town'"):
        data = load_file(path, target="hired", sensitive="town")
    assert list(data.y) == [1, 0, 1, 0]
    assert list(data.sensitive_features) == ["Leeds", "Leeds", "York", "Leeds"]
    assert data.X.to_dict("list") == {"Score": [0.5, 1, 2, 3]}
    with pytest.raises(ValueError, match="'hired' is missing in 1 of 3 rows, first in row 3"):
        load_file(save("hired,x\nyes,1\nn/a,2\nno,3\n"), target="hired")
