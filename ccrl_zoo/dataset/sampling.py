"""Samples answers and scores them, a few at a time."""

from collections.abc import Iterator, Sequence
from itertools import islice

from ccrl_zoo import judging
from ccrl_zoo.answers import Prompt
from ccrl_zoo.config import Config
from ccrl_zoo.dataset.store import Slot, id_of
from ccrl_zoo.engine.generation import generate
from ccrl_zoo.engine.team import Team
from ccrl_zoo.plugin import Plugins
from ccrl_zoo.records.writing import Row

_BATCH = 8  # Answers that wait to be scored together.


def scored_batches(
    config: Config, plugins: Plugins, prompts: Sequence[Prompt], slots: Sequence[Slot], team: Team
) -> Iterator[list[Row]]:
    """A row for each slot, in the order that the answers end. The processes share the work, and all get every row."""
    own = team.share(slots)
    answers = generate(config, prompts, own, plugins.decoders) if own else iter(())

    def next_batch() -> list[Row]:
        ended = {own[place]: answer for place, answer in islice(answers, _BATCH)}
        batch = list(ended.values())
        rows = judging.records(batch, judging.judge(plugins.reward, plugins.shapers, batch)) if batch else []
        return [{"id": id_of(slot), **row} for slot, row in zip(ended, rows, strict=True)]

    while rows := team.joined(next_batch):
        yield rows
