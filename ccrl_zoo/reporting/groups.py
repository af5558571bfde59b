"""Groups runs that differ only in their seed, names the groups, and says what is wrong with them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import PurePath
from typing import TypeVar

from ccrl_zoo.prompts import ENHANCEMENTS
from ccrl_zoo.reporting.runs import Run

T = TypeVar("T")
KeyT = TypeVar("KeyT", bound=Hashable)

_LEADING = ("choices.algo", "choices.reward", "reward.", "model.name")
_LONGEST_VALUE = 40
_LONGEST_ACRONYM = 5


@dataclass(eq=False)
class Group:
    runs: list[Run]
    label: str = ""
    counted: list[Run] = field(default_factory=list)
    """The runs that tables use: one a seed."""
    flags: list[str] = field(default_factory=list)

    @property
    def settings(self) -> dict[str, str]:
        return self.runs[0].settings

    @property
    def enhancements(self) -> set[str]:
        """Which of the paper's enhancement prompts its runs have."""
        stored = self.runs[0].stored
        names = [] if stored.get("prompts.file") else stored.get("prompts.enhancements", [])
        return set(ENHANCEMENTS if "all" in names else names)

    def part(self, *prefixes: str) -> tuple[tuple[str, str], ...]:
        """The settings whose keys start so."""
        return tuple(sorted(item for item in self.settings.items() if item[0].startswith(prefixes)))


def grouped(items: Iterable[T], key: Callable[[T], KeyT]) -> dict[KeyT, list[T]]:
    found = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return dict(found)


def group_runs(runs: Sequence[Run]) -> list[Group]:
    """Groups with settings come first. After them stand jobs that left no run and match none."""
    by_settings = grouped((run for run in runs if run.stored), lambda run: frozenset(run.settings.items()))
    groups = [Group(members) for members in by_settings.values()]
    varied = differing_keys(groups)
    groups.sort(key=lambda group: [_natural(group.settings.get(key, "")) for key in varied])
    for group, label in zip(groups, distinct_labels(groups, ("",), lambda one: _headline(one, varied)), strict=True):
        group.label = label
    groups += _place_jobs(groups, [run for run in runs if not run.stored])
    seeds = {run.seed for run in runs if run.seed is not None}
    for group in groups:
        _count(group, seeds, is_alone=len(runs) == 1)
    return groups


def differing_keys(groups: Sequence[Group]) -> list[str]:
    """Settings that differ between groups. A plugin's option counts only among the groups that have that plugin."""
    values = defaultdict(set)
    for group in groups:
        for key, value in group.settings.items():
            kind = key.partition(".")[0]
            values[key, group.settings[f"choices.{kind}"] if kind in ("algo", "reward") else ""].add(value)
    keys = dict.fromkeys(key for (key, _), found in values.items() if len(found) > 1)
    return sorted(keys, key=lambda key: [not key.startswith(start) for start in _LEADING])


def describe(group: Group, key: str) -> str:
    """One setting, in a few characters."""
    value = group.settings[key]
    if key == "choices.algo":
        return value.upper() if len(value) <= _LONGEST_ACRONYM else value
    if key == "choices.reward":
        return f"{group.settings.get('reward.index', value)} reward"
    if key == "model.name":
        return PurePath(value).parent.name if PurePath(value).name == "model" else PurePath(value).name
    if key == "prompts_sha256":
        return f"prompts {value[:6]}"
    short = value if len(value) <= _LONGEST_VALUE else f"…{value[-_LONGEST_VALUE:]}"
    return f"{re.sub(r'^(choices|train|rollout|algo|shaper|metric|prompts|versions)[.]', '', key)}={short}"


def distinct_labels(groups: Sequence[Group], prefixes: tuple[str, ...], name: Callable[[Group], str]) -> list[str]:
    """Each group's name, with as many of its settings as it takes to tell the groups apart."""
    labels = [name(group) for group in groups]
    for key in (key for key in differing_keys(groups) if key.startswith(prefixes)):
        longer = [", ".join(filter(None, pair)) for pair in zip(labels, _marks(groups, key), strict=True)]
        if len(set(longer)) > len(set(labels)):
            labels = longer
    repeated = {label for label, count in Counter(labels).items() if count > 1}  # shortened until they were equal
    return [f"{label} ({place})" if label in repeated else label for place, label in enumerate(labels, 1)]


def _marks(groups: Sequence[Group], key: str) -> list[str]:
    """What one setting adds to each label. Lists of shapers are long and alike, so only the unusual is named."""
    if key == "choices.shaper":
        lists = [group.runs[0].stored.get(key, []) for group in groups]
        usual = [name for name, count in Counter(chain(*lists)).items() if count > len(groups) / 2]
        changes = [
            [f"+{name}" for name in names if name not in usual] + [f"-{name}" for name in usual if name not in names]
            for names in lists
        ]
        return [" ".join(each) for each in changes]
    return [describe(group, key) if key in group.settings else "" for group in groups]


def _headline(group: Group, varied: Sequence[str]) -> str:
    """The algorithm; the reward, where that differs; or both."""
    keys = ["choices.reward"] if {"choices.reward", "reward.index"} & set(varied) else []
    if "choices.algo" in varied or not keys:
        keys.insert(0, "choices.algo")
    return ", ".join(describe(group, key) for key in keys)


def _natural(value: str) -> tuple[float, str]:
    return (float(value), "") if re.fullmatch(r"-?\d+(\.\d+)?(e[+-]?\d+)?", value) else (float("inf"), value)


def _place_jobs(groups: Sequence[Group], jobs: Sequence[Run]) -> list[Group]:
    """Adds each job to the group with the same command line. Returns new groups for the rest."""
    homes = {run.overrides: group for group in groups for run in group.runs if run.overrides is not None}
    lines = [set(line) for line in (*homes, *(job.overrides for job in jobs)) if line is not None]
    shared = set.intersection(*lines) if lines else set()
    strays = []
    for job in jobs:
        if job.overrides is not None and job.overrides in homes:
            homes[job.overrides].runs.append(job)
            continue
        label = " ".join(item for item in job.overrides or () if item not in shared)
        strays.append(Group([job], label or (job.path.name if job.overrides is None else "The job")))
        if job.overrides is not None:
            homes[job.overrides] = strays[-1]
    return strays


def _count(group: Group, expected: set[int], *, is_alone: bool) -> None:
    by_seed = grouped(sorted(group.runs, key=lambda run: run.seed or 0), lambda run: run.seed)
    for seed, runs in by_seed.items():
        whole = [run for run in runs if not run.problem or (is_alone and run.stored)]
        group.counted += whole[-1:]
        name = "it" if seed is None else f"seed {seed}"
        group.flags += [f"{name} {run.problem}" for run in runs if run.problem]
        if len(whole) > 1:
            group.flags.append(f"{name} was run {len(whole)} times; only {whole[-1].path.name} counts")
    if None not in by_seed and (missing := sorted(expected - by_seed.keys())):
        listed = ", ".join(map(str, missing))
        group.flags.append(f"seeds {listed} are missing" if missing[1:] else f"seed {listed} is missing")
