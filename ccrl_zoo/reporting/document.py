"""Everything that a report says, before it has a format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ccrl_zoo.reporting.statistics import Estimate
from ccrl_zoo.reporting.tables import Table

EXAMPLE_PROMPTS = 4
_MOST_BANDS = 8  # more would hide the lines
Point = tuple[Estimate, Estimate]


@dataclass(frozen=True)
class Series:
    label: str
    style: int
    """A group has the same one in every chart."""
    points: list[Point]


@dataclass(frozen=True)
class Chart:
    name: str
    """Of its files."""
    title: str
    note: str
    x_label: str
    y_label: str
    series: list[Series]
    is_path: bool = False
    """A path joins evaluations, and has error bars at its end. A curve has a band."""

    @property
    def shows_intervals(self) -> bool:
        return len(self.series) <= _MOST_BANDS and any(y.margin for each in self.series for _, y in each.points)

    @property
    def caption(self) -> str:
        intervals = f" {'Bars' if self.is_path else 'Bands'} are 95% intervals over seeds."
        return self.note + intervals * self.shows_intervals


@dataclass(frozen=True)
class Quote:
    source: str
    text: str
    scores: Mapping[str, float]
    finished: bool = True

    @property
    def remarks(self) -> str:
        shown = {"reward": "reward {:z.2f}", "ease": "ease {:z.2f}", "RDFRE": "Flesch {:z.0f}"}
        found = [form.format(self.scores[name]) for name, form in shown.items() if name in self.scores]
        return ", ".join([*(found or ["no scores"]), *([] if self.finished else ["cut off"])])


@dataclass(frozen=True)
class Example:
    """A prompt, and the first answer that each model or set gave to it."""

    prompt: str
    quotes: Sequence[Quote]


@dataclass(frozen=True)
class Document:
    title: str
    summary: str
    baseline: str
    """What changes are measured from."""
    method: str
    """What n counts, and what the intervals are over."""
    flags: Sequence[str]
    tables: Sequence[Table]
    charts: Sequence[Chart] = ()
    examples: Sequence[Example] = ()
    differences: Sequence[Sequence[str]] = ()
    """The settings that differ between groups, under a row of headings."""
    settings: Mapping[str, str] = field(default_factory=dict)
    """Those that all runs share."""
