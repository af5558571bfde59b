"""Figures 1-6 for one corpus, as rows, a summary and panels."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np

from ccrl_zoo.memory.activation import Floats
from ccrl_zoo.memory.corpus import Corpus
from ccrl_zoo.memory.lags import FITTED_LAGS, Measure, Recurrences, by_frequency, fit
from ccrl_zoo.memory.plots import Line, Panel

COMMONEST = 10
_BIN_RATIO = 1.2


class LagFigures:
    """`groups` names each sequence's group. Every curve is in the chosen `measure`."""

    def __init__(
        self,
        corpus: Corpus,
        *,
        max_lag: int = FITTED_LAGS,
        measure: Measure = Measure.odds,
        groups: Sequence[str] = (),
        seed: int = 0,
    ) -> None:
        self._corpus, self._measure = corpus, measure
        self.lags = np.arange(1, max_lag + 1)
        self.shuffled = Recurrences(corpus.shuffled(seed), max_lag).overall().odds(measure)
        found, commonest = Recurrences(corpus, max_lag), by_frequency(corpus)[:COMMONEST]
        self.counts = found.overall()
        self.overall = self.counts.odds(measure)
        self.fit = fit(self.overall)
        self.quintiles = found.by_quintile().odds(measure)
        self.words = list(
            zip([corpus.names[item] for item in commonest], found.by_item(commonest).odds(measure), strict=True)
        )
        self.groups: dict[str, Floats] = {}
        if groups:
            numbers = {name: number for number, name in enumerate(dict.fromkeys(groups))}
            counts = found.by_sequence(np.array([numbers[name] for name in groups]))
            self.groups.update(zip(numbers, counts.odds(measure), strict=True))

    def rows(self) -> Iterator[dict[str, Any]]:
        columns = {
            "lag": self.lags,
            **{measure.name: self.counts.odds(measure) for measure in Measure},
            "returns": self.counts.returns,
            "fitted": self._fitted,
            "shuffled": self.shuffled,
            **{f"quintile_{number}": curve for number, curve in enumerate(self.quintiles, 1)},
            **{f"word:{name}": curve for name, curve in self.words},
            **{f"group:{name}": curve for name, curve in self.groups.items()},
        }
        for row in zip(*(column.tolist() for column in columns.values()), strict=True):
            yield dict(zip(columns, row, strict=True))

    def summary(self) -> dict[str, Any]:
        return {
            "measure": self._measure.name,
            "texts": len(self._corpus.lengths),
            "tokens": len(self._corpus.items),
            "distinct": len(self._corpus.names),
            "overall": _described(self.overall),
            "shuffled": _described(self.shuffled),
            "quintiles": [_described(curve) for curve in self.quintiles],
            "groups": {name: _described(curve) for name, curve in self.groups.items()},
        }

    def panels(self) -> list[Panel]:
        overall = [Line("observed", self.lags, self.overall, marked=True), self._binned("shuffled", self.shuffled)]
        if self.fit:
            overall.append(Line("fitted", self.lags[:FITTED_LAGS], self._fitted[:FITTED_LAGS]))
        names = ("1, commonest", "2", "3", "4", "5, rarest")
        lines = {
            "All tokens": overall,
            "The commonest": [self._binned(str(name), curve) for name, curve in self.words],
            "By frequency quintile": [self._binned(*pair) for pair in zip(names, self.quintiles, strict=True)],
            "By group": [self._binned(name, curve) for name, curve in self.groups.items()],
        }
        return [Panel(title, "Lag", self._measure.name.capitalize(), some) for title, some in lines.items() if some]

    @property
    def _fitted(self) -> Floats:
        return self.fit.odds(self.lags) if self.fit else np.full(len(self.lags), np.nan)

    def _binned(self, label: str, curve: Floats) -> Line:
        """Means over bins of equal width on the log axis, as a small group has few returns at any one long lag."""
        edges = [0]
        while edges[-1] < len(curve):
            edges.append(min(max(edges[-1] + 1, int(edges[-1] * _BIN_RATIO)), len(curve)))
        x, y = ([values[start:end].mean() for start, end in pairwise(edges)] for values in (self.lags, curve))
        return Line(label, x, y, marked=True)


def _described(curve: Floats) -> dict[str, Any]:
    found = fit(curve)
    return {"peak": int(np.nanargmax(curve)) + 1 if (curve > 0).any() else None, "fit": found and asdict(found)}
