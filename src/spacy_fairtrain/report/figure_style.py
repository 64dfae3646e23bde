"""What all figures share: their look, and saving them."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

from ..display.console import printable
from ..storage.files import write_bytes

# Okabe and Ito's colours. A marker or a dash always repeats what a colour says.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#777777"]
MARKERS = "osD^vPX*"
BAND = "#dcebf5"
MARKS: dict[str, dict[str, Any]] = {
    "gap": {"color": COLOURS[1], "marker": "D"},
    "within": {"color": COLOURS[0], "marker": "o"},
    "inconclusive": {"color": "#444444", "marker": "o", "markerfacecolor": "white"},
}
"""How each look of a verdict is drawn."""
WIDTH = 4.5
SMALL = 8.5
"""In a figure so many inches wide, type of so many points can still be read on a phone."""
_FALLBACK_FONTS = (
    "Noto Sans Arabic",
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Arial Unicode MS",
    "PingFang SC",
    "Microsoft YaHei",
    "Segoe UI",
)


@contextmanager
def style() -> Iterator[None]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fallbacks = [name for name in _FALLBACK_FONTS if name in installed]
    settings = {
        "font.family": ["DejaVu Sans", *fallbacks, "sans-serif"],
        "font.size": 9,
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 9,
        "figure.labelsize": 9,
        "legend.frameon": False,
        "figure.constrained_layout.use": True,
        "svg.fonttype": "none",  # text stays text, in any script that the reader's fonts have
        "svg.hashsalt": "fairtrain",
        "pdf.fonttype": 42,
    }
    with matplotlib.rc_context(cast(Any, settings)):
        yield


def short(name: object, width: int = 32, most_lines: int = 2) -> str:
    """Fit a name on a few lines."""
    lines = textwrap.wrap(printable(name), width)
    shown = "\n".join(lines[:most_lines])
    return f"{shown}…" if len(lines) > most_lines else shown


def save_figure(figure: Figure, stem: Path) -> str:
    """Write <stem>.svg and <stem>.pdf, and return the SVG for use in a page."""
    rendered = {}
    with style(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for kind, undated in (("svg", "Date"), ("pdf", "CreationDate")):
            buffer = io.BytesIO()
            figure.savefig(buffer, format=kind, metadata={undated: None})
            rendered[kind] = buffer.getvalue()
            write_bytes(stem.with_name(f"{stem.name}.{kind}"), rendered[kind])
    if any("missing from font" in str(warning.message) for warning in caught):
        print(
            f"No installed font has all the characters of {stem.name}.pdf. Use the SVG, or "
            "install Noto fonts."
        )
    svg = rendered["svg"].decode()
    return svg[svg.index("<svg") :]
