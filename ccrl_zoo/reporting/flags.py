"""What a reader must know before trusting a report's tables."""

from collections.abc import Iterator, Sequence

from ccrl_zoo.config import PromptsConfig
from ccrl_zoo.prompts import evaluated_concepts
from ccrl_zoo.reporting.groups import Group
from ccrl_zoo.reporting.run_tables import LAST

_MOSTLY_SCORABLE = 0.8


def flags_of(groups: Sequence[Group], varied: Sequence[str]) -> list[str]:
    flags = [f"{group.label}: {flag.rstrip('.')}." for group in groups for flag in group.flags]
    if unevaluated := [group.label for group in groups if group.settings.get("eval.samples") == "0"]:
        flags.append(f"{'; '.join(unevaluated)}: eval.samples=0, so there are no scores for the tables.")
    flags += [flag for group in groups for flag in (*_unscorable_flags(group), *_left_out_flags(group))]
    damaged = (run.path / "samples.jsonl" for group in groups for run in group.runs if run.has_damaged_answers)
    flags += [f"{file} is damaged, and is left out." for file in damaged]
    if "versions.scorer" in varied:
        flags.append("These runs were scored by different versions of the scorer, so no readability winner is marked.")
    return flags


def _unscorable_flags(group: Group) -> Iterator[str]:
    """A collapsed model's few remaining sentences may read very well."""
    for run in group.counted:
        if run.evaluations and (share := run.evaluations[LAST].get("scorable", 1.0)) < _MOSTLY_SCORABLE:
            yield f"{group.label}: only {share:.0%} of seed {run.seed}'s answers could be scored for readability."


def _left_out_flags(group: Group) -> Iterator[str]:
    stored = group.runs[0].stored
    if len(names := group.enhancements) > 1:
        keys = {key.removeprefix("prompts."): value for key, value in stored.items() if key.startswith("prompts.")}
        prompts = len(names) * len(evaluated_concepts(PromptsConfig(**keys)))
        if prompts > stored["eval.prompts"]:
            yield (
                f"{group.label}: only {stored['eval.prompts']} of {prompts} prompts were evaluated, so enhancements "
                f"are missing or cover different concepts. Set eval.prompts={prompts}."
            )
