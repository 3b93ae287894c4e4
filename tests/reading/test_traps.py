"""Files that look like a plain table and are not: each is read rightly, or refused by name."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import signal
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from nextsample.reading import TableFile, _stored, _table, _text, read_table

PEOPLE = pd.DataFrame(
    {
        "region": ["North"] * 8 + ["South"] * 8,
        "hired": ["yes", "no", "no", "yes"] * 4,
        "score": np.arange(16) ** 2 / 256,
        "age": np.arange(20, 68, 3),
    }
)
TEXT = PEOPLE.to_csv(index=False, lineterminator="\n")


@pytest.fixture
def save(tmp_path):
    def write(content):
        if isinstance(content, openpyxl.Workbook):
            content.save(tmp_path / "table")
        else:
            (tmp_path / "table").write_bytes(
                content.encode() if isinstance(content, str) else content
            )
        return tmp_path / "table"

    return write


def workbook(rows, merges=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merges:
        book.active.merge_cells(cells)
    return book


def with_notes(place, notes):
    """The table as text, with a column of notes typed without any escaping."""
    rows = [line.split(",") for line in TEXT.splitlines()]
    for line, row in enumerate(rows, 1):
        row.insert(place, notes.get(line, "note" if line == 1 else ""))
    return "".join(",".join(row) + "\n" for row in rows)


@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize("marks", [('"', '"'), ('"tall', 'about 6"')])
@pytest.mark.parametrize(("first", "last"), [(4, 8), (4, 5), (2, 17)])
def test_two_stray_quotes_do_not_swallow_rows(save, place, marks, first, last):
    with pytest.raises(ValueError, match=f"row {first} .* and {last - first} more"):
        read_table(save(with_notes(place, {first: marks[0], last: marks[1]})))


@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize(
    "note", ["two\nlines", "\n", "1 High St\nFlat 2, Ilkley, Leeds, Yorks, UK", "a,b,c,d,e\nf\n\ng"]
)
def test_an_honest_cell_of_several_lines_is_read(save, place, note):
    table = read_table(save(with_notes(place, {4: f'"{note}"', 9: f'"{note}"'})))
    pd.testing.assert_frame_equal(table.drop(columns="note"), PEOPLE)


@pytest.mark.parametrize(
    "footer",
    [
        "Average,,0.30,42.5",
        "Moyenne,,30%,43",
        "合计,,4.84375,680",
        ",,4.8,",
        "Sum,,4.84375,680\nSource: payroll,,,",
        "Итого,16,4.84,680\nСреднее,,0.3,42.5",
    ],
)
def test_a_footer_is_known_by_its_arithmetic(save, footer):
    with pytest.raises(ValueError, match="Row 18 looks like a row of totals or averages"):
        read_table(save(f"{TEXT}{footer}\n"))


def test_a_footer_is_found_under_a_long_table_and_in_a_workbook(save):
    long = pd.concat([PEOPLE] * 1000).to_csv(index=False) + "Mittel,,0.303,42.5\n"
    with pytest.raises(ValueError, match=r"Row 16002 .* averages"):
        list(TableFile(save(long)).pieces(["region"]))
    rows = [list(PEOPLE), *PEOPLE.to_numpy().tolist(), ["Media", None, PEOPLE.score.mean(), 42.5]]
    with pytest.raises(ValueError, match=r"Row 18 .* averages"):
        read_table(save(workbook(rows)))


def test_a_column_that_is_not_needed_cannot_stop_the_search_for_totals(save):
    rows = [f'P{i},{"FM"[i % 2]},0.{i}5,"{i + 1},234"' for i in range(8)]
    text = "\n".join(["name,sex,score,pay", *rows, 'Zed,X,0.99,"5,000"'])
    assert len(pd.concat(TableFile(save(text)).pieces(["sex"]))) == 9


def test_a_footer_that_is_named_is_not_refused_and_a_person_is_no_footer(save):
    path = save(TEXT + "Sum,,4.84,680\nSnitt,,0.30,\n")
    with pytest.raises(ValueError, match=r"Row 19 .*leave_out={'region': \['Snitt'\]}"):
        TableFile(path, leave_out={"Region": ["sum"]}).whole()
    assert len(TableFile(path, leave_out={"region": ["Sum", "Snitt"]}).whole()) == 18
    for person in ["West,yes,0.30,42.5", "West,,0.9,30"]:
        table = read_table(save(f"{TEXT}{person}\n"))
        assert (len(table), table.attrs["notes"]) == (17, [])


@pytest.mark.parametrize("block", [60, 200, 10**6])
def test_columns_that_are_not_needed_still_show_what_a_row_is(save, monkeypatch, block):
    monkeypatch.setattr(_text, "BLOCK", block)
    pieces = TableFile(save(f"{TEXT},,,\n,yes,0.5,30\n{TEXT}")).pieces(["region"])
    assert list(pd.concat(pieces)["region"]) == [*PEOPLE.region, "", *PEOPLE.region]
    with pytest.raises(ValueError, match=r"Row 18 .* averages"):
        list(TableFile(save(f"{TEXT}Mittel,,0.303,42.5\n" + ",,,\n" * 40)).pieces(["hired"]))


def test_merged_cells_hold_for_their_rows(tmp_path):
    PEOPLE.set_index(["region", "hired"]).to_excel(path := tmp_path / "levels.xlsx")
    pd.testing.assert_frame_equal(read_table(path), PEOPLE)


@pytest.mark.parametrize("name", ["region", "hired"])
def test_merged_cells_saved_as_text_are_not_called_missing(save, name):
    text = PEOPLE.assign(**{name: PEOPLE[name].drop_duplicates()}).to_csv(index=False)
    first, second = PEOPLE[name].unique()
    with pytest.raises(ValueError, match=f"'{first}', '{second}' once and is blank below"):
        list(TableFile(save(text), [name]).pieces([name]))


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_pandas_columns_of_two_levels_are_named(tmp_path, kind):
    summary = PEOPLE.groupby(["region", "hired"]).agg({"score": ["min", "max"], "age": ["min"]})
    path = tmp_path / f"summary.{kind}"
    summary.to_csv(path) if kind == "csv" else summary.to_excel(path)
    table = read_table(path)
    assert list(table) == ["region", "hired", "score min", "max", "age min"]
    assert table.to_numpy().tolist() == summary.reset_index().to_numpy().tolist()
    assert TableFile(path, ["region", "age min"]).locate("AGE min") == "age min"


@pytest.mark.parametrize("wanted", [[], ["region"], ["region", "hired"]])
def test_a_name_that_is_merged_down_makes_no_person(save, wanted):
    names = [["region", "hired", "Test", "Years"], [None, None, "score", "age"]]
    path = save(workbook([*names, *PEOPLE.to_numpy().tolist()], ["A1:A2", "B1:B2"]))
    table = TableFile(path, wanted).whole()
    assert (list(table), len(table)) == (list(PEOPLE), 16)


def test_a_first_person_who_repeats_the_names_is_still_a_person(save):
    rows = ["White,Approved,Ann,31", "Other,Approved,Bo,45", "White,Denied,Cy,28"]
    for width in (3, 4):
        text = "\n".join(",".join(r.split(",")[:width]) for r in ["white,approved,name,age", *rows])
        assert len(TableFile(save(text), ["white", "name"]).whole()) == 3
    assert len(read_table(save(text))) == 3


def test_merged_headers_hide_no_column(save):
    body = PEOPLE.to_numpy().tolist()
    two_rows = [["region", "Result", None, "age"], [None, "hired", "score", None], *body]
    path = save(workbook(two_rows, ["A1:A2", "B1:C1", "D1:D2"]))
    pd.testing.assert_frame_equal(read_table(path), PEOPLE)
    as_text = "region,Result,,age\n,hired,score,\n" + TEXT.split("\n", 1)[1]
    assert TableFile(save(as_text), ["region", "hired"]).names == list(PEOPLE)
    one_row = workbook([["region", "Result", None, "age"], *body], ["B1:C1"])
    assert list(read_table(save(one_row))) == ["region", "Result", "column 3", "age"]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_column_that_a_join_repeated_is_read_once(tmp_path, kind):
    def write(again):
        columns, names = [*map(PEOPLE.get, PEOPLE), again], [*PEOPLE, "region"]
        if kind == "csv":
            pd.concat(columns, axis=1).to_csv(tmp_path / "joined", index=False)
        else:
            parquet.write_table(pa.table(list(map(pa.array, columns)), names), tmp_path / "joined")
        return tmp_path / "joined"

    pd.testing.assert_frame_equal(read_table(write(PEOPLE.region)), PEOPLE)
    file = TableFile(write(PEOPLE.region.replace("South", "East")))
    with pytest.raises(ValueError, match="column 'region' differs from another"):
        list(file.pieces(["region"]))


@pytest.mark.parametrize(
    ("stored", "refused"),
    [(b"<v/>", True), (b"", True), (b"<v>0</v>", True), (b"<v>1</v>", False)],
)
def test_formulas_need_their_values(save, stored, refused):
    path = save(workbook([["a", "b"], ["x", 3], ["y", "=B2>2"]]))
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            xml = old.read(name).replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>")
            new.writestr(name, xml.replace(b"<v></v>", stored))
    assert len(next(TableFile(path).pieces(["a"]))) == 2
    if refused:
        with pytest.raises(ValueError, match=r"Row 3 of column 'b' is a formula.*recalculate"):
            read_table(path)
    else:
        assert list(read_table(path)["b"]) == [3, 1]


@pytest.mark.parametrize("name", ["merged.xls", "merged.ods"])
def test_other_workbooks_are_read(name):
    assert read_table(Path(__file__).parent / "files" / name).to_dict("list") == {
        "region": ["North", "North", "South", "South"],
        "hired": ["yes", "no", "no", "yes"],
        "score": [0.5, 0.25, 0.125, 1],
    }


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_compressed_and_piped_tables_can_be_read_twice(save, monkeypatch, compress):
    content = compress(TEXT.encode())
    pd.testing.assert_frame_equal(read_table(save(content)), PEOPLE)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    file = TableFile("-")
    assert [len(file.whole()) for _ in range(2)] == [16, 16]
    assert file.stored.checksum() == hashlib.sha256(content).hexdigest()


def stata(version):
    PEOPLE.to_stata(stream := io.BytesIO(), version=version)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (stata(114), "Stata"),
        (stata(118), "Stata"),
        (b"$FL2@(#) IBM SPSS STATISTICS" + bytes(99), "SPSS"),
        (PEOPLE.to_json(orient="records", indent=2), "JSON"),
        (PEOPLE.to_json(indent=2).encode("utf-16"), "JSON"),
        (gzip.compress(PEOPLE.to_json(orient="records", lines=True).encode()), "JSON"),
        (gzip.compress(TEXT.encode())[:-20], "cut short"),
    ],
    ids=range(7),
)
def test_other_files_are_named_for_what_they_are(save, content, kind):
    with pytest.raises(ValueError, match=kind):
        read_table(save(content))


def zipped(*names):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, TEXT)
    return stream.getvalue()


def test_a_zip_archive_is_read_if_it_holds_one_file(save):
    pd.testing.assert_frame_equal(read_table(save(zipped("a.csv", "__MACOSX/._a.csv"))), PEOPLE)
    with pytest.raises(ValueError, match=r"archive of 'a\.csv', 'b\.csv'\. Unpack"):
        read_table(save(zipped("a.csv", "b.csv")))
    whole = zipped("a.csv")
    with pytest.raises(ValueError, match="damaged"):
        read_table(save(whole[:60] + bytes(20) + whole[80:]))


def archive(parts):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in parts.items():
            file.writestr(name, content)
    return stream.getvalue()


def open_document(rows, more=""):
    error = 'office:string-value="" calcext:value-type="error"'
    cell = '<table:table-cell office:value-type="string" {}><text:p>{}</text:p></table:table-cell>'
    for row in reversed(rows):
        cells = (cell.format(error * (v == "#DIV/0!"), v or "") for v in row)
        more = f"<table:table-row>{''.join(cells)}</table:table-row>{more}"
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "calcext")
    )
    table = f'<table:table table:name="Data">{more}</table:table>'
    return archive(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {spaces}>{table}</office:document-content>",
        }
    )


def binary_workbook(rows):
    """The fewest records of [MS-XLSB] that make a workbook."""

    def record(kind, data=b""):
        return (
            bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7])
            + bytes([len(data)])
            + data
        )

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    cells = b""
    for number, row in enumerate(rows):
        cells += record(0, struct.pack("<I", number) + bytes(13))
        for column, value in enumerate(row):
            place = struct.pack("<II", column, 0)
            if value:
                cells += (
                    record(3, place + b"\x07") if "#" in value else record(6, place + wide(value))
                )
    size = record(148, struct.pack("<4I", 0, len(rows) - 1, 0, 1))
    sheet = record(156, bytes(8) + wide("rId1") + wide("Data"))
    end = record(146) + record(130)
    link = '<Relationships><Relationship Id="{}" Type="{}" Target="{}"/></Relationships>'
    document = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"
    return archive(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": link.format("a", document, "xl/workbook.bin"),
            "xl/workbook.bin": sheet + record(144) + record(132),
            "xl/_rels/workbook.bin.rels": link.format("rId1", "", "worksheets/sheet1.bin"),
            "xl/worksheets/sheet1.bin": record(129) + size + record(145) + cells + end,
        }
    )


def with_errors(kind):
    """A table whose third row has a blank, and whose fourth has an error."""
    rows = [["region", "hired"], ["North", "x"], ["North", None], ["South", "#DIV/0!"]]
    rows.append(["South", "x"])
    if kind == "xlsx":
        return workbook(rows)
    if kind == "xls":
        return (Path(__file__).parent / "files/errors.xls").read_bytes()
    return open_document(rows) if kind == "ods" else binary_workbook(rows)


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods", "xlsb"])
def test_an_error_cell_is_not_a_blank(save, kind):
    file = TableFile(save(with_errors(kind)), ["region", "hired"])
    assert list(file.whole()["hired"]) == ["x", "", "#N/A", "x"]


def test_an_open_document_with_a_password_is_not_called_too_large(save):
    parts = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": b"\x9c7"}
    with pytest.raises(ValueError, match="has a password"):
        read_table(save(archive(parts)))


@pytest.mark.parametrize(("stored", "refused"), [("", True), (' office:value="1"', False)])
def test_an_open_documents_formulas_need_their_values(save, stored, refused):
    cell = f'<table:table-cell table:formula="of:=1" office:value-type="float"{stored}/>'
    path = save(open_document([["a"], ["2"]], f"<table:table-row>{cell}</table:table-row>"))
    if refused:
        with pytest.raises(ValueError, match=r"Row 3 .* recalculate"):
            read_table(path)
    else:
        assert list(read_table(path)["a"]) == [2, 1]


def test_a_hidden_sheet_is_read_only_by_name(save):
    book = workbook([["About"], ["Hiring"]])
    old = book.create_sheet("Old")
    old.append(["region", "hired"])
    old.append(["North", "yes"])
    old.sheet_state = "hidden"
    with pytest.raises(ValueError, match=r"hidden sheet 'Old'.*sheet"):
        TableFile(save(book), ["region"])
    assert len(read_table(save(book), sheet="old")) == 1
    book.active["A1"] = "region"
    assert TableFile(save(book), ["region"]).names == ["region"]


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("{n}9, State-gov, 7{n}516, Bachelors, Male, <=50K", ["income"]),
        ("{n}9, State-gov, 7{n}516, Bachelors, Male, <=50K", ["<=50K", "Male"]),
        ("A11 {n} A34 A43 1{n}69 A65 1", ["risk"]),
        ("43{n}.23,40{n}.5,0", ["0"]),
        ("Name {n},F,{n}.5,1", []),
    ],
)
def test_a_file_with_no_header_is_told_so(save, line, wanted):
    with pytest.raises(ValueError, match=r"no header.*Add a first row"):
        TableFile(save("".join(line.format(n=n) + "\n" for n in range(30))), wanted)


@pytest.mark.parametrize(
    "header",
    [
        "0,1,2,label",
        "0,1,2,3",
        "country,2019,2020,2021",
        "sex,hired,yes,no",
        "a,b,7,3",
        "a,1990,1995,2000",
    ],
)
def test_odd_names_are_still_a_header(save, header):
    table = read_table(save(f"{header}\nAnn,hired,Leeds,0\n" + "Bo,no,1,1\n" * 5))
    assert (list(table), len(table)) == (header.split(","), 6)


@pytest.mark.parametrize(
    "text",
    [
        ",name,town\na,Ann,Leeds\nb,Bo,York\nc,Cy,Hull\n",
        "name,,town\nAnn,a,Leeds\nBo,b,York\nCy,c,Hull\n",
        "name,town,\nAnn,Leeds,\nBo,York,ask again\nCy,Hull,\n",
        "name,age,,\nAnn,31,,\nBo,45,ask,again\nCy,28,,\n",
    ],
)
def test_a_person_is_not_taken_for_a_header_that_lacks_a_name(save, text):
    with pytest.raises(ValueError, match="no header that names every column"):
        read_table(save(text))
    assert list(TableFile(save(text), ["name"]).whole()["name"]) == ["Ann", "Bo", "Cy"]


def test_a_header_of_several_rows_that_comes_again_is_refused(save):
    text = PEOPLE.groupby(["region", "hired"]).agg({"score": ["min", "max"]}).to_csv()
    with pytest.raises(ValueError, match=r"Row 8 holds .* names again"):
        read_table(save(text + text))


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("| {} | {} | {} | {} |", "|:---|---|---:|:--:|"),
        (" {} | {} | {} | {}", "-------+-------+-------+-----"),
        ("{},{},{},{}", "------,-----,-----,---"),
    ],
    ids=["Markdown", "psql", "sqlcmd"],
)
def test_a_rule_of_dashes_is_no_row_and_hides_no_total(save, line, rule):
    names, *rows = (line.format(*row.split(",")) for row in TEXT.splitlines())
    pd.testing.assert_frame_equal(read_table(save("\n".join([names, rule, *rows]))), PEOPLE)
    footer = line.format("Mittel", "", "0.30", "42.5")
    with pytest.raises(ValueError, match=r"Row 19 .* averages"):
        read_table(save("\n".join([names, rule, *rows, footer, rule])))


def test_a_total_in_an_index_with_no_name_is_offered_no_option_that_cannot_work(save):
    table = pd.concat([PEOPLE, PEOPLE[["score", "age"]].sum().to_frame("Total").T])
    with pytest.raises(ValueError, match=r"Row 18 .* Delete it, or move"):
        read_table(save(table.to_csv()))


def test_only_a_needed_column_must_be_readable(save):
    text = "région,hired,note,note\nNorth,yes,Süd,a\nSouth,no,b,c\n".encode("cp1252")
    file = TableFile(save(text), ["hired"])
    (piece,) = file.pieces(["hired"], spare=["note"])
    assert list(piece["hired"]) == ["yes", "no"] and piece.shape == (2, 3)
    with pytest.raises(ValueError, match=r"names cannot be decoded.*cp1252"):
        file.locate("région")


def test_parquet_keeps_periods_and_zones(save):
    times = pd.date_range("2018-11-03 12:00", periods=3, tz="America/Sao_Paulo")
    table = pd.DataFrame({"month": pd.period_range("2018-10", periods=3, freq="M"), "at": times})
    read = TableFile(save(table.to_parquet())).whole()
    assert read.to_dict("list") == table.to_dict("list")


def test_a_folder_of_parquet_parts_is_one_table(tmp_path):
    PEOPLE.to_parquet(folder := tmp_path / "out", partition_cols="region", index=False)
    (folder / "_SUCCESS").touch()
    (folder / ".part-0.crc").write_text("x")
    pd.testing.assert_frame_equal(read_table(folder)[list(PEOPLE)], PEOPLE)
    before = TableFile(folder).stored.checksum()
    (folder / "region=North").rename(folder / "region=East")
    assert TableFile(folder).stored.checksum() != before
    PEOPLE[["age"]].to_parquet(folder / "more.parquet")
    with pytest.raises(ValueError, match="differ in their columns"):
        read_table(folder)
    (folder / "_delta_log").mkdir()
    (folder / "_delta_log/0.json").touch()
    with pytest.raises(ValueError, match="not of plain Parquet"):
        read_table(folder)


def test_a_folders_name_is_unquoted_and_overrules_no_column(tmp_path):
    for name, part in [("age=20/my%20site=a%2Fb", PEOPLE[:8]), ("age=40/my%20site=c", PEOPLE[8:])]:
        (tmp_path / name).mkdir(parents=True)
        part.to_parquet(tmp_path / name / "0.parquet", index=False)
    expected = PEOPLE.assign(**{"my site": ["a/b"] * 8 + ["c"] * 8})
    pd.testing.assert_frame_equal(read_table(tmp_path), expected)


def test_no_message_shows_where_a_file_is(tmp_path):
    (tmp_path / "a.csv").write_text(TEXT)
    for path in (tmp_path, tmp_path / "absent.csv", tmp_path / "a.csv/b"):
        with pytest.raises((OSError, ValueError), match=path.name) as caught:
            read_table(path)
        assert str(tmp_path.parent) not in str(caught.value)


def test_limits_on_text(save, monkeypatch):
    with pytest.raises(ValueError, match="limit is 16,384"):
        read_table(save("x," * 16_384 + "x\n"))
    monkeypatch.setattr(_stored, "MAX_UNPACKED", 10**6)
    with pytest.raises(ValueError, match=r"unpacks to over 1 MB.*unpack it first"):
        read_table(save(bz2.compress(b"a,1\n" * 10**5) * 10))
    monkeypatch.setattr(_text, "MAX_LINE", 20)
    with pytest.raises(ValueError, match="a line of over 20"):
        read_table(save(TEXT))


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
@pytest.mark.parametrize("corner", ["XFD1048576", "AX1000000", "ods"])
def test_a_cell_in_a_far_corner_is_refused_and_aborts_nothing(save, corner):
    if corner == "ods":
        far = (
            '<table:table-row table:number-rows-repeated="1048000"><table:table-cell/>'
            "</table:table-row><table:table-row><table:table-cell table:number-columns-repeated="
            '"16000"/><table:table-cell office:value-type="float" office:value="1"/>'
            "</table:table-row>"
        )
        book = open_document([["a", "b"], ["x", "y"]], far)
    else:
        book = workbook([["a", "b"], ["x", "y"]])
        book.active[corner] = 1
    with pytest.raises(ValueError, match=r"too large.*40,000,000 cells.*stray cell"):
        read_table(save(book))


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_a_killed_process_leaves_no_unpacked_copy(save, tmp_path):
    (room := tmp_path / "room").mkdir()
    program = (
        "import os, signal, sys; from nextsample.reading import TableFile;"
        "file = TableFile(sys.argv[1]); os.kill(os.getpid(), signal.SIGTERM)"
    )
    command = [sys.executable, "-c", program, save(gzip.compress(TEXT.encode()))]
    run = subprocess.run(command, env=os.environ | {"TMPDIR": str(room)})
    assert run.returncode == -signal.SIGTERM and not list(room.iterdir())


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal(save, monkeypatch, terminal):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(_table, "PROGRESS_AFTER", 0)
    read_table(save(TEXT))
    assert "Reading" in screen.getvalue() if terminal else not screen.getvalue()


@pytest.mark.skipif(os.name != "posix", reason="replaces a file that is open")
def test_the_checksum_is_of_the_file_that_was_read_even_if_it_is_replaced(save, tmp_path):
    file = TableFile(path := save(TEXT))
    (tmp_path / "newer").write_text("a,b\n1,2\n")
    (tmp_path / "newer").replace(path)
    assert file.stored.checksum() == hashlib.sha256(TEXT.encode()).hexdigest()
