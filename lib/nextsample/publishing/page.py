"""An executed notebook as one HTML page that needs no other file."""

from html import escape
from itertools import groupby

from nbformat import NotebookNode

from nextsample.publishing import assets, passages
from nextsample.publishing.myst import Markdown
from nextsample.publishing.sources import tags, title

# Only the elements marked as maths are typeset, so a dollar sign in a reader's data stays one.
_MATHJAX_SETTINGS = (
    "<script>window.MathJax={startup:{elements:['.math']},options:{enableMenu:false}}</script>"
)


def _output(output: NotebookNode, alt: str, markdown: Markdown) -> str:
    data = output.get("data", {})
    if role := passages.role(output):
        return "" if role in ("changes", "usage", "label") else data["text/html"]
    if "text/html" in data:
        return f'<div class="output">{data["text/html"]}</div>'
    if "image/png" in data:
        return f'<img src="data:image/png;base64,{data["image/png"]}" alt="{escape(alt)}">'
    if "text/markdown" in data:
        return markdown.block(data["text/markdown"])
    return f'<pre class="output">{escape(data.get("text/plain", output.get("text", "")))}</pre>'


def render_outputs(cell: NotebookNode, markdown: Markdown) -> str:
    """Render a code cell's outputs, with the caption if it is a figure."""
    described = cell.metadata.get("mystnb", {})
    alt = described.get("image", {}).get("alt", "")
    outputs = "".join(_output(output, alt, markdown) for output in passages.shown_outputs(cell))
    if outputs and "figure" in described:
        caption = markdown.inline(described["figure"]["caption"])
        return f"<figure>{outputs}<figcaption>{caption}</figcaption></figure>"
    return outputs


def _cell(cell: NotebookNode, markdown: Markdown) -> str:
    if "remove-cell" in tags(cell):
        return ""
    if cell.cell_type != "code":
        return markdown.block(passages.prose(cell))
    outputs = render_outputs(cell, markdown)
    if "remove-input" in tags(cell):
        return outputs
    code = f"<pre><code>{escape(cell.source)}</code></pre>"
    if "hide-cell" in tags(cell):
        return f"<details><summary>Code and output</summary>{code}{outputs}</details>"
    if "parameters" in tags(cell):
        return f"<details><summary>The book's parameters</summary>{code}</details>"
    if "injected-parameters" in tags(cell):
        return f"<details><summary>This run's parameters</summary>{code}</details>"
    if "hide-input" in tags(cell):
        return f"<details><summary>Code</summary>{code}</details>{outputs}"
    return code + outputs


def document(heading: str, body: str, head: str) -> str:
    """Wrap `body` as a whole page, with MathJax if it has any maths."""
    if '<span class="math' in body:
        body += _MATHJAX_SETTINGS + assets.inline(assets.mathjax())
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{escape(heading)}</title>{head}</head>'
        f"<body>{body}</body></html>\n"
    )


def _rerun(notebook: NotebookNode, shown: list[NotebookNode], markdown: Markdown) -> str:
    """Open with what changed and what came of it, and fold what is about the book's run."""
    parts = []
    for folded, cells in groupby(shown, lambda cell: passages.BOOK_RUN in tags(cell)):
        content = "\n".join(_cell(cell, markdown) for cell in cells)
        if folded and content.strip():
            summary = "<summary>◆ In the book's run</summary>"
            content = f'<details class="book-run">{summary}{content}</details>'
        parts.append(content)
    opening = "".join(output.data["text/html"] for output in passages.opening(notebook))
    heading, end, rest = "\n".join(parts).partition("</h1>")
    return f'{heading}{end}<div class="box this-run">{opening}</div>{rest}'


def render_page(notebook: NotebookNode) -> str:
    """Return the notebook as HTML, with its figures, styles and maths inside."""
    markdown = Markdown(notebook)
    shown = passages.with_folds_joined(notebook.cells)
    if passages.opening(notebook):
        body = _rerun(notebook, shown, markdown)
    else:
        body = "\n".join(_cell(cell, markdown) for cell in shown)
    styles = "".join(assets.inline(assets.STATIC / name) for name in ("page.css", "reading.css"))
    script = assets.inline(assets.STATIC / "reading.js")
    return document(title(notebook), f'<main class="page">{body}</main>{script}', styles)
