"""Running a chapter or a study with a reader's parameters.

Papermill alone only warns about an unknown name and accepts any type, so both are checked here,
before a kernel starts. The notebook's own `begin` then checks the values.
"""

import ast
import builtins
import logging
import math
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbformat import NotebookNode
from nbformat.v4 import new_output

from nextsample._files import check_destination, write_atomically
from nextsample._validation import suggestion
from nextsample.publishing.page import opening, render_page
from nextsample.publishing.sources import (
    BOOK_RUN,
    RERUN_LABEL,
    as_file,
    cells,
    defaults,
    label_passages,
    read_notebook,
    role,
    store_captions,
    without_paths,
)

_FILE_FORMAT = "1"
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_WANTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
# What a rerun puts under its title.
_SUMMARY = re.compile(r"\n\nThis run sets .*?\n\n---\n", re.DOTALL)


def _as_text(source: str | bytes, what: object) -> Any:
    """Parse YAML with every value left as text, so that `no` and `007` arrive as typed."""
    try:
        return yaml.load(source, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"{what} is not valid YAML: {error}") from None


def read_parameter_file(path: Path) -> dict[str, Any]:
    """Read lines of ``name: value``. An optional ``format: 1`` states the file's version."""
    values = _as_text(path.read_bytes(), path) or {}
    if not isinstance(values, dict):
        raise ValueError(f"{path} must hold lines of the form `name: value`.")
    names = [key.value for key, _ in getattr(yaml.compose(path.read_bytes()), "value", [])]
    if len(names) > len(values):
        raise ValueError(
            f"{path} sets {max(names, key=names.count)} more than once. Keep one line."
        )
    if (found := values.pop("format", _FILE_FORMAT)) != _FILE_FORMAT:
        raise ValueError(f"{path} has format {found}. Upgrade nextsample to read it.")
    return values


def _convert(name: str, value: Any, default: Any) -> Any:
    if default is None:
        if str(value).lower() in ("none", "null", ""):
            return None
        default = 0 if name == "variant" else ""
    if isinstance(default, list):
        if isinstance(value, str):
            value = _as_text(value if value.lstrip().startswith("[") else f"[{value}]", name)
        if not isinstance(value, list):
            raise ValueError(f"{name} must be a list such as {default}, not {value!r}.")
        example = 0.0 if float in map(type, default) else next(iter(default), "")
        return [_convert(f"Each item of {name}", item, example) for item in value]
    kind = type(default) if type(default) in _WANTED else str
    try:
        converted: Any = _TRUTH[str(value).lower()] if kind is bool else kind(str(value))
        if isinstance(value, list | dict) or (kind is float and not math.isfinite(converted)):
            raise ValueError
    except (KeyError, ValueError):
        raise ValueError(f"{name} must be {_WANTED[kind]}, not {value!r}.") from None
    return converted


