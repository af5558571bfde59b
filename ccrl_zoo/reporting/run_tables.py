"""The paper's Tables 4, 5 and 7 from groups of runs, each trained model under its untrained one."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from math import isclose
from statistics import fmean
from typing import Any

from ccrl_zoo.reporting import columns
from ccrl_zoo.reporting.enhancements import enhancement_of
from ccrl_zoo.reporting.groups import Group, describe, differing_keys, grouped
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


def has_seeds(groups: Sequence[Group]) -> bool:
    """Whether intervals are over seeds. If not, they are over one run's evaluation answers."""
    return any(len({run.seed for run in group.runs}) > 1 for group in groups)


def run_tables(groups: Sequence[Group]) -> list[Table]:
    seeded = has_seeds(groups)
    entrants = _entrants(groups, seeded)
    names = score_names(entrants)
    varied = differing_keys(groups)
    by_reward = "choices.algo" not in varied and any(key.startswith(REWARD[:2]) for key in varied)
    number, what = (4, "reward") if by_reward else (5, "algorithm")
    title = f"Readability by {what}" if by_reward or "choices.algo" in varied else "Readability"
    one_reward = len(grouped(groups, lambda group: group.part(*REWARD))) == 1
    note = "" if one_reward else "The rows have different rewards: compare a reward only with its own start."
    ranked = seeded and "versions.scorer" not in varied
    return [
        *tabulate(f"table{number}", title, columns.READABILITY, entrants, ranked=ranked),
        *_diversity_tables(groups, seeded),
        *tabulate("training", "Reward and drift", columns.TRAINING, entrants, ranked=seeded and one_reward, note=note),
        *tabulate("more_readability", "More readability scores", columns.MORE_READABILITY, entrants, ranked=ranked),
        *tabulate("form", "Length and form", columns.FORM, entrants, ranked=False),
        *tabulate("other_metrics", "Other metrics", columns.others(names), entrants, ranked=False),
    ]


def _diversity_tables(groups: Sequence[Group], seeded: bool) -> list[Table]:
    """One table for each number of answers to a prompt."""
    parts = list(grouped(groups, lambda group: group.part(*DIVERSITY)).values())
    tables = []
    for number, part in enumerate(parts, 1):
        entrants = _entrants(part, seeded)
        name = f"table7_{number}" if parts[1:] else "table7"
        title = f"Diversity at {part[0].settings['eval.samples']} answers a prompt"
        note = "Not comparable with the other diversity tables: these scores drift with that number." * bool(parts[1:])
        tables += tabulate(name, title, columns.diversity(score_names(entrants)), entrants, ranked=seeded, note=note)
    return tables


def _entrants(groups: Sequence[Group], seeded: bool) -> list[Entrant]:
    scores_of = _over_seeds if seeded else _over_answers
    blocks = list(grouped(groups, lambda group: group.part(*_START)).values())
    varied = differing_keys([block[0] for block in blocks])
    entrants = []
    for block in blocks:
        entrants.append(_untrained(block, varied, scores_of))
        trained = [_trained(group, block, scores_of) for group in block if group.settings["train.steps"] != "0"]
        entrants += sorted(trained, key=lambda entrant: entrant.section != "Single property")
    return entrants


def _untrained(block: Sequence[Group], varied: Sequence[str], scores_of: Callable[[list[Run], int], Scores]) -> Entrant:
    runs = list({run.seed: run for group in block for run in group.counted}.values())
    scores = dict(scores_of(runs, FIRST))
    if len(grouped(block, lambda group: group.part(*REWARD))) > 1:
        scores.pop("reward", None)
    flagged = any(group.flags for group in block if group.settings["train.steps"] == "0")
    return Entrant(untrained_label(block[0], varied), scores, len(runs), flagged=flagged)


def untrained_label(group: Group, varied: Sequence[str]) -> str:
    """As the paper has it: `Llama-2 + PCSYNz`."""
    label, stored = describe(group, "model.name"), group.runs[0].stored
    enhancements = stored.get("prompts.enhancements", [])
    answers = next((run.answers[FIRST] for run in group.counted), [])
    if len(enhancements) == 1 and answers and enhancement_of(answers[0]["prompt"]) not in (None, "none"):
        label += f" + {enhancement_of(answers[0]['prompt'])}"
    rest = [key for key in varied if key.startswith(_START) and key in group.settings]
    telling = [key for key in rest if key not in ("model.name", "prompts.enhancements", "prompts_sha256")]
    return ", ".join([label, *(describe(group, key) for key in telling)])


def _trained(group: Group, block: Sequence[Group], scores_of: Callable[[list[Run], int], Scores]) -> Entrant:
    runs = [run for run in group.counted if len(run.evaluations) > 1]
    entrant = Entrant(group.label, scores_of(runs, LAST), len(runs), scores_of(runs, FIRST), flagged=bool(group.flags))
    kinds = {"reward.index" in other.settings for other in block}
    if len(kinds) > 1:
        return replace(entrant, section="Single property" if "reward.index" in group.settings else "Combined")
    return replace(entrant, section="After RL")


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
