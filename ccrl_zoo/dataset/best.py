"""Keeps the best answer to each prompt, and shows it with its scores."""

from collections.abc import Iterable

from rich.console import Console

from ccrl_zoo.dataset.store import slot_of
from ccrl_zoo.display import inert
from ccrl_zoo.editor import terminal
from ccrl_zoo.editor.meanings import CAUTION, readings, verdict
from ccrl_zoo.editor.overview import Overview
from ccrl_zoo.editor.scoring import Scored
from ccrl_zoo.readability import Calibration, score
from ccrl_zoo.records.record import Record
from ccrl_zoo.records.writing import Row


def best_of(rows: Iterable[Row]) -> list[Row]:
    """The answer with the highest reward for each prompt, in the prompts' order."""
    best: dict[int, Row] = {}
    for row in rows:
        prompt, _ = slot_of(row)
        if prompt not in best or row["reward"] > best[prompt]["reward"]:
            best[prompt] = row
    return [best[prompt] for prompt in sorted(best)]


def show_best(best: list[Row], samples: int, calibration: Calibration) -> None:
    """One answer gets the full table of task=score; several get a line each."""
    console = Console(highlight=False)
    for row in best:
        scores = score(row["text"], calibration) | {"reward": row["reward"]}
        console.print(inert(row["prompt"], console), style="bold", soft_wrap=True)
        console.print(f"The best of {samples:,}:\n" if samples > 1 else "", style="dim")
        console.print(inert(row["text"].strip(), console), end="\n\n", soft_wrap=True)
        if not row["finished"]:
            console.print("This answer was cut off. For whole ones, raise rollout.max_new_tokens.\n", style="yellow")
        if len(best) == 1:
            overview = Overview()
            list(overview.watching([Scored(Record(dict(row), "the answer"), row["text"], scores)]))
            terminal.show(overview, console)
        else:
            ease = "".join(f"{verdict(reading)} " for reading in readings(scores)[:1])
            console.print(f"{ease}Reward: {row['reward']:.2f}\n", style="dim")
    if len(best) > 1:
        console.print(CAUTION, style="dim")
