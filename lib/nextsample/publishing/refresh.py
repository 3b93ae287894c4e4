"""Re-execute notebooks and store their outputs: ``python -m nextsample.publishing.refresh 4``."""

import json
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from nbclient import NotebookClient
from nbformat import NotebookNode

from nextsample._files import write_atomically
from nextsample.chapter import record_path
from nextsample.publishing import passages
from nextsample.publishing.kernel import hide_progress, kernel_options, use_one_thread
from nextsample.publishing.parameters import defaults
from nextsample.publishing.sources import (
    as_file,
    chapters,
    find_chapter,
    read_notebook,
    studies,
    tags,
)

_AT_ONCE = 2
_FOLDED = {"hide-input", "hide-cell", "remove-input", "remove-cell", "claims"}


def _record_parameters(notebook: NotebookNode, name: str) -> None:
    """`begin` compares with this record, since a reader may edit the notebook itself."""
    if any(f'"{name}"' in cell.source for cell in notebook.cells if cell.cell_type == "code"):
        write_atomically(record_path(name), json.dumps(defaults(notebook), indent=2) + "\n")


def _fold_in_jupyterlab(notebook: NotebookNode) -> None:
    for cell in notebook.cells:
        if cell.cell_type == "code" and _FOLDED & set(tags(cell)):
            cell.metadata["jupyter"] = {**cell.metadata.get("jupyter", {}), "source_hidden": True}


def refresh(path: Path) -> None:
    """Run one notebook in place. If a cell fails, the file stays as it was."""
    use_one_thread()
    hide_progress()
    notebook = read_notebook(path)
    _record_parameters(notebook, path.stem)
    NotebookClient(
        notebook,
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": path.parent}},
        **kernel_options(),
    ).execute()
    notebook.metadata.language_info = {"name": "python"}
    passages.label_passages(notebook)
    passages.store_captions(notebook)
    _fold_in_jupyterlab(notebook)
    write_atomically(path, as_file(notebook))


def _timed_refresh(path: Path) -> str:
    started = time.monotonic()
    refresh(path)
    return f"{path.stem}: {time.monotonic() - started:.0f} s"


if __name__ == "__main__":
    paths = [find_chapter(name) for name in sys.argv[1:]] or [*chapters(), *studies()]
    with ProcessPoolExecutor(min(len(paths), _AT_ONCE)) as pool:
        for line in pool.map(_timed_refresh, paths):
            print(line, flush=True)
