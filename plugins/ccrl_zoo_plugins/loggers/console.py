"""A run as the terminal shows it: a progress bar, then what changed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from statistics import median
from typing import Any

from rich import box
from rich.console import Console as Terminal
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from rich.table import Table
from rich.text import Text

from ccrl_zoo.display import inert
from ccrl_zoo.run_folder import read_log

SHOWN = {
    "reward": ("Reward", ".2f"),
    "RDFRE": ("Flesch reading ease", ".1f"),
    "ease": ("Ease, fitted to teachers' ratings", ".2f"),
    "PCNARz": ("Narrativity", ".2f"),
    "PCSYNz": ("Syntactic simplicity", ".2f"),
    "CNCCaus": ("Causal connectives in 1,000 words", ".1f"),
    "names_concept": ("Names its concept", ".0%"),
    "recognised": ("Recognised with the name masked", ".0%"),
    "finished": ("Finished", ".0%"),
    "words": ("Words", ".0f"),
    "self_bleu": ("SelfBLEU (lower is more diverse)", ".3g"),
    "dist_sent": ("Distinct sentences, %", ".1f"),
    "entropy": ("Entropy, nats a token", ".2f"),
    "start_logp": ("Untrained model's log-likelihood, a token", ".2f"),
    "kl": ("KL from the start, nats an answer", ".1f"),
}
LEFT_TO_THE_FILES = re.compile(r"step|seconds|samples_per_prompt|tokens|scorable|soft|hard|PC\w+z|distinct_\d")


@dataclass
class Console:
    """A progress bar, and at the end a before-and-after table and some answers."""

    answers: int = 3
    """Prompts whose answers are shown side by side."""

    def on_start(self, run_dir: Path, config: Mapping[str, Any], step: int) -> None:
        self._run_dir, self._steps = run_dir, config["train"]["steps"]
        self._seconds: list[float] = []
        self._terminal = Terminal(highlight=False, markup=False)
        columns = (BarColumn(None), MofNCompleteColumn(), TextColumn("{task.description}"))
        self._progress = Progress(*columns, console=self._terminal, disable=not self._is_live, refresh_per_second=2)
        self._task = self._progress.add_task("starting", total=self._steps, completed=step)
        if self._is_live:
            self._progress.start()

    def on_step(self, metrics: Mapping[str, Any]) -> None:
        self._seconds.append(metrics["seconds"])
        left = timedelta(seconds=round(median(self._seconds[-5:]) * (self._steps - metrics["step"])))
        kl = "-" if metrics["kl"] is None else f"{metrics['kl']:.2f}"
        speed = metrics["generated_tokens"] / metrics["seconds"]
        status = f"reward {metrics['reward']:.2f}  KL {kl}  {speed:,.0f} tokens/s  {left} left"
        self._progress.update(self._task, completed=metrics["step"], description=status)
        if not self._is_live:
            self._terminal.print(f"step {metrics['step']}/{self._steps}  {status}", soft_wrap=True)

    def on_evaluation(self, metrics: Mapping[str, Any]) -> None:
        names = {"reward": "reward", "RDFRE": "Flesch", "entropy": "entropy", "self_bleu": "SelfBLEU"}
        figures = "  ".join(f"{name} {_figure(key, metrics[key])}" for key, name in names.items() if key in metrics)
        self._terminal.print(f"Evaluation at step {metrics['step']}:  {figures}", soft_wrap=True)

    def on_end(self, summary: Mapping[str, Any] | None) -> None:
        if self._is_live:
            self._progress.stop()
        if summary is None:
            return
        if summary["before"]:
            samples = read_log(self._run_dir, "samples")
            self._terminal.print("", _changes(summary["before"], summary["after"]))
            for table in _side_by_side(samples, summary["steps"], self._terminal)[: self.answers]:
                self._terminal.print(table)
        self._terminal.print(f"Model:  {self._run_dir / 'model'}", soft_wrap=True)
        self._terminal.print(f"Report: {self._run_dir / 'report.html'}", soft_wrap=True)

    @property
    def _is_live(self) -> bool:
        return self._terminal.is_terminal or self._terminal.is_jupyter


def _figure(key: str, value: float | None, sign: str = "") -> str:
    return "-" if value is None else format(value, sign + SHOWN.get(key, (key, ".3g"))[1])


def _changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> Table:
    table = Table("", box=box.SIMPLE_HEAD, title="What changed, on fresh samples", title_style="bold")
    for heading in ("Before", "After", "Change"):
        table.add_column(heading, justify="right")
    others = [key for key in before if key not in SHOWN and not LEFT_TO_THE_FILES.fullmatch(key)]
    for key in (*SHOWN, *others):
        first, last = before.get(key), after.get(key)
        if first is not None or last is not None:
            change = None if first is None or last is None else last - first
            table.add_row(
                Text(SHOWN.get(key, (key,))[0]), _figure(key, first), _figure(key, last), _figure(key, change, "+")
            )
    return table


def _side_by_side(samples: Sequence[Mapping[str, Any]], last_step: int, terminal: Terminal) -> list[Table]:
    """For each prompt, the answer of middling reward before and after: typical ones, not the best."""
    groups: dict[str, dict[int, list[Mapping[str, Any]]]] = {}
    for sample in samples:
        groups.setdefault(sample["prompt"], {}).setdefault(sample["step"], []).append(sample)
    tables = []
    for prompt, by_step in groups.items():
        table = Table(
            box=box.ROUNDED, expand=True, title=inert(prompt[:300], terminal), title_justify="left", title_style="bold"
        )
        pair = [
            sorted(by_step[step], key=lambda row: row["reward"])[len(by_step[step]) // 2] for step in (0, last_step)
        ]
        for heading, sample in zip(("Before", "After"), pair, strict=True):
            table.add_column(f"{heading} (reward {sample['reward']:.2f})", ratio=1, overflow="fold")
        table.add_row(
            *(inert(sample["text"].strip() + ("" if sample["finished"] else " [cut off]"), terminal) for sample in pair)
        )
        tables.append(table)
    return tables
