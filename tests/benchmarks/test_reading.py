"""How long a file takes by the clock, beside DuckDB and pandas."""

import time

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import csv

from nextsample.auditing import audit_file
from nextsample.reading import read_table

pytestmark = pytest.mark.benchmark


def decisions(n):
    rng = np.random.default_rng(0)
    group, y = rng.integers(16, size=n), rng.integers(2, size=n)
    days = pd.date_range("2024-01-01", periods=730).astype(str)
    return pd.DataFrame(
        {
            "g": np.array([f"group {i}" for i in range(16)])[group],
            "y": y,
            "score": (0.6 * rng.random(n) + 0.3 * y + 0.004 * group).round(6),
            "age": rng.integers(18, 90, n),
            "day": days[np.arange(n) * 730 // n],
        }
    )


def race(*functions, repeats):
    """The least time of each function, taken in turns, and what each returned."""
    times, results = np.empty((repeats, len(functions))), {}
    for repeat, place in np.ndindex(times.shape):
        start = time.perf_counter()
        results[place] = functions[place]()
        times[repeat, place] = time.perf_counter() - start
    return times.min(axis=0), list(results.values())


def test_ten_million_rows_of_csv_take_at_most_three_times_duckdb_by_the_clock(tmp_path):
    million, path = pa.Table.from_pandas(decisions(10**6)), tmp_path / "log.csv"
    with csv.CSVWriter(str(path), million.schema) as file:
        for _ in range(10):
            file.write_table(million)
    query = f"SELECT g, y, score >= 0.5, count(*) FROM read_csv('{path}') GROUP BY ALL"
    (ours, theirs), (audit, counts) = race(
        lambda: audit_file(path, truth="y", prediction="score", threshold=0.5, groups="g"),
        lambda: duckdb.sql(query).fetchall(),
        repeats=9,  # the first few share the machine with the writing of the file
    )
    path.unlink()
    print(f"\naudit {ours:.1f} s, DuckDB {theirs:.1f} s, ratio {ours / theirs:.2f}")
    assert audit.to_dict()["rows"] == sum(row[-1] for row in counts) == 10**7
    assert ours <= 3 * theirs


def test_columns_that_are_not_named_cost_little(tmp_path):
    table, rng, path = decisions(10**6), np.random.default_rng(1), tmp_path / "wide.csv"
    table = table.assign(**{f"x{i}": rng.integers(10**4, size=len(table)) for i in range(35)})
    csv.write_csv(pa.Table.from_pandas(table), path)
    query = f"SELECT g, y, score >= 0.5, count(*) FROM read_csv('{path}') GROUP BY ALL"
    (ours, theirs), _ = race(
        lambda: audit_file(path, truth="y", prediction="score", threshold=0.5, groups="g"),
        lambda: duckdb.sql(query).fetchall(),
        repeats=3,
    )
    path.unlink()
    print(f"\n40 columns: audit {ours:.1f} s, DuckDB {theirs:.1f} s, ratio {ours / theirs:.2f}")
    assert ours <= 3 * theirs


def test_a_workbook_is_read_three_times_faster_than_by_pandas(tmp_path):
    table, book = decisions(200_000), openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [list(table), *table.itertuples(index=False)]:
        sheet.append(row)
    book.save(path := tmp_path / "log.xlsx")
    (ours, theirs), tables = race(
        lambda: read_table(path),
        lambda: pd.read_excel(path, engine="openpyxl"),  # its default
        repeats=1,
    )
    print(f"\nread_table {ours:.1f} s, pandas {theirs:.1f} s, {theirs / ours:.1f} times faster")
    pd.testing.assert_frame_equal(*tables, check_dtype=False)
    assert theirs >= 3 * ours
