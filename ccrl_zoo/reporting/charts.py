"""What the plots show: Figure 1 and its kin, as numbers."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from math import hypot, sqrt
from statistics import fmean

from ccrl_zoo.reporting.columns import DIST_SENT, SELF_BLEU
from ccrl_zoo.reporting.document import Chart, Point, Series
from ccrl_zoo.reporting.groups import Group, grouped
from ccrl_zoo.reporting.run_tables import DIVERSITY, shares_reward
from ccrl_zoo.reporting.runs import Figures, Run
from ccrl_zoo.reporting.statistics import Estimate, estimate

MOST_POINTS = 40
_POOLED = 3

_COMPLETIONS = "Sampled completions"
_KL = "KL from the untrained model (nats)"


def charts_of(groups: Sequence[Group]) -> list[Chart]:
    """Those for which there is something to draw."""

    def series(points: Callable[[Sequence[Run]], list[Point]], among: Sequence[Group] = groups) -> list[Series]:
        found = [(style, group, points(_drawn(group))) for style, group in enumerate(groups) if group in among]
        return [Series(group.label, style, drawn) for style, group, drawn in found if drawn]

    def curve(name: str, title: str, x: tuple[str, str], y: tuple[str, str], note: str) -> Chart:
        return Chart(name, title, note, x[1], y[1], series(lambda runs: _curve(runs, x[0], y[0])))

    def path(name: str, title: str, x: str, label: str, among: Sequence[Group] = groups) -> Chart:
        note = f"Evaluations, from the untrained model (hollow) to the last (filled).{scales}"
        return Chart(name, title, note, label, "Evaluation reward", series(lambda runs: _path(runs, x), among), True)

    scales = " The rewards differ, and so do their scales." * (not shares_reward(groups))
    budget, reward = ("completions", _COMPLETIONS), ("reward", "Training reward")
    charts = [
        curve("figure1", "Reward by sampled completions", budget, reward, f"Opponents count as completions.{scales}"),
        curve("reward_by_time", "Reward by wall time", ("seconds", "Seconds"), reward, f"Without evaluation.{scales}"),
        path("reward_by_kl", "Reward against KL", "kl", _KL),
    ]
    parts = list(grouped(groups, lambda group: group.part(*DIVERSITY)).values())
    for number, part in enumerate(parts, 1):
        for column, way in ((SELF_BLEU, "lower"), (DIST_SENT, "higher")):
            name = f"reward_by_{column.name}" + f"_{number}" * (len(parts) > 1)
            label = f"{column.heading} at {part[0].settings['eval.samples']} answers ({way} is more diverse)"
            charts.append(path(name, f"Reward against {column.heading}", column.name, label, part))
    charts.append(curve("entropy", "Entropy", budget, ("entropy", "Nats a token"), "A steep fall is mode collapse."))
    return [chart for chart in charts if chart.series]


def _drawn(group: Group) -> list[Run]:
    """Where no run has finished, the one that came furthest."""
    return group.counted or [max(group.runs, key=lambda run: len(run.steps))]


def _curve(runs: Sequence[Run], cost: str, figure: str) -> list[Point]:
    """`figure` against the running total of `cost`. In a long run, a point is the mean of neighbouring steps."""
    length = min(len(run.steps) for run in runs)
    width = max(-(-length // MOST_POINTS), 1)
    totals = [list(accumulate(step.get(cost, 0.0) for step in run.steps)) for run in runs]
    points = []
    for start in range(0, length, width):
        span = slice(start, min(start + width, length))
        known = ([step[figure] for step in run.steps[span] if figure in step] for run in runs)
        if means := [fmean(values) for values in known if values]:
            points.append((estimate([fmean(total[span]) for total in totals]), estimate(means)))
    return [(x, _steadied(y, points[max(at - _POOLED, 0) : at + _POOLED + 1])) for at, (x, y) in enumerate(points)]


def _steadied(value: Estimate, neighbours: Sequence[Point]) -> Estimate:
    """A variance from a few seeds jumps about, so a point's is pooled with its neighbours'."""
    margins = [y.margin for _, y in neighbours if y.margin is not None]
    return value if value.margin is None else Estimate(value.mean, hypot(*margins) / sqrt(len(margins)))


def _path(runs: Sequence[Run], figure: str) -> list[Point]:
    rows: list[Figures] = [row for run in runs for row in run.evaluations if figure in row and "reward" in row]
    by_step = grouped(rows, lambda row: row["step"])
    # A run that was resumed with more steps has an evaluation that the other seeds lack
    shared = [by_step[step] for step in sorted(by_step) if len(by_step[step]) == max(map(len, by_step.values()))]
    points = [(estimate([row[figure] for row in at]), estimate([row["reward"] for row in at])) for at in shared]
    return points if len(points) > 1 else []
