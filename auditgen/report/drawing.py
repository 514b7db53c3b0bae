"""The three kinds of plot, as SVG. Text stays text, so any script prints in the page's fonts."""

import io
import textwrap
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from auditgen.text import shorten

WIDTH = 6.9
INK, FAINT, BAND = "#222222", "#777777", "#E3EEE6"
_ROW, _CHARACTER = 0.17, 0.056
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "auditgen",
    "text.parse_math": False,
    "font.size": 7.5,
    "font.sans-serif": ["Noto Sans", "Helvetica Neue", "Arial", "DejaVu Sans"],
    "text.color": INK,
    "axes.edgecolor": FAINT,
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in (
            ("color", FAINT),
            ("labelcolor", INK),
            ("labelsize", 7),
            ("major.width", 0.5),
            ("major.size", 2.5),
        )
    },
}
Span = tuple[float | None, float | None]


@dataclass(frozen=True)
class Dot:
    value: float | None
    # An end of None is open.
    interval: Span | None = None
    band: Span | None = None
    absent: str = ""


@dataclass(frozen=True)
class Row:
    label: str
    color: str = INK
    # One for each panel; none for a heading.
    dots: Sequence[Dot] = ()
    hollow: bool = False


@dataclass(frozen=True)
class Panel:
    title: str
    parity: float | None = None
    # What the left and the right of the axis mean.
    sides: tuple[str, str] = ("", "")
    # The axis reaches at least this far from parity, so that a tiny gap does not look large.
    reach: float = 0


@dataclass(frozen=True)
class Series:
    x: Sequence[float]
    y: Sequence[float]
    color: str
    marker: str = ""
    low: Sequence[float] = ()
    high: Sequence[float] = ()
    line: bool = True


@dataclass(frozen=True)
class Plot:
    title: str
    series: list[Series]
    x_label: str
    y_label: str
    level: float | None = None
    diagonal: bool = False
    mark: float | None = None
    band: Span | None = None
    floor: float | None = None
    # Each entry's label, color and marker.
    legend: list[tuple[str, str, str]] = field(default_factory=list)


class _Canvas:
    """A figure laid out in inches from its top left corner, which needs no measuring of text."""

    def __init__(self, height: float) -> None:
        self.height = height
        self.figure = Figure((WIDTH, height))

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        box = left / WIDTH, 1 - (top + height) / self.height, width / WIDTH, height / self.height
        axes = self.figure.add_axes(box)
        axes.patch.set_visible(False)
        return axes

    def text(self, left: float, top: float, text: str, **style: object) -> None:
        self.figure.text(
            left / WIDTH, 1 - top / self.height, text, {"va": "center_baseline", **style}
        )

    def mark(self, left: float, top: float, color: str, marker: str) -> None:
        place = [left / WIDTH], [1 - top / self.height]
        self.figure.add_artist(
            Line2D(*place, color=color, marker=marker or "s", markersize=4, markeredgewidth=0)
        )

    def svg(self) -> str:
        buffer = io.StringIO()
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        self.figure.savefig(buffer, format="svg", transparent=False, metadata=blank)
        return buffer.getvalue()[buffer.getvalue().index("<svg") :]


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)  # type: ignore[arg-type]
        # The viewer draws the text, with fonts that matplotlib need not have.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _cells(text: str) -> float:
    return sum(
        1.8 if unicodedata.east_asian_width(c) in "WF" else 1.25 if c.isupper() else 1 for c in text
    )


def _lines(text: str, inches: float, most: int = 2) -> list[str]:
    fit = max(int(inches / _CHARACTER * len(text) / (_cells(text) or 1)), 4)
    if len(text) <= fit or most == 1:
        return [shorten(text, fit)]
    first = textwrap.wrap(text, fit, break_on_hyphens=False)[0]
    return [first, shorten(text[len(first) :].strip(), fit)]


