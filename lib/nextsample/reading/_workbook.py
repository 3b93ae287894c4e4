"""The sheet of a workbook that holds the table. `_calamine` gives each sheet as text."""

import io
import os
import pickle
import re
import subprocess
import sys
from functools import partial

from nextsample._validation import listing
from nextsample.core.errors import OptionNeeded
from nextsample.core.names import tidy
from nextsample.reading import _calamine
from nextsample.reading._stored import Stored, damaged
from nextsample.reading._text import Delimited

# Of an OpenDocument file past its own limit, calamine says only that it knows no such format.
_TOO_LARGE = b"(?s)memory allocation|MemoryError|limit exceeded|detect.*mimetype"


def open_sheet(stored: Stored, keys: set[str], sheet: str | None) -> tuple[Delimited, list[str]]:
    """Return the one sheet that has the columns `keys`, and a note if there are others."""
    named = "" if sheet is None else str(sheet).strip().casefold()
    program = [sys.executable, "-P", _calamine.__file__, named]
    same_packages = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    run = subprocess.run(program, stdin=stored.open(), capture_output=True, env=same_packages)
    if re.search(_TOO_LARGE, run.stderr + stored.start):
        raise OptionNeeded(
            f"{stored.name} seems too large. The limits are {_calamine.MAX_UNPACKED:,} bytes "
            f"unpacked, and {_calamine.MAX_CELLS:,} cells from A1 to a sheet's far corner.",
            "Delete any stray cell far from the table, name one sheet with {sheet}, or save the "
            "sheet as CSV.",
        )
    if run.returncode:
        raise damaged(stored.name, tidy(run.stderr.strip().split(b"\n")[-1]))

    sheets = pickle.loads(run.stdout)
    tables = {
        title: Delimited(partial(io.BytesIO, text), keys, "\t", "utf-8")
        for title, (_, text) in sheets.items()
        if text.strip()
    }
    if not tables:
        cause = f"No table is on {sheet or 'any sheet'}. The sheets are {listing(sheets, 20)}."
        raise OptionNeeded(cause, "Check {sheet}.")
    merits = {title: (table.header.matches, sheets[title][0]) for title, table in tables.items()}
    matches, is_shown = best = max(merits.values())
    title, *others = (title for title, merit in merits.items() if merit == best)
    if others and matches == len(keys):
        cause = f"The sheets {listing([title, *others], 20)} could each be the table."
        raise OptionNeeded(cause, "Choose one with {sheet}, or save it as a file of its own.")
    if not (is_shown or named):
        cause = f"The columns are only on the hidden sheet {title!r}, which may be out of date."
        raise OptionNeeded(cause, "To read it, name it with {sheet}.")
    return tables[title], [f"Only the sheet {title!r} was read."] if len(sheets) > 1 else []
