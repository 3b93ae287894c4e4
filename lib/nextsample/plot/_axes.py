"""Finishing touches for any axes: direct labels, reference lines and plain logarithmic scales."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, NullLocator

from nextsample.plot._names import labels
from nextsample.plot._placing import MovingLabel
from nextsample.plot._style import BLACK, GREY, WIDTH


def axes_or_new(ax: Axes | None, height: float = 3.6) -> Axes:
    """Return `ax`, or the axes of a new figure that is `height` inches high."""
    return plt.subplots(figsize=(WIDTH, height), layout="constrained")[1] if ax is None else ax


def name_rows(ax: Axes, texts: Sequence[str], offset: float = 0) -> None:
    """Write one label beside each row, with the first at the top."""
    positions = np.arange(len(texts)) + offset
    ax.set_yticks(positions, texts, fontfamily=mpl.rcParams["font.family"], fontsize=10, rotation=0)
    ax.set_ylim(len(texts) - 0.5 + offset, offset - 0.5)
    ax.tick_params(axis="y", length=0)


def height_of_rows(texts: Sequence[str], at_least: float = 0.26) -> float:
    """Return the inches that a figure needs for a row for each of these labels."""
    lines = max(text.count("\n") + 1 for text in texts)
    return 1.1 + len(texts) * max(0.06 + 0.17 * lines, at_least)


def _look(line: Line2D) -> tuple[Any, ...]:
    # Matplotlib calls every custom pattern "--", and has no public way to read one.
    dashes = str(getattr(line, "_unscaled_dash_pattern", line.get_linestyle()))
    return to_hex(line.get_color()), dashes, str(line.get_marker())


def label_lines(ax: Axes) -> None:
    """Replace the legend of the lines with a label at the right of each. They never overlap.

    It reads the labels given to ``ax.plot`` or made by ``seaborn.lineplot``. Pass names from a
    table through `labels` first.
    """
    drawn = [line for line in ax.lines if np.size(line.get_xdata())]
    for entry in list(ax.lines):
        text = str(entry.get_label())
        if text.startswith("_"):
            continue
        # seaborn puts its labels on empty lines that look like the real ones.
        alike = [entry] if entry in drawn else [x for x in drawn if _look(x) == _look(entry)]
        if not alike:
            continue
        points = np.asarray(alike[0].get_xydata(), dtype=float)
        points = points[np.isfinite(points).all(axis=1)]
        if len(points):
            last = tuple(points[points[:, 0].argmax()])
            MovingLabel(ax, text, last, "right", entry.get_color(), alike[0].get_transform())
    if legend := ax.get_legend():
        legend.remove()


def label_points(ax: Axes, points: Mapping[Hashable, Any], *, color: Any = BLACK) -> None:
    """Name points, given as ``{name: (x, y)}``, without covering them or each other."""
    for name, text in labels(points, lines=1 if len(points) > 10 else 2).items():
        MovingLabel(ax, text, tuple(points[name]), "near", color)


def reference_line(
    ax: Axes, text: str = "", *, x: float | None = None, y: float | None = None, **style: Any
) -> Line2D:
    """Draw a line across the axes at `x` or at `y`, and label it outside them.

    Labels of lines that are close together move apart. `style` goes to Matplotlib, and by
    default the line is grey and dotted.
    """
    if (x is None) == (y is None):
        raise ValueError("Give x for a vertical line or y for a horizontal one, and not both.")
    defaults: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 1.2, "zorder": 1.5}
    style = defaults | mpl.cbook.normalize_kwargs(style, Line2D)
    if y is not None:
        line = ax.axhline(y, **style)
        if text:
            MovingLabel(ax, text, (1, y), "right", style["color"], ax.get_yaxis_transform())
    elif x is not None:
        line = ax.axvline(x, **style)
        if text:
            label_above(ax, text, x, style["color"])
    return line


def label_above(ax: Axes, text: str, x: float, colour: Any) -> None:
    """Label a position from above the axes, and keep any title clear of the label."""
    MovingLabel(ax, text, (x, 1), "top", colour, ax.get_xaxis_transform())
    # A title makes way for an axis above the plot, and for nothing else.
    spacer = ax.secondary_xaxis("top")
    spacer.set_ticks([])
    spacer.xaxis.set_minor_locator(NullLocator())
    spacer.spines["top"].set_visible(False)
    spacer.set_xlabel("\n".join("|" for _ in text.split("\n")), alpha=0)


def _plain_number(value: float, _position: Any = None) -> str:
    if value >= 1e6:
        return f"{value / 1e6:,.10g}M"
    return f"{value:,.10g}" if value >= 1e-4 else f"{value:.0e}".replace("e-0", "e−")


class _FewRoundNumbers(LogLocator):
    """Powers of ten, with their doubles and halves if the axis is short."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        decades = abs(np.log10(vmax / vmin)) if min(vmin, vmax) > 0 else np.inf
        steps = (1,) if decades > 2.5 else (1, 3) if decades > 1.6 else (1, 2, 5)
        return LogLocator(subs=steps, numticks=7).tick_values(vmin, vmax)


def log_scale(ax: Axes, which: str = "x", *, ticks: Sequence[float] | None = None) -> None:
    """Make the ``"x"`` axis, the ``"y"`` axis or both (``"xy"``) logarithmic, in plain numbers.

    Call it after drawing. `ticks` chooses the numbers that are written.
    """
    if which not in ("x", "y", "xy"):
        raise ValueError(f"which must be 'x', 'y' or 'xy', not {which!r}.")
    for name in which:
        ax.set(**{f"{name}scale": "log"})
        axis = ax.xaxis if name == "x" else ax.yaxis
        axis.set_major_locator(_FewRoundNumbers() if ticks is None else FixedLocator(list(ticks)))
        axis.set_major_formatter(FuncFormatter(_plain_number))
        axis.set_minor_locator(NullLocator())
