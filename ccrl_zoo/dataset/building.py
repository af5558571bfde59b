"""Builds a dataset, or goes on with one that was stopped. Import this late: it loads torch."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ccrl_zoo.answers import Prompt
from ccrl_zoo.config import Config
from ccrl_zoo.dataset.progress import progress_bar
from ccrl_zoo.dataset.recipe import recipe_of
from ccrl_zoo.dataset.sampling import scored_batches
from ccrl_zoo.dataset.store import Store
from ccrl_zoo.engine.team import Team
from ccrl_zoo.errors import UserError
from ccrl_zoo.plugin import Plugins
from ccrl_zoo.records.reading import Records
from ccrl_zoo.records.writing import write_rows

log = logging.getLogger(__name__)

ROUND = 100_000
"""Answers asked of the engine at once. It keeps a request for each, so this bounds memory."""


def build(output: Path, config: Config, plugins: Plugins, prompts: Sequence[Prompt]) -> None:
    """A table cannot grow row by row, so its rows gather in a JSON Lines file until all are there."""
    team, is_table = Team(), output.suffix.lower() != ".jsonl"
    if is_table and team.from_main(output.exists):
        raise UserError(f"{output} exists, and only a .jsonl output can be added to.\nGive another output.")
    path = output.with_name(f"{output.name}.partial.jsonl") if is_table else output
    store = Store(path, recipe_of(config, plugins, prompts), len(prompts), config.generate.samples)
    total = len(prompts) * config.generate.samples
    with ExitStack() as stack:
        team.from_main(lambda: stack.enter_context(store.claimed()))
        if done := store.count:
            log.info(f"{path} has {done:,} of the {total:,} answers already.")
        with progress_bar("Sampling", total, done, shown=team.is_main and done < total) as advance:
            while slots := team.from_main(lambda: store.missing(ROUND)):
                for rows in scored_batches(config, plugins, prompts, slots, team):
                    team.from_main(partial(store.append, rows))
                    advance(len(rows))
        team.from_main(store.sort)
        if is_table:
            team.from_main(lambda: _to_table(store, output))


def _to_table(store: Store, output: Path) -> None:
    write_rows(output, (record.fields for record in Records(store.path)))
    store.path.unlink()
    store.recipe_path.unlink()
