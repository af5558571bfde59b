"""The paper's Tables 4, 5 and 7 from groups of runs, each trained model under its untrained one."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from math import isclose
from statistics import fmean
from typing import Any

from ccrl_zoo.display import counted
from ccrl_zoo.reporting import columns
from ccrl_zoo.reporting.enhancements import enhancement_of
from ccrl_zoo.reporting.groups import Group, describe, differing_keys, distinct_labels, grouped
from ccrl_zoo.reporting.runs import Run
from ccrl_zoo.reporting.statistics import Sample, samples_of
from ccrl_zoo.reporting.tables import Entrant, Scores, Table, score_names, tabulate

FIRST, LAST = 0, -1
REWARD = ("choices.reward", "reward.", "choices.shaper", "shaper.")
"""Settings that decide what a reward's number means."""
DIVERSITY = ("eval.samples", "metric.self_bleu.")
"""Settings without whose equality diversity cannot be compared."""
_START = (
    *("model.name", "model.precision", "prompts", "rollout.max_new_tokens", "rollout.temperature"),
    *("eval.samples", "eval.prompts", "metric.", "versions.scorer"),
)
"""Settings that decide the untrained model's scores."""
_NOT_SCORES = ("step", "samples_per_prompt", "seconds")
_SINGLE = "Single property"

Block = tuple[Group, list[Entrant]]
"""An untrained model and the groups that start from it, with one of those groups for its settings."""
ScoresOf = Callable[[list[Run], int], Scores]


def has_seeds(groups: Sequence[Group]) -> bool:
    """Whether intervals are over seeds. If not, they are over one run's evaluation answers."""
    return len({run.seed for group in groups for run in group.runs}) > 1


def run_tables(groups: Sequence[Group]) -> list[Table]:
    seeded, varied = has_seeds(groups), differing_keys(groups)
    blocks = _blocks(groups, _over_seeds if seeded else _over_answers)
    entrants = [entrant for _, block in blocks for entrant in block]
    by_reward = "choices.algo" not in varied and any(key.startswith(REWARD[:2]) for key in varied)
    number, what = (4, "reward") if by_reward else (5, "algorithm")
    title = f"Readability by {what}" if by_reward or "choices.algo" in varied else "Readability"
    one_reward = shares_reward(groups)
    note = "" if one_reward else "The rows have different rewards: compare a reward only with its own start."
    ranked = seeded and "versions.scorer" not in varied
    return [
        *tabulate(f"table{number}", title, columns.READABILITY, entrants, ranked=ranked),
        *_diversity_tables(blocks, seeded),
        *tabulate("training", "Reward and drift", columns.TRAINING, entrants, ranked=seeded and one_reward, note=note),
        *tabulate("more_readability", "More readability scores", columns.MORE_READABILITY, entrants, ranked=ranked),
        *tabulate("form", "Length, form and meaning", columns.FORM, entrants, ranked=False),
        *tabulate("other_metrics", "Other metrics", columns.others(score_names(entrants)), entrants, ranked=False),
    ]


def shares_reward(groups: Sequence[Group]) -> bool:
    return len({group.part(*REWARD) for group in groups}) < 2


def _diversity_tables(blocks: Sequence[Block], seeded: bool) -> list[Table]:
    """One table for each number of answers to a prompt."""
    measured = (block for block in blocks if block[1][0].samples_per_prompt)
    parts = list(grouped(measured, lambda block: block[0].part(*DIVERSITY)).values())
    note = "Not comparable with the other diversity tables, which have another number of answers or n-gram order."
    tables = []
    for number, part in enumerate(parts, 1):
        entrants = [entrant for _, block in part for entrant in block]
        name = f"table7_{number}" if parts[1:] else "table7"
        title = f"Diversity at {counted(entrants[0].samples_per_prompt or 0, 'answer')} a prompt"
        shown = columns.diversity(score_names(entrants))
        tables += tabulate(name, title, shown, entrants, ranked=seeded, note=note if parts[1:] else "")
    return tables


def _blocks(groups: Sequence[Group], scores_of: ScoresOf) -> list[Block]:
    parts = list(grouped(groups, lambda group: group.part(*_START)).values())
    labels = distinct_labels([part[0] for part in parts], _START, _untrained_label)
    blocks = []
    for part, label in zip(parts, labels, strict=True):
        trained = [_trained(group, part, scores_of) for group in part if group.settings["train.steps"] != "0"]
        trained.sort(key=lambda entrant: entrant.section != _SINGLE)
        count = int(part[0].settings["eval.samples"])
        entrants = [replace(each, samples_per_prompt=count) for each in (_untrained(label, part, scores_of), *trained)]
        blocks.append((part[0], entrants))
    return blocks


def _untrained_label(group: Group) -> str:
    """As the paper has it: `Llama-2 + PCSYNz`."""
    answers = group.counted[0].answers[FIRST] if group.counted else []
    found = {enhancement_of(answer["prompt"]) for answer in answers}
    label = describe(group, "model.name")
    if None in found or found <= {"none"}:
        return label
    return f"{label} + {found.pop()}" if len(found) == 1 else f"{label}, {len(found)} kinds of prompt"


def _untrained(label: str, block: Sequence[Group], scores_of: ScoresOf) -> Entrant:
    runs = list({run.seed: run for group in block for run in group.counted if run.evaluations}.values())
    scores = {name: found for name, found in scores_of(runs, FIRST).items() if name != "reward" or shares_reward(block)}
    flagged = any(group.flags for group in block if group.settings["train.steps"] == "0")
    return Entrant(label, scores, len(runs), flagged=flagged)


def _trained(group: Group, block: Sequence[Group], scores_of: ScoresOf) -> Entrant:
    runs = [run for run in group.counted if len(run.evaluations) > 1]
    section = "After RL"
    if any("reward.index" in other.settings for other in block) and not shares_reward(block):
        section = _SINGLE if "reward.index" in group.settings else "Combined"
    return Entrant(group.label, scores_of(runs, LAST), len(runs), scores_of(runs, FIRST), section, bool(group.flags))


def _over_seeds(runs: list[Run], end: int) -> Scores:
    found = samples_of({run.seed: run.evaluations[end] for run in runs if run.evaluations})
    return {name: sample for name, sample in found.items() if name not in _NOT_SCORES}


def _over_answers(runs: list[Run], end: int) -> Scores:
    """Scores that each answer has get an interval. An answer pairs with the one drawn from the same random numbers."""
    whole = _over_seeds(runs[:1], end)
    rows: dict[Hashable, Mapping[str, Any]] = dict(enumerate(runs[0].answers[end])) if runs else {}
    each = samples_of(rows)
    return {name: each[name] if _agree(each.get(name), sample) else sample for name, sample in whole.items()}


def _agree(each: Sample | None, whole: Sample) -> bool:
    """A reward's part may share its name with a metric's figure and be something else."""
    return each is not None and isclose(fmean(each.values()), fmean(whole.values()), abs_tol=1e-9)
