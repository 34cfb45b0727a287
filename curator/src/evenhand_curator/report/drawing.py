"""Matplotlib figures as inline SVG, in one style that reads without colour."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup, escape
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from evenhand_curator.language import Language

WIDTH = 5.4
"""Inches. Narrow, so that the text is still legible when a phone scales it down."""
INK, GREY, BAND = "#1b2733", "#66727f", "#dcebe2"
MOST_SERIES = 6
_COLOURS = ["#0b5394", "#b45309", "#146c43", "#8e3b8e", "#444444", "#a61c1c"]
_MARKERS = "osD^vP"
_DASHES = ["-", "--", ":", "-.", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1))]
_LONGEST_LABEL = 26
_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 10.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titlesize": 10.5,
    "axes.titley": 1.0,  # left open, it is worked out from the ticks at every pass
    "text.color": INK,
    "legend.frameon": False,
    "lines.markersize": 4.5,
}


@dataclass
class Canvas:
    figure: Figure
    svg: Markup = field(default_factory=Markup)

    def legend(self, handles: Sequence[Artist], labels: Sequence[str], columns: int = 2) -> None:
        self.figure.legend(handles, [short(label) for label in labels], loc="outside lower center", ncols=columns)


@contextmanager
def canvas(height: float, description: str) -> Iterator[Canvas]:
    """A figure to draw on. Afterwards its `svg` is ready to go into a page."""
    with rc_context(_STYLE | {"svg.hashsalt": description}), warnings.catch_warnings():  # type: ignore[arg-type]
        # The browser draws the text, so a glyph that Matplotlib's own font lacks does no harm.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        drawn, file = Canvas(Figure(figsize=(WIDTH, height), layout="constrained")), io.StringIO()
        yield drawn
        for axes in drawn.figure.axes:
            for axis in (axes.xaxis, axes.yaxis):
                if not axis.get_label_text():
                    axis.set_label_coords(0, 0)  # or every tick is measured again to place a label that is not there
        # savefig would draw everything twice.
        FigureCanvasSVG(drawn.figure).print_svg(file, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    body = file.getvalue().partition("<svg")[2].replace('<g id="', '<g data-part="')
    drawn.svg = Markup(f'<svg role="img" aria-label="{escape(description)}"{body}')


def series_style(place: int) -> dict[str, Any]:
    place %= MOST_SERIES
    return {
        "color": _COLOURS[place],
        "marker": _MARKERS[place],
        "linestyle": _DASHES[place],
        "linewidth": 1.4,
    }


def short(label: str) -> str:
    printable = "".join(character if character.isprintable() else "�" for character in label)
    return printable if len(printable) <= _LONGEST_LABEL else printable[: _LONGEST_LABEL - 1] + "…"


def number_ticks(axes: Axes, _: Language, x: str | None = "g", y: str | None = "g") -> None:
    for axis, spec in ((axes.xaxis, x), (axes.yaxis, y)):
        if spec:
            axis.set_major_formatter(FuncFormatter(lambda value, place, spec=spec: _.format_field(value, spec)))
