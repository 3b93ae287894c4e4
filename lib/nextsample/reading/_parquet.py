"""Parquet, as one file or as a folder of parts in which ``region=North/`` gives a column."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from nextsample.core.names import tidy
from nextsample.reading._layout import Header
from nextsample.reading._stored import Stored, damaged

BATCH_ROWS = 100_000


def _name(field: str) -> str:
    return tidy(re.sub("^__index_level_.*", "", field))  # as pandas stores an index with no name


class Parquet:
    """Rows with their own types."""

    has_escapes, separator = False, ","  # so numbers held as text have a decimal point

    def __init__(self, stored: Stored) -> None:
        self._stored = stored
        self._parts = stored.parts or [""]
        layouts = set()
        for part in self._parts:
            with self._open(part) as (file, constants):
                layouts.add((*file.schema_arrow.names, *constants))
        self._fields, *others = layouts
        if others:
            raise ValueError(f"The parts of {stored.name} differ in their columns. Name one file.")
        self.header = Header(list(map(_name, self._fields)))

    @contextmanager
    def _open(self, part: str) -> Iterator[tuple[Any, dict[str, str]]]:
        """Give one part, and the further columns that the names of its folders stand for."""
        from pyarrow.parquet import ParquetFile  # which a CSV file should not wait for

        pa.array(pd.PeriodIndex([], freq="D"))  # teaches Arrow pandas' own types
        stored = Stored(self._stored.path / part) if part else self._stored
        pairs = re.findall("([^/=]+)=(?:__HIVE_DEFAULT_PARTITION__)?([^/]*)/", part)
        try:
            file = ParquetFile(stored.open(), buffer_size=1 << 20, pre_buffer=False)
            own = file.schema_arrow.names
            yield file, {unquote(k): unquote(v) for k, v in pairs if unquote(k) not in own}
        except (pa.ArrowException, OSError, ValueError) as error:
            raise damaged(stored.name, error) from None

    def frames(self, names: Collection[str]) -> Iterator[pd.DataFrame]:
        """Yield each batch, by row number, with every column of these names."""
        wanted = [field for field in self._fields if _name(field) in names]
        first = 1
        for part in self._parts:
            with self._open(part) as (file, constants):
                for batch in file.iter_batches(BATCH_ROWS, columns=wanted, use_threads=False):
                    batch.validate(full=True)
                    # As floats, whole numbers beside a blank could lose digits.
                    frame = batch.to_pandas(ignore_metadata=True, integer_object_nulls=True)
                    frame.index += first
                    first += len(frame)
                    yield frame.assign(**constants).rename(columns=_name)
