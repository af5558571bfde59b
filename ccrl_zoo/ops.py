"""Tensor maths for algorithm authors. Pure functions on [N, T] tensors that are zero where `mask` is False."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # only methods of tensors are used, so that listing algorithms does not import torch
    from torch import Tensor


def mean_of_others(totals: Tensor, group: int) -> Tensor:
    """[N] For each answer, the mean total of the others in its group."""
    grouped = totals.view(-1, group)
    return ((grouped.sum(1, keepdim=True) - grouped) / (group - 1)).view(-1)


def following(values: Tensor) -> Tensor:
    """V_{t+1}: zero after the last token."""
    shifted = values.roll(-1, -1)
    shifted[..., -1] = 0
    return shifted


def discounted_sums(terms: Tensor, discount: float) -> Tensor:
    """sum_j discount^j terms_{t+j}"""
    if discount == 1:
        return terms.flip(-1).cumsum(-1).flip(-1)
    sums, reach = terms.clone(), 1
    while reach < terms.shape[-1]:  # each pass doubles how far a sum reaches
        sums[..., :-reach] += discount**reach * sums[..., reach:]
        reach *= 2
    return sums


def gae(rewards: Tensor, values: Tensor, gamma: float, lam: float) -> tuple[Tensor, Tensor]:
    """Generalised advantage estimates A_t, and the returns G_t = A_t + V_t."""
    if rewards.shape != values.shape:
        raise ValueError(f"rewards are {tuple(rewards.shape)}, but values are {tuple(values.shape)}")
    advantages = discounted_sums(rewards + gamma * following(values) - values, gamma * lam)
    return advantages, advantages + values


def centred(rewards: Tensor, mask: Tensor) -> Tensor:
    """Token rewards whose totals have a mean of zero, so that a critic that starts at zero is a fair baseline."""
    last = mask & ~following(mask)
    return rewards - last * rewards.sum(-1).mean()


def whiten(values: Tensor, mask: Tensor) -> Tensor:
    """Zero mean and unit variance over the real tokens."""
    real = values[mask]
    return (values - real.mean()) * (real.var(correction=0) + 1e-8).rsqrt() * mask


def clipped_surrogate(logp: Tensor, old_logp: Tensor, advantages: Tensor, clip: float) -> Tensor:
    """-min(rho A, clamp(rho, 1 - clip, 1 + clip) A)"""
    ratio, advantages = (logp - old_logp.detach()).exp(), advantages.detach()
    return -(ratio * advantages).minimum(ratio.clamp(1 - clip, 1 + clip) * advantages)


def clipped_value_loss(values: Tensor, old_values: Tensor, returns: Tensor, clip: float) -> Tensor:
    """max((V - G)^2, (V_clipped - G)^2) / 2"""
    old_values, returns = old_values.detach(), returns.detach()
    clipped = values.clamp(old_values - clip, old_values + clip)
    return (values - returns).square().maximum((clipped - returns).square()) / 2


def kl_estimate(logp: Tensor, reference_logp: Tensor) -> Tensor:
    """e^u - u - 1 with u = l_0 - l: an estimate of KL(policy, reference) that is never negative."""
    u = reference_logp.detach() - logp
    return u.expm1() - u