def dot_plot(rows: Sequence[Row], panels: Sequence[Panel]) -> str:
    """One line a row, with a dot and its interval in each panel."""
    longest = max(_cells(row.label) for row in rows if row.dots) * _CHARACTER
    margin = min(max(longest + 0.25, 1.1), 2.9 if len(panels) < 3 else 2.3)
    # Two lines a label would make a long plot taller than a page.
    most = 2 if len(rows) <= 24 else 1
    labels = [
        _lines(row.label, margin - 0.2, most) if row.dots else _lines(row.label, margin + 2.2, 1)
        for row in rows
    ]
    heights = [
        _ROW + 0.11 * (len(lines) - 1) + (0 if row.dots else 0.04)
        for row, lines in zip(rows, labels, strict=True)
    ]
    middles = [sum(heights[:index]) + height / 2 for index, height in enumerate(heights)]
    top, total = 0.22, sum(heights)
    width = (WIDTH - margin - 0.08 - 0.3 * (len(panels) - 1)) / len(panels)
    with _styled():
        canvas = _Canvas(top + total + (0.4 if any(any(panel.sides) for panel in panels) else 0.26))
        for row, lines, middle in zip(rows, labels, middles, strict=True):
            for index, line in enumerate(lines):
                offset = (index - (len(lines) - 1) / 2) * 0.115
                canvas.text(
                    0.01, top + middle + offset, line, weight="normal" if row.dots else "bold"
                )
        for index, panel in enumerate(panels):
            left = margin + index * (width + 0.3)
            canvas.text(left + width / 2, 0.1, panel.title, ha="center", weight="bold")
            for side, at, align in zip(
                panel.sides, (left, left + width), ("left", "right"), strict=True
            ):
                canvas.text(at, top + total + 0.3, side, ha=align, color="#555555", size=6.5)
            marks = [
                (r, r.dots[index], y, h)
                for r, y, h in zip(rows, middles, heights, strict=True)
                if r.dots
            ]
            _dot_panel(canvas.axes(left, top, width, total), panel, marks, total)
        return canvas.svg()


def _dot_panel(
    axes: Axes, panel: Panel, marks: list[tuple[Row, Dot, float, float]], total: float
) -> None:
    dots = [dot for _, dot, _, _ in marks]
    anchors = [v for dot in dots for v in (dot.value, *(dot.band or ())) if v is not None]
    anchors += [] if panel.parity is None else [panel.parity + s * panel.reach for s in (-1, 1)]
    ends = [v for dot in dots for v in dot.interval or () if v is not None]
    low, high = min(anchors + ends, default=0), max(anchors + ends, default=1)
    # One very wide interval runs off the edge, so that it does not squeeze all the others.
    high = min(high, max(anchors, default=1) + max(2 * (max(anchors, default=1) - low), 0.5))
    pad = 0.06 * (high - low) or 0.1
    low, high = low - pad, high + pad
    axes.set(xlim=(low, high), ylim=(total, 0), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))

    def closed(span: Span) -> tuple[float, float]:
        return low if span[0] is None else span[0], high if span[1] is None else min(span[1], high)

    banded = [(closed(dot.band), y, height) for _, dot, y, height in marks if dot.band]
    for band, run in _runs(banded):
        axes.fill_betweenx(run, *band, color=BAND, linewidth=0)
    if panel.parity is not None:
        # Broken at headings, whose text may run across the panel.
        for _, run in _runs([((0, 0), y, height) for _, _, y, height in marks]):
            axes.plot([panel.parity] * 2, run, color=FAINT, linewidth=0.6, dashes=(3, 2))
    drawn = [(row, dot, y) for row, dot, y, _ in marks if dot.value is not None]
    spans = [(y, *closed(dot.interval), row.color) for row, dot, y in drawn if dot.interval]
    if spans:
        at, starts, stops, colors = zip(*spans, strict=True)
        axes.hlines(at, starts, stops, colors, linewidth=1.2)
    for color, hollow in dict.fromkeys((row.color, row.hollow) for row, _, _ in drawn):
        points = [
            (dot.value, y) for row, dot, y in drawn if (row.color, row.hollow) == (color, hollow)
        ]
        face = "white" if hollow else color
        axes.plot(*zip(*points, strict=True), "o", color=color, markerfacecolor=face, markersize=4)
    for _, dot, y, _ in marks:
        if dot.absent:
            axes.text(
                low + pad / 2,
                y,
                dot.absent,
                va="center_baseline",
                color="#555555",
                size=6.5,
                style="italic",
            )


