"""Figures 7 and 8, as rows, a summary and panels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ccrl_zoo.memory.activation import BaseLevel, Floats
from ccrl_zoo.memory.plots import Line, Panel
from ccrl_zoo.memory.recall import RankCurve

_LAGS = np.arange(1, 101)
# The paper's curves, each with how much older than the lag its references are. The last two are inferred from its plot.
_FIGURE_7 = (
    (BaseLevel(inhibition_scale=0), [0]),
    (BaseLevel(inhibition_decay=0.75), [0]),
    (BaseLevel(), [0]),
    (BaseLevel(inhibition_scale=5), [0]),
    (BaseLevel(), [0, 100]),
    (BaseLevel(), [0, 50, 100]),
)


def named(base_level: BaseLevel) -> str:
    if not base_level.inhibition_scale:
        return "no inhibition"
    return f"d_s={base_level.inhibition_decay:g} t_s={base_level.inhibition_scale:g}"


@dataclass(frozen=True)
class RecallFigures:
    curves: Mapping[BaseLevel, Sequence[RankCurve]]

    def rows(self) -> Iterator[dict[str, Any]]:
        for base_level, references, activations in _activation_curves():
            for lag, activation in enumerate(activations.tolist(), 1):
                yield {
                    "figure": 7,
                    **asdict(base_level),
                    "references": references,
                    "lag": lag,
                    "activation": activation,
                }
        for base_level, curve in self.each():
            for rank, share in enumerate(curve.shares.tolist(), 1):
                yield {"figure": 8, **asdict(base_level), "retrievals": curve.retrievals, "rank": rank, "share": share}

    def summary(self) -> list[dict[str, Any]]:
        return [
            {**asdict(base_level), "retrievals": curve.retrievals, "top_share": float(curve.shares[0]), **curve.fits()}
            for base_level, curve in self.each()
        ]

    def panels(self) -> list[Panel]:
        activations = [
            Line(named(base_level) + f", {references} uses" * (references > 1), _LAGS, curve)
            for base_level, references, curve in _activation_curves()
        ]
        panels = [Panel("Figure 7", "Time since the last use", "Activation", activations, log_y=False)]
        for base_level, curves in self.curves.items():
            lines = [
                Line(f"{curve.retrievals:,} retrievals", range(1, len(curve.shares) + 1), curve.shares, marked=True)
                for curve in curves
            ]
            panels.append(Panel(f"Figure 8, {named(base_level)}", "Rank", "Share of retrievals", lines))
        return panels

    def each(self) -> Iterator[tuple[BaseLevel, RankCurve]]:
        return ((base_level, curve) for base_level, curves in self.curves.items() for curve in curves)


def _activation_curves() -> Iterator[tuple[BaseLevel, int, Floats]]:
    for base_level, older in _FIGURE_7:
        yield base_level, len(older), base_level.activation(np.add.outer(_LAGS, older))
