"""The bytes of a table: where they come from, how they are packed, and what kind they are."""

import bz2
import gzip
import hashlib
import io
import lzma
import math
import os
import re
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from nextsample._validation import listing

# An archive may unpack to MAX_GROWTH times its size, or to MAX_UNPACKED bytes if that is more.
MAX_GROWTH, MAX_UNPACKED = 500, 250_000_000

PARQUET = b"PAR1\x15"  # how every such file starts

_UNPACKERS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "content.xml"}
_BROKEN = (OSError, EOFError, MemoryError, RuntimeError, BadZipFile, zlib.error, lzma.LZMAError)
_SPACE = rb"[\0\s\xef\xbb\xbf\xff\xfe]*"  # in any Unicode
_NOT_TABLES = {
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "compressed. Unpack it first",
    rb"(?s:.{256})\0ustar": "a tar archive. Unpack it first",
    rb"%PDF": "a PDF document. Export the table as CSV",
    rb"\x89PNG|\xff\xd8\xff": "a picture. Export the table as CSV",
    rb"SQLite format": "a database. Export the table as CSV",
    rb"ARROW1": "a Feather file. Save it as Parquet",
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01": "a Stata file. Export it from Stata as CSV",
    rb"\$FL[23]": "an SPSS file. Export it from SPSS as CSV, with value labels",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": "a SAS file. Save it as CSV with PROC EXPORT",
    rb"RD[XA][23]\n|X\n\0\0\0": "an R data file. Save it as CSV with write.csv",
    rb"\x89HDF": "an HDF5 file. Save the table as CSV or Parquet",
    rb"\x80[\x02-\x05]|\x93NUMPY": "a saved Python object. Save the table as CSV or Parquet",
    _SPACE + rb"<\0*(\?|!|(?i:h\0*t\0*m|t\0*a\0*b))": "a web page or XML. Save it as .xlsx or CSV",
    _SPACE + rb'(\{[\0\s]*"|\[[\0\s]*[{\[])': "JSON. Export the table as CSV",
}


def damaged(name: str, error: object) -> ValueError:
    """Make the one error for all that a broken file causes in a library."""
    return ValueError(
        f"{name} is damaged, is cut short or has a password ({error}). Export it again."
    )


class Stored:
    """A file, standard input (``-``), a pipe, or a folder of Parquet.

    Streams and archives go to a temporary file with no name, which the system removes however the
    process ends. A folder's bytes are the listing that ``sha256sum`` prints for its parts.

    Attributes
    ----------
    path : Path
    name : str
        What to call it in a message.
    parts : list of str
        A folder's files, as paths within it.
    start : bytes
        The first bytes after unpacking, which tell its kind.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = "standard input" if str(path) == "-" else path.name
        self.parts: list[str] = []
        self._stages: list[IO[bytes]] = []
        try:
            if str(path) == "-":
                if not hasattr(sys.stdin, "buffer") or sys.stdin.isatty():
                    raise ValueError("Nothing is piped in. Pipe a table, or name a file.")
                self._spool(sys.stdin.buffer)
            elif path.is_dir():
                self._spool(io.BytesIO("".join(self._list(path)).encode()))
            else:
                self._hold(path.open("rb"))
            self._unpack(max(MAX_UNPACKED, MAX_GROWTH * self._size))
        except _BROKEN as error:
            if not (isinstance(error, OSError) and error.errno):
                raise damaged(self.name, error) from None
            # The system's own message would show the whole path.
            remedy = "Check the path or, if it is packed or piped, the room in TMPDIR."
            raise type(error)(f"{self.name} cannot be read: {error.strerror}. {remedy}") from None
        for magic, kind in _NOT_TABLES.items():
            if re.match(magic, self.start):
                raise ValueError(f"{self.name} is {kind}.")

    def open(self, stage: int = -1) -> IO[bytes]:
        """Return the bytes from their start, for one reader at a time. Stage 0 is still packed."""
        descriptor = self._stages[stage].fileno()
        os.lseek(descriptor, 0, os.SEEK_SET)
        return os.fdopen(descriptor, "rb", closefd=False)

    def _list(self, folder: Path) -> Iterator[str]:
        found = sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())
        self.parts = [part for part in found if not re.search(r"(^|/)[._][^=/]*(/|$)", part)]
        # Delta Lake and Hudi keep old versions of their rows among the parts.
        versioned = re.search(r"_delta_log/|\.hoodie/", str(found))
        for part in self.parts:
            stored = Stored(folder / part)
            if versioned or not stored.start.startswith(PARQUET):
                raise ValueError(f"{self.name} is a folder, and not of plain Parquet. Name a file.")
            yield f"{stored.checksum()}  {part}\n"

    def _hold(self, file: IO[bytes]) -> None:
        weakref.finalize(self, file.close)
        if not file.seekable():  # a pipe
            return self._spool(file)
        self._stages.append(file)
        self._size = file.seek(0, os.SEEK_END)
        self.start = self.open().read(512)

    def _spool(self, stream: IO[bytes], limit: float = math.inf) -> None:
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        while copy.write(stream.read(1 << 20)):
            if copy.tell() > limit:
                copy.close()
                raise ValueError(
                    f"{self.name} unpacks to over {limit / 1e6:,.0f} MB, which is the limit for "
                    "an archive of its size. If it is a table, unpack it first."
                )
        self._hold(copy)

    def _unpack(self, limit: int) -> None:
        if self.start.startswith(b"PK\x03\x04"):
            archive = ZipFile(self.open())
            files = [n for n in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", n)]
            if _WORKBOOK_PARTS.isdisjoint(files):
                if len(files) != 1:
                    raise ValueError(
                        f"{self.name} is an archive of {listing(files)}. Unpack it, and name the "
                        "table."
                    )
                self._spool(archive.open(files[0]), limit)
        for magic, unpack in _UNPACKERS.items():
            if re.match(magic, self.start):
                self._spool(unpack(self.open()), limit)

    def checksum(self) -> str:
        """Return the SHA-256 of the bytes as they were given."""
        return hashlib.file_digest(self.open(0), "sha256").hexdigest()  # type: ignore[call-overload]
