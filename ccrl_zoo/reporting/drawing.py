"""Draws a chart with matplotlib, for the page and for image files alike."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ccrl_zoo.reporting.document import Chart, Series

IMAGE_FORMATS = ("pdf", "png", "svg")

# Okabe and Ito's colours, which colour-blind readers can tell apart, with grey and wine for yellow and black
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#555555", "#56b4e9", "#882255")
_DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2))
_MARKERS = "os^DvPX"
_LEGEND_ROWS = 16
STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8b949e",
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-9, 9),
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e9ebed",
    "font.size": 10,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "text.parse_math": False,  # labels hold users' text
    "text.usetex": False,
    "svg.hashsalt": "ccrl_zoo",  # the same data gives the same file
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}
_UNDATED: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "png": {}, "svg": {"Date": None}}


@dataclass(frozen=True)
class Look:
    colour: str
    dashes: tuple[float, ...]
    marker: str


def look(style: int) -> Look:
    turn, place = divmod(style, len(_COLOURS))
    return Look(_COLOURS[place], _DASHES[turn % len(_DASHES)], _MARKERS[style % len(_MARKERS)])


def page_image(chart: Chart) -> bytes:
    """An SVG without a legend, which the page sets as text that can wrap."""
    with _drawn(chart) as figure:
        return _saved(figure, "svg", transparent=True)


def image_files(chart: Chart) -> dict[str, bytes]:
    """The chart with its legend, in each format."""
    with _drawn(chart) as figure:
        figure.axes[0].legend(
            [_line(series, [], [], marked=chart.is_path) for series in chart.series],
            [series.label for series in chart.series],
            loc="upper left",
            bbox_to_anchor=(1.01, 1),
            ncols=-(-len(chart.series) // _LEGEND_ROWS),
            fontsize=9,
        )
        box = figure.get_tightbbox().padded(0.05)
        return {kind: _saved(figure, kind, bbox_inches=box, dpi=200) for kind in IMAGE_FORMATS}


@contextmanager
def _drawn(chart: Chart) -> Iterator[Figure]:
    with mpl.rc_context(STYLE):
        figure = Figure(figsize=(4.8, 3.3))
        axes = figure.add_axes((0.155, 0.145, 0.805, 0.825))
        axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
        axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
        for series in chart.series:
            _draw_means(axes, series, chart.is_path)
        _fix_limits(axes, chart)
        for series in chart.series if chart.shows_intervals else ():
            (_draw_bars if chart.is_path else _draw_band)(axes, series)
        yield figure


def _line(series: Series, x: Sequence[float], y: Sequence[float], *, marked: bool) -> Line2D:
    style = look(series.style)
    line = Line2D(x, y, color=style.colour, linewidth=1.6, linestyle=(0, style.dashes) if style.dashes else "-")
    if marked:
        line.set(marker=style.marker, markersize=6.5, markevery=[-1] if x else None)
    return line


def _draw_means(axes: Axes, series: Series, is_path: bool) -> None:
    x, y = ([point[axis].mean for point in series.points] for axis in (0, 1))
    axes.add_line(_line(series, x, y, marked=is_path or len(x) == 1))
    if is_path:
        axes.add_line(Line2D(x[:1], y[:1], color="#555555", marker="o", markerfacecolor="white", zorder=3))


def _fix_limits(axes: Axes, chart: Chart) -> None:
    """By the means: with two seeds an interval is so wide that it would flatten them."""
    room = 0.15 if chart.shows_intervals else 0.06
    axes.margins(room if chart.is_path else 0.02, room)
    axes.autoscale_view()
    axes.set_autoscale_on(False)
    if not chart.is_path:
        axes.set_xlim(left=0)


def _draw_band(axes: Axes, series: Series) -> None:
    if known := [(x.mean, *y.bounds) for x, y in series.points if y.margin]:
        x, low, high = zip(*known, strict=True)
        axes.fill_between(x, low, high, color=look(series.style).colour, alpha=0.11, linewidth=0)


def _draw_bars(axes: Axes, series: Series) -> None:
    x, y = series.points[-1]
    if y.margin is not None:
        axes.errorbar(x.mean, y.mean, y.margin, x.margin, color=look(series.style).colour, alpha=0.45, linewidth=1)


def _saved(figure: Figure, kind: str, **options: Any) -> bytes:
    image = BytesIO()
    figure.savefig(image, format=kind, metadata=_UNDATED[kind], **options)
    return image.getvalue()
