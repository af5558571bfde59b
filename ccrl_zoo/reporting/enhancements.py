"""The paper's Table 3: readability by the sentence that follows the basic prompt."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ccrl_zoo.prompts import BASIC, ENHANCEMENTS
from ccrl_zoo.readability import score_many
from ccrl_zoo.reporting import columns
from ccrl_zoo.reporting.groups import grouped
from ccrl_zoo.reporting.statistics import samples_of
from ccrl_zoo.reporting.tables import Entrant, Table, tabulate

TITLE = "Readability by enhancement prompt"
SECTION = "Enhancement prompt"
_BASIC_END = BASIC.partition("}")[2]


def enhancement_of(prompt: str) -> str | None:
    """`none` for the basic prompt, and None for a prompt that is not the paper's."""
    endings = ((name, f"{_BASIC_END} {sentence}".rstrip()) for name, sentence in ENHANCEMENTS.items())
    return next((name for name, ending in endings if prompt.endswith(ending)), None)


def enhancement_table(model: str, answers: Sequence[Mapping[str, Any]]) -> list[Table]:
    """No table unless the answers are to several enhancements."""
    found = grouped(answers, lambda answer: enhancement_of(answer["prompt"]))
    names = [name for name in ENHANCEMENTS if name in found]
    if len(names) < 2:
        return []
    scores = {name: samples_of(_scored(name, found[name])) for name in names}
    entrants = [
        Entrant(model, scores[name], len(found[name]))
        if name == "none"
        else Entrant(name, scores[name], len(found[name]), scores.get("none", {}), SECTION)
        for name in names
    ]
    note = "The untrained model. Here n counts answers, intervals are over them, and changes are from the basic prompt."
    tables = tabulate("table3", TITLE, columns.READABILITY, entrants, ranked=True, note=note)
    return [replace(table, baseline="the basic prompt") for table in tables]


def _scored(name: str, answers: Sequence[Mapping[str, Any]]) -> dict[Hashable, Mapping[str, Any]]:
    """Only the readability rewards store each answer's indices."""
    stored = all("RDFRE" in answer for answer in answers)
    rows = answers if stored else score_many(answer["text"] for answer in answers)
    return {(name, place): row for place, row in enumerate(rows)}
