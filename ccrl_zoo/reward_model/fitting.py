"""Eq. 6 of Cai et al. Each answer is encoded once in an update, and the pairs are formed from the scores."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from random import Random
from statistics import fmean

import torch
from torch import Tensor
from transformers import get_linear_schedule_with_warmup

from ccrl_zoo.config import Config
from ccrl_zoo.dataset.progress import progress_bar
from ccrl_zoo.engine.hardware import total_memory
from ccrl_zoo.engine.layers import checkpointed, wrap_layers
from ccrl_zoo.errors import UserError
from ccrl_zoo.reward_model.classifier import Classifier
from ccrl_zoo.reward_model.options import Options
from ccrl_zoo.reward_model.pairs import Group

log = logging.getLogger(__name__)

WARMUP = 0.1  # Of all updates.
LR_TIMES_WIDTH = 0.08
LORA_LR_FACTOR = 10
Batch = Sequence[Group]


def pair_loss(scores: Tensor, batch: Batch) -> Tensor:
    """The mean of -log sigmoid(chosen - rejected) over the pairs. `scores` are of each group's members in turn."""
    margins = []
    for group, own in zip(batch, scores.split([len(group.members) for group in batch]), strict=True):
        k = len(group.chosen)
        is_pair = [[good.score > bad.score for bad in group.rejected] for good in group.chosen]
        margins.append((own[:k, None] - own[None, k:])[torch.tensor(is_pair, device=scores.device)])
    return -torch.nn.functional.logsigmoid(torch.cat(margins)).mean()


def batches(groups: Sequence[Group], size: int, random: Random) -> list[Batch]:
    """One epoch. A group too large for a batch is dealt into smaller ones at random, so any pair is as likely."""
    blocks = []
    for group in groups:
        chosen, rejected = (random.sample(side, len(side)) for side in (group.chosen, group.rejected))
        count = -(-len(chosen) // (size // 2))
        blocks += [Group(chosen[start::count], rejected[start::count]) for start in range(count)]
    random.shuffle(blocks)
    packed: list[list[Group]] = [[]]
    for block in (block for block in blocks if any(block.pairs())):
        if sum(len(each.members) for each in (*packed[-1], block)) > size:
            packed.append([])
        packed[-1].append(block)
    return [batch for batch in packed if batch]


def fit(classifier: Classifier, groups: Sequence[Group], config: Config, options: Options) -> list[float]:
    """Trains in place, and returns each epoch's mean loss."""
    random = Random(config.seed)
    epochs = [batches(groups, options.batch, random) for _ in range(options.epochs)]
    updates, losses = sum(map(len, epochs)), []
    with _trainable(classifier, config) as weights, progress_bar("Training", updates) as advance:
        optimiser = torch.optim.AdamW(weights, _learning_rate(classifier, config, options), fused=True)
        schedule = get_linear_schedule_with_warmup(optimiser, int(WARMUP * updates), updates)
        for epoch in epochs:
            seen = []
            for batch in epoch:
                seen.append(_backward(classifier, batch))
                torch.nn.utils.clip_grad_norm_(weights, config.train.max_grad_norm)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
                advance(1)
            losses.append(fmean(seen))
            log.info(f"Epoch {len(losses)} of {options.epochs}: loss {losses[-1]:.3f}")
    return losses


def _backward(classifier: Classifier, batch: Batch) -> float:
    texts = [classifier.encode(each.answer.prompt, each.answer.text) for group in batch for each in group.members]
    loss = pair_loss(classifier.logits(texts)[:, 0], batch)
    if not loss.isfinite():
        raise UserError(f"The reward model's loss became {loss.item()}.\nLower train_reward.lr.")
    loss.backward()
    return loss.item()


def _learning_rate(classifier: Classifier, config: Config, options: Options) -> float:
    width: int = classifier.model.config.get_text_config().hidden_size
    by_width = LR_TIMES_WIDTH / width * (LORA_LR_FACTOR if config.model.lora.rank else 1)
    return by_width if options.lr is None else options.lr


@contextmanager
def _trainable(classifier: Classifier, config: Config) -> Iterator[list[Tensor]]:
    """The weights to train. Afterwards the model is a plain one again, with any adapters added into it."""
    model, lora = classifier.model, config.model.lora
    if not lora.rank and (need := 16 * model.num_parameters()) > total_memory(model.device):
        raise UserError(
            f"Training every weight of {config.model.name} takes over {need / 1e9:,.0f} GB, which is more than the "
            f"{model.device.type} has.\nAdd model.lora.rank=16, or choose a smaller model.name."
        )
    wrapper = None
    if lora.rank:
        from ccrl_zoo.engine.lora import adapted

        wrapper = adapted(model, lora, "SEQ_CLS")
    if config.train.activation_checkpointing:
        wrap_layers(model, checkpointed)
    yield [weight for weight in model.parameters() if weight.requires_grad]
    classifier.model = (wrapper.merge_and_unload() if wrapper else model).eval()
