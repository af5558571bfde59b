"""Free recall with and without short-term inhibition: Figures 7 and 8 of Lebiere and Best."""

from dataclasses import asdict, dataclass, field

from rich import box
from rich.console import Console
from rich.table import Column, Table

from ccrl_zoo.config import require_between
from ccrl_zoo.errors import UserError
from ccrl_zoo.memory import BaseLevel
from ccrl_zoo.memory.recall import free_recall, rank_curves
from ccrl_zoo.memory.recall_figures import RecallFigures, named
from ccrl_zoo.memory.results import Results
from ccrl_zoo.tasks import Job

_MOST_CURVES = 12
_MOST_AT_ONCE = 500_000
_MOST_ACTIVATIONS = 10**10


@dataclass
class Options:
    chunks: int = 10
    runs: int = 200
    """Figures are means over this many independent runs."""
    retrievals: list[int] = field(default_factory=lambda: [100, 1000, 10_000])
    """A curve is taken after each of these."""
    noise: float = 0.25
    """s"""
    decay: float = BaseLevel.decay
    """d"""
    inhibition_decay: float = BaseLevel.inhibition_decay
    """d_s"""
    inhibition_scales: list[float] = field(default_factory=lambda: [0.0, 5.0, 10.0])
    """Each t_s to simulate. 0 is no inhibition."""

    def __post_init__(self) -> None:
        require_between("recall.chunks", self.chunks, 2, 10_000)
        require_between("recall.runs", self.runs, 1)
        require_between("recall.noise", self.noise, 0)
        require_between("The length of recall.retrievals", len(self.retrievals), 1, _MOST_CURVES)
        require_between("The length of recall.inhibition_scales", len(self.inhibition_scales), 1, _MOST_CURVES)
        for count in self.retrievals:
            require_between("Each of recall.retrievals", count, 1, 10_000_000)
        at_once = self.chunks * self.runs
        require_between("recall.chunks times recall.runs", at_once, 2, _MOST_AT_ONCE)
        work = at_once * max(self.retrievals) * len(self.inhibition_scales)
        require_between("The product of chunks, runs, retrievals and scales", work, 2, _MOST_ACTIVATIONS)


def run(job: Job[Options]) -> None:
    options, seed = job.options, job.config.seed
    if job.config.input:
        raise UserError("task=recall is a simulation and reads no input. For the lags in a text, use task=lags.")
    results, curves = Results(job.config, "recall"), {}
    for level in [BaseLevel(options.decay, scale, options.inhibition_decay) for scale in options.inhibition_scales]:
        winners = free_recall(
            level, max(options.retrievals), chunks=options.chunks, runs=options.runs, noise=options.noise, seed=seed
        )
        curves[level] = rank_curves(winners, options.chunks, set(options.retrievals))
    figures = RecallFigures(curves)
    _show(figures)
    summary = {"seed": seed, "options": asdict(options), "curves": figures.summary()}
    results.write(figures.rows(), summary, figures.panels())


def _show(figures: RecallFigures) -> None:
    headings = ("Retrievals", "Top share", "Log-log slope", "R2, power law", "R2, exponential")
    table = Table("", *(Column(name, justify="right") for name in headings), box=box.SIMPLE_HEAD, pad_edge=False)
    table.columns[0].no_wrap = True
    for base_level, curve in figures.each():
        fits = [curve.fits()[name] for name in ("power_slope", "power_r2", "exponential_r2")]
        cells = ("-" if figure is None else f"{figure:.2f}" for figure in fits)
        table.add_row(named(base_level), f"{curve.retrievals:,}", f"{curve.shares[0]:.3f}", *cells)
    Console().print(table)
