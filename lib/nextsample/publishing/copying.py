"""Copying the notebooks for a reader or a student to work on.

The pages that they link to become notebooks too, since JupyterLab opens Markdown as raw text.
"""

import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook

from nextsample._files import write_atomically
from nextsample.publishing.sources import (
    ROOT,
    as_file,
    chapters,
    read_notebook,
    studies,
    tags,
    with_plans,
)

_FOR_LECTURERS = ("book/teaching.", "book/plans/")
_LINK = re.compile(r"\[(?P<text>[^\[\]]*)\]\((?P<target>[\w./-]+\.(?:md|ipynb))(?P<part>#[^)]*)?\)")
_FOR_SPHINX = re.compile(r"^```\{(?:eval-rst|tabularcolumns|tableofcontents)\}.*?^```", re.M | re.S)
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def _place(source: Path) -> str:
    """Return where a file of the book goes in a copy."""
    inside = source.relative_to(ROOT).as_posix().removeprefix("notebooks/")
    return re.sub(r"\.md$", ".ipynb", inside)


def _relink(text: str, source: Path, places: dict[Path, str]) -> str:
    """Point each link at the copy of its target, or drop it if that is not copied."""

    def follow(link: re.Match[str]) -> str:
        place = places.get(Path(posixpath.normpath((source.parent / link["target"]).as_posix())))
        if place is None:
            return link["text"]
        target = posixpath.relpath(place, posixpath.dirname(places[source]) or ".")
        return f"[{link['text']}]({target}{link['part'] or ''})"

    return _LINK.sub(follow, text)


def _names_documented(block: re.Match[str]) -> str:
    """Only Sphinx can set out docstrings, so name what to ask Python about."""
    names = re.findall(r"\.\. auto\w+:: (\S+)", block[0])
    return "\n".join(f'- `help("{name}")`' for name in names)


def _page(path: Path) -> NotebookNode:
    text = with_plans(path.read_text(encoding="utf-8"), ROOT)
    cell = new_markdown_cell(_FOR_SPHINX.sub(_names_documented, text), id="page")
    return new_notebook(cells=[cell], metadata={"kernelspec": _KERNEL})


def _for_students(notebook: NotebookNode) -> None:
    # The cells that assert the prose's claims can give answers away too.
    notebook.cells = [c for c in notebook.cells if not {"solution", "claims"} & set(tags(c))]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None


def _content(source: Path, places: dict[Path, str], student: bool) -> bytes:
    if source.suffix not in (".md", ".ipynb"):
        return source.read_bytes()
    notebook = _page(source) if source.suffix == ".md" else read_notebook(source)
    if student:
        _for_students(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _relink(cell.source, source, places)
    return as_file(notebook).encode()


def copy_notebooks(folder: Path, *, student: bool = False) -> tuple[list[Path], list[Path]]:
    """Put the chapters and studies in `folder`, and the book's other pages in its ``book`` folder.

    Returns the files written, and the files left alone because they were already there.
    """
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file. Give the name of a folder.")
    pages = [path for path in sorted((ROOT / "book").rglob("*")) if path.is_file()]
    places = {
        source: place
        for source in [*chapters(), *studies(), *pages]
        if "/." not in (place := _place(source))
        and not (student and place.startswith(_FOR_LECTURERS))
    }
    written, kept = [], []
    for source, place in places.items():
        path = folder / place
        if path.exists() or path.is_symlink():
            kept.append(path)
        else:
            write_atomically(path, _content(source, places, student))
            written.append(path)
    return written, kept


def _has_solutions(path: Path) -> bool:
    try:
        return any("solution" in tags(cell) for cell in read_notebook(path).cells)
    except (ValueError, OSError):
        return False


def not_for_students(folder: Path) -> Iterable[Path]:
    """Yield what a full copy has left in `folder`: solutions, and the lecturer's pages."""
    yield from filter(_has_solutions, sorted(folder.glob("*.ipynb")))
    for start in _FOR_LECTURERS:
        yield from sorted(folder.glob(f"{start}*"))