def _runs(
    banded: list[tuple[tuple[float, float], float, float]],
) -> list[tuple[tuple[float, float], list[float]]]:
    """Neighboring rows with the same limits share one rectangle."""
    runs: list[tuple[tuple[float, float], list[float]]] = []
    for band, middle, height in banded:
        if runs and runs[-1][0] == band and abs(runs[-1][1][1] - (middle - height / 2)) < 1e-6:
            runs[-1][1][1] = middle + height / 2
        else:
            runs.append((band, [middle - height / 2, middle + height / 2]))
    return runs


def plot_grid(
    plots: Sequence[Plot], legend: Sequence[tuple[str, str, str]] = (), across: int | None = None
) -> str:
    """Small line or scatter plots, each with its own legend below or with one for all."""
    across = across or (2 if len(plots) in (1, 2, 4) else 3)
    step, height = WIDTH / across, {2: 1.5, 3: 1.3}.get(across, 1.1)
    lines = [plots[start : start + across] for start in range(0, len(plots), across)]
    heights = [height + 0.78 + 0.13 * max(len(plot.legend) for plot in line) for line in lines]
    with _styled():
        canvas = _Canvas(sum(heights) + 0.14 * -(-len(legend) // 3))
        for number, plot in enumerate(plots):
            left, top = number % across * step, sum(heights[: number // across])
            canvas.text(
                left + 0.52, top + 0.1, _lines(plot.title, step - 0.55, 1)[0], weight="bold"
            )
            canvas.text(
                left + 0.2 + step / 2, top + height + 0.54, plot.x_label, ha="center", size=7
            )
            canvas.text(
                left + 0.07,
                top + 0.22 + height / 2,
                plot.y_label,
                rotation=90,
                ha="center",
                va="center",
                size=7,
            )
            _plot(canvas.axes(left + 0.52, top + 0.22, step - 0.66, height), plot)
            repeated = number % across and plot.legend == plots[number - 1].legend
            for index, entry in enumerate([] if repeated else plot.legend):
                _legend_entry(
                    canvas, left + 0.52, top + height + 0.7 + 0.13 * index, step - 0.7, entry
                )
        for index, entry in enumerate(legend):
            _legend_entry(
                canvas, 0.52 + index % 3 * 2.1, sum(heights) + 0.14 * (index // 3), 1.9, entry
            )
        return canvas.svg()


def _legend_entry(
    canvas: _Canvas, left: float, top: float, width: float, entry: tuple[str, str, str]
) -> None:
    label, color, marker = entry
    canvas.mark(left + 0.03, top, color, marker)
    canvas.text(left + 0.12, top, _lines(label, width, 1)[0], size=7)


def _plot(axes: Axes, plot: Plot) -> None:
    for series in plot.series:
        if series.low and series.marker:
            axes.vlines(series.x, series.low, series.high, series.color, linewidth=0.5, alpha=0.6)
        elif series.low:
            axes.fill_between(
                series.x, series.low, series.high, color=series.color, alpha=0.13, linewidth=0
            )
        axes.plot(
            series.x,
            series.y,
            color=series.color,
            linewidth=1 if series.line else 0,
            marker=series.marker or ("o" if len(series.x) == 1 else ""),
            markersize=2.8 if series.line else 5,
            markeredgewidth=0,
        )
    guide = {"color": FAINT, "linewidth": 0.6, "dashes": (3, 2), "zorder": 1}
    if plot.level is not None:
        axes.axhline(plot.level, **guide)  # type: ignore[arg-type]
    if plot.mark is not None:
        axes.axvline(plot.mark, color=INK, linewidth=0.6, dashes=(1, 1.5))
    if plot.diagonal:
        end = max(axes.get_xlim()[1], axes.get_ylim()[1])
        axes.plot([0, end], [0, end], **guide)  # type: ignore[arg-type]
        axes.set(xlim=(0, end), ylim=(0, end))
    if plot.band:
        bottom, top = axes.get_ylim()
        low, high = plot.band
        axes.axhspan(
            bottom if low is None else low,
            top if high is None else high,
            color=BAND,
            linewidth=0,
            zorder=0,
        )
    if plot.floor is not None:
        axes.set_ylim(bottom=max(axes.get_ylim()[0], plot.floor))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
