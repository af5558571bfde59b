"""Reads answers and gives each its true score."""

import logging
from collections.abc import Iterator, Sequence
from itertools import islice

from ccrl_zoo import judging
from ccrl_zoo.dataset.columns import indices_of, number_of
from ccrl_zoo.errors import UserError
from ccrl_zoo.plugin import Plugin
from ccrl_zoo.readability import INDICES, Calibration
from ccrl_zoo.records.reading import Records
from ccrl_zoo.records.record import Record
from ccrl_zoo.reward_model.options import Options
from ccrl_zoo.reward_model.pairs import Rated

log = logging.getLogger(__name__)

MAX_BYTES = 2 * 10**9
_BATCH = 256


def read_rated(records: Records, reward: Plugin, options: Options) -> list[Rated]:
    """The reward is taken bare: a guard may look at what a reward model cannot see, such as `finished`."""
    if (records.size or 0) > MAX_BYTES:
        raise UserError(f"{records.name} has over {MAX_BYTES / 1e9:.0f} GB. Train on a sample of it.")
    rated, rows, count = [], iter(records), 0
    while batch := list(islice(rows, _BATCH)):
        count += len(batch)
        for record, score in zip(batch, _scores(batch, reward, options), strict=True):
            if score is not None:
                rated.append(Rated(record.answer(), score))
    if len(rated) < count:
        log.warning(f"Left out {count - len(rated):,} of {count:,} answers, as their scores are empty.")
    if not any(each.answer.prompt for each in rated):
        log.warning("No row has a prompt, so all answers are ranked together.")
    return rated


def _scores(batch: Sequence[Record], reward: Plugin, options: Options) -> Sequence[float | None]:
    if options.column is not None:
        return [number_of(record, options.column) for record in batch]
    if options.cohmetrix:
        return list(_from_indices(batch, reward))
    return judging.score(reward, [record.answer() for record in batch]).values


def _from_indices(batch: Sequence[Record], reward: Plugin) -> Iterator[float | None]:
    """The reward's own weights and calibration, on the file's indices."""
    weights = judging.score(reward, [batch[0].answer()]).weights
    if "calibration" not in reward.options or not weights or not weights.keys() <= {f"z_{name}" for name in INDICES}:
        raise UserError(f"train_reward.cohmetrix needs reward=soft, hard or single, not reward={reward.name}.")
    calibration = Calibration.load(reward.options["calibration"])
    for indices in map(indices_of, batch):
        z = None if None in indices.values() else calibration.z(indices)
        yield None if z is None else sum(weight * z[name.removeprefix("z_")] for name, weight in weights.items())
