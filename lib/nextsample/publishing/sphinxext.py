"""A Sphinx extension: no network, and figures and theorems numbered by chapter."""

import re
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes

from nextsample.publishing import passages, printing, website
from nextsample.publishing.numbering import drop_numbering
from nextsample.publishing.sources import with_plans


def _prepare_notebook(app: Any, document: str, source: list[str]) -> None:
    if str(app.env.doc2path(document)).endswith(".ipynb"):
        notebook = nbformat.reads(source[0], as_version=4)
        drop_numbering(notebook)
        passages.prepare_for_book(notebook)
        links = (
            f' <a href="../_sources/{document}.ipynb">Download the notebook</a>, or see'
            ' <a href="../book/running.html">how to set up</a>.</p>'
        )
        for usage in passages.said(notebook, "usage"):
            usage.data["text/html"] = usage.data["text/html"].replace("</p>", links)
        source[0] = nbformat.writes(notebook)


def _gather_plans(app: Any, document: str, source: list[str]) -> None:
    source[0] = with_plans(source[0], Path(app.srcdir))


def _hand_over_chapter_number(app: Any, tree: Any) -> None:
    """A notebook's title carries its number, for JupyterLab. In the book, Sphinx adds it."""
    heading = next(tree.findall(nodes.title), None)
    if heading is None or app.env.docname == app.config.root_doc:
        return
    start = next(heading.findall(nodes.Text))
    if found := re.match(r"(\d+)\. ", start):
        start.parent.replace(start, nodes.Text(start[found.end() :]))
        # In print, sphinx-proof numbers a theorem only if its chapter is named by its title.
        heading.parent["names"].append(heading.astext().lower())
        latex = rf"\setcounter{{secnumdepth}}{{0}}\setcounter{{chapter}}{{{int(found[1]) - 1}}}"
    else:
        # Or a study's figures would be numbered as part of the last chapter.
        latex = (
            r"\setcounter{secnumdepth}{-1}\setcounter{figure}{0}"
            r"\renewcommand{\thefigure}{\arabic{figure}}\renewcommand{\thetable}{\arabic{table}}"
        )
    tree.insert(0, nodes.raw("", latex, format="latex"))


def setup(app: Any) -> dict[str, bool]:
    app.connect("source-read", _prepare_notebook)
    app.connect("source-read", _gather_plans)
    app.connect("doctree-read", _hand_over_chapter_number, priority=100)
    website.connect(app)
    printing.connect(app)
    return {"parallel_read_safe": True}
