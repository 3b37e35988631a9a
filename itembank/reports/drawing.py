"""Matplotlib's figures as inline SVG, in one style."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from itembank.reports.document import Figure
from itembank.wording import harmless

# Okabe and Ito's colours, which stay apart for colour-blind readers. Shape or line always
# repeats what a colour says.
INK, BLUE, ORANGE, RED, GREEN, GREY = (
    "#1b1f24",
    "#0072b2",
    "#e69f00",
    "#d55e00",
    "#009e73",
    "#8a929c",
)
BAND = "#fbe8bf"

# These follow the page, whether it is light or dark.
_THEMED = {INK: "ink", "#000000": "ink", "#ffffff": "paper", BAND: "warn-pale", BLUE: "chart"}
_COLOUR = re.compile(r"((?:fill|stroke): )(#[0-9a-f]{6})")

_ONE_AT_A_TIME = Lock()  # Matplotlib's settings are shared by every thread
_WIDTH = 7.0
_STYLE: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,  # a $ in an id is a $
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


@contextmanager
def styled() -> Iterator[None]:
    with _ONE_AT_A_TIME, mpl.rc_context(_STYLE), warnings.catch_warnings():
        # The browser draws the text, with fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def axes(x: str, y: str, height: float = 2.7, left: float = 0.65, right: float = 0.2) -> Axes:
    """Margins are fixed, in inches: an automatic layout would double the drawing time."""
    canvas = Canvas(figsize=(_WIDTH, height))
    box = (left / _WIDTH, 0.5 / height, 1 - (left + right) / _WIDTH, 1 - 0.85 / height)
    return canvas.add_axes(box, xlabel=x, ylabel=y)


def short(name: str, most: int = 28) -> str:
    name = harmless(name).replace("\n", " ")
    # Long names often differ only in the year or the number at their ends.
    end = name[len(name.rstrip("0123456789")) :][-4:]
    return name if len(name) <= most else f"{name[: most - 3 - len(end)]}...{end}"


def as_percent(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")


def legend(plot: Axes) -> None:
    """Above the plot, where it can hide nothing."""
    handles = [h for axes in plot.figure.axes for h in axes.get_legend_handles_labels()[0]]
    plot.legend(
        handles=handles,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=6,
        borderpad=0,
        columnspacing=1.2,
    )


def finish(plot: Axes, title: str, reading: str) -> Figure:
    canvas = plot.get_figure(root=True)
    text = io.StringIO()
    assert canvas is not None
    # The salt keeps each figure's ids its own, and the same from one run to the next.
    with mpl.rc_context({"svg.hashsalt": f"{title} {plot.get_xlim()} {plot.get_ylim()}"}):
        canvas.savefig(
            text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    svg = re.sub(r'<g id="[^"]*"', "<g", text.getvalue().partition("<svg")[2])
    return Figure(title, reading, "<svg" + _COLOUR.sub(_in_the_pages_colours, svg))


def _in_the_pages_colours(match: re.Match[str]) -> str:
    return f"{match[1]}var(--{_THEMED[match[2]]})" if match[2] in _THEMED else match[0]
