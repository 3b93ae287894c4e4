"""A program that turns a workbook on its standard input into text, a sheet at a time.

calamine sets aside memory for the whole rectangle of a sheet, and aborts its process if there is
none. So it runs here, in a process of its own with a cap on memory, which imports nothing of ours.
"""

import csv
import io
import pickle
import re
import sys
from contextlib import suppress
from datetime import timedelta
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

MAX_CELLS = 40_000_000  # in the rectangle from A1 to a sheet's last row and column
MAX_UNPACKED = 2_000_000_000  # bytes; a full sheet of a million rows and 30 columns needs 1.3 GB
UNCALCULATED = r"\uncalculated"  # written in place of a formula that has no value

# A formula with no value after it, unless its result is text, for which "" is honest.
_XLSX_FORMULA = (
    rb'<(\w+:|)c\b(?![^>]*t="str")( r="\w+"|)[^>]*>\s*<\1f\b(?:[^>]*/>|[^<]*<[^>]*>)\s*'
    rb"(?:<\1v ?/>|<\1v>%b</\1v>)?\s*(?=</)"
)
_XLSX_MARK = rb'<\1c\2 t="str"><\1v>\\uncalculated</\1v>'
_ODS_FORMULA = (
    rb"<table:table-cell(?=[^>]* table:formula=)(?![^>]*value=)"
    rb"(?=[^>]*/>|[^>]*></table:table-cell>)"
)
_ODS_MARK = rb'\g<0> office:string-value="\\uncalculated"'


def _marked(archive: ZipFile) -> io.BytesIO:
    """Write `UNCALCULATED` in each formula that has no value, which calamine gives as a blank."""
    parts = {name: archive.read(name) for name in archive.namelist()}
    recalculates = b'fullCalcOnLoad="1"' in parts.get("xl/workbook.xml", b"")
    with ZipFile(marked := io.BytesIO(), "w") as copy:
        for name, xml in parts.items():
            if re.search(rb"f[ >](?<=[<:]f.)", xml):
                # XlsxWriter stores 0 for every formula, and asks for them to be calculated.
                zeros = recalculates and not re.search(rb"f>\s*<(\w+:)?v>(?!0?<)", xml)
                xml = re.sub(_XLSX_FORMULA % (b"0?" if zeros else b""), _XLSX_MARK, xml)
            copy.writestr(name, re.sub(_ODS_FORMULA, _ODS_MARK, xml))
    marked.seek(0)
    return marked


def _fill_down(rows: list[list[Any]], column: int) -> None:
    """Give a merged cell's value to each row that it covers, unless that row is blank."""
    for row in rows[1:]:
        if row[column : column + 1] != [""]:  # pandas overstates merges in .ods files
            break
        if row.count("") < len(row):
            row[column] = rows[0][column]


def _fill_ods_merges(rows: list[list[Any]], table: ElementTree.Element) -> None:
    """Fill down the merged cells of an OpenDocument sheet. calamine lists only those of Excel."""

    def count(element: ElementTree.Element, what: str) -> int:
        key = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}number-" + what
        return max(int(element.get(key, 1)), 1)  # pandas writes 0 for 1

    row = 0
    for cells in table.iterfind(".//{*}table-row"):
        column = 0
        for cell in cells:
            _fill_down(rows[row : row + count(cell, "rows-spanned")], column)
            column += count(cell, "columns-repeated")
        row += count(cells, "rows-repeated")


def _text(cell: Any) -> str:
    """Write a cell on one line. Only a true number with a fraction ends in a space.

    The space says that its point is a decimal point, whatever marks the typed numbers beside it.
    """
    if isinstance(cell, timedelta):
        cell /= timedelta(days=1)
    if isinstance(cell, float):
        return f"{cell} ".removesuffix(".0 ")
    return "#N/A" if isinstance(cell, CellError) else " ".join(str(cell).split())


def _table(rows: list[list[Any]]) -> bytes:
    text = io.StringIO()
    lines = (map(_text, row) if row.count("") < len(row) else [] for row in rows)
    csv.writer(text, "excel-tab").writerows(lines)
    return text.getvalue().encode()


def _sheets(content: bytes, title: str) -> dict[str, tuple[bool, bytes]]:
    """Return whether each sheet is shown, and its text with tabs, unless `title` names another."""
    file = io.BytesIO(content)
    archive = ZipFile(file) if content.startswith(b"PK") else None
    size = sum(part.file_size for part in archive.infolist()) if archive else len(content)
    if size > MAX_UNPACKED:
        raise MemoryError
    with suppress(ImportError, ValueError):  # where there is no such cap, or a lower one
        import resource

        # calamine takes 32 bytes for each cell of the rectangle.
        resource.setrlimit(resource.RLIMIT_AS, (32 * MAX_CELLS + 30 * size,) * 2)

    ods = []  # its tables. If it has a password, this fails before calamine can.
    if archive and "content.xml" in archive.namelist():
        ods = ElementTree.parse(archive.open("content.xml")).findall(".//{*}table")
    book = CalamineWorkbook.from_filelike(_marked(archive) if archive else file)
    sheets = {}
    for index, about in enumerate(book.sheets_metadata):
        rows: Any = []
        if about.typ == SheetTypeEnum.WorkSheet and title in ("", about.name.strip().casefold()):
            sheet = book.get_sheet_by_index(index, load_merged_cells=not ods)
            if (sheet.total_height + 1) * (sheet.total_width + 1) > MAX_CELLS:
                raise MemoryError
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            if ods:
                _fill_ods_merges(rows, ods[index])
            else:
                for (top, left), (bottom, _) in sheet.merged_cell_ranges:
                    _fill_down(rows[top : bottom + 1], left)
        sheets[about.name] = about.visible == SheetVisibleEnum.Visible, _table(rows)
    return sheets


if __name__ == "__main__":
    pickle.dump(_sheets(sys.stdin.buffer.read(), *sys.argv[1:]), sys.stdout.buffer)
