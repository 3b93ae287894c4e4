r"""What a notebook says and stores: computed sentences, captions and named results.

Sentences are plain text, so that no name in a reader's table is taken for markup. Two things are
kept: maths between ``\(`` and ``\)``, and code between backticks.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape
from typing import Any, TypeVar

import matplotlib.pyplot as plt
from IPython.core.getipython import get_ipython
from IPython.display import display
from tqdm import tqdm

from nextsample.exercises import store_result
from nextsample.reporting.numbers import in_words
from nextsample.reporting.text import RIGHT_TO_LEFT

T = TypeVar("T")

_MATHS_OR_CODE = re.compile(r"(\\\(.+?\\\)|`[A-Za-z_][\w .=/-]*`)")
_DIRECTION_OVERRIDE = re.compile("[\u202a-\u202e\u2066-\u2069]")


@dataclass
class Run:
    """What `begin` found out about the notebook that this kernel is running."""

    as_published: bool = False
    loaded: dict[str, Any] = field(default_factory=dict)


RUN = Run()


def cell_request() -> dict[str, Any]:
    """Return the message that asked the kernel to run this cell, or nothing outside a kernel."""
    kernel = getattr(get_ipython(), "kernel", None)
    return kernel.get_parent() if kernel else {}


def _words_as_html(words: str) -> str:
    # MathJax does not pair delimiters across elements.
    html = re.sub(r"[$\\]", r"<span>\g<0></span>", escape(words, quote=False))
    # Isolated, a right-to-left name cannot pull the numbers beside it out of order.
    return RIGHT_TO_LEFT.sub(r"<bdi>\g<0></bdi>", _DIRECTION_OVERRIDE.sub("", html))


def as_html(text: str) -> str:
    """Return one paragraph's content as HTML."""
    parts = []
    for position, part in enumerate(_MATHS_OR_CODE.split(text)):
        if position % 2 == 0:
            parts.append(_words_as_html(part).replace("\n", "<br>"))
        elif part.startswith("`"):
            parts.append(f"<code>{escape(part[1:-1])}</code>")
        else:
            parts.append(f'<span class="math">{escape(part)}</span>')
    return "".join(parts)


def as_markdown(text: str) -> str:
    """Return one paragraph as MyST."""
    parts = []
    for position, part in enumerate(_MATHS_OR_CODE.split(text)):
        if position % 2 == 0:
            parts.append(re.sub(r"[\\`*_{}\[\]<>$#|&~]", r"\\\g<0>", part))
        else:
            parts.append(part if part.startswith("`") else f"${part[2:-2].strip()}$")
    return "".join(parts).replace("\n", "\\\n")


def publish(sentences: Iterable[str], role: str, **details: str) -> None:
    """Show a paragraph. Its `role` tells pages and slides where it belongs."""
    text = " ".join(filter(None, sentences))
    if not text:
        return
    content = as_html(text)
    if emphasis := {"result": "strong", "changes": "strong", "caption": "em"}.get(role):
        content = f"<{emphasis}>{content}</{emphasis}>"
    forms = {
        "text/html": f'<p class="said said-{role}" dir="ltr">{content}</p>',
        "text/markdown": as_markdown(text),
        "text/plain": text,
    }
    display(forms, metadata={"nextsample": {"role": role, **details}}, raw=True)


def say(text: str, *more: str) -> None:
    r"""Show sentences as one paragraph of prose, leaving out any that is empty.

    The text is plain, so names from a table are safe in it. Write maths as ``\(x^2\)`` and a
    parameter's name between backticks.
    """
    publish([text, *more], "sentence")


def conclude(text: str, *more: str) -> None:
    """Say the notebook's main result. A rerun opens with it, so it must stand alone."""
    publish([text, *more], "result")


def caption(text: str, *more: str, book: str = "", alt: str = "") -> None:
    """Show the figure just drawn with this caption, or caption the table that comes next.

    Parameters
    ----------
    text, *more : str
        Sentences that are general or computed, as in `say`.
    book : str
        A finding of the book's own run. It comes first, and a rerun leaves it out.
    alt : str
        What a figure shows, for someone who cannot see it.
    """
    if plt.get_fignums():
        plt.show()
    publish([book if RUN.as_published else "", text, *more], "caption", alt=alt)


def keep(**results: Any) -> None:
    """Store named results in the notebook, unrounded and unseen, for ``nextsample collect``.

    Each is a number, text, True, False or None, or a list, array, dict or Series of those. A number
    that is not finite is stored as None. The format is that of papermill's companion, scrapbook.
    """
    for name, value in results.items():
        store_result(name, value)


def listed(names: Iterable[object], last: str = "and") -> str:
    """Join names as in "North, South and West"."""
    return in_words([str(name) for name in names], last)


def progress(items: Iterable[T], label: str) -> Iterable[T]:
    """Iterate with a bar if somebody is watching, as in JupyterLab and unlike under papermill."""
    is_watched = cell_request().get("content", {}).get("allow_stdin")
    return tqdm(items, desc=label, leave=False, disable=False if is_watched else None)