def check_parameters(notebook: NotebookNode, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return `values` in the types of the notebook's defaults, or say all that is wrong."""
    known, converted, problems = defaults(notebook), {}, []
    for name, value in values.items():
        try:
            converted[name] = _convert(name, value, known[name])
        except ValueError as error:
            problems.append(str(error))
        except KeyError:
            problems.append(f"Unknown parameter {name!r}.{suggestion(name, known)}")
    if values.keys() - known.keys():
        problems += ["This notebook has:", *(f"  {key} = {known[key]!r}" for key in known)]
    if problems:
        raise ValueError("\n".join(problems))
    return converted


class _ThisInterpreter(AsyncKernelManager):
    """Starts the Python that is running, whichever one the user has registered as ``python3``."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


def use_one_thread() -> None:
    """Start later kernels on one thread: the book's matrices are too small to gain from more."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")


def kernel_options() -> dict[str, Any]:
    """Return the keywords that make nbclient or papermill use a quiet kernel of our own."""
    use_one_thread()
    return {
        "kernel_name": "python3",
        "kernel_manager_class": _ThisInterpreter,
        # A kernel is interrupted as it is shut down, which it sometimes logs as an error.
        "extra_arguments": ["--IPKernelApp.log_level=CRITICAL"],
    }


def _forget_the_last_run(notebook: NotebookNode) -> None:
    """Take out what papermill would not replace: the summary and the computed captions."""
    for cell in notebook.cells:
        cell.source = _SUMMARY.sub("\n", cell.source)
        if "caption" in map(role, cell.get("outputs", [])):
            described = cell.metadata.get("mystnb", {})
            described.pop("image", None)
            described.get("figure", {}).pop("caption", None)


def execute(
    notebook: NotebookNode, values: Mapping[str, Any], *, progress: bool = False
) -> NotebookNode:
    """Check the parameters, then run the notebook in the current folder and return the result."""
    parameters = check_parameters(notebook, values)
    import papermill  # which is too slow to import before a refusal
    from nbclient.exceptions import DeadKernelError

    # Its own check of the names misreads some defaults.
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    _forget_the_last_run(notebook)
    try:
        result = papermill.execute_notebook(
            notebook,
            None,
            parameters,
            progress_bar=progress,
            stderr_file=sys.stderr if progress else None,
            **kernel_options(),
        )
    except DeadKernelError:
        raise ValueError(
            "Python stopped in the middle of the run, and nothing was written. The usual cause is "
            "too little memory: try smaller sizes, fewer rows, or `-p quick true`."
        ) from None
    except papermill.PapermillExecutionError as error:
        # Our own errors are sentences. One of Python's may need its name to make sense.
        is_pythons = error.ename != "ValueError" and hasattr(builtins, error.ename)
        cause = f"{error.ename}: {error.evalue}" if is_pythons else error.evalue
        raise ValueError(
            f"{cause}\nThe run stopped at code cell {error.exec_count}, and nothing was written."
        ) from None
    for cell in cells(result, "code"):
        for output in cell.outputs:
            if output.get("name") == "stderr":  # Progress bars are of no use afterwards.
                output.text = re.sub(r"\r[^\r\n]*|\x1b\[A", "", output.text)
        cell.outputs = [o for o in cell.outputs if o.get("name") != "stderr" or o.text.strip()]
    for cell in cells(result, "injected-parameters"):  # Papermill spells "ü" as "\xfc".
        cell.source = ast.unparse(ast.parse(cell.source))
    store_captions(result)
    return without_paths(result, Path.cwd())


def as_rerun(notebook: NotebookNode) -> str:
    """Return a file that has the changes and result under its title, and labels what is not its."""
    if summary := "\n\n".join(output.data["text/markdown"] for output in opening(notebook)):
        label_passages(notebook, RERUN_LABEL)
        label = new_output("display_data", {"text/markdown": RERUN_LABEL})
        for cell in cells(notebook, BOOK_RUN):
            if cell.get("outputs"):
                cell.outputs.insert(0, label)
        heading, _, rest = notebook.cells[0].source.partition("\n")
        notebook.cells[0].source = f"{heading}\n\n{summary}\n\n---\n{rest}"
    return as_file(notebook)


def run_chapter(
    source: Path, values: Mapping[str, Any], output: Path, *, overwrite: bool = False
) -> None:
    """Run a notebook and write it as a notebook or as one self-contained page."""
    notebook, kind = read_notebook(source), output.suffix.lower()
    if kind not in (".ipynb", ".html"):
        raise ValueError(f"The output must end in .ipynb or .html, not {output.name!r}.")
    for name, value in {"The chapter itself": source, **values}.items():
        is_file = value is source or name.endswith("_path")
        if is_file and Path(str(value)).expanduser().resolve() == output.resolve():
            raise ValueError(f"{name} and the output are both {output}. Give them different names.")
    check_destination(output, overwrite=overwrite)
    result = execute(notebook, values, progress=sys.stderr.isatty())
    content = render_page(result, source.parent) if kind == ".html" else as_rerun(result)
    check_destination(output, overwrite=overwrite)
    write_atomically(output, content)
