"""The parts of a page that works offline. All text given to them is escaped."""

import base64
import io
import warnings
from collections.abc import Callable, Iterable, Sequence
from html import escape

import matplotlib
from matplotlib.figure import Figure

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; max-width: 66em; margin: 2em auto;
  padding: 0 1em }
table { border-collapse: collapse; margin: 1em 0; display: block; overflow-x: auto }
th, td { padding: .25em .7em; text-align: right; border-bottom: 1px solid #ddd }
th:first-child, td:first-child { text-align: left }
img { max-width: 100% }
p { white-space: pre-line }
"""
_PLOTTING = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "facsfast"}


def page(title: str, parts: Iterable[str]) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{escape(title)}</h1>\n" + "\n".join(parts) + "\n</body></html>\n"
    )


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return "\n".join(
        ["<table>", line(header, "th"), *(line(row, "td") for row in rows), "</table>"]
    )


def estimate(value: float | None, interval: Sequence[float] | None, form: str = ".2f") -> str:
    """A figure and its interval, as a cell."""
    if value is None:
        return ""
    return f"{value:{form}}" + (
        f" ({interval[0]:{form}} to {interval[1]:{form}})" if interval else ""
    )


def plot(description: str, inches: tuple[float, float], draw: Callable[[Figure], None]) -> str:
    file = io.BytesIO()
    # The browser draws the text, so letters that Matplotlib's font lacks do no harm.
    with matplotlib.rc_context(_PLOTTING), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|.*constrained_layout")
        figure = Figure(inches, layout="constrained")
        draw(figure)
        figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    encoded = base64.b64encode(file.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{encoded}">'
