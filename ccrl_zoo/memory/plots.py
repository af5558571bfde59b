"""Draws panels of lines side by side, in the style of the project's reports."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLUMNS = 2
_LONGEST_LABEL = 40


@dataclass(frozen=True)
class Line:
    label: str
    x: ArrayLike
    y: ArrayLike
    marked: bool = False


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    lines: Sequence[Line]
    log_x: bool = True
    log_y: bool = True


def png(panels: Sequence[Panel], dpi: int = 110) -> bytes:
    import matplotlib as mpl
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    from ccrl_zoo.reporting.drawing import STYLE

    rows, image = -(-len(panels) // _COLUMNS), BytesIO()
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # words in any script
        figure = Figure(figsize=(5.8 * _COLUMNS, 3.6 * rows), layout=ConstrainedLayoutEngine(hspace=0.06))
        for place, panel in enumerate(panels, 1):
            _draw(figure.add_subplot(rows, _COLUMNS, place), panel)
        figure.savefig(image, format="png", dpi=dpi)
    return image.getvalue()


def _draw(axes: Axes, panel: Panel) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter

    from ccrl_zoo.reporting.drawing import look

    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
    for style, line in enumerate(panel.lines):
        y, pen = np.asarray(line.y, dtype=np.float64), look(style)
        axes.plot(
            line.x,
            np.where(y > 0, y, np.nan) if panel.log_y else y,
            color=pen.colour,
            dashes=pen.dashes,
            marker=pen.marker if line.marked else "",
            markersize=3.5,
            linewidth=1.4,
        )
    if not np.isfinite(axes.dataLim.get_points()).all():
        axes.set(xticks=[], yticks=[], title=f"{panel.title}: nothing to show")
        return
    axes.set(xscale="log" if panel.log_x else "linear", yscale="log" if panel.log_y else "linear")
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            low, high = axis.get_view_interval()
            axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1500 * low else (1,)))
            axis.set_major_formatter(lambda value, _: f"{value:g}")
            axis.set_minor_formatter(NullFormatter())
            axis.set_tick_params(which="minor", size=0)
    labels = [line.label[:_LONGEST_LABEL] for line in panel.lines]
    axes.legend(axes.lines, labels, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, ncols=1 + len(labels) // 15)
