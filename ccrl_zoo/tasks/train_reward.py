"""Pair each prompt's best answers with its worst, and train a reward model on the pairs."""

import logging
import shlex
from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from ccrl_zoo import settings
from ccrl_zoo.config import Config
from ccrl_zoo.errors import UserError
from ccrl_zoo.files import written_whole
from ccrl_zoo.records.reading import Records
from ccrl_zoo.reward_model.options import Options
from ccrl_zoo.reward_model.pairs import Split, split
from ccrl_zoo.reward_model.rating import read_rated
from ccrl_zoo.tasks import Job

if TYPE_CHECKING:
    from ccrl_zoo.reward_model.agreement import Agreement

log = logging.getLogger(__name__)

DEFAULTS = {"model": {"name": "sentence-transformers/all-MiniLM-L6-v2"}}


def run(job: Job[Options]) -> None:
    config, options = job.config, job.options
    if not config.input:
        raise UserError("Nothing to learn from. Give input=FILE, with several answers to each prompt (task=generate).")
    output = _free_folder(config)
    with Console(stderr=True).status("Scoring"):
        rated = read_rated(Records(Path(config.input).expanduser()), job.plugins.reward, options)
    parts = split(rated, options.k, options.holdout, options.unseen_concept, config.seed)
    _announce(parts, job)

    from ccrl_zoo.reward_model.learning import learn

    with written_whole(output.resolve()) as draft:
        draft.mkdir(exist_ok=True)  # A killed command may have left it.
        agreements = learn(parts, config, options, draft, _facts(job))
    _show(agreements)
    log.info(f"Wrote {output}. Train against it with: reward=model {shlex.quote(f'reward.name={output}')}")


def _free_folder(config: Config) -> Path:
    """Without an output it lies in the run's folder, which a sweep gives to each job."""
    run_dir = config.run_dir or f"runs/{datetime.now():%Y-%m-%d_%H-%M-%S}"
    folder = Path(config.output or f"{run_dir}/reward_model").expanduser()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} exists, and is not an empty folder.\nGive another output, or delete that one.")
    return folder


def _announce(parts: Split, job: Job[Options]) -> None:
    groups, k = parts.training.groups, job.options.k
    target = f"the column '{job.options.column}'" if job.options.column else f"the {job.plugins.reward}"
    log.info(
        f"Training {job.config.model.name} on {sum(1 for _ in parts.training.pairs()):,} pairs of "
        f"{sum(len(group.members) for group in groups):,} answers to {len(groups):,} prompts, ranked by {target}."
    )
    if short := [len(group.chosen) for group in groups if len(group.chosen) < k]:
        log.warning(
            f"{len(short):,} prompts have too few training answers for k={k}, so their better half is paired with "
            f"their worse. For clearer pairs, try train_reward.k={max(min(short) // 2, 1)}."
        )


def _facts(job: Job[Options]) -> dict[str, Any]:
    described = settings.describe(job.config, job.plugins, [])
    reward = None if job.options.column else {"name": job.plugins.reward.name, "options": described["reward"]}
    shared = {key: described[key] for key in ("seed", "model", "versions")}
    return {"input": job.config.input, "reward": reward, "train_reward": asdict(job.options), **shared}


def _show(agreements: Mapping[str, "Agreement"]) -> None:
    titles = ("Answers", "Pairs", "In order", "Pearson", "Spearman", "Within")
    columns = (Column(title, justify="right") for title in titles)
    table = Table("Tested on", *columns, box=box.SIMPLE_HEAD, pad_edge=False)
    table.caption = "Correlations are with the true score. Within: Pearson's, within prompts."
    for name, found in agreements.items():
        correlations = (found.pearson, found.spearman, found.pearson_within_prompts)
        table.add_row(
            "held out" if name == "held_out" else "unseen concept",
            f"{found.answers:,}",
            f"{found.pairs:,}",
            "-" if found.accuracy is None else f"{found.accuracy:.1%}",
            *("-" if r is None else f"{r:.2f}" for r in correlations),
        )
    if agreements:
        Console().print(table)
