"""Turns scored answers into the `Rollout` that an algorithm sees. Pure tensor work, shared with the testing kit."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ccrl_zoo.batches import Anchor, Needs, Outputs, Rollout, Targets
from ccrl_zoo.errors import UserError
from ccrl_zoo.plugin import Plugin


@dataclass(frozen=True)
class Groups:
    """All sampled answers of a step, [groups * needs.group, ...]: a group's trained answers, then its opponents."""

    mask: Tensor
    scores: Tensor
    old: Outputs
    reference_logp: Tensor
    greedy_scores: Tensor
    """[groups]"""


def trained_rows(needs: Needs, answers: int) -> list[int]:
    return [row for row in range(answers) if row % needs.group < needs.samples]


def assemble(groups: Groups, needs: Needs, kl: float) -> Rollout:
    penalty = kl if needs.reference is Anchor.REWARD else 0.0
    rewards = -penalty * (groups.old.logp - groups.reference_logp)
    rewards.scatter_add_(1, groups.mask.sum(1, keepdim=True) - 1, groups.scores[:, None])
    opponents = rewards.sum(1).view(-1, needs.group)[:, needs.samples :]
    trained = torch.tensor(trained_rows(needs, len(rewards)), device=rewards.device)
    return Rollout(
        mask=groups.mask[trained],
        scores=groups.scores[trained],
        rewards=rewards[trained],
        old=groups.old[trained],
        reference_logp=groups.reference_logp[trained],
        opponent_totals=opponents.repeat_interleave(needs.samples, 0),
        greedy_scores=groups.greedy_scores.repeat_interleave(needs.samples),
        kl=kl,
    )


def needs_of(algo: Plugin) -> Needs:
    needs = algo.hook.needs()
    if not isinstance(needs, Needs) or needs.samples < 1 or needs.opponents < 0 or needs.epochs < 1:
        raise UserError(f"needs() of the {algo} must return Needs with a sample and an epoch or more, not {needs!r}.")
    return needs


@torch.no_grad()
def targets_of(algo: Plugin, rollout: Rollout) -> Targets:
    targets = algo.hook.targets(rollout=rollout)
    count = len(rollout.mask)
    if not hasattr(targets, "items") or not all(
        isinstance(t, Tensor) and t.shape[:1] == (count,) for t in targets.values()
    ):
        raise UserError(
            f"targets() of the {algo} must return a dict of tensors, each with one row an answer ({count})."
        )
    return dict(targets)


def loss_of(algo: Plugin, rollout: Rollout, targets: Targets, now: Outputs, rows: Tensor) -> Tensor:
    """What the answers `rows`, on which the policy now gives `now`, add to the loss of the whole rollout."""
    part = rollout[rows]
    loss = algo.hook.loss(rollout=part, targets={name: target[rows] for name, target in targets.items()}, now=now)
    if not isinstance(loss, Tensor) or loss.shape != part.mask.shape or not loss.requires_grad:
        got = f"shape {tuple(loss.shape)}, gradient {loss.requires_grad}" if isinstance(loss, Tensor) else repr(loss)
        raise UserError(
            f"loss() of the {algo} must return one value a token, shape {tuple(part.mask.shape)}, "
            f"computed from `now`. It returned {got}."
        )
    # Dividing by a constant: dividing by each answer's length would favour short answers
    return loss.masked_fill(~part.mask, 0).sum() / len(rollout.mask)
