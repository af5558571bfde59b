"""The report of a run or a sweep."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ccrl_zoo.display import counted
from ccrl_zoo.judging import spread
from ccrl_zoo.reporting.charts import charts_of
from ccrl_zoo.reporting.document import EXAMPLE_PROMPTS, Document, Example, Quote
from ccrl_zoo.reporting.enhancements import enhancement_table
from ccrl_zoo.reporting.flags import flags_of
from ccrl_zoo.reporting.formats import write_file
from ccrl_zoo.reporting.groups import Group, describe, differing_keys, group_runs, grouped
from ccrl_zoo.reporting.run_tables import FIRST, LAST, has_seeds, run_tables
from ccrl_zoo.reporting.runs import Run, find_runs, spelt
from ccrl_zoo.reporting.statistics import numbers
from ccrl_zoo.reporting.tables import MISSING, Table

PAGE = "report.html"
_OVER_SEEDS = "n counts finished seeds, and ± is a 95% interval over them (Student's t)."
_OVER_ANSWERS = (
    "n counts seeds. With one, ± is a 95% interval over the evaluation answers, for scores that each answer has. "
    "Another seed would train differently, so trained models are not ranked: for that, sweep seed=0,1,2."
)


def write_report(folder: Path) -> Path:
    """Writes the page of the run or the sweep in `folder`, and returns its path."""
    write_file(report_of(folder), folder / PAGE)
    return folder / PAGE


def report_of(folder: Path) -> Document:
    runs = find_runs(folder)
    every_group = group_runs(runs)
    groups = [group for group in every_group if group.settings]
    varied = differing_keys(groups)
    tables, examples = [*_enhancement_table(groups, varied), *run_tables(groups)], _examples(groups)
    flags = flags_of(every_group, varied)  # last, as reading answers may show damage
    return Document(
        title=f"Report on {folder.resolve().name}",
        summary=_summary(runs, groups, varied),
        baseline="the untrained model with the same seed",
        method=_OVER_SEEDS if has_seeds(groups) else _OVER_ANSWERS,
        flags=flags,
        tables=tables,
        charts=charts_of(groups),
        examples=examples,
        differences=_differences(groups, varied),
        settings=_shared_settings([run for run in runs if run.stored]),
    )


def _summary(runs: Sequence[Run], groups: Sequence[Group], varied: Sequence[str]) -> str:
    shared = [key for key in ("model.name", "choices.algo", "choices.reward") if groups and key not in varied]
    facts = [describe(groups[0], key) for key in shared if key != "choices.reward" or "reward.index" not in varied]
    if len(runs) > 1:
        facts.append(f"{sum(not run.problem for run in runs):,} of {len(runs):,} runs finished")
    elif groups:
        facts.append(f"seed {runs[0].seed}")
    if groups and "train.steps" not in varied:
        facts.append(counted(groups[0].runs[0].stored["train.steps"], "step"))
    if seconds := sum(step.get("seconds", 0) for run in runs for step in run.steps):
        facts.append(f"{seconds / 60:,.0f} min of training" if seconds > 120 else f"{seconds:.1f} s of training")
    return " · ".join(facts)


def _enhancement_table(groups: Sequence[Group], varied: Sequence[str]) -> list[Table]:
    """From the untrained model's answers in every seed and to every set of prompts."""
    if any(key.startswith(("model.name", "rollout.max_new_tokens", "rollout.temperature")) for key in varied):
        return []
    if len({name for group in groups for name in group.enhancements}) < 2:
        return []
    starts = {(run.seed, run.settings["prompts_sha256"]): run for group in groups for run in group.counted}
    answers = [answer for run in starts.values() for answer in run.answers[FIRST]]
    return enhancement_table(describe(groups[0], "model.name"), answers)


def _examples(groups: Sequence[Group]) -> list[Example]:
    """From each group's lowest seed. The untrained model's answer stands once, however many groups share it."""
    quotes: dict[str, dict[str, Quote]] = {}
    for group in [group for group in groups if group.counted]:
        run = group.counted[0]
        sources = {FIRST: f"{describe(group, 'model.name')}, untrained", LAST: group.label}
        for end in (FIRST, LAST)[: len(run.evaluations)]:
            for prompt, answers in grouped(run.answers[end], lambda answer: str(answer["prompt"])).items():
                quotes.setdefault(prompt, {}).setdefault(sources[end], _quote(sources[end], answers[0]))
    return [Example(prompt, list(quotes[prompt].values())) for prompt in spread(list(quotes), EXAMPLE_PROMPTS)]


def _quote(source: str, answer: Mapping[str, Any]) -> Quote:
    return Quote(source, answer["text"], numbers(answer), answer["finished"])


def _differences(groups: Sequence[Group], varied: Sequence[str]) -> list[list[str]]:
    keys = [key for key in varied if key != "prompts_sha256"]
    rows = [
        [
            group.label,
            ", ".join(str(run.seed) for run in group.counted) or MISSING,
            *(group.settings.get(key, MISSING) for key in keys),
        ]
        for group in groups
    ]
    return [["Row", "Seeds counted", *(key.removeprefix("choices.") for key in keys)], *rows] if rows[1:] else []


def _shared_settings(runs: Sequence[Run]) -> dict[str, str]:
    stored = runs[0].stored if runs else {}
    shared = [key for key in stored if all(key in run.stored and run.stored[key] == stored[key] for run in runs)]
    return {key.removeprefix("choices."): spelt(stored[key]) for key in shared if key != "format"}
