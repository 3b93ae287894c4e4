"""Running a chapter or a study with a reader's parameters."""

import builtins
import copy
import io
import logging
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import papermill
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from nextsample._files import check_destination, write_atomically
from nextsample.publishing import passages
from nextsample.publishing.kernel import kernel_options, use_one_thread
from nextsample.publishing.page import render_page
from nextsample.publishing.parameters import check_parameters, refuse, sift_parameters
from nextsample.publishing.sources import as_file, read_notebook

_BEGIN = re.compile(r"^(?:\w+ = )?begin\(", re.MULTILINE)


class _ProgressRelay(io.StringIO):
    """Passes the kernel's progress bars on to the terminal."""

    def write(self, text: str) -> int:
        if "\r" in text:
            print(text, end="", file=sys.stderr, flush=True)
        return len(text)


def _drop_progress(notebook: NotebookNode) -> None:
    for cell in notebook.cells:
        if cell.cell_type != "code":
            continue
        for output in cell.outputs:
            if output.get("name") == "stderr":
                output.text = re.sub(r"\r[^\r\n]*|\x1b\[A", "", output.text)
        cell.outputs = [o for o in cell.outputs if o.get("name") != "stderr" or o.text.strip()]


def _cause(error: papermill.PapermillExecutionError) -> str:
    """Our own errors are sentences. One of Python's may need its name to make sense."""
    if error.ename != "ValueError" and hasattr(builtins, error.ename):
        return f"{error.ename}: {error.evalue}"
    return error.evalue


def _papermill(notebook: NotebookNode, parameters: dict[str, Any], progress: bool) -> NotebookNode:
    use_one_thread()
    # Its own check of the names, which ours replaces, misreads some defaults.
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    try:
        return papermill.execute_notebook(
            notebook,
            None,
            parameters,
            progress_bar=progress,
            stderr_file=_ProgressRelay() if progress else None,
            **kernel_options(),
        )
    except DeadKernelError:
        raise ValueError(
            "Python stopped in the middle of the run, and nothing was written. The usual cause is "
            "too little memory: try smaller sizes, fewer rows, or `-p quick true`."
        ) from None


def execute(
    notebook: NotebookNode, values: Mapping[str, Any], *, progress: bool = True
) -> NotebookNode:
    """Check the parameters, then run the notebook in the current folder and return the result."""
    try:
        result = _papermill(notebook, check_parameters(notebook, values), progress)
    except papermill.PapermillExecutionError as error:
        where = (
            "its first checks" if _BEGIN.search(error.source) else f"code cell {error.exec_count}"
        )
        raise ValueError(
            f"{_cause(error)}\nThe run stopped at {where}, and nothing was written."
        ) from None
    _drop_progress(result)
    passages.store_captions(result)
    return result


def _problems_at_the_start(notebook: NotebookNode, parameters: dict[str, Any]) -> list[str]:
    """Run a notebook only as far as its own checks, and return what they refuse."""
    found = [i for i, cell in enumerate(notebook.cells) if _BEGIN.search(cell.source)]
    if not found or not parameters:
        return []
    start = copy.deepcopy(notebook)
    start.cells = start.cells[: found[0] + 1]
    try:
        _papermill(start, parameters, progress=False)
    except papermill.PapermillExecutionError as error:
        first, *items = _cause(error).split("\n- ")
        return items if first.endswith("to put right:") else [_cause(error)]
    return []


def _check_output(source: Path, output: Path, overwrite: bool, values: Mapping[str, Any]) -> None:
    if output.suffix.lower() not in (".ipynb", ".html"):
        raise ValueError(f"The output must end in .ipynb or .html, not {output.name!r}.")
    if output.resolve() == source.resolve():
        raise ValueError(f"{output} is the chapter itself. Choose another name for the output.")
    for name, value in values.items():
        if name.endswith("_path") and Path(value).expanduser().resolve() == output.resolve():
            raise ValueError(f"{name} and the output are both {output}. Give them different names.")
    check_destination(output, overwrite=overwrite)


def _as_notebook(result: NotebookNode) -> str:
    passages.prepare_rerun(result)
    return as_file(result)


def run_chapter(
    source: Path, values: Mapping[str, Any], output: Path, *, overwrite: bool = False
) -> None:
    """Run a notebook and write it as a notebook or as one self-contained page."""
    notebook = read_notebook(source)
    parameters, problems = sift_parameters(notebook, values)
    try:
        _check_output(source, output, overwrite, parameters)
    except (ValueError, OSError) as error:
        if not (others := problems + _problems_at_the_start(notebook, parameters)):
            raise
        refuse([*others, str(error)])
    if problems:
        refuse(problems + _problems_at_the_start(notebook, parameters))
    result = execute(notebook, values)
    content = render_page(result) if output.suffix.lower() == ".html" else _as_notebook(result)
    check_destination(output, overwrite=overwrite)
    write_atomically(output, content)
