"""Where the book's sources are, in a checkout or in an installed package."""

import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from nextsample.publishing.numbering import drop_numbering, with_numbering

_PACKAGE = Path(__file__).resolve().parents[1]
ROOT = _PACKAGE / "_book" if (_PACKAGE / "_book").is_dir() else _PACKAGE.parents[1]
_PLANS = "<!-- The build puts the plans here. -->"


def chapters() -> list[Path]:
    """Return the chapters' notebooks in order."""
    return sorted((ROOT / "notebooks").glob("[0-9][0-9]-*.ipynb"))


def studies() -> list[Path]:
    """Return the studies' notebooks."""
    return sorted((ROOT / "notebooks").glob("study-*.ipynb"))


def find_chapter(chapter: str) -> Path:
    """Return the notebook for a number (``4``), a name (``study-debias``) or a path."""
    if chapter.endswith(".ipynb") and Path(chapter).is_file():
        return Path(chapter)
    for path in chapters():
        number, name = path.stem.split("-", 1)
        if chapter.zfill(2) == number or chapter.lower() in (name, path.stem, path.name):
            return path
    for path in studies():
        if chapter.lower() in (path.stem, path.name):
            return path
    known = "\n".join(f"  {path.stem}" for path in [*chapters(), *studies()])
    raise ValueError(f"There is no chapter {chapter!r}. Give a number or a name from:\n{known}")


def with_plans(page: str, root: Path) -> str:
    """Return a page's Markdown with the lesson plans in their place, if it has one for them."""
    if _PLANS not in page:
        return page
    files = sorted((root / "book/plans").glob("*.md"))
    plans = "\n".join(file.read_text(encoding="utf-8") for file in files)
    return page.replace(_PLANS, plans.replace("](../", "]("))


def read_notebook(path: Path) -> NotebookNode:
    """Read a notebook without its numbering, with a plain error if the file is something else."""
    try:
        notebook = nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise ValueError(f"{path} is not a valid notebook. Take a fresh copy of it.") from None
    drop_numbering(notebook)
    return notebook


def as_file(notebook: NotebookNode) -> str:
    """Return the text of a notebook's file, with its numbering if it is a chapter."""
    if numbered := re.match(r"(\d+)\. ", title(notebook)):
        notebook = with_numbering(notebook, int(numbered[1]))
    return nbformat.writes(notebook) + "\n"


def tags(cell: NotebookNode) -> list[str]:
    """Return a cell's tags."""
    return cell.metadata.get("tags", [])


def title(notebook: NotebookNode) -> str:
    """Return the notebook's first heading."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and cell.source.startswith("# "):
            return cell.source.splitlines()[0][2:]
    return "Fair on the Next Sample"
